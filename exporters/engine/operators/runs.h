/* runs.h: sorted records on disk. A run is a list of blocks, each of whole records, so that it can
 * be entered at any row or key. */
#pragma once

#include "base/pipeline.h"
#include "engine/operators/record.h"
#include "engine/operators/spill.h"

typedef struct RunBlock {
    Spill *spill;
    uint64_t offset, size, first_row;
} RunBlock;

typedef struct Run {
    RunBlock *blocks; /* On the heap. */
    size_t block_count;
    uint64_t rows;
} Run;

void run_free(Run *run);

/* It keeps only the first `top` records of each group. */
typedef struct RunWriter {
    Spill *spill;
    size_t block_size;
    uint64_t top;
    uint64_t rows, rank;
    Buffer bytes, blocks, group; /* What is not yet written; RunBlocks; the last record's group. */
    RunBlock block;              /* The one being filled. */
    size_t blocks_written;
} RunWriter;

void run_writer_free(RunWriter *writer);
#define SCOPED_RUN_WRITER __attribute__((cleanup(run_writer_free))) RunWriter
MUST_USE bool run_write(RunWriter *writer, const Record *record, Error *err);
MUST_USE bool run_finish(RunWriter *writer, Run *out, Error *err);

/* The records live in `arena`. */
MUST_USE bool run_read(const Run *run, uint64_t first, size_t count, Arena *arena, Records *out,
                       Error *err);

#define MOST_SPILLS 8

typedef struct Runs {
    Spill *spills[MOST_SPILLS]; /* Writers of one file would wait for each other in the kernel. */
    Run *items;                 /* On the heap. */
    size_t count;
    size_t block_size;
    uint64_t top;
} Runs;

Runs runs_new(const Runtime *runtime, size_t block_size, uint64_t top);
void runs_free(Runs *runs);
RunWriter runs_writer(const Runs *runs, const Worker *worker);
/* Merges them on all cores, within `budget` bytes, until there is one. */
MUST_USE bool runs_merge(Runs *runs, size_t budget, Runtime *runtime, Error *err);
