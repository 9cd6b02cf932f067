/* Window functions as a Source. Rows are sorted by partition and order. A worker computes the
 * partitions that start in its chunk by itself. For the rows before those it takes over, in turn,
 * the walk of the chunk before, so that only a partition which spans chunks is computed in series.
 * Calls that need no history, such as lag() and short frames, start at the chunk's first row.
 */
#include "engine/operators/blocking.h"
#include "engine/operators/operators.h"
#include "engine/operators/window_calls.h"
#include "engine/operators/window_frame.h"

typedef struct WindowSource {
    CountedSource counted;
    Arena *arena;
    Window window;
    SortKeys partition;
    ColumnRefs fields; /* The input's column for each. */
    size_t *carried_fields;
    RowSpan known_partitions[LIMIT_THREADS]; /* By worker. */
    Turnstile turnstile;
    WindowWalk *relay; /* At the end of the chunk that last had its turn; NULL if that failed. */
} WindowSource;

static bool add_rows(void *context, Worker *worker, const Batch *batch, Error *err)
{
    WindowSource *source = context;
    const SortKeys *order = &source->window.plan->window.order, *partition = &source->partition;
    SortRows rows = {.orders = keys_encode(batch, order->items, order->count, worker->scratch),
                     .codec = source->window.codec,
                     .batch = batch};
    if (partition->count)
        rows.groups = keys_encode(batch, partition->items, partition->count, worker->scratch);
    return sorter_add(source->window.sorter, worker, rows, err);
}

/* Computes the partitions that start in the chunk, and says how many rows come before them. */
static bool walk_own_rows(WindowWalk *walk, uint64_t first, RowSpan *known, Batch *results,
                          size_t *inherited, Arena *arena, Error *err)
{
    uint64_t start;
    TRY(window_walk_start(walk, first, first + results->rows, known, &start, err));
    *inherited = start - first;
    Batch own = batch_slice(results, *inherited, results->rows - *inherited, arena);
    return window_walk(walk, &own, arena, err);
}

static bool walk_inherited_rows(WindowWalk *earlier, Batch *results, Arena *arena, Error *err)
{
    if (earlier)
        return window_walk(earlier, results, arena, err);
    return results->rows == 0 || fail(err, ERROR_INTERRUPTED, "an earlier chunk failed");
}

static bool compute(WindowSource *source, uint64_t chunk, Batch *results, Worker *worker,
                    Error *err)
{
    Arena *scratch = worker->scratch;
    OWNED(WindowWalk) own = window_walk_new(&source->window);
    Batch inherited = *results;
    bool ok = walk_own_rows(own, chunk * sorter_chunk_rows(source->window.sorter),
                            &source->known_partitions[worker->index], results, &inherited.rows,
                            scratch, err);
    TRY(turnstile_enter(&source->turnstile, chunk, worker, err));
    OWNED(WindowWalk) earlier = TAKE(source->relay);
    if (ok && inherited.rows < results->rows) {
        source->relay = TAKE(own);
        turnstile_leave(&source->turnstile, worker);
        return walk_inherited_rows(earlier, &inherited, scratch, err);
    }
    ok = ok && walk_inherited_rows(earlier, &inherited, scratch, err);
    if (ok)
        source->relay = TAKE(earlier);
    turnstile_leave(&source->turnstile, worker);
    return ok;
}

typedef struct Computed {
    const WindowSource *source;
    Batch results;
    size_t *given;
} Computed;

static Batch decode_rows(const void *context, Records records, Arena *arena)
{
    const Computed *computed = context;
    const Window *window = &computed->source->window;
    size_t carried = window->plan->carried.count;
    Batch fields =
        rows_pick(window->codec, records, computed->source->carried_fields, carried, arena);
    Batch batch = batch_new(carried + computed->results.column_count, records.count, arena);
    for (size_t i = 0; i < batch.column_count; i++)
        batch.columns[i] =
            i < carried ? fields.columns[i]
                        : vector_slice(&computed->results.columns[i - carried], *computed->given);
    *computed->given += records.count;
    return batch;
}

static bool window_read(Source *self, Worker *worker, Consumer consumer, Error *err)
{
    WindowSource *source = (WindowSource *)self;
    const WindowPlan *plan = &source->window.plan->window;
    const Sorter *sorter = source->window.sorter;
    uint64_t chunk = source->counted.claimed[worker->index];
    size_t most = sorter_chunk_rows(sorter), rows = MIN(most, sorter_count(sorter) - chunk * most);
    Computed computed = {source, batch_new(plan->calls.count, rows, worker->scratch), &(size_t){0}};
    for (size_t i = 0; i < plan->calls.count; i++)
        computed.results.columns[i] =
            vector_new_nullable(plan->calls.items[i].call.type, rows, worker->scratch);
    TRY(compute(source, chunk, &computed.results, worker, err));
    return sorter_emit_chunk(sorter, chunk, (Emitter){decode_rows, &computed, consumer}, worker,
                             err);
}

static void window_free(Source *self)
{
    WindowSource *source = (WindowSource *)self;
    window_walk_free(source->relay);
    sorter_free(source->window.sorter);
    arena_free(source->arena);
}

static size_t *fields_of(WindowSource *source, const size_t *columns, size_t count)
{
    size_t *fields = ARENA_UNINIT(source->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        fields[i] = column_refs_include(&source->fields, columns[i], source->arena);
    return fields;
}

static void lay_out(WindowSource *source)
{
    Window *window = &source->window;
    const WindowPlan *plan = &window->plan->window;
    Arena *arena = source->arena;
    for (size_t i = 0; i < plan->partition.count; i++)
        ARRAY_PUSH(arena, &source->partition, (SortKey){plan->partition.items[i]});
    window->call_fields = ARENA_UNINIT(arena, size_t *, plan->calls.count);
    for (size_t i = 0; i < plan->calls.count; i++) {
        const WindowCall *call = &plan->calls.items[i];
        window->call_fields[i] = fields_of(source, call->call.args, call->call.arg_count);
        if (frame_measures_key(&call->frame))
            window->key_field = *fields_of(source, &plan->order.items->column, 1);
    }
    window->read_count = source->fields.count;
    source->carried_fields =
        fields_of(source, window->plan->carried.items, window->plan->carried.count);
    row_codec_add_all(window->codec, window->plan->inputs.items[0], &source->fields, arena);
}

bool window_open(const Plan *plan, Source *const *inputs, Runtime *runtime, uint64_t memory,
                 Source **out, Error *err)
{
    static const SourceOps ops = {.claim = counted_claim, .read = window_read, .free = window_free};
    Arena *arena = arena_new();
    Sorter *sorter = sorter_new(runtime, memory_budget(runtime, memory), plan->window.top);
    WindowSource *window = ARENA_NEW(arena, WindowSource);
    *window = (WindowSource){{{&ops}}, arena, {plan, runtime, sorter, row_codec_new(arena)}};
    OWNED(Source) source = &window->counted.source;
    lay_out(window);
    TRY(drain(inputs[0], (Consumer){add_rows, window}, NULL, runtime, err));
    TRY(sorter_finish(sorter, err));
    window->counted.count = sorter_chunk_count(sorter);
    *out = TAKE(source);
    return true;
}
