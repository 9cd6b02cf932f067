/* A store is a Sorter with no keys, since that keeps rows in the order of the input. */
#include "engine/operators/row_store.h"

#include "engine/operators/blocking.h"
#include "engine/operators/region.h"
#include "engine/operators/sorter.h"

struct RowStore {
    Runtime *runtime;
    Arena *arena;
    RowCodec *codec;
    Sorter *sorter;
};

RowStore *row_store_new(const PlanColumns *columns, Runtime *runtime, uint64_t memory)
{
    Arena *arena = arena_new();
    RowStore *store = ARENA_NEW(arena, RowStore);
    *store = (RowStore){runtime, arena, row_codec_new(arena),
                        sorter_new(runtime, memory_budget(runtime, memory), NO_LIMIT)};
    for (size_t i = 0; i < columns->count; i++)
        row_codec_add(store->codec, i, columns->items[i].type, arena);
    return store;
}

void row_store_free(RowStore *store)
{
    sorter_free(store->sorter);
    arena_free(store->arena);
}

static bool add_rows(void *context, Worker *worker, const Batch *batch, Error *err)
{
    RowStore *store = context;
    return sorter_add(store->sorter, worker, (SortRows){NULL, NULL, store->codec, batch}, err);
}

bool row_store_fill(RowStore *store, Source *input, Error *err)
{
    return drain(input, (Consumer){add_rows, store}, NULL, store->runtime, err) &&
           sorter_finish(store->sorter, err);
}

typedef struct StoreSource {
    CountedSource counted;
    const RowStore *store;
    ColumnRefs columns;
} StoreSource;

static Batch decode_columns(const void *context, Records records, Arena *arena)
{
    const StoreSource *source = context;
    return rows_pick(source->store->codec, records, source->columns.items, source->columns.count,
                     arena);
}

static bool store_read(Source *self, Worker *worker, Consumer consumer, Error *err)
{
    StoreSource *source = (StoreSource *)self;
    return sorter_emit_chunk(source->store->sorter, source->counted.claimed[worker->index],
                             (Emitter){decode_columns, source, consumer}, worker, err);
}

static void store_source_free(Source *self)
{
    free(self);
}

Source *row_store_open(const RowStore *store, ColumnRefs columns)
{
    static const SourceOps ops = {
        .claim = counted_claim, .read = store_read, .free = store_source_free};
    StoreSource *source = NEW(StoreSource);
    *source = (StoreSource){{{&ops}, sorter_chunk_count(store->sorter)}, store, columns};
    return &source->counted.source;
}
