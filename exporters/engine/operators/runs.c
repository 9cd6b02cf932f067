#include "engine/operators/runs.h"

/* Small blocks are cheap to seek in, but a file system is much faster with large writes. */
#define BLOCKS_PER_WRITE 14

void run_free(Run *run)
{
    free(run->blocks);
    *run = (Run){0};
}

Runs runs_new(const Runtime *runtime, size_t block_size, uint64_t top)
{
    Runs runs = {.block_size = block_size, .top = top};
    for (size_t i = 0; i < MIN(runtime->threads, MOST_SPILLS); i++)
        runs.spills[i] = spill_new(runtime);
    return runs;
}

RunWriter runs_writer(const Runs *runs, const Worker *worker)
{
    return (RunWriter){runs->spills[worker->index % MOST_SPILLS], runs->block_size, runs->top};
}

void runs_free(Runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        run_free(&runs->items[i]);
    free(TAKE(runs->items));
    for (size_t i = 0; i < MOST_SPILLS; i++)
        spill_free(TAKE(runs->spills[i]));
    runs->count = 0;
}

void run_writer_free(RunWriter *writer)
{
    buffer_free(&writer->bytes);
    buffer_free(&writer->blocks);
    buffer_free(&writer->group);
}

static void end_block(RunWriter *writer)
{
    RunBlock *block = &writer->block;
    block->spill = writer->spill;
    block->size = writer->bytes.size - block->offset;
    if (block->size)
        buffer_append(&writer->blocks, (Str){(const char *)block, sizeof *block});
    *block = (RunBlock){.offset = writer->bytes.size, .first_row = writer->rows};
}

/* Until now, the offsets of the blocks in hand were within `bytes`. */
static bool flush(RunWriter *writer, Error *err)
{
    uint64_t offset;
    TRY(spill_append(writer->spill, writer->bytes.data, writer->bytes.size, &offset, err));
    RunBlock *blocks = (RunBlock *)writer->blocks.data;
    while (writer->blocks_written < writer->blocks.size / sizeof *blocks)
        blocks[writer->blocks_written++].offset += offset;
    writer->bytes.size = writer->block.offset = 0;
    return true;
}

static bool is_past_top(RunWriter *writer, const Record *record)
{
    if (!key_equal(buffer_str(&writer->group), record_group(record))) {
        writer->group.size = 0;
        buffer_append(&writer->group, record_group(record));
        writer->rank = 0;
    }
    return writer->rank++ >= writer->top;
}

bool run_write(RunWriter *writer, const Record *record, Error *err)
{
    if (writer->top != NO_LIMIT && is_past_top(writer, record))
        return true;
    if (writer->bytes.size - writer->block.offset + record->size > writer->block_size) {
        end_block(writer);
        if (writer->bytes.size >= BLOCKS_PER_WRITE * writer->block_size)
            TRY(flush(writer, err));
    }
    buffer_append(&writer->bytes, record_bytes(record));
    writer->rows++;
    return true;
}

bool run_finish(RunWriter *writer, Run *out, Error *err)
{
    end_block(writer);
    TRY(writer->bytes.size == 0 || flush(writer, err));
    *out = (Run){memory_resize(writer->blocks.data, writer->blocks.size),
                 writer->blocks.size / sizeof(RunBlock), writer->rows};
    writer->blocks = (Buffer){0};
    return true;
}

static const RunBlock *block_of_row(const Run *run, uint64_t row)
{
    size_t low = 0, high = run->block_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(run->blocks[middle].first_row <= row ? &low : &high) = middle;
    }
    return &run->blocks[low];
}

bool run_read(const Run *run, uint64_t first, size_t count, Arena *arena, Records *out, Error *err)
{
    *out = (Records){ARENA_UNINIT(arena, const Record *, count), 0};
    for (const RunBlock *block = block_of_row(run, first); out->count < count; block++) {
        char *bytes = arena_bytes(arena, block->size);
        TRY(spill_read(block->spill, block->offset, bytes, block->size, err));
        const Record *record = (const Record *)bytes;
        for (uint64_t row = block->first_row;
             (const char *)record < bytes + block->size && out->count < count; row++) {
            if (row >= first)
                out->items[out->count++] = record;
            record = record_after(record);
        }
    }
    return true;
}
