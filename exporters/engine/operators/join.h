/* join.h: the parts of a hash join. The right side is sorted by the hashes of its keys.
 *
 *     if it fits:   left batch -> probe it -> rows
 *     if not:       left -> sort by hash -> probe the right's chunks with those hashes
 *                                        -> sort back into the left's order -> rows
 *
 * Either way the rows come in the left's order, each one's matches in the right's order, and last
 * the right's rows that matched nothing. A key with more rows than fit is just several chunks. */
#pragma once

#include "engine/operators/region.h"
#include "engine/operators/sorter.h"

#define JOIN_HASH_BYTES 8 /* A record's group is the hash and then the key. */

typedef struct JoinSide {
    const Plan *input;
    SortKeys keys;
    ColumnRefs columns; /* Of the input, as in its records: first those that the residual reads. */
    size_t tested_count;
    RowCodec *codec;
} JoinSide;

/* Where a column of the output is among a side's columns. */
typedef struct JoinOutput {
    bool is_right;
    size_t index;
} JoinOutput;

typedef struct Join {
    const Plan *plan;
    JoinSide left, right;
    JoinOutput *outputs; /* For each carried column. */
    Sorter *rights;
    atomic_bool any_right, any_right_null;
    _Atomic uint64_t *matched; /* A bit for each of `rights`, if the unmatched ones are wanted. */
} Join;

/* Finds records by hash in some consecutive ones of Join.rights. */
typedef struct JoinTable {
    uint64_t first; /* The position of the first. */
    Records records;
    uint64_t least, *hashes;
    size_t bucket_count, *starts;
    int shift;
} JoinTable;

/* Reuses `memory`, which then holds the table. */
JoinTable join_table(uint64_t first, Records records, Region *memory);

/* Takes output; row i of `batch` is for the probe's row left_rows[i]. */
typedef struct JoinConsumer {
    bool (*take)(void *context, Worker *worker, const Batch *batch, const uint32_t *left_rows,
                 Error *err);
    void *context;
} JoinConsumer;

/* A batch of left rows on its way past one or more tables. */
typedef struct Probe {
    Join *join;
    Worker *worker;
    JoinConsumer consumer;
    Batch left; /* The side's columns. */
    const Str *keys;
    const uint64_t *hashes;
    bool *found, *unknown; /* By row, starting false: it has a match; a residual was NULL. */
} Probe;

Probe join_probe_start(Join *join, Batch left, const Str *keys, const uint64_t *hashes,
                       JoinConsumer consumer, Worker *worker);
/* After the `last` table it gives what depends on having seen them all. */
MUST_USE bool join_probe(const Probe *probe, const JoinTable *table, bool last, Error *err);

/* The output for pairs: `left` has the side's columns, and a NULL record gives NULLs. */
Batch join_output(const Join *join, const Batch *left, Records rights, Arena *arena);

/* The output of a join whose right side did not fit, in the chunks that its left side had. */
typedef struct SpilledJoin SpilledJoin;
/* Drains and frees `left`. *out is set even if it fails. */
MUST_USE bool spilled_join_run(Join *join, Source *left, Runtime *runtime, size_t budget,
                               SpilledJoin **out, Error *err);
void spilled_join_free(SpilledJoin *spilled);
uint64_t spilled_join_chunk_count(const SpilledJoin *spilled);
MUST_USE bool spilled_join_emit(const SpilledJoin *spilled, uint64_t chunk, Worker *worker,
                                Consumer consumer, Error *err);

/* Adds a side's rows under their hashes. Those that are `unmatchable`, which may be NULL, get a
 * hash that no equal key has. */
MUST_USE bool join_sort_side(const JoinSide *side, Sorter *sorter, const Batch *batch,
                             const bool *unmatchable, Worker *worker, Error *err);
