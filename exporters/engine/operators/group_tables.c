/* The hash tables of GROUP BY. A worker prepares a whole chunk alone, and then takes it through the
 * shards, each of which serves chunks in order. Workers follow each other a shard apart. */
#include "engine/operators/grouping.h"

#define MOST_PREPARED_BYTES (2 * MIB) /* A larger chunk takes its turn early, and keeps it. */

typedef struct Shard {
    Turnstile turnstile;
    KeyTable table;
    Arena *arena; /* For what its states point to. */
    bool full;    /* For good, so that all the rows of a group go the same way. */
    char apart[CACHE_LINE];
} Shard;

/* One batch under one grouping set. */
typedef struct Prepared {
    Batch arguments;
    const Str *keys;
    const uint64_t *hashes;
    Selection *by_shard;
    char **states; /* By row, in its shard's turn; left NULL if the group found no room. */
    bool *crowded; /* By row, once any has met a full shard. */
} Prepared;

typedef struct Hand {
    Arena *arena;
    ARRAY(Prepared) prepared;
    char apart[CACHE_LINE];
} Hand;

typedef struct Tables {
    const Grouping *grouping;
    Shard *shards;
    size_t shard_count, shard_budget;
    Hand *hands;
    GroupValues *values;
    bool has_pending_values;
} Tables;

static Vector repeat_integer(uint64_t value, size_t rows, Arena *arena)
{
    return vector_repeat(type_of(TYPE_BIGINT), (Value){.integer = (int64_t)value}, rows, arena);
}

/* After the columns come the set's id, and its index in case it is there twice. */
static Str *keys_of_set(const Plan *plan, const Batch *batch, size_t set, Arena *scratch,
                        Arena *arena)
{
    const AggregatePlan *aggregate = &plan->aggregate;
    size_t count = aggregate->keys.count, rows = batch->rows;
    uint64_t id = aggregate->sets.count ? aggregate->sets.items[set] : 0;
    Batch keys = batch_new(count + (aggregate->sets.count ? 2 : 0), rows, scratch);
    for (size_t i = 0; i < count; i++)
        keys.columns[i] = count - 1 - i < 64 && id >> (count - 1 - i) & 1
                              ? vector_repeat(type_of(TYPE_VOID), VALUE_NULL, rows, scratch)
                              : batch->columns[aggregate->keys.items[i]];
    if (aggregate->sets.count) {
        keys.columns[count] = repeat_integer(id, rows, scratch);
        keys.columns[count + 1] = repeat_integer(set, rows, scratch);
    }
    return keys_of_batch(&keys, arena);
}

static void mark_crowded(Prepared *prepared, Selection rows, Arena *arena)
{
    if (!prepared->crowded)
        prepared->crowded = ARENA_ARRAY(arena, bool, prepared->arguments.rows);
    for (size_t i = 0; i < rows.count; i++)
        prepared->crowded[rows.rows[i]] = true;
}

static void update_shard(const Tables *tables, Shard *shard, Prepared *prepared, Selection rows,
                         Worker *worker)
{
    Arena *scratch = worker->scratch;
    if (shard->full)
        mark_crowded(prepared, rows, tables->hands[worker->index].arena);
    size_t *offsets = ARENA_UNINIT(scratch, size_t, rows.count), found = 0;
    key_table_find(&shard->table,
                   (KeyRows){prepared->keys, prepared->hashes, rows.rows, rows.count}, !shard->full,
                   offsets);
    for (size_t i = 0; i < rows.count; i++) {
        if (offsets[i] == KEY_ABSENT)
            continue;
        prepared->states[rows.rows[i]] = key_table_state(&shard->table, offsets[i]);
        rows.rows[found++] = rows.rows[i];
    }
    rows.count = found;
    grouping_update(tables->grouping, &prepared->arguments, rows, prepared->states, !shard->full,
                    shard->arena);
    shard->full |= key_table_bytes(&shard->table) + shard->arena->size > tables->shard_budget;
}

static bool defer_crowded(const Tables *tables, const Prepared *prepared, Worker *worker,
                          Error *err)
{
    size_t count = prepared->arguments.rows;
    Selection crowded = {ARENA_UNINIT(worker->scratch, uint32_t, count), 0},
              homeless = {ARENA_UNINIT(worker->scratch, uint32_t, count), 0};
    for (uint32_t row = 0; row < count; row++) {
        crowded.rows[crowded.count] = homeless.rows[homeless.count] = row;
        crowded.count += prepared->crowded[row];
        homeless.count += !prepared->states[row];
    }
    SortRows all = {prepared->keys, NULL, tables->grouping->arguments, &prepared->arguments};
    return grouping_defer_some(tables->grouping, PENDING_ROW, all, homeless, worker, err) &&
           group_values_add_unheld(tables->values, all.batch, all.groups, crowded, worker, err);
}

static bool take_turns(Tables *tables, Worker *worker, bool leaving, Error *err)
{
    Hand *hand = &tables->hands[worker->index];
    ArenaMark mark = arena_mark(worker->scratch);
    for (size_t i = 0; i < tables->shard_count; i++) {
        Shard *shard = &tables->shards[i];
        TRY(turnstile_enter(&shard->turnstile, worker->chunk, worker, err));
        for (size_t j = 0; j < hand->prepared.count; j++, arena_release(worker->scratch, mark)) {
            Prepared *prepared = &hand->prepared.items[j];
            update_shard(tables, shard, prepared, prepared->by_shard[i], worker);
        }
        if (leaving)
            turnstile_leave(&shard->turnstile, worker);
    }
    for (size_t j = 0; j < hand->prepared.count; j++, arena_release(worker->scratch, mark))
        if (hand->prepared.items[j].crowded)
            TRY(defer_crowded(tables, &hand->prepared.items[j], worker, err));
    memset(&hand->prepared, 0, sizeof hand->prepared);
    arena_reset(hand->arena);
    return true;
}

static bool end_chunk(void *context, Worker *worker, Error *err)
{
    return take_turns(context, worker, true, err);
}

/* Whether the tables would learn nothing from these rows: no call looks at them at once, and each
 * has a deferred value, from which the fold will know its group. */
static bool is_left_to_fold(const Grouping *grouping, const Batch *input)
{
    if (grouping->call_count == 0 || row_codec_count(grouping->arguments))
        return false;
    const SetCall *call = grouping->calls->call;
    for (size_t i = 0; i < aggregate_argument_count(call); i++)
        TRY(!input->columns[call->args[i]].nulls);
    return true;
}

static bool prepare_set(Tables *tables, Batch *input, Batch *arguments, size_t set, Worker *worker,
                        Error *err)
{
    const Grouping *grouping = tables->grouping;
    Hand *hand = &tables->hands[worker->index];
    const Str *keys = keys_of_set(grouping->plan, input, set, worker->scratch, hand->arena);
    for (size_t i = 0; i < grouping->call_count; i++)
        if (grouping->calls[i].values && !grouping->calls[i].hold)
            TRY(group_values_add(tables->values, i, input, keys, arguments, worker, err));
    if (is_left_to_fold(grouping, input))
        return true;
    Prepared prepared = {batch_copy(arguments, hand->arena), keys,
                         keys_hash(keys, input->rows, hand->arena)};
    Selection all = rows_with_values(&(Vector){0}, input->rows, worker->scratch);
    prepared.by_shard = shards_deal(prepared.hashes, all, tables->shard_count, hand->arena);
    prepared.states = ARENA_ARRAY(hand->arena, char *, input->rows);
    ARRAY_PUSH(hand->arena, &hand->prepared, prepared);
    return hand->arena->size <= MOST_PREPARED_BYTES || take_turns(tables, worker, false, err);
}

static bool prepare_batch(void *context, Worker *worker, const Batch *batch, Error *err)
{
    Tables *tables = context;
    const Grouping *grouping = tables->grouping;
    Arena *scratch = worker->scratch;
    Batch input = batch_borrow(batch, scratch);
    Batch arguments = batch_new(row_codec_count(grouping->arguments), batch->rows, scratch);
    for (size_t i = 0; i < grouping->call_count; i++) {
        const GroupedCall *grouped = &grouping->calls[i];
        if (grouped->at_once && !grouped->sifted)
            aggregate_arguments(grouped->call, &input, grouped->call->args,
                                arguments.columns + grouped->first_argument, scratch);
    }
    for (size_t set = 0; set < MAX(grouping->plan->aggregate.sets.count, 1); set++) {
        Batch borrowed = batch_borrow(&input, scratch);
        ArenaMark mark = arena_mark(scratch);
        TRY(prepare_set(tables, &borrowed, &arguments, set, worker, err));
        arena_release(scratch, mark);
    }
    return true;
}

/* A set that leaves out every key has its one group even if there are no rows. */
static void add_total_groups(Tables *tables, Arena *arena)
{
    const Plan *plan = tables->grouping->plan;
    const AggregatePlan *aggregate = &plan->aggregate;
    for (size_t set = 0; set < MAX(aggregate->sets.count, 1); set++) {
        uint64_t id = aggregate->sets.count ? aggregate->sets.items[set] : 0;
        if ((size_t)__builtin_popcountll(id) != aggregate->keys.count)
            continue;
        Batch unread = batch_new(0, 1, arena);
        const Str *key = keys_of_set(plan, &unread, set, arena, arena);
        const uint64_t *hash = keys_hash(key, 1, arena);
        key_table_find(&tables->shards[shard_of(*hash, tables->shard_count)].table,
                       (KeyRows){key, hash, &(uint32_t){0}, 1}, true, &(size_t){0});
    }
}

static bool export_groups(const Tables *tables, const Str *keys, char **states, size_t count,
                          Worker *worker, Error *err)
{
    const Grouping *grouping = tables->grouping;
    if (!tables->has_pending_values)
        return grouping_finish(grouping, keys, states, count, worker, err);
    Vector bytes = vector_new(type_of(TYPE_BINARY), count, worker->scratch);
    for (size_t i = 0; i < count; i++)
        bytes.texts[i] = (Str){states[i], grouping->state_size};
    SortRows rows = {keys, NULL, grouping->states, &(Batch){count, 1, &bytes}};
    return grouping_defer(grouping, PENDING_STATES, rows, worker, err);
}

static bool export_shard(void *context, Worker *worker, Error *err)
{
    const Tables *tables = context;
    KeyTable *table = &tables->shards[worker->chunk].table;
    for (size_t at = 0; at < table->entries.size; arena_reset(worker->scratch)) {
        Str *keys = ARENA_UNINIT(worker->scratch, Str, BATCH_ROWS);
        char **states = ARENA_UNINIT(worker->scratch, char *, BATCH_ROWS);
        size_t count = 0;
        for (; count < BATCH_ROWS && at < table->entries.size; at = key_table_next(table, at)) {
            keys[count] = key_table_key(table, at);
            states[count++] = key_table_state(table, at);
        }
        TRY(export_groups(tables, keys, states, count, worker, err));
    }
    key_table_free(table);
    return true;
}

static void tables_free(Tables *tables)
{
    for (size_t i = 0; i < tables->shard_count; i++) {
        key_table_free(&tables->shards[i].table);
        arena_free(tables->shards[i].arena);
    }
    for (size_t i = 0; i < tables->grouping->runtime->threads; i++)
        arena_free(tables->hands[i].arena);
}

bool grouping_run(const Grouping *grouping, Source *input, size_t budget, Error *err)
{
    OWNED(Arena) arena = arena_new();
    size_t threads = grouping->runtime->threads;
    size_t shard_count = threads > 1 && grouping->plan->aggregate.keys.count ? 2 * threads : 1;
    /* The values use the room of the results, which come only after them. */
    Tables tables = {grouping,
                     ARENA_ARRAY(arena, Shard, shard_count),
                     shard_count,
                     MIN(budget / shard_count, KEY_TABLE_MOST_BYTES),
                     ARENA_ARRAY(arena, Hand, threads),
                     group_values_new(grouping, budget)};
    for (size_t i = 0; i < shard_count; i++)
        tables.shards[i] = (Shard){.table.state_size = grouping->state_size, .arena = arena_new()};
    for (size_t i = 0; i < threads; i++)
        tables.hands[i] = (Hand){arena_new()};
    add_total_groups(&tables, arena);
    bool done = drain(input, (Consumer){prepare_batch, &tables}, end_chunk, grouping->runtime, err);
    tables.has_pending_values = group_values_close(tables.values);
    done = done && pipeline_for_each(grouping->runtime, shard_count, export_shard, &tables, err) &&
           grouping_fold(grouping, err);
    tables_free(&tables);
    return done;
}
