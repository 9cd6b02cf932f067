/* Merges runs. While there are too many to read at once, workers merge a few each. The last pass
 * is shared out by ranges of keys instead, and its parts joined end to end. */
#include "engine/operators/runs.h"

#define SAMPLES_PER_PART 16

typedef struct Reader {
    uint64_t word;        /* The start of the record's key. */
    const Record *record; /* NULL after the last. */
    const char *end;
    const Run *run;
    size_t next_block;
    Buffer bytes;
} Reader;

/* The records of some runs with keys from `from` and before `to`; `data` NULL is no bound. */
typedef struct Part {
    const Run *runs;
    size_t run_count;
    Str from, to;
} Part;

typedef struct Pass {
    const Runs *in;
    Runs out;
    ARRAY(Part) parts;
} Pass;

static bool load_block(Reader *reader, size_t index, Error *err)
{
    reader->record = NULL;
    reader->word = UINT64_MAX;
    if (index == reader->run->block_count)
        return true;
    const RunBlock *block = &reader->run->blocks[index];
    char *bytes = buffer_reserve(&reader->bytes, block->size);
    TRY(spill_read(block->spill, block->offset, bytes, block->size, err));
    reader->record = (const Record *)bytes;
    reader->word = key_word(reader->record->key);
    reader->end = bytes + block->size;
    reader->next_block = index + 1;
    return true;
}

static bool advance(Reader *reader, Error *err)
{
    reader->record = record_after(reader->record);
    if ((const char *)reader->record == reader->end)
        return load_block(reader, reader->next_block, err);
    reader->word = key_word(reader->record->key);
    /* Its turn comes long after the block was read, and the other runs' have pushed that out. */
    __builtin_prefetch(reader->record->key + 2 * CACHE_LINE);
    __builtin_prefetch(reader->record->key + 3 * CACHE_LINE);
    __builtin_prefetch(reader->record->key + 4 * CACHE_LINE);
    return true;
}

static bool is_before(const Reader *reader, Str key)
{
    return reader->record && str_compare(record_key(reader->record), key) < 0;
}

static bool seek(Reader *reader, Str key, Error *err)
{
    size_t low = 0, high = key.data ? reader->run->block_count : 0;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        TRY(load_block(reader, middle, err));
        *(is_before(reader, key) ? &low : &high) = middle;
    }
    TRY(load_block(reader, low, err));
    while (key.data && is_before(reader, key))
        TRY(advance(reader, err));
    return true;
}

/* A knockout among the readers. Node i holds the loser of its match, whose players came from nodes
 * 2i and 2i + 1; those from `count` on stand for the readers. */
typedef struct Player {
    uint64_t word;
    size_t reader;
} Player;

static ALWAYS_INLINE bool beats(const Reader *readers, Player a, Player b)
{
    if (LIKELY(a.word != b.word))
        return a.word < b.word;
    return !readers[b.reader].record ||
           is_before(&readers[a.reader], record_key(readers[b.reader].record));
}

/* Leaves the loser at the node. Either may win, so it chooses by masks and not by a branch. */
static ALWAYS_INLINE Player play(const Reader *readers, Player *node, Player challenger)
{
    uint64_t held = -(uint64_t)beats(readers, *node, challenger);
    uint64_t words = (node->word ^ challenger.word) & held;
    size_t places = (node->reader ^ challenger.reader) & held;
    *node = (Player){node->word ^ words, node->reader ^ places};
    return (Player){challenger.word ^ words, challenger.reader ^ places};
}

static Player play_all(Player *nodes, const Reader *readers, size_t count, size_t node)
{
    if (node >= count)
        return (Player){readers[node - count].word, node - count};
    nodes[node] = play_all(nodes, readers, count, 2 * node);
    return play(readers, &nodes[node], play_all(nodes, readers, count, 2 * node + 1));
}

static bool merge_readers(const Part *part, Reader *readers, RunWriter *writer, Arena *arena,
                          Error *err)
{
    size_t count = part->run_count;
    for (size_t i = 0; i < count; i++) {
        readers[i].run = &part->runs[i];
        TRY(seek(&readers[i], part->from, err));
    }
    Player *nodes = ARENA_UNINIT(arena, Player, count);
    Player winner = play_all(nodes, readers, count, 1);
    for (Reader *next; (next = &readers[winner.reader])->record;) {
        if (part->to.data && !is_before(next, part->to))
            break;
        TRY(run_write(writer, next->record, err) && advance(next, err));
        winner.word = next->word;
        for (size_t node = (count + winner.reader) / 2; node; node /= 2)
            winner = play(readers, &nodes[node], winner);
    }
    return true;
}

static bool merge_part(void *context, Worker *worker, Error *err)
{
    Pass *pass = context;
    const Part *part = &pass->parts.items[worker->chunk];
    SCOPED_RUN_WRITER writer = runs_writer(&pass->out, worker);
    Reader *readers = ARENA_ARRAY(worker->scratch, Reader, part->run_count);
    bool merged = merge_readers(part, readers, &writer, worker->scratch, err);
    for (size_t i = 0; i < part->run_count; i++)
        buffer_free(&readers[i].bytes);
    return merged && run_finish(&writer, &pass->out.items[worker->chunk], err);
}

static int compare_keys(const void *a, const void *b)
{
    return str_compare(*(const Str *)a, *(const Str *)b);
}

typedef ARRAY(Str) Samples;

/* The first keys of evenly spaced blocks, in order. A group that is cut to its top must stay in one
 * part, so then only the group is taken. */
static bool sample_keys(const Runs *runs, size_t wanted, Arena *arena, Samples *out, Error *err)
{
    size_t blocks = 0;
    for (size_t i = 0; i < runs->count; i++)
        blocks += runs->items[i].block_count;
    /* Spacing by the golden ratio cannot fall in step with the length of the runs. */
    for (uint64_t sample = 1; sample <= MIN(wanted, blocks); sample++) {
        size_t index = (size_t)((UInt128)(sample * UINT64_C(0x9E3779B97F4A7C15)) * blocks >> 64);
        Reader reader = {.run = runs->items};
        while (index >= reader.run->block_count)
            index -= reader.run++->block_count;
        bool loaded = load_block(&reader, index, err);
        if (loaded && reader.record) {
            Str key = (runs->top == NO_LIMIT ? record_key : record_group)(reader.record);
            ARRAY_PUSH(arena, out, arena_copy(arena, str_slice(key, 0, MIN(key.size, 4 * KIB))));
        }
        buffer_free(&reader.bytes);
        TRY(loaded);
    }
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, compare_keys);
    return true;
}

static bool plan_last_pass(Pass *pass, size_t part_count, Arena *arena, Error *err)
{
    Samples samples = {0};
    TRY(sample_keys(pass->in, part_count * SAMPLES_PER_PART, arena, &samples, err));
    Str from = {0};
    for (size_t i = 1; i <= part_count; i++) {
        size_t sample = samples.count * i / part_count;
        Str to = sample < samples.count ? samples.items[sample] : (Str){0};
        ARRAY_PUSH(arena, &pass->parts, (Part){pass->in->items, pass->in->count, from, to});
        from = to;
    }
    return true;
}

static void join_parts(Runs *runs)
{
    Run *whole = &runs->items[0];
    for (size_t i = 1; i < runs->count; i++) {
        Run *part = &runs->items[i];
        whole->blocks = memory_resize(whole->blocks,
                                      (whole->block_count + part->block_count) * sizeof(RunBlock));
        for (size_t block = 0; block < part->block_count; block++) {
            part->blocks[block].first_row += whole->rows;
            whole->blocks[whole->block_count++] = part->blocks[block];
        }
        whole->rows += part->rows;
        run_free(part);
    }
    runs->count = 1;
}

/* How many runs one worker can read at once. A Buffer may be twice the size of what it holds. */
static size_t fan_in(const Runs *runs, size_t budget)
{
    uint64_t largest = runs->block_size;
    for (size_t i = 0; i < runs->count; i++)
        for (size_t block = 0; block < runs->items[i].block_count; block++)
            largest = MAX(largest, runs->items[i].blocks[block].size);
    return MAX(budget / (2 * largest), 2);
}

static bool merge_once(Runs *runs, size_t budget, Runtime *runtime, Error *err)
{
    OWNED(Arena) arena = arena_new();
    Pass pass = {.in = runs};
    size_t width = fan_in(runs, budget / runtime->threads);
    bool last = runs->count <= width;
    if (last)
        TRY(plan_last_pass(&pass, runtime->threads > 1 ? runtime->threads * 3 : 1, arena, err));
    for (size_t i = 0; !last && i < runs->count; i += width)
        ARRAY_PUSH(arena, &pass.parts, (Part){runs->items + i, MIN(width, runs->count - i)});
    pass.out = runs_new(runtime, runs->block_size, runs->top);
    pass.out.count = pass.parts.count;
    pass.out.items = NEW_ARRAY(Run, pass.out.count);
    bool merged = pipeline_for_each(runtime, pass.parts.count, merge_part, &pass, err);
    runs_free(runs);
    *runs = pass.out;
    if (merged && last)
        join_parts(runs);
    return merged;
}

bool runs_merge(Runs *runs, size_t budget, Runtime *runtime, Error *err)
{
    while (runs->count > 1)
        TRY(merge_once(runs, budget, runtime, err));
    return true;
}
