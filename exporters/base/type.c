#include "base/type.h"

#include <inttypes.h>

#define KIND(KIND_NAME, text, held_as, ...)                                                        \
    [TYPE_##KIND_NAME] = {text, LAYOUT_##held_as, {.kind = TYPE_##KIND_NAME, __VA_ARGS__}}

const KindFacts type_kinds[] = {
    KIND(VOID, "void", FLAG, ),
    KIND(BOOLEAN, "boolean", FLAG, ),
    KIND(TINYINT, "tinyint", INTEGER, ),
    KIND(SMALLINT, "smallint", INTEGER, ),
    KIND(INT, "int", INTEGER, ),
    KIND(BIGINT, "bigint", INTEGER, ),
    KIND(DECIMAL, "decimal", WIDE, .precision = 10),
    KIND(FLOAT, "float", REAL, ),
    KIND(DOUBLE, "double", REAL, ),
    KIND(STRING, "string", TEXT, ),
    KIND(VARCHAR, "varchar", TEXT, .length = 65535),
    KIND(CHAR, "char", TEXT, .length = 255),
    KIND(BINARY, "binary", TEXT, ),
    KIND(DATE, "date", INTEGER, ),
    KIND(TIMESTAMP, "timestamp", WIDE, ),
    KIND(TIMESTAMP_TZ, "timestamp with local time zone", WIDE, ),
    KIND(INTERVAL_YEAR_MONTH, "interval_year_month", INTEGER, ),
    KIND(INTERVAL_DAY_TIME, "interval_day_time", WIDE, ),
    KIND(ARRAY, "array", LIST, ),
    KIND(MAP, "map", LIST, ),
    KIND(STRUCT, "struct", LIST, ),
    KIND(UNION, "uniontype", LIST, ),
};

const Type *type_of(TypeKind kind)
{
    return &type_kinds[kind].plain;
}

const char *type_kind_name(TypeKind kind)
{
    return type_kinds[kind].name;
}

static const Type *keep(Arena *arena, Type type)
{
    Type *kept = ARENA_NEW(arena, Type);
    *kept = type;
    return kept;
}

const Type *type_decimal(Arena *arena, int precision, int scale)
{
    return keep(arena, (Type){.kind = TYPE_DECIMAL, .precision = precision, .scale = scale});
}

const Type *type_sized(Arena *arena, TypeKind kind, uint32_t length)
{
    return keep(arena, (Type){.kind = kind, .length = length});
}

const Type *type_nested(Arena *arena, TypeKind kind, const Field *fields, size_t count)
{
    Field *copy = ARENA_ARRAY(arena, Field, count);
    for (size_t i = 0; i < count; i++)
        copy[i] = fields[i];
    return keep(arena, (Type){.kind = kind, .fields = copy, .field_count = count});
}

const Type *type_array(Arena *arena, const Type *element)
{
    return type_nested(arena, TYPE_ARRAY, &(Field){.type = element}, 1);
}

const Type *type_map(Arena *arena, const Type *key, const Type *value)
{
    return type_nested(arena, TYPE_MAP, (Field[]){{.type = key}, {.type = value}}, 2);
}

bool type_equal(const Type *a, const Type *b)
{
    if (a->kind != b->kind || a->precision != b->precision || a->scale != b->scale ||
        a->length != b->length || a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++) {
        const Field *left = &a->fields[i], *right = &b->fields[i];
        if (a->kind == TYPE_STRUCT && !str_equal_fold(str_of(left->name), str_of(right->name)))
            return false;
        if (!type_equal(left->type, right->type))
            return false;
    }
    return true;
}

void type_append_name(const Type *type, Buffer *out)
{
    buffer_append_cstr(out, type_kind_name(type->kind));
    if (type->kind == TYPE_DECIMAL)
        buffer_printf(out, "(%d,%d)", type->precision, type->scale);
    if (type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR)
        buffer_printf(out, "(%" PRIu32 ")", type->length);
    if (!type_is_nested(type))
        return;
    buffer_append_char(out, '<');
    for (size_t i = 0; i < type->field_count; i++) {
        if (i)
            buffer_append_char(out, ',');
        if (type->kind == TYPE_STRUCT)
            buffer_printf(out, "%s:", type->fields[i].name);
        type_append_name(type->fields[i].type, out);
    }
    buffer_append_char(out, '>');
}

Shown type_show(const Type *type)
{
    SCOPED_BUFFER name = {0};
    type_append_name(type, &name);
    return str_show(buffer_str(&name));
}

size_t fields_find(const Field *fields, size_t count, Str name)
{
    for (size_t i = 0; i < count; i++)
        if (fields[i].name && str_equal_fold(str_of(fields[i].name), name))
            return i;
    return STR_NOT_FOUND;
}
