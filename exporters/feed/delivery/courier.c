#include "feed/delivery/courier.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "base/names.h"
#include "feed/back_off.h"
#include "feed/delivery/transfer.h"
#include "values/instant.h"

#define FIRST_PAUSE_MS ((uint64_t)1000)
#define LONGEST_PAUSE_MS ((uint64_t)30 * 1000)

static bool send(const Courier *self, Delivery *delivery, const Destination *destination,
                 Parcel *parcel, Effort effort, Error *err)
{
    for (uint64_t retries = 0;
         !transfer_attempt(self->ledger, delivery, parcel, destination, self->hadoop, err);
         retries++) {
        if (effort != EFFORT_PATIENT || err->kind != ERROR_TRANSIENT ||
            retries == destination->retries)
            return false;
        log_notice("trying \"%s\" again: %s", destination->name, err->message);
        TRY(interrupt_sleep(back_off(FIRST_PAUSE_MS, retries, LONGEST_PAUSE_MS), err));
    }
    log_notice("run %" PRId64 " is delivered to \"%s\"", delivery->run, destination->name);
    return true;
}

static void note_failure(Delivery *delivery, uint64_t delay_ms, Error *failure, Arena *arena)
{
    SCOPED_BUFFER text = {0};
    buffer_append_cstr(&text, failure->message);
    if (*failure->detail)
        buffer_printf(&text, "\ndetail: %s", failure->detail);
    if (*failure->hint)
        buffer_printf(&text, "\nhint: %s", failure->hint);
    delivery->error = arena_cstr(arena, buffer_str(&text));
    if (failure->kind == ERROR_INTERRUPTED)
        return;
    delivery->due_ms = instant_now() + (int64_t)back_off(delay_ms, (uint64_t)delivery->failures++,
                                                         LONGEST_BACK_OFF_MS);
    error_set_context(failure, "could not deliver run %" PRId64 " to \"%s\"", delivery->run,
                      delivery->route.destination);
    log_error_as_warning(failure);
}

/* *parcel is kept for the run's other destinations, so that its files are checked once. */
static bool try_delivery(const Courier *self, Delivery *delivery, Parcel **parcel, Effort effort,
                         Arena *arena, Error *err)
{
    Destination *destination = NULL;
    Error failure;
    if (*parcel && (*parcel)->run != delivery->run)
        parcel_free(TAKE(*parcel));
    bool is_known =
        destination_find(self->destinations, delivery->route.destination, &destination, &failure);
    if (is_known &&
        (*parcel || parcel_open(self->ledger, delivery->run, self->hadoop, parcel, &failure)) &&
        send(self, delivery, destination, *parcel, effort, &failure)) {
        delivery->state = DELIVERY_DELIVERED;
        delivery->finished_ms = instant_now();
        delivery->error = NULL;
    } else {
        note_failure(delivery, is_known ? destination->retry_delay_ms : LONGEST_BACK_OFF_MS,
                     &failure, arena);
    }
    return delivery_save(self->ledger, delivery, err) && interrupt_check(err);
}

bool courier_deliver(const Courier *self, const char *job, Effort effort, Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(Parcel) parcel = NULL;
    Deliveries owed;
    Names held_up = {0};
    TRY(deliveries_owed(self->ledger, job, arena, &owed, err));
    for (size_t i = 0; i < owed.count; i++) {
        Delivery *delivery = &owed.items[i];
        if (names_find(&held_up, delivery->route.destination) != STR_NOT_FOUND)
            continue;
        if (delivery->state == DELIVERY_PENDING &&
            (effort != EFFORT_IF_DUE || delivery->due_ms <= instant_now()))
            TRY(try_delivery(self, delivery, &parcel, effort, arena, err));
        if (delivery_is_owed(delivery))
            ARRAY_PUSH(arena, &held_up, delivery->route.destination);
    }
    return true;
}

/* `obstacle` is the first that the destination is owed, perhaps by an earlier run. */
static bool undelivered(const Run *run, const Delivery *obstacle, Error *err)
{
    fail(err, ERROR_TRANSIENT, "run %" PRId64 " is published, but not delivered to \"%s\"", run->id,
         obstacle->route.destination);
    if (obstacle->run != run->id)
        error_set_detail(err, "Run %" PRId64 " must arrive there first.", obstacle->run);
    else if (obstacle->error)
        error_set_detail(err, "Its last attempt failed: %.*s.", (int)strcspn(obstacle->error, "\n"),
                         obstacle->error);
    if (obstacle->state == DELIVERY_UNKNOWN)
        return error_hint(err,
                          "Nothing more is sent there until a person has found out whether a file "
                          "arrived. Then \"hivefeed resend %" PRId64
                          "\" sends it again, and with --arrived goes on without it.",
                          obstacle->run);
    return error_hint(err,
                      "The daemon and the job's next run try again, and so does \"hivefeed resend "
                      "%" PRId64 "\". None of them runs its query again.",
                      run->id);
}

static bool is_same_destination(const Delivery *delivery, const char *name)
{
    return !name || strcmp(delivery->route.destination, name) == 0;
}

static bool deliver_to(const Courier *self, const Run *run, const char *destination, Error *err)
{
    OWNED(Arena) arena = arena_new();
    Deliveries owed;
    TRY(courier_deliver(self, run->job, EFFORT_PATIENT, err));
    TRY(deliveries_owed(self->ledger, run->job, arena, &owed, err));
    for (size_t i = 0; i < owed.count; i++) {
        if (owed.items[i].run != run->id || !is_same_destination(&owed.items[i], destination))
            continue;
        const Delivery *first = owed.items;
        while (!is_same_destination(first, owed.items[i].route.destination))
            first++;
        return undelivered(run, first, err);
    }
    return true;
}

bool courier_deliver_run(const Courier *self, const Run *run, Error *err)
{
    return deliver_to(self, run, NULL, err);
}

/* A repeat that could never be sent must not be recorded: later runs would wait behind it. */
static bool check_repeatable(const Courier *self, int64_t run, Error *err)
{
    OWNED(Parcel) parcel = NULL;
    return (parcel_open(self->ledger, run, self->hadoop, &parcel, err) &&
            parcel_check(parcel, 0, err)) ||
           error_context(err, "cannot send run %" PRId64 " again", run);
}

static void apply(Verdict verdict, Delivery *delivery)
{
    if (verdict == VERDICT_ABANDON) {
        delivery->state = DELIVERY_ABANDONED;
        delivery->finished_ms = instant_now();
        log_notice("run %" PRId64 " will not be delivered to \"%s\"", delivery->run,
                   delivery->route.destination);
        return;
    }
    if (verdict == VERDICT_ARRIVED)
        transfer_advance(delivery);
    else if (delivery->state == DELIVERY_UNKNOWN)
        delivery->stage = STAGE_PARTIAL;
    else if (!delivery_is_owed(delivery))
        *delivery = (Delivery){delivery->run, delivery->route, .is_repeat = true};
    delivery->state = DELIVERY_PENDING;
}

static Deliveries choose(const Deliveries *all, const char *destination, Verdict verdict,
                         Arena *arena)
{
    Deliveries owed = {0}, rest = {0};
    for (size_t i = 0; i < all->count; i++) {
        const Delivery *delivery = &all->items[i];
        bool is_owed = verdict == VERDICT_ARRIVED ? delivery->state == DELIVERY_UNKNOWN
                                                  : delivery_is_owed(delivery);
        if (is_same_destination(delivery, destination))
            ARRAY_PUSH(arena, is_owed ? &owed : &rest, *delivery);
    }
    return owed.count || verdict != VERDICT_SEND ? owed : rest;
}

/* A person's answer is about one partner. */
static bool check_one_doubt(const Deliveries *chosen, Verdict verdict, Error *err)
{
    size_t doubts = 0;
    for (size_t i = 0; i < chosen->count; i++)
        doubts += chosen->items[i].state == DELIVERY_UNKNOWN;
    if (doubts < 2 || verdict == VERDICT_ABANDON)
        return true;
    fail(err, ERROR_USAGE, "the outcome is unknown at %zu destinations", doubts);
    return error_hint(err, "Name one at a time with --to.");
}

bool courier_resend(const Courier *self, const Run *run, const char *destination, Verdict verdict,
                    Error *err)
{
    static const char *const lacks[] = {"", " whose outcome is unknown", " that is still owed"};
    OWNED(Arena) arena = arena_new();
    Deliveries all;
    if (run->state != RUN_SUCCEEDED)
        return fail(err, ERROR_REFUSED, "run %" PRId64 " is not published: its state is \"%s\"",
                    run->id, run_state_names[run->state]);
    TRY(deliveries_of_run(self->ledger, run->id, arena, &all, err));
    Deliveries chosen = choose(&all, destination, verdict, arena);
    if (!chosen.count)
        return fail(err, ERROR_USAGE, "run %" PRId64 " has no delivery%s%s", run->id,
                    destination ? arena_printf(arena, " to \"%s\"", destination) : "",
                    lacks[verdict]);
    TRY(check_one_doubt(&chosen, verdict, err));
    TRY(delivery_is_owed(chosen.items) || check_repeatable(self, run->id, err));
    for (size_t i = 0; i < chosen.count; i++) {
        apply(verdict, &chosen.items[i]);
        TRY(delivery_save(self->ledger, &chosen.items[i], err));
    }
    return verdict == VERDICT_ABANDON || deliver_to(self, run, destination, err);
}
