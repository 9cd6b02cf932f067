#include "engine/operators/window_frame.h"

#include "values/decimal.h"

/* Compares `value` with origin + offset. */
static int compare_shifted(const Type *type, Value value, Value origin, int64_t offset)
{
    Layout layout = type_layout(type);
    if (layout == LAYOUT_REAL)
        return real_compare(value.real, origin.real + (double)offset);
    bool narrow = layout == LAYOUT_INTEGER;
    Int128 unit = narrow                       ? 1
                  : type->kind == TYPE_DECIMAL ? decimal_powers[type->scale]
                                               : timestamp_make(1, 0);
    Int128 own = narrow ? value.integer : value.wide, edge;
    if (__builtin_mul_overflow(unit, offset, &edge) ||
        __builtin_add_overflow(edge, narrow ? origin.integer : origin.wide, &edge))
        return offset < 0 ? 1 : -1;
    return (own > edge) - (own < edge);
}

/* The first row whose key has reached the edge or, for the frame's end, has passed it. */
static bool find_by_key(FrameFinder *finder, Tape *tape, const Standing *standing, bool is_end,
                        int64_t offset, uint64_t *out, Error *err)
{
    SortKey key = finder->key;
    TRY(cursor_seek(&finder->current, tape, standing->row, err));
    Value origin = cursor_value(&finder->current, tape, key.column);
    *out = is_end ? standing->ties.end : standing->ties.start;
    if (origin.is_null)
        return true;
    const Type *type = cursor_columns(&finder->current, tape)->columns[key.column].type;
    int direction = key.descending ? -1 : 1;
    uint64_t row = MAX(finder->reached[is_end], standing->partition.start);
    for (; row < standing->partition.end; row++) {
        TRY(cursor_seek(&finder->edges[is_end], tape, row, err));
        Value value = cursor_value(&finder->edges[is_end], tape, key.column);
        int order = value.is_null
                        ? (key.nulls_first ? -1 : 1)
                        : direction * compare_shifted(type, value, origin, direction * offset);
        if (order >= is_end)
            break;
    }
    *out = finder->reached[is_end] = row;
    return true;
}

/* No partition is as long, and adding it to a position cannot overflow. */
#define FARTHEST (INT64_C(1) << 62)

static int64_t offset_of(FrameBound bound)
{
    return bound.kind == BOUND_PRECEDING   ? -bound.offset
           : bound.kind == BOUND_FOLLOWING ? bound.offset
                                           : 0;
}

static bool is_unbounded(FrameBound bound)
{
    return bound.kind == BOUND_UNBOUNDED_PRECEDING || bound.kind == BOUND_UNBOUNDED_FOLLOWING;
}

static int64_t distance_of(FrameBound bound)
{
    if (is_unbounded(bound))
        return bound.kind == BOUND_UNBOUNDED_PRECEDING ? -FARTHEST : FARTHEST;
    return MAX(MIN(offset_of(bound), FARTHEST), -FARTHEST);
}

static ALWAYS_INLINE uint64_t row_at(const Standing *standing, int64_t distance)
{
    int64_t row = MAX((int64_t)standing->row + distance, (int64_t)standing->partition.start);
    return (uint64_t)MIN(row, (int64_t)standing->partition.end);
}

static ALWAYS_INLINE bool find_range_edge(FrameFinder *finder, Tape *tape, const Standing *standing,
                                          bool is_end, uint64_t *out, Error *err)
{
    FrameBound bound = is_end ? finder->frame->end : finder->frame->start;
    if (bound_has_offset(bound))
        return find_by_key(finder, tape, standing, is_end, offset_of(bound), out, err);
    *out = is_unbounded(bound) ? row_at(standing, distance_of(bound))
           : is_end            ? standing->ties.end
                               : standing->ties.start;
    return true;
}

bool frames_find(FrameFinder *finder, Tape *tape, const Standing *standings, size_t count,
                 RowSpan *out, Error *err)
{
    bool by_rows = finder->frame->rows;
    int64_t start = distance_of(finder->frame->start), end = distance_of(finder->frame->end) + 1;
    for (size_t i = 0; i < count; i++) {
        const Standing *at = &standings[i];
        if (by_rows)
            out[i] = (RowSpan){row_at(at, start), row_at(at, end)};
        else
            TRY(find_range_edge(finder, tape, at, false, &out[i].start, err) &&
                find_range_edge(finder, tape, at, true, &out[i].end, err));
        out[i].end = MAX(out[i].end, out[i].start);
    }
    return true;
}
