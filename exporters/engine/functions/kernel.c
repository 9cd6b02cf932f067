#include "engine/functions/kernel.h"

#include "base/limits.h"
#include "values/decimal.h"

void result_set_null(const Call *call, Vector *out, size_t row)
{
    if (!out->nulls)
        out->nulls = ARENA_ARRAY(call->arena, bool, call->rows);
    out->nulls[row] = true;
}

void result_set(const Call *call, Vector *out, size_t row, Value value)
{
    if (value.is_null)
        result_set_null(call, out, row);
    else
        vector_set(out, row, value);
}

void result_merge_nulls(const Call *call, Vector *out, const Vector *argument)
{
    if (!argument->nulls)
        return;
    if (!out->nulls)
        out->nulls = ARENA_ARRAY(call->arena, bool, call->rows);
    bool *nulls = out->nulls;
    size_t row = 0;
    for (; row + LANE_COUNT <= call->rows; row += LANE_COUNT)
        lanes_store(nulls + row, lanes_load(nulls + row) | lanes_load(argument->nulls + row));
    for (; row < call->rows; row++)
        nulls[row] |= argument->nulls[row];
}

static Shown show_argument(const Call *call, size_t index, size_t row)
{
    const Type *type = call->args[index].type;
    return type_is_nested(type) ? type_show(type)
                                : str_show(text_print(type, VALUE_ARG(index), call->arena));
}

bool call_overflows(const Call *call, size_t row)
{
    if (like_hive(call->bound))
        return true;
    const char *name = call->bound->function->name;
    const Type *type = call->bound->result;
    SCOPED_BUFFER text = {0};
    bool infix = call->arg_count == 2 && (!ascii_is_letter(name[0]) || strcmp(name, "div") == 0);
    if (infix)
        buffer_printf(&text, "%s %s %s", show_argument(call, 0, row).text, name,
                      show_argument(call, 1, row).text);
    for (size_t i = 0; !infix && i < call->arg_count; i++)
        buffer_printf(&text, "%s%s%s%s", i ? "" : name, i ? ", " : "(",
                      show_argument(call, i, row).text, i + 1 == call->arg_count ? ")" : "");
    error_set(call->err, ERROR_DATA, "%s overflows %s", buffer_cstr(&text), type_show(type).text);
    if (type_is_integer(type))
        error_set_hint(call->err, "Cast an operand to %s.",
                       type->kind == TYPE_BIGINT ? "DECIMAL(38,0)" : "BIGINT");
    else if (type->kind == TYPE_DECIMAL)
        error_set_hint(call->err, "Cast the operands to fewer decimals, or to DOUBLE.");
    return false;
}

bool result_overflows(const Call *call, Vector *out, size_t row)
{
    TRY(call_overflows(call, row));
    result_set_null(call, out, row);
    return true;
}

bool call_check_size(const Call *call, uint64_t size)
{
    return size <= LIMIT_LINE_BYTES ||
           fail(call->err, ERROR_DATA, "function \"%s\" cannot make a value of more than %zu MiB",
                call->bound->function->name, LIMIT_LINE_BYTES / MIB);
}

const Type *argument_as_decimal(const Argument *argument, Arena *arena)
{
    if (type_is_integer(argument->type) && argument->constant && !argument->computed &&
        !argument->constant->is_null)
        return type_decimal(arena, decimal_digit_count(argument->constant->integer), 0);
    return type_as_decimal(argument->type, arena);
}

const Value *bound_constant(const BoundFunction *bound, size_t index)
{
    const Value *value = index < bound->arg_count ? bound->args[index].constant : NULL;
    return value && !value->is_null ? value : NULL;
}

bool bound_need_constant(const BoundFunction *bound, size_t index, const Value **out, Error *err)
{
    *out = bound_constant(bound, index);
    return *out || fail(err, ERROR_USAGE,
                        "argument %zu of function \"%s\" must be a constant other than NULL",
                        index + 1, bound->function->name);
}

bool prepare_same_type(BoundFunction *bound, UNUSED Arena *arena, UNUSED Error *err)
{
    bound->result = bound->args[0].type;
    return true;
}

bool compiled_prepare(Compiled how, BoundFunction *bound, Arena *arena, Error *err)
{
    const Value *text = bound_constant(bound, how.index);
    return !text || how.compile(bound, text->text, arena, &bound->prepared, err);
}

bool compiled_update(Compiled *compiled, const Call *call, size_t row)
{
    Str text = TEXT_ARG(compiled->index);
    if (compiled->text.data && text_equal(text, compiled->text))
        return true;
    compiled->text = text;
    if (compiled->compile(call->bound, text, call->arena, &compiled->result, call->err))
        return true;
    call->err->kind = ERROR_DATA;
    return false;
}

List list_finish(Values *values, Arena *arena)
{
    Value *items = ARENA_UNINIT(arena, Value, values->count);
    List list = {items, values->count};
    for (size_t i = 0; i < list.count; i++)
        items[i] = values->items[i];
    values->count = 0;
    return list;
}

size_t list_find(List list, size_t stride, const Type *type, Value wanted)
{
    bool is_text = type_layout(type) == LAYOUT_TEXT && !wanted.is_null;
    for (size_t i = 0; i < list.count; i += stride) {
        const Value *item = &list.items[i];
        if (is_text ? !item->is_null && text_equal(item->text, wanted.text)
                    : value_compare(type, *item, wanted) == 0)
            return i;
    }
    return STR_NOT_FOUND;
}

typedef struct Keys {
    const Value *items;
    const Type *type;
} Keys;

static int compare_places(const void *left, const void *right, void *context)
{
    const Keys *keys = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    int order = value_compare(keys->type, keys->items[a], keys->items[b]);
    return order ? order : (a > b) - (a < b);
}

/* For each key, where the first that equals it stands. Sorting keeps a long list from being slow.
 */
static size_t *first_places(const Values *values, size_t stride, const Type *type, Arena *arena)
{
    size_t count = values->count / stride;
    size_t *sorted = ARENA_UNINIT(arena, size_t, count),
           *firsts = ARENA_UNINIT(arena, size_t, values->count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = i * stride;
    qsort_r(sorted, count, sizeof *sorted, compare_places, &(Keys){values->items, type});
    for (size_t i = 0; i < count; i++) {
        bool repeats =
            i && value_compare(type, values->items[sorted[i - 1]], values->items[sorted[i]]) == 0;
        firsts[sorted[i]] = repeats ? firsts[sorted[i - 1]] : sorted[i];
    }
    return firsts;
}

void list_drop_repeats(Values *values, size_t stride, const Type *type, Arena *arena)
{
    Value *items = values->items;
    size_t *places = values->count > 32 ? first_places(values, stride, type, arena) : NULL;
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i += stride) {
        size_t place = !places          ? list_find((List){items, kept}, stride, type, items[i])
                       : places[i] == i ? STR_NOT_FOUND
                                        : places[places[i]];
        if (place == STR_NOT_FOUND) {
            items[place = kept] = items[i];
            kept += stride;
        }
        if (places)
            places[i] = place;
        /* A map takes the last value. Of equal keys, as 0.0 and -0.0, the first stays. */
        if (stride > 1)
            items[place + 1] = items[i + 1];
    }
    values->count = kept;
}
