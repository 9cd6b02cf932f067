#include "daemon/worker/task.h"

const char *const task_kind_names[] = {"run",     "command", "webhook", "recover",
                                       "discard", "deliver", NULL};
