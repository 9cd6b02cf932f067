/* worker.c: the hidden command that each of the daemon's child processes runs. See worker/task.h.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/interrupt.h"
#include "daemon/commands/commands.h"
#include "daemon/control/wire.h"
#include "daemon/loop/systemd.h"
#include "daemon/run_log.h"
#include "daemon/worker/hook.h"
#include "daemon/worker/inputs.h"
#include "daemon/worker/task.h"
#include "feed/held.h"
#include "feed/lock.h"
#include "feed/recovery.h"

#define READ_BYTES (64 * KIB)

typedef struct Worker {
    Arena *arena;
    TaskKind kind;
    int64_t run;
    const char *job_path; /* Or NULL. */
    const char *event;
    Settings settings;
    Site site;
    JobFile file;
    const char *missing; /* What the run has to wait for, or NULL. */
} Worker;

/* If the daemon is not there to read it, this process is about to be killed. */
static void report(json_t *message)
{
    SCOPED_BUFFER line = {0};
    wire_append(message, &line);
    if (!descriptor_write(TASK_REPORT_DESCRIPTOR, buffer_str(&line)))
        log_warning("could not report to the daemon: %s", strerrordesc_np(errno));
}

static void report_progress(void *context, const Counters *counters, uint64_t elapsed_ms)
{
    const Worker *worker = context;
    report(json_pack(
        "{ss sI sI sI sI sI sI sI}", "event", "progress", "id", (json_int_t)worker->run,
        "elapsed_ms", (json_int_t)elapsed_ms, "rows_read", (json_int_t)counters->rows_read,
        "rows_written", (json_int_t)counters->rows_written, "rows_rejected",
        (json_int_t)counters->rows_rejected, "bytes_read", (json_int_t)counters->bytes_read,
        "bytes_expected", (json_int_t)counters->bytes_expected));
}

static bool find_missing_input(Worker *worker, Error *err)
{
    const WaitFor *wait_for = &worker->file.scheduling.wait_for;
    if (!wait_for->files.count && !wait_for->partitions.count)
        return true;
    OWNED(Ledger) ledger = NULL;
    Run run;
    TRY(ledger_open(worker->site.state, LEDGER_READ, &ledger, err));
    TRY(ledger_get_run(ledger, worker->run, worker->arena, &run, err));
    return run.attempts || inputs_find_missing(&worker->file, &worker->site, &run, worker->arena,
                                               &worker->missing, err);
}

static bool run_job(Worker *worker, Error *err)
{
    TRY(find_missing_input(worker, err));
    if (worker->missing)
        return true;
    JobRequest request = {
        .run = {.id = worker->run}, .watcher = report_progress, .watcher_context = worker};
    JobResult result = {0};
    log_notice("started");
    TRY(job_run(&worker->file.job, &worker->site, &request, worker->arena, &result, err));
    log_notice("succeeded%s%s", result.summary ? ": " : "", result.summary ? result.summary : "");
    return true;
}

static bool clean_up(Worker *worker, Error *err)
{
    const Site *site = &worker->site;
    if (worker->job_path)
        return job_recover(&worker->file.job, site, err);
    OWNED(Ledger) ledger = NULL;
    TRY(ledger_open(site->state, LEDGER_WRITE, &ledger, err));
    return worker->kind == TASK_DISCARD ? held_cancel(ledger, worker->run, &site->hadoop, err)
                                        : recover_all(ledger, &site->hadoop, err);
}

static bool deliver(const Worker *worker, Error *err)
{
    const char *state = worker->site.state, *job = worker->file.job.name;
    OWNED(Ledger) ledger = NULL;
    OWNED(Lock) lock = NULL;
    TRY(lock_job(state, job, LOCK_WAIT, &lock, err) &&
        ledger_open(state, LEDGER_WRITE, &ledger, err));
    Courier courier = site_courier(&worker->site, ledger);
    return courier_deliver(&courier, job, EFFORT_IF_DUE, err);
}

static bool perform(Worker *worker, Error *err)
{
    switch (worker->kind) {
    case TASK_RUN:
        return run_job(worker, err);
    case TASK_COMMAND:
        return hook_run_command(&worker->file, worker->event, err);
    case TASK_WEBHOOK:
        return hook_post_webhook(&worker->file, worker->event, err);
    case TASK_DELIVER:
        return deliver(worker, err);
    default:
        return clean_up(worker, err);
    }
}

static bool read_input(Worker *worker, Texts *texts, Error *err)
{
    SCOPED_BUFFER input = {0};
    for (ssize_t size; (size = read(STDIN_FILENO, buffer_reserve(&input, READ_BYTES), READ_BYTES));
         input.size += (size_t)size)
        if (size < 0)
            return fail_errno(err, "could not read the task");
    Str rest = buffer_str(&input), event;
    str_split(&rest, '\n', &event);
    worker->event = arena_cstr(worker->arena, event);
    return texts_unpack(texts, rest, err);
}

static bool load(Worker *worker, const char *settings_path, Error *err)
{
    static LogSubject subject;
    Texts texts = {.arena = worker->arena};
    TRY(read_input(worker, &texts, err));
    TRY(settings_load(&texts, settings_path, &worker->settings, err));
    subject = (LogSubject){worker->settings.state,
                           worker->job_path ? job_file_name(worker->arena, worker->job_path) : NULL,
                           worker->run};
    run_log_install(&subject);
    if (worker->run)
        run_log_capture_streams();
    TRY(settings_load_site(&texts, &worker->settings, &worker->site, err));
    return !worker->job_path ||
           job_file_load(&texts, &worker->settings, worker->job_path, &worker->file, err);
}

/* The kernel kills it when the daemon dies, so nothing is published behind the next one's back.
 * The daemon may have died before that was arranged. */
static bool bind_to_daemon(const Invocation *invocation, Error *err)
{
    const char *text = flag_value(invocation, "parent");
    int64_t parent;
    prctl(PR_SET_NAME, "hivefeed");
    systemd_forget();
    return (text && str_to_int64(str_of(text), &parent) && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
            getppid() == parent && fcntl(TASK_REPORT_DESCRIPTOR, F_SETFD, FD_CLOEXEC) == 0) ||
           fail(err, ERROR_USAGE, "only a daemon can start a worker");
}

static bool read_operands(const Names *operands, Worker *worker, Error *err)
{
    while (task_kind_names[worker->kind] &&
           strcmp(task_kind_names[worker->kind], operands->items[0]) != 0)
        worker->kind++;
    worker->job_path = *operands->items[2] ? operands->items[2] : NULL;
    return (task_kind_names[worker->kind] &&
            str_to_int64(str_of(operands->items[1]), &worker->run)) ||
           fail(err, ERROR_USAGE, "there is no such task");
}

static bool run_worker(Invocation *invocation, Error *err)
{
    Worker *worker = ARENA_NEW(invocation->arena, Worker);
    worker->arena = invocation->arena;
    TRY(bind_to_daemon(invocation, err) && read_operands(&invocation->operands, worker, err));
    bool ok = load(worker, flag_value(invocation, "config"), err);
    interrupt_install();
    ok = ok && perform(worker, err);
    if (!ok)
        log_error(err);
    Ending ending = !ok ? ENDING_FAILED : worker->missing ? ENDING_NOT_READY : ENDING_DONE;
    report(json_pack("{si si so*}", "ending", ending, "error_kind", ok ? ERROR_NONE : err->kind,
                     "text", wire_text(ok ? worker->missing : error_text(err, worker->arena))));
    invocation->exit_status = ok ? 0 : error_exit_status(err);
    return true;
}

static const Flag worker_flags[] = {{"parent", 0, "PID", "The daemon's process."}, {0}};

const Command worker_command = {"worker", "KIND RUN JOB_FILE", 3,         3,
                                NULL,     worker_flags,        run_worker};
