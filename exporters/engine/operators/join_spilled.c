#include "engine/operators/blocking.h"
#include "engine/operators/join.h"

struct SpilledJoin {
    Join *join;
    Arena *arena;
    Sorter *lefts, *output;
    RowCodec *codec;
    uint64_t *first_hashes; /* Of each of the right's chunks. */
    Region tables[LIMIT_THREADS];
    uint64_t chunks_seen[LIMIT_THREADS], chunk_count; /* Of the left's source. */
    _Atomic uint64_t *starts; /* The output's rows for each of those; then where they start. */
};

static bool add_left(void *context, Worker *worker, const Batch *batch, Error *err)
{
    SpilledJoin *spilled = context;
    return join_sort_side(&spilled->join->left, spilled->lefts, batch, NULL, worker, err);
}

static bool count_chunk(void *context, Worker *worker, UNUSED Error *err)
{
    ((SpilledJoin *)context)->chunks_seen[worker->index]++;
    return true;
}

static bool find_first_hash(void *context, Worker *worker, Error *err)
{
    SpilledJoin *spilled = context;
    const Sorter *rights = spilled->join->rights;
    Records first;
    TRY(sorter_read(rights, worker->chunk * sorter_chunk_rows(rights), 1, worker->scratch, &first,
                    err));
    spilled->first_hashes[worker->chunk] = key_word(first.items[0]->key);
    return true;
}

typedef struct Origin {
    SpilledJoin *spilled;
    Records lefts;
} Origin;

static bool add_output(void *context, Worker *worker, const Batch *batch, const uint32_t *left_rows,
                       Error *err)
{
    const Origin *origin = context;
    SpilledJoin *spilled = origin->spilled;
    uint64_t *sequences = ARENA_UNINIT(worker->scratch, uint64_t, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        sequences[row] = record_sequence(origin->lefts.items[left_rows[row]]);
        spilled->starts[(sequences[row] >> SEQUENCE_ROW_BITS) + 1]++;
    }
    const Str *keys = keys_of_words(sequences, batch->rows, worker->scratch);
    return sorter_add(spilled->output, worker, (SortRows){keys, NULL, spilled->codec, batch}, err);
}

/* The first of the right's chunks that may hold this hash. */
static uint64_t first_chunk_for(const SpilledJoin *spilled, uint64_t hash)
{
    uint64_t low = 0, high = sorter_chunk_count(spilled->join->rights);
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(spilled->first_hashes[middle] < hash ? &low : &high) = middle;
    }
    return low;
}

static bool probe_chunks(SpilledJoin *spilled, const Probe *probe, Error *err)
{
    const Sorter *rights = spilled->join->rights;
    Arena *scratch = probe->worker->scratch;
    uint64_t greatest = probe->hashes[probe->left.rows - 1];
    ArenaMark mark = arena_mark(scratch);
    bool last = false;
    for (uint64_t chunk = first_chunk_for(spilled, *probe->hashes); !last; chunk++) {
        last =
            chunk + 1 == sorter_chunk_count(rights) || spilled->first_hashes[chunk + 1] > greatest;
        Records records;
        TRY(sorter_read_chunk(rights, chunk, scratch, &records, err));
        JoinTable table = join_table(chunk * sorter_chunk_rows(rights), records,
                                     &spilled->tables[probe->worker->index]);
        TRY(join_probe(probe, &table, last, err));
        arena_release(scratch, mark);
    }
    return true;
}

static bool join_left_chunk(void *context, Worker *worker, Error *err)
{
    Origin origin = {context};
    Join *join = origin.spilled->join;
    Arena *scratch = worker->scratch;
    TRY(sorter_read_chunk(origin.spilled->lefts, worker->chunk, scratch, &origin.lefts, err));
    size_t rows = origin.lefts.count;
    Str *keys = ARENA_UNINIT(scratch, Str, rows);
    uint64_t *hashes = ARENA_UNINIT(scratch, uint64_t, rows);
    for (size_t row = 0; row < rows; row++) {
        records_prefetch(origin.lefts, row, records_usual_size(origin.lefts));
        keys[row] = str_skip(record_group(origin.lefts.items[row]), JOIN_HASH_BYTES);
        hashes[row] = key_word(origin.lefts.items[row]->key);
    }
    Probe probe = join_probe_start(join, rows_to_batch(join->left.codec, origin.lefts, scratch),
                                   keys, hashes, (JoinConsumer){add_output, &origin}, worker);
    return probe_chunks(origin.spilled, &probe, err);
}

bool spilled_join_run(Join *join, Source *left, Runtime *runtime, size_t budget, SpilledJoin **out,
                      Error *err)
{
    Arena *arena = arena_new();
    SpilledJoin *spilled = *out = ARENA_NEW(arena, SpilledJoin);
    uint64_t right_chunks = sorter_chunk_count(join->rights);
    *spilled = (SpilledJoin){join,
                             arena,
                             sorter_new(runtime, budget / 2, NO_LIMIT),
                             sorter_new(runtime, budget / 2, NO_LIMIT),
                             row_codec_new(arena),
                             ARENA_UNINIT(arena, uint64_t, right_chunks)};
    for (size_t i = 0; i < join->plan->columns.count; i++)
        row_codec_add(spilled->codec, i, join->plan->columns.items[i].type, arena);
    TRY(drain(left, (Consumer){add_left, spilled}, count_chunk, runtime, err));
    TRY(sorter_finish(spilled->lefts, err));
    for (size_t i = 0; i < runtime->threads; i++)
        spilled->chunk_count += spilled->chunks_seen[i];
    spilled->starts = ARENA_ARRAY(arena, _Atomic uint64_t, spilled->chunk_count + 1);
    TRY(pipeline_for_each(runtime, right_chunks, find_first_hash, spilled, err));
    TRY(pipeline_for_each(runtime, sorter_chunk_count(spilled->lefts), join_left_chunk, spilled,
                          err));
    sorter_free(TAKE(spilled->lefts));
    for (uint64_t chunk = 0; chunk < spilled->chunk_count; chunk++)
        spilled->starts[chunk + 1] += spilled->starts[chunk];
    return sorter_finish(spilled->output, err);
}

void spilled_join_free(SpilledJoin *spilled)
{
    if (!spilled)
        return;
    sorter_free(spilled->lefts);
    sorter_free(spilled->output);
    for (size_t i = 0; i < LIMIT_THREADS; i++)
        region_free(&spilled->tables[i]);
    arena_free(spilled->arena);
}

uint64_t spilled_join_chunk_count(const SpilledJoin *spilled)
{
    return spilled->chunk_count;
}

bool spilled_join_emit(const SpilledJoin *spilled, uint64_t chunk, Worker *worker,
                       Consumer consumer, Error *err)
{
    uint64_t first = spilled->starts[chunk];
    return sorter_emit(spilled->output, first, spilled->starts[chunk + 1] - first,
                       emitter_of_fields(spilled->codec, consumer), worker, err);
}
