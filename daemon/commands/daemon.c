#include "daemon/loop/daemon.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/loading.h"

static bool run_daemon(Invocation *invocation, Error *err)
{
    return daemon_run(invocation_settings_path(invocation), err);
}

const Command daemon_command = {
    "daemon", .doc = "Run the jobs on their schedules, and answer on the control socket.",
    .run = run_daemon};
