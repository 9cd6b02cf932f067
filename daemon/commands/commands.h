/* commands.h: every command, each defined in a file beside this one. */
#pragma once

#include "daemon/command.h"

extern const Command sql_command;
extern const Command run_command;
extern const Command check_command;
extern const Command position_command;
extern const Command release_command;
extern const Command resend_command;
extern const Command verify_command;
extern const Command diff_command;
extern const Command reference_command;
extern const Command daemon_command;
extern const Command trigger_command;
extern const Command status_command;
extern const Command history_command;
extern const Command logs_command;
extern const Command cancel_command;
extern const Command pause_command;
extern const Command resume_command;
extern const Command reload_command;
extern const Command backfill_command;
extern const Command worker_command;
extern const Command describe_command;
