/* release.c: the command that publishes a run that its checks have held. */
#include <inttypes.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/loading.h"
#include "daemon/worker/hook.h"
#include "feed/held.h"
#include "feed/lock.h"

/* A job that is not in the jobs folder has no hook that can be found. */
static void raise_hook(Loaded *loaded, const Run *released, Arena *arena)
{
    const char *path;
    Error problem;
    if (!job_file_find(arena, &loaded->settings, released->job, &path, &problem))
        return;
    if (job_file_load(&loaded->texts, &loaded->settings, path, &loaded->file, &problem))
        hooks_after_run(&loaded->file, loaded->site.state, released->id);
    else
        log_error_as_warning(&problem);
}

static bool deliver(const Site *site, Ledger *ledger, const Run *released, Error *err)
{
    OWNED(Lock) lock = NULL;
    Courier courier = site_courier(site, ledger);
    return lock_job(site->state, released->job, LOCK_WAIT, &lock, err) &&
           courier_deliver_run(&courier, released, err);
}

static bool run(Invocation *invocation, Error *err)
{
    OWNED(Ledger) ledger = NULL;
    Loaded loaded;
    Run released;
    TRY(operand_run(invocation, &released.id, err));
    TRY(load_site(invocation, &loaded, err));
    interrupt_install();
    TRY(ledger_open(loaded.site.state, LEDGER_WRITE, &ledger, err));
    TRY(held_release(ledger, released.id, &loaded.site.hadoop, err));
    TRY(ledger_get_run(ledger, released.id, invocation->arena, &released, err));
    log_notice("%s: run %" PRId64 " is published in %s", released.job, released.id,
               released.directory);
    bool is_delivered = deliver(&loaded.site, ledger, &released, err);
    raise_hook(&loaded, &released, invocation->arena);
    return is_delivered;
}

const Command release_command = {
    "release", "RUN", 1, 1, "Publish a run that was held because it failed its checks.", NULL, run,
};
