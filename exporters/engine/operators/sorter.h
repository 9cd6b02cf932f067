/* sorter.h: takes any number of rows, on all cores and within a budget, and then gives them by
 * position in the order of their keys. It is the one way in which an operator spills.
 *
 *     add -> a worker's buffer -> radix sort ---------------------------> read, by position
 *                  '-> when full: radix sort -> a run on disk -> merge ---^
 *
 * lane.h is a worker's buffer. Rows that come in order skip most of the sort (stretches.h).
 * What it gives, and how that is cut into chunks, depends on neither the budget nor the threads. */
#pragma once

#include "engine/operators/rows.h"

typedef struct Sorter Sorter;

/* Only the first `top` rows of each group are kept; it may be NO_LIMIT. Borrows `runtime`. */
Sorter *sorter_new(Runtime *runtime, size_t budget, uint64_t top);
void sorter_free(Sorter *sorter);
DEFINE_OWNED(Sorter, sorter_free)

/* Rows are ordered by group, then by `orders`, then by the worker's chunk and the order of adding.
 * Rows that are added by different pipelines must differ before that. */
typedef struct SortRows {
    const Str *groups, *orders; /* Keys, one for each row. Either may be NULL. */
    RowCodec *codec;
    const Batch *batch;
    Str tag; /* Optional, with STR_SLACK: it goes before each of `orders`. */
} SortRows;

MUST_USE bool sorter_add(Sorter *sorter, Worker *worker, SortRows rows, Error *err);
MUST_USE bool sorter_finish(Sorter *sorter, Error *err); /* Once; then come the rest. */

uint64_t sorter_count(const Sorter *sorter);
bool sorter_spilled(const Sorter *sorter);
size_t sorter_chunk_rows(const Sorter *sorter); /* How many rows make a few hundred KiB. */
uint64_t sorter_chunk_count(const Sorter *sorter);

/* Up to `count` records, which live in the sorter or in `arena`. Any thread may read. */
MUST_USE bool sorter_read(const Sorter *sorter, uint64_t first, size_t count, Arena *arena,
                          Records *out, Error *err);
MUST_USE bool sorter_read_chunk(const Sorter *sorter, uint64_t chunk, Arena *arena, Records *out,
                                Error *err);

/* Turns records into a batch for a consumer. */
typedef struct Emitter {
    Batch (*decode)(const void *context, Records records, Arena *arena);
    const void *context;
    Consumer consumer;
} Emitter;

Emitter emitter_of_fields(const RowCodec *codec, Consumer consumer);
/* Emits a batch at a time, and releases worker->scratch after each. */
MUST_USE bool sorter_emit(const Sorter *sorter, uint64_t first, uint64_t count, Emitter emitter,
                          Worker *worker, Error *err);
MUST_USE bool sorter_emit_chunk(const Sorter *sorter, uint64_t chunk, Emitter emitter,
                                Worker *worker, Error *err);
