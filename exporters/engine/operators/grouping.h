/* grouping.h: the parts of GROUP BY.
 *
 *     rows -> keys and arguments -> hash tables, in input order ----------> results, in key order
 *                   |                   '- groups that found no room -.        ^
 *                   '- values of DISTINCT and collecting calls -> pending -> fold
 *
 * A percentile holds its values in the tables instead, and defers only those that find no room.
 *
 * A group meets its rows in the order of the input by either way, and states are never merged, so
 * no result depends on the threads or the memory. */
#pragma once

#include "engine/operators/blocking.h"
#include "engine/operators/running.h"
#include "engine/operators/sorter.h"

/* What a pending record holds: the first part of its key after the group. */
enum {
    PENDING_STATES, /* The bytes of a group's states, from a table. */
    PENDING_ROW,    /* The fields of Grouping.arguments. */
    PENDING_VALUES, /* Plus a deferred call's index: its arguments. */
};

/* A tag is one byte, since the sort is quickest on short keys; from this on, a word follows. */
#define LONG_TAG 0xFF
Str pending_tag(size_t tag, Arena *arena);

static inline size_t pending_tag_of(const Record *record)
{
    const char *bytes = record_order(record).data;
    return (uint8_t)*bytes < LONG_TAG ? (uint8_t)*bytes : key_word(bytes + 1);
}

typedef struct GroupedCall {
    const SetCall *call;
    size_t offset; /* Of its state among the group's. */
    /* What sees its rows in input order: its update, its preview, or NULL for nothing. */
    void (*at_once)(const Update *update);
    void (*hold)(const Update *update); /* Optional: instead, for rows that are not deferred. */
    size_t first_argument;              /* For that, among Grouping.arguments. */
    RowCodec *values; /* Only if it is deferred: its state would grow, so the fold updates it. */
    /* count(DISTINCT): it counts each new value at once, and defers only what finds no room. */
    bool sifted;
} GroupedCall;

typedef struct Grouping {
    const Plan *plan;
    Runtime *runtime;
    GroupedCall *calls;
    size_t call_count, state_size;
    RowCodec *states, *arguments, *outputs;
    Sorter *pending, *results;
} Grouping;

/* `arguments` has the fields of Grouping.arguments, and `states` is by row. */
void grouping_update(const Grouping *grouping, const Batch *arguments, Selection rows,
                     char *const *states, bool has_room, Arena *arena);
/* Finishes groups that have met all their rows. */
MUST_USE bool grouping_finish(const Grouping *grouping, const Str *keys, char *const *states,
                              size_t count, Worker *worker, Error *err);
/* Adds pending records. The tag goes before rows.orders. */
MUST_USE bool grouping_defer(const Grouping *grouping, size_t tag, SortRows rows, Worker *worker,
                             Error *err);
MUST_USE bool grouping_defer_some(const Grouping *grouping, size_t tag, SortRows all,
                                  Selection rows, Worker *worker, Error *err);

typedef struct GroupValues GroupValues;
GroupValues *group_values_new(const Grouping *grouping, size_t budget);
/* Takes the values of call `index`, and sets its column of `arguments` if it is sifted. */
MUST_USE bool group_values_add(GroupValues *self, size_t index, Batch *input, const Str *groups,
                               Batch *arguments, Worker *worker, Error *err);
/* For the calls that hold values, takes those of these rows, which found no room. */
MUST_USE bool group_values_add_unheld(GroupValues *self, const Batch *arguments, const Str *groups,
                                      Selection rows, Worker *worker, Error *err);
bool group_values_close(GroupValues *self); /* Frees it, and says whether it deferred any. */

/* Drains and frees `input`, and leaves every group in `results`. */
MUST_USE bool grouping_run(const Grouping *grouping, Source *input, size_t budget, Error *err);
MUST_USE bool grouping_fold(const Grouping *grouping, Error *err); /* Its last step. */
