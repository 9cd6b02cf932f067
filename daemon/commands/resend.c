/* resend.c: the command that sends a published run's files, or settles a delivery by hand. */
#include "base/interrupt.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/loading.h"
#include "feed/delivery/courier.h"
#include "feed/lock.h"
#include "feed/recovery.h"

static const Flag flags[] = {
    {"to", 0, "DESTINATION", "Only for this one of the run's destinations."},
    {"arrived", 0, NULL, "The file whose outcome is unknown did arrive: send only the rest."},
    {"abandon", 0, NULL, "Send nothing, and give up what the run still owes."},
    {0},
};

static bool run(Invocation *invocation, Error *err)
{
    bool arrived = flag_given(invocation, "arrived"), abandon = flag_given(invocation, "abandon");
    OWNED(Ledger) ledger = NULL;
    OWNED(Lock) lock = NULL;
    Loaded loaded;
    Run sent;
    TRY(operand_run(invocation, &sent.id, err));
    if (arrived && abandon)
        return fail(err, ERROR_USAGE, "--arrived and --abandon cannot be given together");
    TRY(load_site(invocation, &loaded, err));
    const Site *site = &loaded.site;
    interrupt_install();
    TRY(ledger_open(site->state, LEDGER_WRITE, &ledger, err));
    TRY(ledger_get_run(ledger, sent.id, invocation->arena, &sent, err));
    TRY(lock_job(site->state, sent.job, LOCK_WAIT, &lock, err));
    TRY(recover_job(ledger, sent.job, &site->hadoop, err));
    TRY(ledger_get_run(ledger, sent.id, invocation->arena, &sent, err));
    Courier courier = site_courier(site, ledger);
    Verdict verdict = abandon ? VERDICT_ABANDON : arrived ? VERDICT_ARRIVED : VERDICT_SEND;
    return courier_resend(&courier, &sent, flag_value(invocation, "to"), verdict, err);
}

const Command resend_command = {
    "resend", "RUN", 1, 1, "Deliver what a run still owes, or else all of its files again.",
    flags,    run};
