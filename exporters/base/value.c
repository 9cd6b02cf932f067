#include "base/value.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

const Type *value_item_type(const Type *type, List list, size_t index)
{
    if (type->kind != TYPE_UNION)
        return type_of_item(type, index);
    return index == 0 ? type_of(TYPE_TINYINT) : type->fields[list.items[0].integer].type;
}

static int compare_lists(const Type *type, List a, List b)
{
    for (size_t i = 0; i < MIN(a.count, b.count); i++) {
        int order = value_compare(value_item_type(type, a, i), a.items[i], b.items[i]);
        if (order)
            return order;
    }
    return ORDER(a.count, b.count);
}

int value_compare(const Type *type, Value a, Value b)
{
    if (a.is_null || b.is_null)
        return b.is_null - a.is_null;
    switch (type_layout(type)) {
    case LAYOUT_FLAG:
        return ORDER(a.flag, b.flag);
    case LAYOUT_INTEGER:
        return ORDER(a.integer, b.integer);
    case LAYOUT_REAL:
        return real_compare(a.real, b.real);
    case LAYOUT_WIDE:
        return ORDER(a.wide, b.wide);
    case LAYOUT_TEXT:
        return str_compare(a.text, b.text);
    case LAYOUT_LIST:
        break;
    }
    return compare_lists(type, a.list, b.list);
}

List list_copy(const Type *type, List list, Arena *arena)
{
    Value *items = ARENA_UNINIT(arena, Value, list.count);
    for (size_t i = 0; i < list.count; i++)
        value_store(&items[i], value_copy(value_item_type(type, list, i), list.items[i], arena));
    return (List){items, list.count};
}
