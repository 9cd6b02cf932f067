/* orders.c: the commands that tell the daemon to do something. */
#include <inttypes.h>

#include "base/log.h"
#include "daemon/commands/client.h"
#include "daemon/commands/commands.h"

static bool put_params(const Invocation *invocation, json_t *request, Error *err)
{
    Names assignments = flag_values(invocation, "param");
    json_t *params = json_object();
    json_object_set_new(request, "params", params);
    for (size_t i = 0; i < assignments.count; i++) {
        const char *text = assignments.items[i], *equals = strchr(text, '=');
        if (!equals)
            return fail(err, ERROR_USAGE, "--param takes NAME=VALUE, not \"%s\"",
                        str_show(str_of(text)).text);
        const char *name = arena_cstr(invocation->arena, (Str){text, (size_t)(equals - text)});
        if (json_object_get(params, name))
            return fail(err, ERROR_USAGE, "parameter \"%s\" is given twice", name);
        TRY(request_put_text(params, name, equals + 1, err));
    }
    return true;
}

/* Each of `flags`, which ends with NULL, becomes the key of that name. */
static bool start_runs(Invocation *invocation, const char *verb, const char *const *flags,
                       ShowReply *show, Error *err)
{
    OWNED(json_t) request =
        json_pack("{ss sb}", "command", verb, "wait", flag_given(invocation, "wait"));
    TRY(request_put_text(request, "job", invocation->operands.items[0], err));
    TRY(put_params(invocation, request, err));
    for (; *flags; flags++)
        TRY(request_put_text(request, *flags, flag_value(invocation, *flags), err));
    if (flag_given(invocation, "again"))
        json_object_set_new(request, "again", json_true());
    return client_ask(invocation, TAKE(request), show, err);
}

static void show_run(const json_t *reply)
{
    const json_t *run = json_object_get(reply, "run");
    int64_t id = wire_get_int(run, "id"), rejected = wire_get_int(run, "rows_rejected");
    const char *directory = wire_get_text(run, "directory");
    if (!json_object_get(run, "finished")) {
        log_notice("queued run %" PRId64, id);
        return;
    }
    log_notice("run %" PRId64 " succeeded: %" PRId64 " rows read, %" PRId64 " written%s%s", id,
               wire_get_int(run, "rows_read"), wire_get_int(run, "rows_written"),
               directory ? " to " : "", directory ? directory : "");
    if (rejected)
        log_warning("%" PRId64 " rejected, in \"%s\"", rejected, wire_get_text(run, "reject_file"));
}

static bool run_trigger(Invocation *invocation, Error *err)
{
    return start_runs(invocation, "trigger", (const char *const[]){"slot", NULL}, show_run, err);
}

static const Flag trigger_flags[] = {
    PARAM_FLAG,
    {"slot", 0, "TIME", "The time to run it for, in the job's zone. Default: now."},
    {"wait", 0, NULL, "Wait until the run has ended, and exit as it does."},
    JSON_FLAG,
    {0},
};

const Command trigger_command = {"trigger",     "NAME",     1, 1, "Have the daemon run a job now.",
                                 trigger_flags, run_trigger};

static void show_backfill(const json_t *reply)
{
    int64_t count = wire_get_int(reply, "queued"), first = wire_get_int(reply, "first");
    int64_t left_out = wire_get_int(reply, "left_out");
    if (count)
        log_notice("%s runs %" PRId64 " to %" PRId64,
                   json_object_get(reply, "exit_status") ? "finished" : "queued", first,
                   first + count - 1);
    if (left_out)
        log_notice("left out %" PRId64 " of %" PRId64 " slots, which are queued or have succeeded; "
                   "--again repeats those that have",
                   left_out, left_out + count);
}

static bool run_backfill(Invocation *invocation, Error *err)
{
    if (!flag_given(invocation, "from") || !flag_given(invocation, "to"))
        return fail(err, ERROR_USAGE, "command \"backfill\" needs --from and --to");
    return start_runs(invocation, "backfill", (const char *const[]){"from", "to", NULL},
                      show_backfill, err);
}

static const Flag backfill_flags[] = {
    {"from", 0, "TIME", "The start of the range, in the job's zone."},
    {"to", 0, "TIME", "Its end, which is included. A date alone takes in that whole day."},
    {"again", 0, NULL, "Also run the slots that have succeeded before."},
    PARAM_FLAG,
    {"wait", 0, NULL, "Wait until all have ended, and fail if one did."},
    JSON_FLAG,
    {0},
};

const Command backfill_command = {
    "backfill",     "NAME",      1, 1, "Have the daemon run a job's past slots, in order.",
    backfill_flags, run_backfill};

static const Flag json_only[] = {JSON_FLAG, {0}};

static void show_nothing(UNUSED const json_t *reply)
{
}

static bool run_cancel(Invocation *invocation, Error *err)
{
    OWNED(json_t) request = json_pack("{ss}", "command", "cancel");
    return request_put_number(request, "run", invocation->operands.items[0], err) &&
           client_ask(invocation, TAKE(request), show_nothing, err);
}

const Command cancel_command = {
    "cancel",  "RUN",     1, 1, "End a run that is queued or running, or drop one that is held.",
    json_only, run_cancel};

static bool ask_about_job(Invocation *invocation, const char *verb, Error *err)
{
    OWNED(json_t) request = json_pack("{ss}", "command", verb);
    return request_put_text(request, "job", invocation->operands.items[0], err) &&
           client_ask(invocation, TAKE(request), show_nothing, err);
}

static bool run_pause(Invocation *invocation, Error *err)
{
    return ask_about_job(invocation, "pause", err);
}

const Command pause_command = {
    "pause", "NAME", 1, 1, "Hold back a job's runs, except triggers.", json_only, run_pause};

static bool run_resume(Invocation *invocation, Error *err)
{
    return ask_about_job(invocation, "resume", err);
}

const Command resume_command = {"resume",  "NAME",    1, 1, "Let a paused job catch up and go on.",
                                json_only, run_resume};

static void show_reload(const json_t *reply)
{
    int64_t jobs = wire_get_int(reply, "jobs");
    log_notice("loaded %" PRId64 " job%s", jobs, jobs == 1 ? "" : "s");
}

static bool run_reload(Invocation *invocation, Error *err)
{
    return client_ask(invocation, json_pack("{ss}", "command", "reload"), show_reload, err);
}

const Command reload_command = {"reload",
                                .doc = "Have the daemon read its settings, tables and jobs again.",
                                .flags = json_only, .run = run_reload};
