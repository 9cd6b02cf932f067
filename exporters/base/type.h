/* type.h: Hive's types, and the columns of a table or result. A Type is immutable; it is static or
 * lives in the arena that made it. Compare with type_equal(), not by address. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Numbers are in Hive's order of widening. */
typedef enum TypeKind {
    TYPE_VOID, /* Of a bare NULL. */
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INT,
    TYPE_BIGINT,
    TYPE_DECIMAL, /* The digits, unscaled. */
    TYPE_FLOAT,   /* Held as a double that a float can hold. */
    TYPE_DOUBLE,
    TYPE_STRING,
    TYPE_VARCHAR,
    TYPE_CHAR, /* Held without its trailing spaces, and padded when printed. */
    TYPE_BINARY,
    TYPE_DATE,                /* Days since 1970-01-01. */
    TYPE_TIMESTAMP,           /* A wall-clock time with no zone; see timestamp_make(). */
    TYPE_TIMESTAMP_TZ,        /* An instant, printed in the type's zone. */
    TYPE_INTERVAL_YEAR_MONTH, /* Months. */
    TYPE_INTERVAL_DAY_TIME,   /* Packed like a timestamp. */
    TYPE_ARRAY,               /* One field; a List of the elements. */
    TYPE_MAP,                 /* Two fields; a List of key, value, key, value... */
    TYPE_STRUCT,              /* A List with one item for each field. */
    TYPE_UNION,               /* A List of the tag (an integer) and the value. */
} TypeKind;

/* Which member of a Value or Vector holds a type's values. */
typedef enum Layout {
    LAYOUT_FLAG,    /* BOOLEAN, VOID */
    LAYOUT_INTEGER, /* TINYINT to BIGINT, DATE, INTERVAL_YEAR_MONTH */
    LAYOUT_REAL,    /* FLOAT, DOUBLE */
    LAYOUT_WIDE,    /* DECIMAL, TIMESTAMP, TIMESTAMP_TZ, INTERVAL_DAY_TIME */
    LAYOUT_TEXT,    /* STRING, VARCHAR, CHAR, BINARY */
    LAYOUT_LIST,    /* ARRAY, MAP, STRUCT, UNION */
} Layout;

#define DECIMAL_MAX_PRECISION 38

typedef struct Type Type;
typedef struct TimeZone TimeZone;

typedef struct Field {
    const char *name; /* NULL for the parts of an ARRAY, MAP or UNION. */
    const Type *type;
} Field;

typedef ARRAY(Field) Schema;

struct Type {
    TypeKind kind;
    int precision, scale; /* DECIMAL */
    uint32_t length;      /* CHAR and VARCHAR, in code points */
    const TimeZone *zone; /* TIMESTAMP_TZ; NULL is UTC */
    const Field *fields;
    size_t field_count;
};

/* For any kind that is not nested. DECIMAL is (10,0); CHAR and VARCHAR have their greatest length.
 */
const Type *type_of(TypeKind kind);
const Type *type_decimal(Arena *arena, int precision, int scale);
const Type *type_sized(Arena *arena, TypeKind kind, uint32_t length); /* CHAR or VARCHAR */
const Type *type_array(Arena *arena, const Type *element);
const Type *type_map(Arena *arena, const Type *key, const Type *value);
const Type *type_nested(Arena *arena, TypeKind kind, const Field *fields, size_t count);

bool type_equal(const Type *a, const Type *b);
const char *type_kind_name(TypeKind kind);
void type_append_name(const Type *type, Buffer *out); /* As DESCRIBE prints it. */
Shown type_show(const Type *type);                    /* The same, shortened for a message. */

/* The type of item `index` of a List of this type, other than a UNION's. */
static inline const Type *type_of_item(const Type *type, size_t index)
{
    return type->fields[index % type->field_count].type;
}

static inline bool type_is_integer(const Type *type)
{
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_BIGINT;
}

static inline bool type_is_exact(const Type *type)
{
    return type_is_integer(type) || type->kind == TYPE_DECIMAL;
}

static inline bool type_is_number(const Type *type)
{
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_DOUBLE;
}

static inline bool type_is_string(const Type *type)
{
    return type->kind >= TYPE_STRING && type->kind <= TYPE_CHAR;
}

static inline bool type_is_nested(const Type *type)
{
    return type->kind >= TYPE_ARRAY;
}

typedef struct KindFacts {
    const char *name;
    Layout layout;
    Type plain;
} KindFacts;
extern const KindFacts type_kinds[];

static inline Layout type_layout(const Type *type)
{
    return type_kinds[type->kind].layout;
}

/* The index of the field of this name, in any letter case, or STR_NOT_FOUND. */
size_t fields_find(const Field *fields, size_t count, Str name);
