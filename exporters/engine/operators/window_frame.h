/* window_frame.h: the rows of a window's frame, and an aggregate over them as the frame slides.
 * Both must be asked about rows in rising order. */
#pragma once

#include "engine/operators/functions/sweep.h"
#include "engine/operators/running.h"
#include "engine/operators/window_tape.h"

/* Where a row stands. */
typedef struct Standing {
    uint64_t row, dense_rank;
    RowSpan partition, ties;
} Standing;

/* Start one as {frame, key}, where the key's column is the tape's and matters only to a RANGE with
 * an offset. */
typedef struct FrameFinder {
    const Frame *frame;
    SortKey key;
    Cursor current, edges[2];
    uint64_t reached[2];
} FrameFinder;

MUST_USE bool frames_find(FrameFinder *finder, Tape *tape, const Standing *standings, size_t count,
                          RowSpan *out, Error *err);

typedef struct Slider Slider;

/* `columns` are the tape's, for each of the call's arguments. Borrows all. */
Slider *slider_new(const SetCall *call, const size_t *columns, Tape *tape, const Runtime *runtime);
void slider_free(Slider *slider);
bool slider_is_at(const Slider *slider, RowSpan frame);
/* *out is valid until the slider next moves. */
MUST_USE bool slider_move(Slider *slider, RowSpan frame, Value *out, Error *err);
/* Goes on through as many of *count frames as it can do quickly, and sets *count to that. */
MUST_USE bool slider_sweep(Slider *slider, const RowSpan *frames, size_t *count, Vector out,
                           Error *err);
