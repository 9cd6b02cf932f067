#include "engine/operators/sorter.h"

#include <uv.h>

#include "base/limits.h"
#include "engine/operators/radix.h"
#include "engine/operators/region.h"
#include "engine/operators/runs.h"

#define LEAST_WORKER_BUDGET (64 * KIB)
#define FIRST_CAPACITY MIB
#define CHUNK_WEIGHT (384 * KIB)
#define MOST_CHUNK_ROWS 8192
#define HEAVY_ROW (4 * KIB)
#define HEAVY_CHUNK (4 * MIB)
#define LEAST_ROWS_TO_TRIM 2048
#define SLICE_ROWS 65536

typedef struct Weights {
    uint64_t rows, total, heaviest, of_heavy_rows;
} Weights;

/* What one worker has added. Until they are sorted, its entries hold offsets, as `records` moves.
 */
typedef struct Lane {
    Region records, entries;
    uint64_t sequence;
    Weights weights;
    Buffer cutoff; /* For a top without groups: a row with a greater key cannot be in it. */
    char apart[CACHE_LINE]; /* Keeps workers off each other's cache lines. */
} Lane;

typedef struct LaneEntry {
    uint64_t word, offset;
} LaneEntry;

struct Sorter {
    Runtime *runtime;
    size_t budget, lane_budget;
    Lane *lanes;
    uv_mutex_t lock; /* Guards `runs` while rows are added. */
    Runs runs;       /* At most one, once finished. */
    Region order;    /* If nothing was spilled, pointers to the records. */
    uint64_t count;
    size_t chunk_rows;
};

Sorter *sorter_new(Runtime *runtime, size_t budget, uint64_t top)
{
    Sorter *sorter = NEW(Sorter);
    sorter->runtime = runtime;
    sorter->lane_budget = MAX(budget / runtime->threads, LEAST_WORKER_BUDGET);
    sorter->budget = sorter->lane_budget * runtime->threads;
    sorter->lanes = NEW_ARRAY(Lane, runtime->threads);
    size_t block_size = MIN(MAX(sorter->lane_budget / 128, 4 * KIB), 64 * KIB);
    sorter->runs = (Runs){spill_new(runtime), .block_size = block_size, .top = top};
    uv_mutex_init(&sorter->lock);
    return sorter;
}

static void lane_free(Lane *lane)
{
    region_free(&lane->records);
    region_free(&lane->entries);
    buffer_free(&lane->cutoff);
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
    uv_mutex_destroy(&sorter->lock);
    free(sorter);
}

static size_t lane_count(const Lane *lane)
{
    return lane->entries.size / sizeof(LaneEntry);
}

/* `out` may be the lane's own entries. */
static void lane_resolve(const Lane *lane, SortEntry *out)
{
    for (size_t i = 0, count = lane_count(lane); i < count; i++) {
        LaneEntry entry;
        memcpy(&entry, lane->entries.data + i * sizeof entry, sizeof entry);
        out[i] = (SortEntry){entry.word, (const Record *)(lane->records.data + entry.offset)};
    }
}

static const SortEntry *lane_sort(Lane *lane)
{
    SCOPED_REGION spare = {0};
    SortEntry *entries = (SortEntry *)lane->entries.data;
    lane_resolve(lane, entries);
    radix_sort(entries, region_reserve(&spare, lane->entries.size), lane_count(lane));
    return entries;
}

static bool lane_spill(Sorter *sorter, Lane *lane, Error *err)
{
    size_t count = lane_count(lane);
    if (count == 0)
        return true;
    Runs *runs = &sorter->runs;
    const SortEntry *entries = lane_sort(lane);
    lane->records.size = lane->entries.size = 0;
    SCOPED_RUN_WRITER writer = {runs->spill, runs->block_size, runs->top};
    for (size_t i = 0; i < count; i++) {
        const char *ahead = (const char *)entries[MIN(i + PREFETCH_DISTANCE, count - 1)].record;
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE);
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

static ALWAYS_INLINE void lane_keep(Lane *lane, const Record *record)
{
    *(LaneEntry *)region_extend(&lane->entries, sizeof(LaneEntry)) =
        (LaneEntry){key_word(record->key), lane->records.size};
    lane->records.size += record->size;
}

/* Keeps the lane's first `top` rows, and learns the key that later rows must beat. */
static void lane_trim(Lane *lane, size_t top)
{
    const SortEntry *entries = lane_sort(lane);
    SCOPED_BUFFER kept = {0};
    for (size_t i = 0; i < top; i++)
        buffer_append(&kept, record_bytes(entries[i].record));
    lane->cutoff.size = 0;
    buffer_append(&lane->cutoff, record_order(entries[top - 1].record));
    lane->records.size = lane->entries.size = 0;
    memcpy(lane->records.data, buffer_str(&kept).data, kept.size);
    for (size_t i = 0; i < top; i++)
        lane_keep(lane, (const Record *)(lane->records.data + lane->records.size));
}

static ALWAYS_INLINE bool lane_make_room(Sorter *sorter, Lane *lane, size_t bound, Error *err)
{
    if (UNLIKELY(bound > LIMIT_ROW_BYTES))
        return fail(err, ERROR_DATA, "cannot hold a row of more than %zu MiB",
                    LIMIT_ROW_BYTES / MIB);
    /* Sorting needs a second array of entries. */
    if (UNLIKELY(lane->records.size + 2 * lane->entries.size + bound > sorter->lane_budget))
        TRY(lane_spill(sorter, lane, err));
    /* Once it is plainly not small, growing in one step spares moving its huge pages. */
    if (UNLIKELY(lane->records.size + bound > lane->records.capacity) &&
        lane->records.size > FIRST_CAPACITY)
        region_grow(&lane->records, MAX(MIN(sorter->lane_budget, GIB), bound));
    return true;
}

static ALWAYS_INLINE void weigh(Weights *weights, size_t weight)
{
    weights->rows++;
    weights->total += weight;
    if (UNLIKELY(weight > HEAVY_ROW)) {
        weights->of_heavy_rows += weight;
        weights->heaviest = MAX(weights->heaviest, weight);
    }
}

static bool lane_add(Sorter *sorter, Lane *lane, SortRows rows, const Fields *fields, Error *err)
{
    for (size_t row = 0; row < rows.batch->rows; row++) {
        Str group = rows.groups ? rows.groups[row] : STR_EMPTY;
        Str order = rows.orders ? rows.orders[row] : STR_EMPTY;
        size_t key_size = group.size + rows.tag.size + order.size + SEQUENCE_BYTES;
        size_t bound = sizeof(Record) + key_size + fields->bounds[row];
        weigh(&lane->weights, key_size + fields->weights[row]);
        if (lane->cutoff.size && str_compare(order, buffer_str(&lane->cutoff)) >= 0)
            continue;
        TRY(lane_make_room(sorter, lane, bound, err));
        Record *record = region_reserve(&lane->records, bound);
        char *out = copy_loosely(record->key, group);
        out = copy_loosely(rows.tag.size ? copy_loosely(out, rows.tag) : out, order);
        key_word_store(out, lane->sequence++);
        out = fields_write(fields, row, out + SEQUENCE_BYTES);
        record->size = (uint32_t)(out - (char *)record);
        record->group_size = (uint32_t)group.size;
        record->key_size = (uint32_t)key_size;
        lane_keep(lane, record);
    }
    return true;
}

bool sorter_add(Sorter *sorter, Worker *worker, SortRows rows, Error *err)
{
    Lane *lane = &sorter->lanes[worker->index];
    if (lane->sequence >> SEQUENCE_ROW_BITS != worker->chunk)
        lane->sequence = worker->chunk << SEQUENCE_ROW_BITS;
    ArenaMark mark = arena_mark(worker->scratch);
    Fields fields = fields_prepare(rows.codec, rows.batch, worker->scratch);
    TRY(lane_add(sorter, lane, rows, &fields, err));
    arena_release(worker->scratch, mark);
    uint64_t top = sorter->runs.top;
    if (!rows.groups && top && lane_count(lane) / 2 >= MAX(top, LEAST_ROWS_TO_TRIM) &&
        lane->records.size < sorter->lane_budget / 2)
        lane_trim(lane, top);
    return true;
}

static bool spill_remainder(void *context, Worker *worker, Error *err)
{
    Sorter *sorter = context;
    TRY(lane_spill(sorter, &sorter->lanes[worker->chunk], err));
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
        first += lane_count(&lanes[i]);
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

static bool sort_in_memory(Sorter *sorter, Error *err)
{
    Runtime *runtime = sorter->runtime;
    for (size_t i = 0; i < runtime->threads; i++)
        sorter->count += lane_count(&sorter->lanes[i]);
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
        return run_read(&sorter->runs.items[0], sorter->runs.spill, first, count, arena, out, err);
    *out = (Records){(const Record **)sorter->order.data + first, count};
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
