/* aggregate.h: what an aggregate function implements. Its state is plain bytes, zero for no rows,
 * aligned to eight, and may be moved. Rows with a NULL argument never reach it, and the rest come
 * in the order of the input, so that a sum of doubles is the same on every run. */
#pragma once

#include "engine/plan.h"

typedef struct Update {
    const BoundFunction *bound;
    const Vector *args; /* From aggregate_arguments(). */
    const uint32_t *rows;
    size_t count;
    char *const *states; /* Row r's state is `offset` bytes into states[r & state_mask]. */
    size_t state_mask, offset;
    Arena *arena; /* For what the states point to. */
} Update;

typedef struct Finish {
    const BoundFunction *bound;
    bool windowed;
    bool like_hive; /* An overflow wraps or is NULL, instead of an error. */
    Arena *arena;   /* The result borrows only from here. */
    Error *err;
} Finish;

typedef struct Aggregate {
    size_t state_size;
    void (*update)(const Update *update);
    /* The rows of `from`, which is left as it is, come after those of `into`. */
    void (*merge)(const BoundFunction *bound, void *into, const void *from, Arena *arena);
    /* *out arrives NULL. More rows may follow. */
    bool (*result)(const Finish *finish, void *state, Value *out);
    /* Optional, for a collector that ignores order and will give one result. It holds rows while
     * there is room. The rest it is first shown, and then gets in update(), in ascending order. */
    void (*hold)(const Update *update), (*preview)(const Update *update);
    bool collects;        /* Its state grows with its rows. */
    bool ignores_repeats; /* DISTINCT would change nothing. */
    bool ignores_values;
    const struct SweepOps *sweeps[LAYOUT_LIST + 1]; /* Optional, by the first argument's layout. */
} Aggregate;

static inline const BoundFunction *call_bound(const SetCall *call)
{
    return call->function;
}

static inline const Aggregate *call_aggregate(const SetCall *call)
{
    return call_bound(call)->function->implementation;
}

/* Whether dropping repeated values first is needed, or at least saves memory. */
static inline bool aggregate_wants_distinct(const SetCall *call)
{
    const Aggregate *aggregate = call_aggregate(call);
    return call->distinct || (aggregate->collects && aggregate->ignores_repeats);
}

#define ROWS_SIFTED_AT_ONCE 256

/* Lists the others in `kept` and counts them, since NULLs would often fool a branch. */
size_t rows_drop_nulls(const uint32_t *rows, size_t count, const bool *nulls, uint32_t *kept);

/* The body of an `update`. */
static ALWAYS_INLINE void update_each(const Update *shared,
                                      void step(const Update *update, void *state, size_t row))
{
    const Update update = *shared;
    const bool *nulls = update.args[0].nulls;
    uint32_t kept[ROWS_SIFTED_AT_ONCE];
    for (size_t done = 0; done < update.count; done += ROWS_SIFTED_AT_ONCE) {
        const uint32_t *rows = update.rows + done;
        size_t count = MIN(update.count - done, ROWS_SIFTED_AT_ONCE);
        if (nulls) {
            count = rows_drop_nulls(rows, count, nulls, kept);
            rows = kept;
        }
        for (size_t i = 0; i < count; i++)
            step(&update, update.states[rows[i] & update.state_mask] + update.offset, rows[i]);
    }
}

/* A call is given at least one vector. The first is NULL wherever any argument is. */
size_t aggregate_argument_count(const SetCall *call);
const Type *aggregate_argument_type(const SetCall *call, size_t index);
/* Fills `out` from batch->columns[columns[i]], and leaves those columns decoded for other calls. */
void aggregate_arguments(const SetCall *call, Batch *batch, const size_t *columns, Vector *out,
                         Arena *arena);

Finish aggregate_finish(const SetCall *call, const Runtime *runtime, Arena *arena, Error *err);
MUST_USE bool aggregate_result(const SetCall *call, void *state, const Runtime *runtime,
                               Arena *arena, Value *out, Error *err);

/* What a call collects cannot be spilled. Fails if `bytes` of it would break the memory limit. */
MUST_USE bool aggregate_check_room(const SetCall *call, size_t bytes, const Runtime *runtime,
                                   Error *err);

/* Implemented in one file and listed in another. */
extern const Aggregate extreme_aggregate, list_aggregate, set_aggregate, percentile_aggregate;
bool prepare_percentile(BoundFunction *bound, Arena *arena, Error *err);

enum { EXTREME_LEAST = -1, EXTREME_GREATEST = 1 };
enum { PERCENTILE_BETWEEN, PERCENTILE_DISCRETE, PERCENTILE_HISTOGRAM };

#define AGGREGATE_ENTRY(NAME, SIGNATURE, IMPLEMENTATION, DOC, QUERY, RESULT, ...)                  \
    {                                                                                              \
        .name = (NAME), .signature = (SIGNATURE), .doc = (DOC), .example = {(QUERY), (RESULT)},    \
        .kind = FUNCTION_AGGREGATE, .implementation = &(IMPLEMENTATION), __VA_ARGS__               \
    }
