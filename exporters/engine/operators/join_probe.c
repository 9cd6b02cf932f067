#include "base/interrupt.h"
#include "engine/operators/join.h"

#define NO_MATCH SIZE_MAX

JoinTable join_table(uint64_t first, Records records, Region *memory)
{
    size_t count = records.count;
    memory->size = 0;
    uint64_t *hashes = region_reserve(memory, (3 * count + 4) * sizeof(uint64_t));
    JoinTable table = {first, records, .hashes = hashes, .starts = hashes + count + 1};
    if (count == 0)
        return table;
    for (size_t i = 0; i < count; i++) {
        records_prefetch(records, i, sizeof(Record) + JOIN_HASH_BYTES);
        hashes[i] = key_word(records.items[i]->key);
    }
    table.least = hashes[0];
    uint64_t spread = hashes[count - 1] - table.least;
    while (spread >> table.shift >= 2 * count)
        table.shift++;
    table.bucket_count = (spread >> table.shift) + 1;
    memset(table.starts, 0, (table.bucket_count + 1) * sizeof *table.starts);
    for (size_t i = 0; i < count; i++)
        table.starts[((hashes[i] - table.least) >> table.shift) + 1]++;
    for (size_t bucket = 0; bucket < table.bucket_count; bucket++)
        table.starts[bucket + 1] += table.starts[bucket];
    return table;
}

/* A bucket may hold a million rows of some other key. */
static ALWAYS_INLINE size_t first_with_hash(const JoinTable *table, size_t bucket, uint64_t hash)
{
    size_t low = table->starts[bucket], size = table->starts[bucket + 1] - low;
    for (; UNLIKELY(size > 2); size -= size / 2)
        low += table->hashes[low + size / 2 - 1] < hash ? size / 2 : 0;
    low += table->hashes[low] < hash;
    return low < table->records.count && table->hashes[low] == hash ? low : NO_MATCH;
}

/* Each row's first record with its hash. Each pass asks for what the next will read. */
static size_t *find_candidates(const JoinTable *table, const uint64_t *hashes, size_t rows,
                               Arena *arena)
{
    size_t *places = ARENA_UNINIT(arena, size_t, rows);
    for (size_t row = 0; row < rows; row++) {
        places[row] = MIN((hashes[row] - table->least) >> table->shift, table->bucket_count);
        __builtin_prefetch(&table->starts[places[row]]);
    }
    for (size_t row = 0; table->bucket_count && row < rows; row++) {
        __builtin_prefetch(&table->hashes[table->starts[places[row]]]);
        __builtin_prefetch(&table->records.items[table->starts[places[row]]]);
    }
    for (size_t row = 0; row < rows; row++) {
        places[row] = places[row] < table->bucket_count
                          ? first_with_hash(table, places[row], hashes[row])
                          : NO_MATCH;
        if (places[row] != NO_MATCH) {
            __builtin_prefetch(table->records.items[places[row]]);
            __builtin_prefetch(table->records.items[places[row]]->key + 2 * JOIN_HASH_BYTES);
        }
    }
    return places;
}

/* Pairs with equal keys, in the order of their left rows. */
typedef struct Pairs {
    uint32_t *lefts;
    size_t *places; /* In the table. */
    Records rights;
    size_t settled; /* Left rows before this have been given, if they matched nothing. */
} Pairs;

static void keep_pair(Pairs *pairs, size_t from, size_t to)
{
    pairs->lefts[to] = pairs->lefts[from];
    pairs->places[to] = pairs->places[from];
    pairs->rights.items[to] = pairs->rights.items[from];
}

static Batch residual_input(const Probe *probe, const Pairs *pairs)
{
    const Join *join = probe->join;
    Arena *scratch = probe->worker->scratch;
    size_t rows = pairs->rights.count, left_count = join->left.input->columns.count;
    Batch batch = batch_new(left_count + join->right.input->columns.count, rows, scratch);
    Vector unread = vector_repeat(type_of(TYPE_VOID), VALUE_NULL, rows, scratch);
    for (size_t i = 0; i < batch.column_count; i++)
        batch.columns[i] = unread;
    for (size_t i = 0; i < join->left.tested_count; i++)
        batch.columns[join->left.columns.items[i]] =
            vector_gather(&probe->left.columns[i], pairs->lefts, rows, scratch);
    Vector *rights = ARENA_UNINIT(scratch, Vector, join->right.tested_count);
    rows_decode(join->right.codec, pairs->rights, rights, join->right.tested_count, scratch);
    for (size_t i = 0; i < join->right.tested_count; i++)
        batch.columns[left_count + join->right.columns.items[i]] = rights[i];
    return batch;
}

static bool apply_residual(const Probe *probe, Pairs *pairs, Error *err)
{
    Batch batch = residual_input(probe, pairs);
    Vector verdicts;
    TRY(expr_evaluate(probe->join->plan->join.residual, &batch, probe->worker, &verdicts, err));
    size_t kept = 0;
    for (size_t i = 0; i < batch.rows; i++) {
        if (vector_is_null(&verdicts, i))
            probe->unknown[pairs->lefts[i]] = true;
        else if (verdicts.flags[i])
            keep_pair(pairs, i, kept++);
    }
    pairs->rights.count = kept;
    return true;
}

static bool note_matches(const Probe *probe, const JoinTable *table, const Pairs *pairs, Error *err)
{
    const Join *join = probe->join;
    bool single = join->plan->join.kind == JOIN_SINGLE;
    for (size_t i = 0; i < pairs->rights.count; i++) {
        if (UNLIKELY(single && probe->found[pairs->lefts[i]])) {
            error_set(err, ERROR_DATA, "a scalar subquery gave more than one row");
            error_set_place(err, join->plan->where);
            return error_hint(err, "Aggregate its rows, or narrow it down to one.");
        }
        probe->found[pairs->lefts[i]] = true;
    }
    for (size_t i = 0; join->matched && i < pairs->rights.count; i++) {
        uint64_t position = table->first + pairs->places[i], bit = UINT64_C(1) << position % 64;
        if (!(join->matched[position / 64] & bit))
            join->matched[position / 64] |= bit;
    }
    return true;
}

Batch join_output(const Join *join, const Batch *left, Records rights, Arena *arena)
{
    const Plan *plan = join->plan;
    Batch right = batch_new(0, 0, arena), batch = batch_new(plan->columns.count, left->rows, arena);
    if (join_gives_pairs(plan->join.kind))
        right = rows_to_batch(join->right.codec, rights, arena);
    for (size_t i = 0; i < plan->carried.count; i++)
        batch.columns[i] =
            (join->outputs[i].is_right ? &right : left)->columns[join->outputs[i].index];
    return batch;
}

/* Most joins give each left row once, and then its columns are passed on as they are. */
static Batch left_rows(const Probe *probe, const uint32_t *rows, size_t count)
{
    bool consecutive = true;
    for (size_t i = 1; i < count; i++)
        consecutive &= rows[i] == rows[i - 1] + 1;
    return consecutive ? batch_slice(&probe->left, *rows, count, probe->worker->scratch)
                       : batch_gather(&probe->left, rows, count, probe->worker->scratch);
}

static bool give(const Probe *probe, const uint32_t *lefts, Records rights, const Vector *marks,
                 Error *err)
{
    if (rights.count == 0)
        return true;
    Batch left = left_rows(probe, lefts, rights.count);
    Batch batch = join_output(probe->join, &left, rights, probe->worker->scratch);
    if (marks && batch.column_count > probe->join->plan->carried.count)
        batch.columns[batch.column_count - 1] = *marks;
    return probe->consumer.take(probe->consumer.context, probe->worker, &batch, lefts, err);
}

/* Gives the pairs, and in their places among them the rows before `done` that matched nothing. */
static bool give_with_unmatched(const Probe *probe, Pairs *pairs, size_t done, Error *err)
{
    size_t most = pairs->rights.count + done - pairs->settled;
    uint32_t *lefts = ARENA_UNINIT(probe->worker->scratch, uint32_t, most);
    Records rights = {ARENA_UNINIT(probe->worker->scratch, const Record *, most), 0};
    for (size_t i = 0; i <= pairs->rights.count; i++) {
        bool is_pair = i < pairs->rights.count;
        for (size_t end = is_pair ? pairs->lefts[i] : done; pairs->settled < end;
             pairs->settled++) {
            if (probe->found[pairs->settled])
                continue;
            lefts[rights.count] = (uint32_t)pairs->settled;
            rights.items[rights.count++] = NULL;
        }
        if (is_pair) {
            lefts[rights.count] = pairs->lefts[i];
            rights.items[rights.count++] = pairs->rights.items[i];
        }
    }
    return give(probe, lefts, rights, NULL, err);
}

/* Left rows before `done` will have no more pairs from any table. */
static bool flush(const Probe *probe, const JoinTable *table, Pairs *pairs, size_t done, Error *err)
{
    const JoinPlan *plan = &probe->join->plan->join;
    ArenaMark mark = arena_mark(probe->worker->scratch);
    TRY(interrupt_check(err));
    if (plan->residual && pairs->rights.count)
        TRY(apply_residual(probe, pairs, err));
    TRY(note_matches(probe, table, pairs, err));
    if (done && (plan->kind == JOIN_LEFT || plan->kind == JOIN_FULL || plan->kind == JOIN_SINGLE))
        TRY(give_with_unmatched(probe, pairs, done, err));
    else if (join_gives_pairs(plan->kind))
        TRY(give(probe, pairs->lefts, pairs->rights, NULL, err));
    pairs->rights.count = 0;
    arena_release(probe->worker->scratch, mark);
    return true;
}

static Vector marks_of(const Probe *probe)
{
    const Join *join = probe->join;
    bool null_aware = join->plan->join.null_aware && join->any_right;
    for (size_t row = 0; row < probe->left.rows; row++) {
        probe->unknown[row] |=
            null_aware && (join->any_right_null || key_is_null(probe->keys[row]));
        probe->unknown[row] &= !probe->found[row];
    }
    return (Vector){type_of(TYPE_BOOLEAN), probe->unknown, .flags = probe->found};
}

static bool give_left_rows(const Probe *probe, Error *err)
{
    JoinKind kind = probe->join->plan->join.kind;
    uint32_t *rows = ARENA_UNINIT(probe->worker->scratch, uint32_t, probe->left.rows);
    size_t count = 0;
    for (size_t row = 0; row < probe->left.rows; row++) {
        rows[count] = (uint32_t)row;
        count += kind == JOIN_MARK || probe->found[row] == (kind == JOIN_SEMI);
    }
    Vector marks = marks_of(probe);
    return give(probe, rows, (Records){NULL, count}, kind == JOIN_MARK ? &marks : NULL, err);
}

Probe join_probe_start(Join *join, Batch left, const Str *keys, const uint64_t *hashes,
                       JoinConsumer consumer, Worker *worker)
{
    bool *flags = ARENA_ARRAY(worker->scratch, bool, 2 * left.rows);
    return (Probe){join, worker, consumer, left, keys, hashes, flags, flags + left.rows};
}

bool join_probe(const Probe *probe, const JoinTable *table, bool last, Error *err)
{
    Arena *scratch = probe->worker->scratch;
    bool wants_all = join_gives_pairs(probe->join->plan->join.kind);
    size_t rows = probe->left.rows, capacity = MAX(rows, BATCH_ROWS);
    const size_t *candidates = find_candidates(table, probe->hashes, rows, scratch);
    Pairs pairs = {ARENA_UNINIT(scratch, uint32_t, capacity),
                   ARENA_UNINIT(scratch, size_t, capacity),
                   {ARENA_UNINIT(scratch, const Record *, capacity), 0}};
    for (size_t row = 0; row < rows; row++) {
        for (size_t at = candidates[row];
             at < table->records.count && table->hashes[at] == probe->hashes[row] &&
             (wants_all || !probe->found[row]);
             at++) {
            const Record *right = table->records.items[at];
            if (!key_equal(str_skip(record_group(right), JOIN_HASH_BYTES), probe->keys[row]))
                continue;
            if (pairs.rights.count == capacity)
                TRY(flush(probe, table, &pairs, last ? row : 0, err));
            pairs.lefts[pairs.rights.count] = (uint32_t)row;
            pairs.places[pairs.rights.count] = at;
            pairs.rights.items[pairs.rights.count++] = right;
        }
    }
    TRY(flush(probe, table, &pairs, last ? rows : 0, err));
    return wants_all || !last || give_left_rows(probe, err);
}
