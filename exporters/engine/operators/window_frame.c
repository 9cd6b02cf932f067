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

static bool find_edge(FrameFinder *finder, Tape *tape, const Standing *standing, bool is_end,
                      uint64_t *out, Error *err)
{
    FrameBound bound = is_end ? finder->frame->end : finder->frame->start;
    int64_t offset = bound.kind == BOUND_PRECEDING   ? -bound.offset
                     : bound.kind == BOUND_FOLLOWING ? bound.offset
                                                     : 0;
    RowSpan partition = standing->partition;
    if (bound.kind == BOUND_UNBOUNDED_PRECEDING) {
        *out = partition.start;
    } else if (bound.kind == BOUND_UNBOUNDED_FOLLOWING) {
        *out = partition.end;
    } else if (finder->frame->rows) {
        Int128 row = (Int128)standing->row + offset + is_end;
        *out = (uint64_t)MIN(MAX(row, (Int128)partition.start), (Int128)partition.end);
    } else if (bound.kind == BOUND_CURRENT_ROW) {
        *out = is_end ? standing->ties.end : standing->ties.start;
    } else {
        return find_by_key(finder, tape, standing, is_end, offset, out, err);
    }
    return true;
}

bool frame_find(FrameFinder *finder, Tape *tape, const Standing *standing, RowSpan *out, Error *err)
{
    TRY(find_edge(finder, tape, standing, false, &out->start, err));
    TRY(find_edge(finder, tape, standing, true, &out->end, err));
    out->end = MAX(out->end, out->start);
    return true;
}
