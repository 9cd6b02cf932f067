/* run.c: the command that runs one job, with no daemon. */
#include <stdio.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/loading.h"
#include "daemon/worker/hook.h"
#include "values/instant.h"

static const Flag flags[] = {
    PARAM_FLAG,
    {"slot", 0, "TIME", "Run for this time, in the job's zone, instead of now."},
    {"dry-run", 'n', NULL, "Read, check and show sample lines, and change nothing."},
    JSON_FLAG,
    {0},
};

static json_t *describe(const JobResult *result, bool dry_run, const Error *failure)
{
    const Run *run = &result->run;
    json_t *paths = describe_names(&result->files);
    const char *state =
        failure && run->state <= RUN_RUNNING ? "failed" : run_state_names[run->state];
    return json_pack(
        "{s:I,s:o,s:s,s:b,s:s,s:o,s:I,s:I,s:I,s:I,s:I,s:o,s:o,s:o,s:o}", "run", (json_int_t)run->id,
        "job", json_of_text(run->job), "state", state, "dry_run", dry_run, "slot",
        instant_text(run->slot_ms, NULL).text, "params", json_parsed(run->params), "sequence",
        (json_int_t)run->sequence, "rows_read", (json_int_t)run->rows_read, "rows_written",
        (json_int_t)run->rows_written, "rows_rejected", (json_int_t)run->rows_rejected, "bytes",
        (json_int_t)run->bytes, "files", paths, "reject_file", json_of_text(run->reject_file),
        "sample", dry_run ? json_of_str(result->sample) : json_null(), "error",
        describe_failure(failure));
}

static void report_dry_run(const JobResult *result)
{
    fwrite(result->sample.data, 1, result->sample.size, stdout);
    fflush(stdout);
    for (size_t i = 0; i < result->files.count; i++)
        log_notice("would write %s", result->files.items[i]);
}

static bool run(Invocation *invocation, Error *err)
{
    Loaded loaded;
    TRY(load_job(invocation, &loaded, err));
    const Job *job = &loaded.file.job;
    const char *slot = flag_value(invocation, "slot");
    JobRequest request = {{.params = loaded.params,
                           .slot_ms = instant_now(),
                           .slot_is_named = slot != NULL,
                           .cause = "run",
                           .uid = getuid()},
                          flag_given(invocation, "dry-run")};
    TRY(!slot || job_parse_slot(job, slot, &request.run.slot_ms, err));
    interrupt_install();
    JobResult result;
    bool ok = job_run(job, &loaded.site, &request, invocation->arena, &result, err);
    if (flag_given(invocation, "json"))
        print_report(describe(&result, request.dry_run, ok ? NULL : err));
    else if (request.dry_run)
        report_dry_run(&result);
    if (ok || result.run.state == RUN_SUCCEEDED)
        log_notice("%s%s: %s", job->name, request.dry_run ? " (dry run)" : "", result.summary);
    if (!request.dry_run)
        hooks_after_run(&loaded.file, loaded.site.state, result.run.id);
    return ok;
}

const Command run_command = {
    "run", "JOB", 1, 1, "Run a job now: a YAML file, or a name in the jobs folder.", flags, run,
};
