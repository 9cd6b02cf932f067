#include "daemon/loop/turn.h"

#include "values/instant.h"

#define RETRY_DELAY_MS 1000
/* Timers count elapsed time, and slots are on the wall clock. Looking at it this often bounds the
 * delay after it has been stepped or the machine has slept, and costs no ledger call. */
#define LONGEST_SLEEP_MS 10000

static void sleep_until_wake(Daemon *daemon);

static void on_wake(uv_timer_t *timer)
{
    Daemon *daemon = timer->data;
    if (instant_now() < daemon->wake_ms)
        sleep_until_wake(daemon);
    else
        turn_submit(turn_new(daemon, arena_new(), NULL, NULL));
}

static void sleep_until_wake(Daemon *daemon)
{
    int64_t left_ms = daemon->wake_ms - instant_now();
    uv_update_time(&daemon->loop);
    uv_timer_start(&daemon->wake, on_wake, (uint64_t)MAX(1, MIN(left_ms, LONGEST_SLEEP_MS)), 0);
}

static void on_task_ended(void *context, const Task *task, Outcome outcome)
{
    Arena *arena = arena_new();
    TaskEnd *end = ARENA_NEW(arena, TaskEnd);
    *end = (TaskEnd){{task->kind, task->run, task->hook}, outcome};
    end->outcome.text = outcome.text ? arena_strdup(arena, outcome.text) : NULL;
    turn_submit(turn_new(context, arena, change_task_end, end));
}

void daemon_follow_plan(Daemon *daemon, const Plan *plan)
{
    waiters_follow_plan(&daemon->waiters, plan);
    for (size_t i = 0; i < plan->tasks.count; i++)
        supervisor_start(&daemon->supervisor, &plan->tasks.items[i], on_task_ended, daemon);
    daemon->wake_ms = plan->wake_ms;
    sleep_until_wake(daemon);
}

static void take_step(Errand *errand)
{
    Turn *turn = (Turn *)errand;
    turn->step.now_ms = instant_now();
    turn->ok = scheduler_step(&turn->daemon->scheduler, &turn->step, turn->change, turn->context,
                              &turn->error);
}

void turns_retry(Daemon *daemon)
{
    for (Errand *errand; (errand = STAILQ_FIRST(&daemon->failed_turns));) {
        STAILQ_REMOVE_HEAD(&daemon->failed_turns, link);
        turn_submit((Turn *)errand);
    }
}

static void on_retry(uv_timer_t *timer)
{
    turns_retry(timer->data);
}

static void end_turn(Errand *errand)
{
    Turn *turn = (Turn *)errand;
    Daemon *daemon = turn->daemon;
    if (!turn->ok && !turn->may_fail) {
        log_error(&turn->error);
        if (!daemon->is_stopping) {
            STAILQ_INSERT_TAIL(&daemon->failed_turns, errand, link);
            uv_timer_start(&daemon->retry, on_retry, RETRY_DELAY_MS, 0);
            return;
        }
    }
    if (turn->then)
        turn->then(turn, turn->ok ? NULL : &turn->error);
    if (turn->ok)
        daemon_follow_plan(daemon, &turn->step.plan);
    arena_free(turn->step.arena);
}

Turn *turn_new(Daemon *daemon, Arena *arena, Change *change, void *context)
{
    Turn *turn = ARENA_NEW(arena, Turn);
    turn->errand = (Errand){take_step, end_turn};
    turn->daemon = daemon;
    turn->step = (Step){arena, .durability = SURVIVES_KILL};
    turn->change = change;
    turn->context = context;
    return turn;
}

void turn_submit(Turn *turn)
{
    turn->step.is_stopping = turn->daemon->is_stopping;
    lane_submit(&turn->daemon->writer, &turn->errand);
}
