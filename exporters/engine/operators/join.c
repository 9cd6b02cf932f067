/* Joins of every kind as a Source. join.h draws the whole. */
#include "engine/operators/join.h"

#include "engine/operators/blocking.h"
#include "engine/operators/operators.h"

typedef struct Claim {
    uint64_t ticket;
    bool is_tail; /* Of the right's rows that matched nothing. */
    uint64_t chunk;
} Claim;

typedef struct JoinSource {
    Source source;
    Arena *arena;
    Join join;
    Source *left; /* Until it is spilled. */
    SpilledJoin *spilled;
    Region table_memory, matched_memory;
    JoinTable table;
    uint64_t tickets, left_chunks;
    bool left_ended;
    Claim claims[LIMIT_THREADS];
    Turnstile turnstile; /* Holds the tail back until every left chunk has been joined. */
} JoinSource;

bool join_sort_side(const JoinSide *side, Sorter *sorter, const Batch *batch,
                    const bool *unmatchable, Worker *worker, Error *err)
{
    Arena *scratch = worker->scratch;
    const Str *keys = keys_encode(batch, side->keys.items, side->keys.count, scratch);
    uint64_t *hashes = keys_hash(keys, batch->rows, scratch);
    for (size_t row = 0; unmatchable && row < batch->rows; row++)
        hashes[row] ^= unmatchable[row];
    keys = keys_join(keys_of_words(hashes, batch->rows, scratch), STR_EMPTY, keys, batch->rows,
                     scratch);
    return sorter_add(sorter, worker, (SortRows){keys, NULL, side->codec, batch}, err);
}

static bool wants_tail(const Join *join)
{
    return join->plan->join.kind == JOIN_RIGHT || join->plan->join.kind == JOIN_FULL;
}

static bool add_right(void *context, Worker *worker, const Batch *batch, Error *err)
{
    Join *join = context;
    const JoinPlan *plan = &join->plan->join;
    Vector keyless = {0};
    for (size_t i = 0; i < plan->keys.count; i++)
        if (!plan->keys.items[i].nulls_match)
            keyless.nulls =
                nulls_of_either(keyless.nulls, batch->columns[plan->keys.items[i].right].nulls,
                                batch->rows, worker->scratch);
    Selection keyed = rows_with_values(&keyless, batch->rows, worker->scratch);
    join->any_right = true;
    if (keyed.count < batch->rows)
        join->any_right_null = true;
    if (keyed.count == batch->rows || wants_tail(join))
        return join_sort_side(&join->right, join->rights, batch, keyless.nulls, worker, err);
    Batch rest = batch_gather(batch, keyed.rows, keyed.count, worker->scratch);
    return join_sort_side(&join->right, join->rights, &rest, NULL, worker, err);
}

typedef struct Streaming {
    JoinSource *source;
    Consumer consumer;
} Streaming;

static bool pass_on(void *context, Worker *worker, const Batch *batch,
                    UNUSED const uint32_t *left_rows, Error *err)
{
    return consumer_emit(((Streaming *)context)->consumer, worker, batch, err);
}

static bool join_left_batch(void *context, Worker *worker, const Batch *batch, Error *err)
{
    JoinSource *source = ((Streaming *)context)->source;
    const JoinSide *side = &source->join.left;
    Arena *scratch = worker->scratch;
    const Str *keys = keys_encode(batch, side->keys.items, side->keys.count, scratch);
    Probe probe = join_probe_start(
        &source->join, batch_pick(batch, side->columns.items, side->columns.count, scratch), keys,
        keys_hash(keys, batch->rows, scratch), (JoinConsumer){pass_on, context}, worker);
    return join_probe(&probe, &source->table, true, err);
}

static bool emit_tail(const Join *join, uint64_t chunk, Worker *worker, Consumer consumer,
                      Error *err)
{
    Arena *scratch = worker->scratch;
    Records all;
    TRY(sorter_read_chunk(join->rights, chunk, scratch, &all, err));
    Records unmatched = {ARENA_UNINIT(scratch, const Record *, all.count), 0};
    uint64_t position = chunk * sorter_chunk_rows(join->rights);
    for (size_t i = 0; i < all.count; i++, position++)
        if (!(join->matched[position / 64] >> position % 64 & 1))
            unmatched.items[unmatched.count++] = all.items[i];
    Batch left = batch_new(join->left.columns.count, unmatched.count, scratch);
    for (size_t i = 0; i < left.column_count; i++) {
        const Type *type = join->left.input->columns.items[join->left.columns.items[i]].type;
        left.columns[i] = vector_repeat(type, VALUE_NULL, left.rows, scratch);
    }
    Batch batch = join_output(join, &left, unmatched, scratch);
    return consumer_emit(consumer, worker, &batch, err);
}

static bool join_claim(Source *self, Worker *worker, bool *found, Error *err)
{
    JoinSource *source = (JoinSource *)self;
    if (!source->left_ended) {
        if (source->spilled)
            *found = source->tickets < spilled_join_chunk_count(source->spilled);
        else
            TRY(source->left->ops->claim(source->left, worker, found, err));
        source->left_ended = !*found;
        source->left_chunks = source->tickets;
    }
    uint64_t chunk = source->tickets - (source->left_ended ? source->left_chunks : 0);
    if (source->left_ended)
        *found = wants_tail(&source->join) && chunk < sorter_chunk_count(source->join.rights);
    if (*found)
        source->claims[worker->index] = (Claim){source->tickets++, source->left_ended, chunk};
    return true;
}

static bool pass_turnstile(JoinSource *source, Worker *worker, Error *err)
{
    if (!wants_tail(&source->join))
        return true;
    TRY(turnstile_enter(&source->turnstile, source->claims[worker->index].ticket, worker, err));
    turnstile_leave(&source->turnstile, worker);
    return true;
}

static bool join_read(Source *self, Worker *worker, Consumer consumer, Error *err)
{
    JoinSource *source = (JoinSource *)self;
    Claim claim = source->claims[worker->index];
    if (claim.is_tail)
        return pass_turnstile(source, worker, err) &&
               emit_tail(&source->join, claim.chunk, worker, consumer, err);
    Consumer joining = {join_left_batch, &(Streaming){source, consumer}};
    bool read = source->spilled
                    ? spilled_join_emit(source->spilled, claim.chunk, worker, consumer, err)
                    : source->left->ops->read(source->left, worker, joining, err);
    Error later;
    return pass_turnstile(source, worker, read ? err : &later) && read;
}

static bool join_finish(Source *self, Error *err)
{
    Source *left = ((JoinSource *)self)->left;
    return !left || source_finish(left, err);
}

static void join_free(Source *self)
{
    JoinSource *source = (JoinSource *)self;
    source_free(source->left);
    spilled_join_free(source->spilled);
    sorter_free(source->join.rights);
    region_free(&source->table_memory);
    region_free(&source->matched_memory);
    arena_free(source->arena);
}

/* `column` counts the left's columns and then the right's. */
static JoinOutput need_column(Join *join, size_t column, Arena *arena)
{
    size_t left_count = join->left.input->columns.count;
    if (column < left_count)
        return (JoinOutput){false, column_refs_include(&join->left.columns, column, arena)};
    return (JoinOutput){true,
                        column_refs_include(&join->right.columns, column - left_count, arena)};
}

static void need_columns_of(Join *join, const Expr *expr, Arena *arena)
{
    if (expr->kind == EXPR_COLUMN)
        need_column(join, expr->column, arena);
    for (size_t i = 0; i < expr->args.count; i++)
        need_columns_of(join, expr->args.items[i], arena);
}

static void lay_out(Join *join, Arena *arena)
{
    const Plan *plan = join->plan;
    join->left = (JoinSide){plan->inputs.items[0], .codec = row_codec_new(arena)};
    join->right = (JoinSide){plan->inputs.items[1], .codec = row_codec_new(arena)};
    for (size_t i = 0; i < plan->join.keys.count; i++) {
        ARRAY_PUSH(arena, &join->left.keys, (SortKey){plan->join.keys.items[i].left});
        ARRAY_PUSH(arena, &join->right.keys, (SortKey){plan->join.keys.items[i].right});
    }
    if (plan->join.residual)
        need_columns_of(join, plan->join.residual, arena);
    join->left.tested_count = join->left.columns.count;
    join->right.tested_count = join->right.columns.count;
    join->outputs = ARENA_UNINIT(arena, JoinOutput, plan->carried.count);
    for (size_t i = 0; i < plan->carried.count; i++)
        join->outputs[i] = need_column(join, plan->carried.items[i], arena);
    row_codec_add_all(join->left.codec, join->left.input, &join->left.columns, arena);
    row_codec_add_all(join->right.codec, join->right.input, &join->right.columns, arena);
}

static bool build(JoinSource *source, Source *right, Runtime *runtime, size_t budget, Error *err)
{
    Join *join = &source->join;
    const JoinPlan *plan = &join->plan->join;
    bool one_is_enough = !join_gives_pairs(plan->kind) && !plan->residual;
    /* The rest of the budget is for the table. */
    join->rights = sorter_new(runtime, budget / 4 * 3, one_is_enough ? 1 : NO_LIMIT);
    TRY(drain(right, (Consumer){add_right, join}, NULL, runtime, err));
    TRY(sorter_finish(join->rights, err));
    uint64_t count = sorter_count(join->rights);
    if (wants_tail(join))
        join->matched = region_reserve(&source->matched_memory, count / 8 + sizeof(uint64_t));
    if (sorter_spilled(join->rights) && sorter_chunk_count(join->rights) > 1)
        return spilled_join_run(join, TAKE(source->left), runtime, budget, &source->spilled, err);
    Records records;
    TRY(sorter_read(join->rights, 0, count, source->arena, &records, err));
    source->table = join_table(0, records, &source->table_memory);
    return true;
}

bool join_open(const Plan *plan, Source *const *inputs, Runtime *runtime, uint64_t memory,
               Source **out, Error *err)
{
    static const SourceOps ops = {join_claim, join_read, join_finish, join_free};
    Arena *arena = arena_new();
    JoinSource *join = ARENA_NEW(arena, JoinSource);
    *join = (JoinSource){{&ops}, arena, {plan}, inputs[0]};
    OWNED(Source) source = &join->source;
    lay_out(&join->join, arena);
    TRY(build(join, inputs[1], runtime, memory_budget(runtime, memory), err));
    *out = TAKE(source);
    return true;
}
