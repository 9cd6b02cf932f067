/* arrays.c: searching, sorting and combining arrays. */
#include "engine/functions/kernel.h"

#define FEW_ITEMS 16 /* Quicker to sort by insertion than by qsort(). */

static const Type *element_type(const Call *call)
{
    return call->args[0].type->fields[0].type;
}

/* Converts an array and its second argument, an element or another array, to agree. */
static bool prepare_agreeing(BoundFunction *bound, bool two_arrays, Arena *arena, Error *err)
{
    const Type *other = two_arrays ? bound->args[1].type : type_array(arena, bound->args[1].type);
    const Type *common = type_common(bound->args[0].type, other, COMMON_FOR_UNION, arena);
    TRY(common || bound_misfit(bound, err));
    bound->args[0].type = common;
    bound->args[1].type = two_arrays ? common : common->fields[0].type;
    bound->result = bound->result ? bound->result : common;
    return true;
}

static bool prepare_with_element(BoundFunction *bound, Arena *arena, Error *err)
{
    return prepare_agreeing(bound, false, arena, err);
}

static bool prepare_with_array(BoundFunction *bound, Arena *arena, Error *err)
{
    return prepare_agreeing(bound, true, arena, err);
}

static size_t place_of(const Call *call, size_t row)
{
    if (vector_is_null(&call->args[0], row) || vector_is_null(&call->args[1], row))
        return STR_NOT_FOUND;
    return list_find(LIST_ARG(0), 1, element_type(call), VALUE_ARG(1));
}

KERNEL(kernel_contains, flags, place_of(call, row) != STR_NOT_FOUND)
KERNEL(kernel_position, integers, (int64_t)(place_of(call, row) + 1))

static int compare_items(const void *a, const void *b, void *type)
{
    return value_compare(type, *(const Value *)a, *(const Value *)b);
}

static void push_all(Values *values, List list, Arena *arena)
{
    for (size_t i = 0; i < list.count; i++)
        ARRAY_PUSH(arena, values, list.items[i]);
}

/* Most texts differ in their first byte. */
static ALWAYS_INLINE bool comes_before(const Value *a, const Value *b, const Type *type,
                                       bool is_text)
{
    if (is_text && !a->is_null && !b->is_null && a->text.size && b->text.size &&
        a->text.data[0] != b->text.data[0])
        return (uint8_t)a->text.data[0] < (uint8_t)b->text.data[0];
    return compare_items(a, b, (void *)type) < 0;
}

static List sorted(List list, const Type *type, Arena *arena)
{
    Value *items = ARENA_UNINIT(arena, Value, list.count);
    if (list.count > FEW_ITEMS) {
        qsort_r(memcpy(items, list.items, list.count * sizeof *items), list.count, sizeof *items,
                compare_items, (void *)type);
        return (List){items, list.count};
    }
    bool is_text = type_layout(type) == LAYOUT_TEXT;
    for (size_t i = 0, at; i < list.count; i++) {
        const Value *item = &list.items[i];
        for (at = i; at && comes_before(item, &items[at - 1], type, is_text); at--)
            items[at] = items[at - 1];
        items[at] = *item;
    }
    return (List){items, list.count};
}

KERNEL(kernel_sort, lists, sorted(LIST_ARG(0), element_type(call), call->arena))

typedef struct StructOrder {
    const Type *type;
    ARRAY(size_t) fields;
    int direction;
} StructOrder;

static bool prepare_sort_by(BoundFunction *bound, Arena *arena, Error *err)
{
    StructOrder *order = ARENA_NEW(arena, StructOrder);
    const Type *type = bound->args[0].type->fields[0].type;
    TRY((type->kind == TYPE_STRUCT && bound->arg_count > 1) || bound_misfit(bound, err));
    *order = (StructOrder){type, .direction = 1};
    for (size_t i = 1; i < bound->arg_count; i++) {
        const Value *name;
        TRY(bound_need_constant(bound, i, &name, err));
        bool falling = str_equal_fold(name->text, STR("desc"));
        if (i > 1 && i + 1 == bound->arg_count &&
            (falling || str_equal_fold(name->text, STR("asc")))) {
            order->direction = falling ? -1 : 1;
            break;
        }
        size_t field = fields_find(type->fields, type->field_count, name->text);
        if (field == STR_NOT_FOUND)
            return fail(err, ERROR_USAGE, "%s has no field \"%s\"", type_show(type).text,
                        str_show(name->text).text);
        ARRAY_PUSH(arena, &order->fields, field);
    }
    bound->prepared = order;
    return prepare_same_type(bound, arena, err);
}

static Value member_of(const Value *item, size_t field)
{
    return item->is_null ? VALUE_NULL : item->list.items[field];
}

/* Of pointers into one array, so that ties keep their order. */
static int compare_structs(const void *a, const void *b, void *context)
{
    const StructOrder *order = context;
    const Value *left = *(const Value *const *)a, *right = *(const Value *const *)b;
    for (size_t i = 0; i < order->fields.count; i++) {
        size_t field = order->fields.items[i];
        int sign = value_compare(order->type->fields[field].type, member_of(left, field),
                                 member_of(right, field));
        if (sign)
            return sign * order->direction;
    }
    return (left > right) - (left < right);
}

static List sorted_by(List list, const StructOrder *order, Arena *arena)
{
    const Value **places = ARENA_UNINIT(arena, const Value *, list.count);
    for (size_t i = 0; i < list.count; i++)
        places[i] = &list.items[i];
    qsort_r((void *)places, list.count, sizeof(const Value *), compare_structs, (void *)order);
    Value *items = ARENA_UNINIT(arena, Value, list.count);
    for (size_t i = 0; i < list.count; i++)
        items[i] = *places[i];
    return (List){items, list.count};
}

KERNEL(kernel_sort_by, lists, sorted_by(LIST_ARG(0), call->bound->prepared, call->arena))

static bool kernel_extreme(const Call *call, Vector *out)
{
    EACH_PRESENT_ROW {
        Value best = VALUE_NULL;
        for (size_t i = 0; i < LIST_ARG(0).count; i++) {
            Value item = LIST_ARG(0).items[i];
            if (!item.is_null &&
                (best.is_null || VARIANT * value_compare(out->type, item, best) > 0))
                best = item;
        }
        result_set(call, out, row, best);
    }
    return true;
}

static bool prepare_extreme(BoundFunction *bound, UNUSED Arena *arena, UNUSED Error *err)
{
    bound->result = bound->args[0].type->fields[0].type;
    return true;
}

static bool kernel_distinct(const Call *call, Vector *out)
{
    Values items = {0};
    EACH_PRESENT_ROW {
        for (size_t i = 0; i < call->arg_count; i++)
            push_all(&items, LIST_ARG(i), call->arena);
        list_drop_repeats(&items, 1, element_type(call), call->arena);
        out->lists[row] = list_finish(&items, call->arena);
    }
    return true;
}

static bool sorted_holds(List list, const Type *type, Value wanted)
{
    size_t low = 0, high = list.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = value_compare(type, list.items[middle], wanted);
        if (order == 0)
            return true;
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    return false;
}

static bool kernel_sift(const Call *call, Vector *out)
{
    const Type *type = element_type(call);
    Values items = {0};
    EACH_PRESENT_ROW {
        List others = sorted(LIST_ARG(1), type, call->arena);
        for (size_t i = 0; i < LIST_ARG(0).count; i++)
            if (sorted_holds(others, type, LIST_ARG(0).items[i]) == VARIANT)
                ARRAY_PUSH(call->arena, &items, LIST_ARG(0).items[i]);
        list_drop_repeats(&items, 1, type, call->arena);
        out->lists[row] = list_finish(&items, call->arena);
    }
    return true;
}

/* Without a second argument, it removes NULLs. */
static bool kernel_remove(const Call *call, Vector *out)
{
    Values items = {0};
    EACH_PRESENT_ROW {
        Value unwanted = call->arg_count > 1 ? VALUE_ARG(1) : VALUE_NULL;
        for (size_t i = 0; i < LIST_ARG(0).count; i++)
            if (value_compare(element_type(call), LIST_ARG(0).items[i], unwanted) != 0)
                ARRAY_PUSH(call->arena, &items, LIST_ARG(0).items[i]);
        out->lists[row] = list_finish(&items, call->arena);
    }
    return true;
}

static bool kernel_append(const Call *call, Vector *out)
{
    Values items = {0};
    result_merge_nulls(call, out, &call->args[0]);
    EACH_PRESENT_ROW {
        push_all(&items, LIST_ARG(0), call->arena);
        ARRAY_PUSH(call->arena, &items, VALUE_ARG(1));
        out->lists[row] = list_finish(&items, call->arena);
    }
    return true;
}

static List slice(List list, int64_t start, int64_t count)
{
    if (start < 0 || count <= 0 || (size_t)start + (size_t)count > list.count)
        return (List){list.items, 0};
    return (List){list.items + start, (size_t)count};
}

KERNEL(kernel_slice, lists, slice(LIST_ARG(0), BIGINT_ARG(1), BIGINT_ARG(2)))

static bool prepare_join(BoundFunction *bound, UNUSED Arena *arena, Error *err)
{
    return !type_is_nested(bound->args[0].type->fields[0].type) || bound_misfit(bound, err);
}

static bool kernel_join(const Call *call, Vector *out)
{
    SCOPED_BUFFER text = {0};
    EACH_PRESENT_ROW {
        text.size = 0;
        for (size_t i = 0; i < LIST_ARG(0).count; i++) {
            Value item = LIST_ARG(0).items[i];
            if (item.is_null && call->arg_count < 3)
                continue;
            buffer_append(&text, TEXT_ARG(1));
            if (item.is_null)
                buffer_append(&text, TEXT_ARG(2));
            else
                text_append(element_type(call), item, &text);
        }
        out->texts[row] =
            arena_copy(call->arena, str_skip(buffer_str(&text), MIN(TEXT_ARG(1).size, text.size)));
    }
    return true;
}

/* clang-format off */
static const Function functions[] = {
    {"array_contains", "(array, any) -> boolean", kernel_contains, NULL_CUSTOM,
     "Whether an element equals the value; never NULL.",
     {"array_contains(array(1, 2), 2)", "true"}, prepare_with_element},
    {"array_position", "(array, any) -> int", kernel_position, NULL_IF_ANY,
     "The place of the first element that equals the value, from 1; or 0.",
     {"array_position(array('a', 'b'), 'b')", "2"}, prepare_with_element},
    {"sort_array", "(array) -> array", kernel_sort, NULL_IF_ANY,
     "In rising order, NULLs first.", {"sort_array(array(2, NULL, 1))", "[null,1,2]"},
     prepare_same_type},
    {"sort_array_by", "(array, string...) -> array", kernel_sort_by, NULL_IF_ANY,
     "Structs in the order of the named fields. A last argument can be `'ASC'` or `'DESC'`.",
     {"sort_array_by(array(struct(1), struct(2)), 'col1', 'DESC').col1", "[2,1]"}, prepare_sort_by},
    {"array_min", "(array) -> any", kernel_extreme, NULL_IF_ANY,
     "The least element that is not NULL.", {"array_min(array(2, NULL, 1))", "1"},
     prepare_extreme, .variant = -1},
    {"array_max", "(array) -> any", kernel_extreme, NULL_IF_ANY,
     "The greatest element.", {"array_max(array(2, NULL, 1))", "2"}, prepare_extreme, .variant = 1},
    {"array_distinct", "(array) -> array", kernel_distinct, NULL_IF_ANY,
     "Without repeats.", {"array_distinct(array(2, 1, 2))", "[2,1]"}, prepare_same_type},
    {"array_union", "(array, array) -> array", kernel_distinct, NULL_IF_ANY,
     "The elements of either, without repeats.",
     {"array_union(array(1, 2), array(2, 3))", "[1,2,3]"}, prepare_with_array},
    {"array_intersect", "(array, array) -> array", kernel_sift, NULL_IF_ANY,
     "The elements of both, without repeats.",
     {"array_intersect(array(1, 2), array(2, 3))", "[2]"}, prepare_with_array, .variant = true},
    {"array_except", "(array, array) -> array", kernel_sift, NULL_IF_ANY,
     "The elements of only the first, without repeats.",
     {"array_except(array(1, 2), array(2, 3))", "[1]"}, prepare_with_array},
    {"array_remove", "(array, any) -> array", kernel_remove, NULL_IF_ANY,
     "Without the elements that equal the value.",
     {"array_remove(array(1, 2, 1), 1)", "[2]"}, prepare_with_element},
    {"array_compact", "(array) -> array", kernel_remove, NULL_IF_ANY,
     "Without NULLs.", {"array_compact(array(1, NULL))", "[1]"}, prepare_same_type},
    {"array_append", "(array, any) -> array", kernel_append, NULL_CUSTOM,
     "With one more element, which may be NULL.",
     {"array_append(array(1), 2)", "[1,2]"}, prepare_with_element},
    {"array_slice", "(array, int, int) -> array", kernel_slice, NULL_IF_ANY,
     "So many elements from an index, which counts from 0; none if there are too few.",
     {"array_slice(array(1, 2, 3, 4), 1, 2)", "[2,3]"}, prepare_same_type},
    {"array_join", "(array, string[, string]) -> string", kernel_join, NULL_IF_ANY,
     "Joins the elements with a separator. NULLs are skipped, or become the third argument.",
     {"array_join(array(1, NULL, 3), '-', '?')", "1-?-3"}, prepare_join},
};
/* clang-format on */

FAMILY(array_functions, "Working on arrays");
