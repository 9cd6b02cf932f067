/* daemon.c: starting and stopping. */
#include "daemon/loop/daemon.h"

#include <unistd.h>

#include "daemon/loop/reload.h"
#include "daemon/loop/requests.h"
#include "daemon/loop/systemd.h"
#include "daemon/loop/turn.h"
#include "daemon/run_log.h"
#include "feed/folders.h"
#include "feed/lock.h"
#include "values/instant.h"

#define RECOVERY_TIMEOUT_MS 600000

void daemon_use_roster(Daemon *daemon, Roster *roster)
{
    roster_retain(roster);
    roster_release(daemon->roster);
    daemon->roster = roster;
    if (daemon->web)
        web_use_roster(daemon->web, roster);
    size_t problems = roster->problem != NULL;
    if (roster->problem)
        run_log_write(&(LogSubject){0}, LOG_LEVEL_ERROR, roster->problem);
    for (size_t i = 0; i < roster->jobs.count; i++) {
        const RosterJob *job = &roster->jobs.items[i];
        if (job->problem)
            run_log_write(&(LogSubject){.job = job->name}, LOG_LEVEL_ERROR, job->problem);
        problems += job->problem != NULL;
    }
    log_notice("ready with %zu job%s", roster->jobs.count, roster->jobs.count == 1 ? "" : "s");
    if (!daemon->is_stopping)
        systemd_ready(roster->jobs.count, problems);
}

static void on_grace_over(uv_timer_t *timer)
{
    Daemon *daemon = timer->data;
    log_warning("the grace time is over: ending what still runs");
    supervisor_stop_all(&daemon->supervisor);
}

static void on_stop_check(uv_prepare_t *check)
{
    Daemon *daemon = check->data;
    if (supervisor_is_idle(&daemon->supervisor) && lane_is_idle(&daemon->writer) &&
        lane_is_idle(&daemon->reader) && lane_is_idle(&daemon->loader))
        uv_stop(&daemon->loop);
}

/* A second signal ends the grace time. */
static void begin_stop(Daemon *daemon)
{
    uint64_t grace_ms = daemon->is_stopping ? 0 : daemon->roster->settings.service.grace_ms;
    daemon->is_stopping = true;
    log_notice("stopping");
    systemd_stopping(grace_ms);
    turns_retry(daemon);
    uv_timer_start(&daemon->grace, on_grace_over, grace_ms, 0);
    uv_prepare_start(&daemon->stop_check, on_stop_check);
}

static void on_signal(uv_signal_t *handle, int number)
{
    if (number == SIGHUP)
        daemon_reload(handle->data, NULL);
    else
        begin_stop(handle->data);
}

static void do_nothing(UNUSED Errand *errand)
{
}

static void ping(Errand *errand)
{
    systemd_ping();
    free(errand);
}

/* The ping goes by way of the writer lane, so it also vouches for the scheduler. */
static void on_watchdog(uv_timer_t *timer)
{
    Errand *errand = NEW(Errand);
    *errand = (Errand){do_nothing, ping};
    lane_submit(&((Daemon *)timer->data)->writer, errand);
}

static void on_progress(void *context, int64_t run, json_t *event)
{
    waiters_send_event(&((Daemon *)context)->waiters, run, event);
}

/* Signals are caught from here on, and acted on once the loop runs. */
static void init_loop(Daemon *daemon)
{
    static const int caught[] = {SIGHUP, SIGINT, SIGTERM};
    uv_loop_t *loop = &daemon->loop;
    uv_timer_t *const timers[] = {&daemon->wake, &daemon->retry, &daemon->watchdog, &daemon->grace};
    for (size_t i = 0; i < COUNT_OF(timers); i++) {
        uv_timer_init(loop, timers[i]);
        timers[i]->data = daemon;
    }
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        uv_signal_init(loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        uv_signal_start(&daemon->signals[i], on_signal, caught[i]);
    }
    uv_prepare_init(loop, &daemon->stop_check);
    daemon->stop_check.data = daemon;
    lane_init(&daemon->writer, loop);
    lane_init(&daemon->reader, loop);
    lane_init(&daemon->loader, loop);
    STAILQ_INIT(&daemon->failed_turns);
}

static void on_recovered(UNUSED void *context, UNUSED const Task *task, UNUSED Outcome outcome)
{
}

/* In a child, since a storage that hangs must not hold up the other jobs. */
static bool recover_if_needed(Daemon *daemon, Arena *arena, Error *err)
{
    int64_t needed;
    TRY(ledger_query_int(daemon->scheduler.ledger,
                         "SELECT 1 FROM publications UNION ALL"
                         " SELECT 1 FROM runs WHERE state = 'running'",
                         NULL, &needed, err));
    Task task = task_new(TASK_RECOVER, daemon->newest_roster, NULL, NULL, arena);
    task.timeout_ms = RECOVERY_TIMEOUT_MS;
    if (needed)
        supervisor_start(&daemon->supervisor, &task, on_recovered, NULL);
    return true;
}

static bool take_first_step(Daemon *daemon, Error *err)
{
    OWNED(Arena) arena = arena_new();
    Step step = {arena, instant_now(), .durability = SURVIVES_POWER_LOSS};
    daemon->scheduler.started_ms = step.now_ms;
    TRY(scheduler_step(&daemon->scheduler, &step, change_first_roster, daemon->newest_roster, err));
    TRY(recover_if_needed(daemon, arena, err));
    daemon_follow_plan(daemon, &step.plan);
    daemon_use_roster(daemon, daemon->newest_roster);
    uint64_t interval_ms = systemd_ping_interval_ms();
    if (interval_ms)
        uv_timer_start(&daemon->watchdog, on_watchdog, interval_ms, interval_ms);
    return true;
}

static bool serve(Daemon *daemon, const Settings *settings, ControlSocket socket, Error *err)
{
    TRY(server_start(&daemon->loop, socket, daemon_handle_request, daemon, &daemon->server, err));
    TRY(state_make_folder(settings->state, "logs", err));
    TRY(ledger_open(settings->state, LEDGER_WRITE, &daemon->scheduler.ledger, err));
    /* A step touches few pages, and a larger cache would only fill up as the ledger grows. */
    TRY(ledger_execute(daemon->scheduler.ledger, "PRAGMA cache_size = -256", NULL, err));
    TRY(ledger_open(settings->state, LEDGER_READ, &daemon->read_ledger, err));
    TRY(roster_load(settings->path, &daemon->newest_roster, err));
    TRY(!settings->http || web_start(settings, daemon->newest_roster, &daemon->web, err));
    if (!settings->jobs)
        log_warning("there are no jobs, since the settings name no \"jobs\" folder");
    daemon->supervisor = (Supervisor){&daemon->loop, settings->state, settings->path, on_progress};
    TRY(take_first_step(daemon, err));
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    return true;
}

/* Signals stay caught, so that one more SIGTERM does not turn a clean stop into a death. */
static void close_handle(uv_handle_t *handle, UNUSED void *context)
{
    if (handle->type == UV_SIGNAL)
        uv_unref(handle);
    else if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void tear_down(Daemon *daemon)
{
    waiters_dismiss(&daemon->waiters);
    if (daemon->server)
        server_close(daemon->server);
    if (daemon->web)
        web_stop(daemon->web);
    uv_walk(&daemon->loop, close_handle, NULL);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    Ledger_drop(&daemon->read_ledger);
    Ledger_drop(&daemon->scheduler.ledger);
    roster_release(daemon->scheduler.roster);
    roster_release(daemon->newest_roster);
    roster_release(daemon->roster);
}

static bool lock_state(const char *state, Lock **lock, Error *err)
{
    TRY(lock_daemon(state, lock, err));
    return *lock || fail(err, ERROR_REFUSED, "another daemon is using state folder \"%s\"", state);
}

bool daemon_run(const char *settings_path, Error *err)
{
    static const LogSubject no_job;
    static Daemon the_daemon; /* Its signal handles last as long as the process. */
    OWNED(Arena) arena = arena_new();
    OWNED(Lock) lock = NULL;
    Settings settings;
    ControlSocket socket;
    Daemon *daemon = &the_daemon;
    run_log_install(&no_job);
    TRY(settings_load(&(Texts){.arena = arena}, settings_path, &settings, err));
    TRY(lock_state(settings.state, &lock, err));
    if (uv_loop_init(&daemon->loop) != 0)
        return fail(err, ERROR_TRANSIENT, "could not make the event loop");
    init_loop(daemon);
    bool listening = socket_listen(settings.socket, settings.service.socket_group, &socket, err);
    bool ok = listening && serve(daemon, &settings, socket, err);
    if (listening && !socket.is_inherited)
        unlink(settings.socket);
    tear_down(daemon);
    return ok;
}
