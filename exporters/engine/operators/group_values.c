/* The values of GROUP BY's DISTINCT and collecting calls, on their way to the pending records. As
 * many repeats as is cheap are dropped first; the fold drops any that are left. */
#include "engine/operators/grouping.h"
#include "engine/operators/sieve.h"

#define MOST_RECENT_BYTES (4 * MIB)
#define REST_FACTOR 16 /* How many times as long a table that found few repeats is left alone. */

/* One worker's memory of one call's values. Its chunks come in order, so it keeps first places. */
typedef struct Recent {
    KeyTable table;
    size_t offered, resting;
    char apart[CACHE_LINE];
} Recent;

struct GroupValues {
    const Grouping *grouping;
    Sieve *sieve;
    size_t recent_budget;
    atomic_bool any_deferred;
    Recent recents[];
};

GroupValues *group_values_new(const Grouping *grouping, size_t budget)
{
    size_t threads = grouping->runtime->threads, count = threads * grouping->call_count;
    GroupValues *self = memory_zeroed(1, sizeof *self + count * sizeof(Recent));
    self->grouping = grouping;
    self->recent_budget = MIN(budget / 8 / MAX(count, 1), MOST_RECENT_BYTES);
    self->sieve = sieve_new(threads, budget - count * self->recent_budget);
    return self;
}

bool group_values_close(GroupValues *self)
{
    for (size_t i = 0; i < self->grouping->runtime->threads * self->grouping->call_count; i++)
        key_table_free(&self->recents[i].table);
    sieve_free(self->sieve);
    bool any_deferred = self->any_deferred;
    free(self);
    return any_deferred;
}

static bool is_resting(Recent *recent, size_t budget, size_t rows)
{
    if (key_table_bytes(&recent->table) > budget) {
        if (recent->table.count > recent->offered / 2)
            recent->resting = REST_FACTOR * recent->offered;
        recent->offered = 0;
        key_table_clear(&recent->table);
    }
    bool rests = recent->resting >= rows;
    recent->resting = rests ? recent->resting - rows : 0;
    recent->offered += rests ? 0 : rows;
    return rests;
}

/* Its rows are NULL but for those that are fresh. */
static Vector mark_fresh(Selection fresh, size_t rows, Arena *arena)
{
    bool *nulls = memset(ARENA_UNINIT(arena, bool, rows), true, rows);
    for (size_t i = 0; i < fresh.count; i++)
        nulls[fresh.rows[i]] = false;
    return (Vector){type_of(TYPE_BOOLEAN), nulls, .flags = nulls};
}

static bool defer(GroupValues *self, size_t tag, SortRows all, Selection rows, Worker *worker,
                  Error *err)
{
    if (rows.count && !self->any_deferred)
        self->any_deferred = true;
    return grouping_defer_some(self->grouping, tag, all, rows, worker, err);
}

bool group_values_add(GroupValues *self, size_t index, Batch *input, const Str *groups,
                      Batch *arguments, Worker *worker, Error *err)
{
    const Grouping *grouping = self->grouping;
    const GroupedCall *grouped = &grouping->calls[index];
    Recent *recent = &self->recents[worker->index * grouping->call_count + index];
    Arena *scratch = worker->scratch;
    size_t count = input->rows, tag = PENDING_VALUES + index;
    Batch values = batch_new(row_codec_count(grouped->values), count, scratch);
    aggregate_arguments(grouped->call, input, grouped->call->args, values.columns, scratch);
    Selection rows = rows_with_values(values.columns, count, scratch);
    bool ordered = grouped->call->distinct;
    SortRows all = {groups, ordered ? keys_of_batch(&values, scratch) : NULL, grouped->values,
                    &values};
    if (grouped->sifted) {
        const Str *keys = keys_join(groups, pending_tag(tag, scratch), all.orders, count, scratch);
        Sifted sifted = sieve_sift(self->sieve, keys, count, rows, scratch);
        arguments->columns[grouped->first_argument] = mark_fresh(sifted.fresh, count, scratch);
        rows = sifted.unknown;
    } else if (aggregate_wants_distinct(grouped->call) &&
               !is_resting(recent, self->recent_budget, rows.count)) {
        const Str *own = ordered ? all.orders : keys_of_batch(&values, scratch);
        rows.count =
            key_table_keep_new(&recent->table, keys_join(groups, STR_EMPTY, own, count, scratch),
                               count, rows.rows, rows.count, scratch);
    }
    return defer(self, tag, all, rows, worker, err);
}

bool group_values_add_unheld(GroupValues *self, const Batch *arguments, const Str *groups,
                             Selection rows, Worker *worker, Error *err)
{
    for (size_t i = 0; i < self->grouping->call_count; i++) {
        const GroupedCall *grouped = &self->grouping->calls[i];
        if (!grouped->hold)
            continue;
        Batch values = {arguments->rows, row_codec_count(grouped->values),
                        arguments->columns + grouped->first_argument};
        /* They come in ascending order, as a preview promises. */
        SortRows all = {groups, keys_of_batch(&values, worker->scratch), grouped->values, &values};
        TRY(defer(self, PENDING_VALUES + i, all, rows, worker, err));
    }
    return true;
}
