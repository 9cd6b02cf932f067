/* sweep.h: the loops of a sliding frame (window_slider.c) with an aggregate's own steps inlined,
 * for the frames that need no other block of rows. It is many times quicker than a call for each
 * step, and gives the same results. */
#pragma once

#include "engine/operators/functions/aggregate.h"

/* A frame this short is added up afresh, which gives exactly what GROUP BY would. */
#define SHORT_FRAME 32
#define SWEPT_STATE_WORDS 4

/* Positions among a window's rows, from `start` and before `end`. */
typedef struct RowSpan {
    uint64_t start, end;
} RowSpan;

/* Whether the back, which this frame starts inside or after, must become the front. */
static inline bool frame_splits(RowSpan frame, RowSpan back)
{
    return frame.end - frame.start > SHORT_FRAME && frame.start < back.end;
}

typedef struct Sweep {
    Update update; /* For its `bound` and `args`. */
    Finish finish;
    RowSpan block; /* Of those arguments. */
    char *back_state;
    RowSpan back;
    const char *suffixes; /* A state for each of `front`. */
    RowSpan front;
    const RowSpan *frames;
    size_t count; /* Of the frames; afterwards, of those that were done. */
    Vector out;
} Sweep;

typedef struct SweepOps {
    /* Sets each of `count` zeroed states to its row and all that follow, ending with `later`. */
    void (*suffixes)(const Update *update, size_t first, size_t count, char *states,
                     const char *later);
    bool (*frames)(Sweep *sweep);
} SweepOps;

typedef struct Steps {
    size_t state_size, result_size;
    void (*step)(const Update *update, void *state, size_t row);
    void (*merge)(const BoundFunction *bound, void *into, const void *from, Arena *arena);
    bool (*result)(const Finish *finish, void *state, Value *out);
} Steps;

static ALWAYS_INLINE void sweep_suffixes(Steps steps, const Update *shared, size_t first,
                                         size_t count, char *states, const char *later)
{
    const Update update = *shared;
    for (size_t i = count; i-- > 0;) {
        char *state = states + i * steps.state_size;
        if (!vector_is_null(update.args, first + i))
            steps.step(&update, state, first + i);
        steps.merge(update.bound, state, later, update.arena);
        later = state;
    }
}

static ALWAYS_INLINE bool is_within_reach(const Sweep *sweep, RowSpan back, RowSpan frame)
{
    if (frame.end > sweep->block.end)
        return false;
    if (frame.start > back.start)
        return frame.start >= sweep->block.start && !frame_splits(frame, back);
    return back.end >= sweep->block.start &&
           (frame.start == back.start || frame.start < sweep->front.end);
}

static ALWAYS_INLINE bool sweep_frames(Steps steps, Sweep *shared)
{
    Sweep sweep = *shared; /* A copy, which the stores cannot be thought to change. */
    RowSpan back = sweep.back;
    uint64_t state[SWEPT_STATE_WORDS];
    memcpy(state, sweep.back_state, steps.state_size);
    size_t i = 0;
    for (; i < sweep.count && is_within_reach(&sweep, back, sweep.frames[i]); i++) {
        RowSpan frame = sweep.frames[i];
        if (frame.start > back.start) {
            memset(state, 0, steps.state_size);
            back = (RowSpan){frame.start, frame.start};
        }
        for (; back.end < frame.end; back.end++)
            if (!vector_is_null(sweep.update.args, back.end - sweep.block.start))
                steps.step(&sweep.update, state, back.end - sweep.block.start);
        uint64_t whole[SWEPT_STATE_WORDS];
        bool has_front = frame.start < back.start;
        if (has_front) {
            memcpy(whole, sweep.suffixes + (frame.start - sweep.front.start) * steps.state_size,
                   steps.state_size);
            steps.merge(sweep.update.bound, whole, state, sweep.update.arena);
        }
        Value value = VALUE_NULL;
        TRY(steps.result(&shared->finish, has_front ? whole : state, &value));
        Int128 slot = value.is_null ? 0 : value.wide;
        sweep.out.nulls[i] = value.is_null;
        memcpy((char *)sweep.out.slots + i * steps.result_size, &slot, steps.result_size);
    }
    memcpy(sweep.back_state, state, steps.state_size);
    shared->back = back;
    shared->count = i;
    return true;
}

/* For a state that points to nothing. Only the size of RESULT_TYPE matters. */
#define DEFINE_SWEEP(name, STATE_SIZE, RESULT_TYPE, STEP, MERGE, RESULT)                           \
    _Static_assert((STATE_SIZE) <= SWEPT_STATE_WORDS * sizeof(uint64_t), "the state is too big");  \
    __attribute__((flatten)) static void name##_suffixes(                                          \
        const Update *update, size_t first, size_t count, char *states, const char *later)         \
    {                                                                                              \
        sweep_suffixes((Steps){STATE_SIZE, sizeof(RESULT_TYPE), STEP, MERGE, RESULT}, update,      \
                       first, count, states, later);                                               \
    }                                                                                              \
    __attribute__((flatten)) static bool name##_frames(Sweep *sweep)                               \
    {                                                                                              \
        return sweep_frames((Steps){STATE_SIZE, sizeof(RESULT_TYPE), STEP, MERGE, RESULT}, sweep); \
    }                                                                                              \
    static const SweepOps name = {name##_suffixes, name##_frames}
