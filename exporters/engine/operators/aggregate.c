/* GROUP BY and DISTINCT as a Source. grouping.h draws the whole. */
#include "engine/operators/grouping.h"
#include "engine/operators/operators.h"

typedef struct Aggregation {
    CountedSource counted;
    Arena *arena;
    Grouping grouping;
} Aggregation;

void grouping_update(const Grouping *grouping, const Batch *arguments, Selection rows,
                     char *const *states, bool has_room, Arena *arena)
{
    for (size_t i = 0; i < grouping->call_count; i++) {
        const GroupedCall *grouped = &grouping->calls[i];
        if (grouped->at_once)
            (has_room && grouped->hold ? grouped->hold : grouped->at_once)(
                &(Update){call_bound(grouped->call), arguments->columns + grouped->first_argument,
                          rows.rows, rows.count, states, SIZE_MAX, grouped->offset, arena});
    }
}

bool grouping_finish(const Grouping *grouping, const Str *keys, char *const *states, size_t count,
                     Worker *worker, Error *err)
{
    Batch results = batch_new(grouping->call_count, count, worker->scratch);
    for (size_t i = 0; i < grouping->call_count; i++) {
        const GroupedCall *grouped = &grouping->calls[i];
        results.columns[i] = vector_new_nullable(grouped->call->type, count, worker->scratch);
        for (size_t row = 0; row < count; row++) {
            Value value;
            TRY(aggregate_result(grouped->call, states[row] + grouped->offset, grouping->runtime,
                                 worker->scratch, &value, err));
            vector_set(&results.columns[i], row, value);
        }
    }
    return sorter_add(grouping->results, worker,
                      (SortRows){keys, NULL, grouping->outputs, &results}, err);
}

Str pending_tag(size_t tag, Arena *arena)
{
    char *bytes = arena_bytes(arena, 1 + sizeof(uint64_t));
    bytes[0] = (char)MIN(tag, LONG_TAG);
    key_word_store(bytes + 1, tag);
    return (Str){bytes, tag < LONG_TAG ? 1 : 1 + sizeof(uint64_t)};
}

bool grouping_defer(const Grouping *grouping, size_t tag, SortRows rows, Worker *worker, Error *err)
{
    rows.tag = pending_tag(tag, worker->scratch);
    return sorter_add(grouping->pending, worker, rows, err);
}

static const Str *gather_keys(const Str *keys, Selection rows, Arena *arena)
{
    Vector vector = {type_of(TYPE_BINARY), .texts = (Str *)keys};
    return keys ? vector_gather(&vector, rows.rows, rows.count, arena).texts : NULL;
}

bool grouping_defer_some(const Grouping *grouping, size_t tag, SortRows all, Selection rows,
                         Worker *worker, Error *err)
{
    if (rows.count == 0 || rows.count == all.batch->rows)
        return rows.count == 0 || grouping_defer(grouping, tag, all, worker, err);
    Arena *scratch = worker->scratch;
    Batch batch = batch_gather(all.batch, rows.rows, rows.count, scratch);
    SortRows selected = {gather_keys(all.groups, rows, scratch),
                         gather_keys(all.orders, rows, scratch), all.codec, &batch};
    return grouping_defer(grouping, tag, selected, worker, err);
}

static Batch decode_groups(const void *context, Records records, Arena *scratch)
{
    const Grouping *grouping = context;
    const PlanColumns *columns = &grouping->plan->columns;
    size_t key_count = grouping->plan->aggregate.keys.count;
    Batch batch = batch_new(columns->count, records.count, scratch);
    rows_decode(grouping->outputs, records, batch.columns + key_count, grouping->call_count,
                scratch);
    const char **keys = ARENA_UNINIT(scratch, const char *, records.count);
    for (size_t row = 0; row < records.count; row++)
        keys[row] = records.items[row]->key;
    for (size_t i = 0; i < columns->count; i++)
        if (i < key_count || i >= key_count + grouping->call_count)
            batch.columns[i] = keys_decode(columns->items[i].type, keys, records.count, scratch);
    return batch;
}

static bool aggregation_read(Source *self, Worker *worker, Consumer consumer, Error *err)
{
    Aggregation *aggregation = (Aggregation *)self;
    return sorter_emit_chunk(
        aggregation->grouping.results, aggregation->counted.claimed[worker->index],
        (Emitter){decode_groups, &aggregation->grouping, consumer}, worker, err);
}

static void aggregation_free(Source *self)
{
    Aggregation *aggregation = (Aggregation *)self;
    sorter_free(aggregation->grouping.pending);
    sorter_free(aggregation->grouping.results);
    arena_free(aggregation->arena);
}

static void add_arguments(RowCodec *codec, const SetCall *call, Arena *arena)
{
    for (size_t i = 0; i < aggregate_argument_count(call); i++)
        row_codec_add(codec, row_codec_count(codec), aggregate_argument_type(call, i), arena);
}

static void add_call(Grouping *grouping, const SetCall *call, Arena *arena)
{
    const Aggregate *aggregate = call_aggregate(call);
    GroupedCall *grouped = &grouping->calls[grouping->call_count];
    *grouped = (GroupedCall){call, grouping->state_size, aggregate->update,
                             call->distinct ? NULL : aggregate->hold,
                             row_codec_count(grouping->arguments)};
    if (call->distinct || aggregate->collects) {
        grouped->sifted = call->distinct && aggregate->ignores_values;
        if (!grouped->sifted)
            grouped->at_once = call->distinct ? NULL : aggregate->preview;
        grouped->values = row_codec_new(arena);
        add_arguments(grouped->values, call, arena);
    }
    if (grouped->sifted)
        row_codec_add(grouping->arguments, grouped->first_argument, type_of(TYPE_BOOLEAN), arena);
    else if (grouped->at_once)
        add_arguments(grouping->arguments, call, arena);
    row_codec_add(grouping->outputs, grouping->call_count++, call->type, arena);
    grouping->state_size += aggregate->state_size;
}

bool aggregate_open(const Plan *plan, Source *const *inputs, Runtime *runtime, uint64_t memory,
                    Source **out, Error *err)
{
    static const SourceOps ops = {
        .claim = counted_claim, .read = aggregation_read, .free = aggregation_free};
    const SetCalls *calls = &plan->aggregate.calls;
    size_t budget = memory_budget(runtime, memory);
    Arena *arena = arena_new();
    Aggregation *aggregation = ARENA_NEW(arena, Aggregation);
    *aggregation = (Aggregation){{{&ops}}, arena};
    OWNED(Source) source = &aggregation->counted.source;
    Grouping *grouping = &aggregation->grouping;
    *grouping = (Grouping){.plan = plan,
                           .runtime = runtime,
                           .calls = ARENA_ARRAY(arena, GroupedCall, calls->count),
                           .states = row_codec_new(arena),
                           .arguments = row_codec_new(arena),
                           .outputs = row_codec_new(arena),
                           .pending = sorter_new(runtime, budget / 3, NO_LIMIT),
                           .results = sorter_new(runtime, budget / 3, NO_LIMIT)};
    row_codec_add(grouping->states, 0, type_of(TYPE_BINARY), arena);
    for (size_t i = 0; i < calls->count; i++)
        add_call(grouping, &calls->items[i], arena);
    TRY(grouping_run(grouping, inputs[0], budget / 3, err));
    sorter_free(TAKE(grouping->pending));
    TRY(sorter_finish(grouping->results, err));
    aggregation->counted.count = sorter_chunk_count(grouping->results);
    *out = TAKE(source);
    return true;
}
