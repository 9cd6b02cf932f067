#include "engine/operators/sorter.h"

#include <uv.h>

#include "engine/operators/lane.h"
#include "engine/operators/runs.h"

#define LEAST_WORKER_BUDGET (64 * KIB)
#define CHUNK_WEIGHT (384 * KIB)
#define MOST_CHUNK_ROWS 8192
#define HEAVY_CHUNK (4 * MIB)
#define LEAST_ROWS_TO_TRIM 2048
#define SLICE_ROWS 65536

struct Sorter {
    Runtime *runtime;
    size_t budget;
    Lane *lanes;
    atomic_bool stretched; /* So far, every lane is. */
    uv_mutex_t lock;       /* Guards `runs` while rows are added. */
    Runs runs;             /* At most one, once finished. */
    Region order;          /* If nothing was spilled, pointers to the records or stretches. */
    StretchIndex stretches;
    uint64_t count;
    size_t chunk_rows;
};

Sorter *sorter_new(Runtime *runtime, size_t budget, uint64_t top)
{
    Sorter *sorter = NEW(Sorter);
    sorter->runtime = runtime;
    size_t lane_budget = MAX(budget / runtime->threads, LEAST_WORKER_BUDGET);
    sorter->budget = lane_budget * runtime->threads;
    sorter->stretched = top == NO_LIMIT;
    sorter->lanes = NEW_ARRAY(Lane, runtime->threads);
    for (size_t i = 0; i < runtime->threads; i++)
        sorter->lanes[i] = (Lane){lane_budget, .stretched = true};
    size_t block_size = MIN(MAX(lane_budget / 128, 4 * KIB), 64 * KIB);
    sorter->runs = runs_new(runtime, block_size, top);
    uv_mutex_init(&sorter->lock);
    return sorter;
}

void sorter_free(Sorter *sorter)
{
    if (!sorter)
        return;
    for (size_t i = 0; i < sorter->runtime->threads; i++)
        lane_free(&sorter->lanes[i]);
    free(sorter->lanes);
    runs_free(&sorter->runs);
    region_free(&sorter->order);
    region_free(&sorter->stretches.starts);
    uv_mutex_destroy(&sorter->lock);
    free(sorter);
}

static bool lane_spill(Sorter *sorter, Lane *lane, const Worker *worker, Error *err)
{
    size_t count = lane->rows;
    if (count == 0)
        return true;
    Runs *runs = &sorter->runs;
    const SortEntry *entries = lane_take_sorted(lane);
    SCOPED_RUN_WRITER writer = runs_writer(runs, worker);
    for (size_t i = 0; i < count; i++) {
        const char *ahead = (const char *)entries[MIN(i + PREFETCH_DISTANCE, count - 1)].record;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
        __builtin_prefetch(ahead + MIN(entries[i].record->size, 3 * CACHE_LINE));
        TRY(run_write(&writer, entries[i].record, err));
    }
    Run run;
    TRY(run_finish(&writer, &run, err));
    uv_mutex_lock(&sorter->lock);
    runs->items = memory_resize(runs->items, (runs->count + 1) * sizeof run);
    runs->items[runs->count++] = run;
    uv_mutex_unlock(&sorter->lock);
    return true;
}

static bool add_arrival(Sorter *sorter, Lane *lane, Arrival *arrival, Worker *worker, Error *err)
{
    if (sorter->stretched) {
        if (lane_add_stretches(lane, arrival, worker->scratch))
            return true;
        sorter->stretched = false;
    }
    for (;;) {
        TRY(lane_add(lane, arrival, err));
        if (arrival->taken == arrival->rows.batch->rows)
            return true;
        TRY(lane_spill(sorter, lane, worker, err));
    }
}

bool sorter_add(Sorter *sorter, Worker *worker, SortRows rows, Error *err)
{
    Lane *lane = &sorter->lanes[worker->index];
    if (lane->sequence >> SEQUENCE_ROW_BITS != worker->chunk)
        lane->sequence = worker->chunk << SEQUENCE_ROW_BITS;
    ArenaMark mark = arena_mark(worker->scratch);
    Arrival arrival = {rows, fields_prepare(rows.codec, rows.batch, worker->scratch)};
    TRY(add_arrival(sorter, lane, &arrival, worker, err));
    lane->sequence += rows.batch->rows;
    arena_release(worker->scratch, mark);
    uint64_t top = sorter->runs.top;
    if (!rows.groups && top && lane->rows / 2 >= MAX(top, LEAST_ROWS_TO_TRIM) &&
        lane->records.size < lane->budget / 2)
        lane_trim(lane, top);
    return true;
}

static bool unstretch_lane(void *context, Worker *worker, UNUSED Error *err)
{
    lane_unstretch(&((Sorter *)context)->lanes[worker->chunk]);
    return true;
}

static bool spill_remainder(void *context, Worker *worker, Error *err)
{
    Sorter *sorter = context;
    TRY(lane_spill(sorter, &sorter->lanes[worker->chunk], worker, err));
    lane_free(&sorter->lanes[worker->chunk]);
    return true;
}

typedef struct Gathering {
    Sorter *sorter;
    SortEntry *entries;
} Gathering;

static bool gather_lane(void *context, Worker *worker, UNUSED Error *err)
{
    const Gathering *gathering = context;
    const Lane *lanes = gathering->sorter->lanes;
    size_t first = 0;
    for (size_t i = 0; i < worker->chunk; i++)
        first += lane_entry_count(&lanes[i]);
    lane_resolve(&lanes[worker->chunk], gathering->entries + first);
    return true;
}

/* Sets each entry's word to whether it is in the top of its group. */
static bool mark_top(void *context, Worker *worker, UNUSED Error *err)
{
    const Gathering *gathering = context;
    SortEntry *entries = gathering->entries;
    uint64_t top = gathering->sorter->runs.top, first = worker->chunk * SLICE_ROWS;
    size_t end = MIN(first + SLICE_ROWS, gathering->sorter->count);
    for (size_t i = first; i < end; i++) {
        __builtin_prefetch(entries[MIN(i + 2 * PREFETCH_DISTANCE, end - 1)].record);
        entries[i].word =
            i < top || !records_share_group(entries[i].record, entries[i - top].record);
    }
    return true;
}

/* Leaves what they stand for in `order`, and the lanes with none. */
static bool sort_entries(Sorter *sorter, Error *err)
{
    Runtime *runtime = sorter->runtime;
    sorter->count = 0;
    region_free(&sorter->order);
    for (size_t i = 0; i < runtime->threads; i++)
        sorter->count += lane_entry_count(&sorter->lanes[i]);
    size_t count = sorter->count;
    /* The first lane's pages take all the entries, and the second's are the sort's spare: the
     * kernel takes as long to clear new ones as the sort does to fill them. */
    Region *all = &sorter->lanes[0].entries;
    region_reserve(all, count * sizeof(SortEntry) - all->size);
    Gathering gathering = {sorter, (SortEntry *)all->data};
    TRY(pipeline_for_each(runtime, runtime->threads, gather_lane, &gathering, err));
    if (runtime->threads > 1) {
        sorter->order = sorter->lanes[1].entries;
        sorter->order.size = 0;
        sorter->lanes[1].entries = (Region){0};
    }
    for (size_t i = 2; i < runtime->threads; i++)
        region_free(&sorter->lanes[i].entries);
    void *spare = region_reserve(&sorter->order, count * sizeof(SortEntry));
    TRY(radix_sort_on_all_cores(gathering.entries, spare, count, runtime, err));
    bool keeps_all = sorter->runs.top >= count;
    if (!keeps_all)
        TRY(pipeline_for_each(runtime, (count - 1) / SLICE_ROWS + 1, mark_top, &gathering, err));
    const Record **order = spare;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        order[kept] = gathering.entries[i].record;
        kept += keeps_all || gathering.entries[i].word;
    }
    sorter->count = kept;
    region_free(all);
    return true;
}

static bool sort_in_memory(Sorter *sorter, Error *err)
{
    if (sorter->stretched) {
        TRY(sort_entries(sorter, err));
        sorter->stretches.firsts = (Records){(const Record **)sorter->order.data, sorter->count};
        sorter->stretched = stretches_index(&sorter->stretches, &sorter->count);
        if (sorter->stretched)
            return true;
    }
    TRY(pipeline_for_each(sorter->runtime, sorter->runtime->threads, unstretch_lane, sorter, err));
    return sort_entries(sorter, err);
}

/* Sorting may bring all the heavy rows together, so if there are many they set the size. */
static size_t choose_chunk_rows(const Sorter *sorter)
{
    Weights all = {0};
    for (size_t i = 0; i < sorter->runtime->threads; i++) {
        Weights lane = sorter->lanes[i].weights;
        all = (Weights){all.rows + lane.rows, all.total + lane.total,
                        MAX(all.heaviest, lane.heaviest), all.of_heavy_rows + lane.of_heavy_rows};
    }
    size_t rows = MIN(CHUNK_WEIGHT / (all.total / MAX(all.rows, 1) + 1), MOST_CHUNK_ROWS);
    if (all.of_heavy_rows > HEAVY_CHUNK)
        rows = MIN(rows, HEAVY_CHUNK / MAX(all.heaviest, 1));
    return MAX(rows, 1);
}

bool sorter_finish(Sorter *sorter, Error *err)
{
    Runtime *runtime = sorter->runtime;
    sorter->chunk_rows = choose_chunk_rows(sorter);
    if (!sorter_spilled(sorter))
        return sort_in_memory(sorter, err);
    TRY(pipeline_for_each(runtime, runtime->threads, spill_remainder, sorter, err));
    TRY(runs_merge(&sorter->runs, sorter->budget, runtime, err));
    sorter->count = sorter->runs.items[0].rows;
    return true;
}

uint64_t sorter_count(const Sorter *sorter)
{
    return sorter->count;
}

bool sorter_spilled(const Sorter *sorter)
{
    return sorter->runs.count > 0;
}

size_t sorter_chunk_rows(const Sorter *sorter)
{
    return sorter->chunk_rows;
}

uint64_t sorter_chunk_count(const Sorter *sorter)
{
    return (sorter->count + sorter->chunk_rows - 1) / sorter->chunk_rows;
}

bool sorter_read(const Sorter *sorter, uint64_t first, size_t count, Arena *arena, Records *out,
                 Error *err)
{
    first = MIN(first, sorter->count);
    count = MIN(count, sorter->count - first);
    if (sorter_spilled(sorter))
        return run_read(&sorter->runs.items[0], first, count, arena, out, err);
    *out = sorter->stretched ? stretches_read(&sorter->stretches, first, count, arena)
                             : (Records){(const Record **)sorter->order.data + first, count};
    return true;
}

bool sorter_read_chunk(const Sorter *sorter, uint64_t chunk, Arena *arena, Records *out, Error *err)
{
    return sorter_read(sorter, chunk * sorter->chunk_rows, sorter->chunk_rows, arena, out, err);
}

static Batch decode_fields(const void *codec, Records records, Arena *arena)
{
    return rows_to_batch(codec, records, arena);
}

Emitter emitter_of_fields(const RowCodec *codec, Consumer consumer)
{
    return (Emitter){decode_fields, codec, consumer};
}

static bool emit_records(Records records, Emitter emitter, Worker *worker, Error *err)
{
    ArenaMark mark = arena_mark(worker->scratch);
    for (size_t first = 0; first < records.count; first += BATCH_ROWS) {
        Batch batch = emitter.decode(emitter.context, records_slice(records, first, BATCH_ROWS),
                                     worker->scratch);
        TRY(consumer_emit(emitter.consumer, worker, &batch, err));
        arena_release(worker->scratch, mark);
    }
    return true;
}

bool sorter_emit(const Sorter *sorter, uint64_t first, uint64_t count, Emitter emitter,
                 Worker *worker, Error *err)
{
    ArenaMark mark = arena_mark(worker->scratch);
    for (uint64_t done = 0; done < count; done += sorter->chunk_rows) {
        Records records;
        TRY(sorter_read(sorter, first + done, MIN(count - done, sorter->chunk_rows),
                        worker->scratch, &records, err));
        TRY(emit_records(records, emitter, worker, err));
        arena_release(worker->scratch, mark);
    }
    return true;
}

bool sorter_emit_chunk(const Sorter *sorter, uint64_t chunk, Emitter emitter, Worker *worker,
                       Error *err)
{
    return sorter_emit(sorter, chunk * sorter->chunk_rows, sorter->chunk_rows, emitter, worker,
                       err);
}
