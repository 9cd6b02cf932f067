/* Turns the sorted pending records of GROUP BY into results. Each chunk's worker takes the groups
 * that start in it, and follows the last of them to its end. */
#include "base/interrupt.h"
#include "engine/operators/grouping.h"

typedef struct Fold {
    const Grouping *grouping;
    Worker *worker;
    Arena *arena;      /* For the groups, which outlive the records. */
    Arena *held_arena; /* For sorting what calls held in the tables, whose budget bounds it. */
    ARRAY(Str) keys;
    ARRAY(char *) states;
    Buffer previous; /* The key of the last record, short of its sequence. */
} Fold;

static char *states_for(Fold *fold, const Record *record)
{
    size_t count = fold->keys.count;
    if (count == 0 || !key_equal(fold->keys.items[count - 1], record_group(record))) {
        ARRAY_PUSH(fold->arena, &fold->keys, arena_copy(fold->arena, record_group(record)));
        ARRAY_PUSH(fold->arena, &fold->states,
                   arena_zeroed(fold->arena, 1, fold->grouping->state_size));
    }
    return fold->states.items[fold->states.count - 1];
}

static bool is_repeat(Fold *fold, const Record *record)
{
    size_t tag = pending_tag_of(record);
    if (tag < PENDING_VALUES || !fold->grouping->calls[tag - PENDING_VALUES].call->distinct)
        return false;
    Str key = {record->key, record->key_size - SEQUENCE_BYTES};
    if (key_equal(key, buffer_str(&fold->previous)))
        return true;
    fold->previous.size = 0;
    buffer_append(&fold->previous, key);
    return false;
}

/* `records` all have this tag, and `states` is by record. */
static void apply(Fold *fold, size_t tag, Records records, char **states)
{
    const Grouping *grouping = fold->grouping;
    Arena *scratch = fold->worker->scratch;
    if (tag == PENDING_STATES) {
        const Str *bytes = rows_to_batch(grouping->states, records, scratch).columns->texts;
        for (size_t i = 0; i < records.count; i++)
            memcpy(states[i], bytes[i].data, grouping->state_size);
        return;
    }
    Selection all = rows_with_values(&(Vector){0}, records.count, scratch);
    if (tag == PENDING_ROW) {
        Batch arguments = rows_to_batch(grouping->arguments, records, scratch);
        grouping_update(grouping, &arguments, all, states, false, fold->arena);
        return;
    }
    const GroupedCall *grouped = &grouping->calls[tag - PENDING_VALUES];
    Batch values = rows_to_batch(grouped->values, records, scratch);
    call_aggregate(grouped->call)
        ->update(&(Update){call_bound(grouped->call), values.columns, all.rows, all.count, states,
                           SIZE_MAX, grouped->offset,
                           grouped->hold ? fold->held_arena : fold->arena});
}

static void fold_records(Fold *fold, Records records)
{
    Arena *scratch = fold->worker->scratch;
    char **states = ARENA_UNINIT(scratch, char *, records.count);
    size_t *tags = ARENA_UNINIT(scratch, size_t, records.count);
    for (size_t i = 0, size = records_usual_size(records); i < records.count; i++) {
        records_prefetch(records, i, size);
        states[i] = states_for(fold, records.items[i]);
        tags[i] = is_repeat(fold, records.items[i]) ? SIZE_MAX : pending_tag_of(records.items[i]);
    }
    Records tagged = {ARENA_UNINIT(scratch, const Record *, records.count), 0};
    char **tagged_states = ARENA_UNINIT(scratch, char *, records.count);
    for (size_t tag = 0; tag < PENDING_VALUES + fold->grouping->call_count; tag++) {
        tagged.count = 0;
        for (size_t i = 0; i < records.count; i++) {
            tagged.items[tagged.count] = records.items[i];
            tagged_states[tagged.count] = states[i];
            tagged.count += tags[i] == tag;
        }
        if (tagged.count)
            apply(fold, tag, tagged, tagged_states);
    }
}

/* How many of the records, from the first, are of this group. */
static size_t count_leading(Records records, Str group)
{
    if (records.count == 0 || key_equal(record_group(records.items[records.count - 1]), group))
        return records.count;
    size_t count = 0;
    while (key_equal(record_group(records.items[count]), group))
        count++;
    return count;
}

/* A call that holds values in the tables keeps none in this arena, so it is not to blame. */
static bool check_room(const Fold *fold, Error *err)
{
    const Grouping *grouping = fold->grouping;
    for (size_t i = 0; i < grouping->call_count; i++) {
        const GroupedCall *grouped = &grouping->calls[i];
        if (call_aggregate(grouped->call)->collects && !grouped->hold)
            return aggregate_check_room(grouped->call, fold->arena->size, grouping->runtime, err);
    }
    return true;
}

static bool follow_last_group(Fold *fold, uint64_t next, Error *err)
{
    const Sorter *pending = fold->grouping->pending;
    Arena *scratch = fold->worker->scratch;
    /* Most groups end at once, so it starts with small steps. */
    for (size_t step = 16;; step = MIN(4 * step, sorter_chunk_rows(pending))) {
        Records records;
        arena_reset(scratch);
        TRY(interrupt_check(err) && sorter_read(pending, next, step, scratch, &records, err));
        records.count = count_leading(records, fold->keys.items[fold->keys.count - 1]);
        fold_records(fold, records);
        TRY(check_room(fold, err));
        if (records.count < step)
            return true;
        next += step;
    }
}

static bool fold_chunk(Fold *fold, uint64_t chunk, Error *err)
{
    const Sorter *pending = fold->grouping->pending;
    size_t rows = sorter_chunk_rows(pending), before = chunk > 0;
    Records records;
    TRY(sorter_read(pending, chunk * rows - before, rows + before, fold->worker->scratch, &records,
                    err));
    if (before)
        records =
            records_slice(records, count_leading(records, record_group(*records.items)), rows);
    if (records.count == 0)
        return true;
    fold_records(fold, records);
    TRY(follow_last_group(fold, (chunk + 1) * rows, err));
    return grouping_finish(fold->grouping, fold->keys.items, fold->states.items, fold->keys.count,
                           fold->worker, err);
}

static bool fold_task(void *context, Worker *worker, Error *err)
{
    OWNED(Arena) arena = arena_new();
    OWNED(Arena) held_arena = arena_new();
    Fold fold = {context, worker, arena, held_arena};
    bool folded = fold_chunk(&fold, worker->chunk, err);
    buffer_free(&fold.previous);
    return folded;
}

bool grouping_fold(const Grouping *grouping, Error *err)
{
    return sorter_finish(grouping->pending, err) &&
           pipeline_for_each(grouping->runtime, sorter_chunk_count(grouping->pending), fold_task,
                             (void *)grouping, err);
}
