/* text_print.c: values as Hive writes them in a text file. */
#include "values/base64.h"
#include "values/decimal.h"
#include "values/digits.h"
#include "values/number_print.h"
#include "values/real.h"
#include "values/text.h"
#include "values/time_text.h"
#include "values/unicode.h"
#include "values/zone.h"

#define SHORT_TEXT_MAX MAX(DECIMAL_TEXT_MAX, TIME_TEXT_MAX)
_Static_assert(SHORT_TEXT_MAX >= REAL_TEXT_MAX, "a number needs as much room");

static Str print_boolean(bool value)
{
    static const char words[sizeof "false" + sizeof "true" + STR_SLACK] = "falsetrue";
    return (Str){words + 5 * value, 5U - value};
}

/* The usual amount needs no call. */
static ALWAYS_INLINE char *print_decimal(char *out, Int128 digits, int scale)
{
    if (UNLIKELY(digits != (int64_t)digits || scale > 18))
        return decimal_print(out, (Decimal){digits, scale});
    *out = '-';
    return digits_print_point(out + (digits < 0), integer_magnitude((int64_t)digits), scale);
}

/* For the types whose text is never longer than SHORT_TEXT_MAX. */
static ALWAYS_INLINE char *print_short(char *out, const Type *type, TypeKind kind,
                                       const Vector *vector, size_t row)
{
    switch (kind) {
    case TYPE_DECIMAL:
        return print_decimal(out, vector->wides[row], type->scale);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return real_print(out, vector->reals[row], kind);
    case TYPE_DATE:
        return date_print(out, vector->integers[row]);
    case TYPE_TIMESTAMP:
        return timestamp_print(out, vector->wides[row]);
    case TYPE_INTERVAL_YEAR_MONTH:
        return interval_year_month_print(out, vector->integers[row]);
    case TYPE_INTERVAL_DAY_TIME:
        return interval_day_time_print(out, vector->wides[row]);
    default:
        return integer_print(out, vector->integers[row]);
    }
}

/* Up to NUMBERS_AT_ONCE rows, end to end. */
static ALWAYS_INLINE char *print_some(char *out, Vector vector, TypeKind kind, size_t first,
                                      size_t count, Str *texts)
{
    if (kind == TYPE_BIGINT)
        return SIMD_CALL(integers_print)(out, vector.integers + first, count, texts + first);
    if (kind == TYPE_DOUBLE && count > 1)
        return SIMD_CALL(doubles_print)(out, vector.reals + first, count, texts + first);
    for (size_t row = first; row < first + count; row++) {
        char *end = print_short(out, vector.type, kind, &vector, row);
        texts[row] = (Str){out, (size_t)(end - out)};
        out = end;
    }
    return out;
}

static ALWAYS_INLINE void print_shorts(Vector vector, TypeKind kind, size_t rows, Arena *arena,
                                       Str *texts)
{
    /* A few rows at a time, since most of the room is never used. */
    for (size_t first = 0; first < rows; first += NUMBERS_AT_ONCE) {
        size_t count = MIN(rows - first, NUMBERS_AT_ONCE);
        char *start = arena_reserve(arena, count * SHORT_TEXT_MAX);
        arena_commit(arena, (size_t)(print_some(start, vector, kind, first, count, texts) - start));
    }
}

static Str print_instant(Int128 instant, const TimeZone *zone, Arena *arena)
{
    char text[TIME_TEXT_MAX];
    uint32_t nanos = timestamp_nanos(instant);
    Int128 local = timestamp_make(zone_to_local(zone, timestamp_seconds(instant)), nanos);
    int size = (int)(timestamp_print(text, local) - text);
    return str_of(arena_printf(arena, "%.*s%s %s", size, text, nanos ? "" : ".0", zone_name(zone)));
}

static Str print_char(Str text, size_t length, Arena *arena)
{
    size_t count = utf8_length(text);
    if (count >= length)
        return text;
    char *out = arena_bytes(arena, text.size + length - count);
    memset(mempcpy(out, text.data, text.size), ' ', length - count);
    return (Str){out, text.size + length - count};
}

static Str print_other(const Vector *vector, size_t row, Arena *arena)
{
    const Type *type = vector->type;
    switch (type->kind) {
    case TYPE_CHAR:
        return print_char(vector->texts[row], type->length, arena);
    case TYPE_BINARY:
        return base64_encode(vector->texts[row], BASE64_UNPADDED, arena);
    case TYPE_TIMESTAMP_TZ:
        return print_instant(vector->wides[row], type->zone, arena);
    default:
        return STR_EMPTY;
    }
}

static void print_all(const Vector *vector, size_t rows, Arena *arena, Str *texts)
{
    TypeKind kind = vector->type->kind;
    if (type_is_integer(vector->type))
        print_shorts(*vector, TYPE_BIGINT, rows, arena, texts);
    else if (kind == TYPE_DATE)
        print_shorts(*vector, TYPE_DATE, rows, arena, texts);
    else if (kind == TYPE_DECIMAL)
        print_shorts(*vector, TYPE_DECIMAL, rows, arena, texts);
    else if (kind == TYPE_BOOLEAN)
        for (size_t row = 0; row < rows; row++)
            texts[row] = print_boolean(vector->flags[row]);
    else if (kind == TYPE_VOID || kind == TYPE_CHAR || kind == TYPE_BINARY ||
             kind == TYPE_TIMESTAMP_TZ)
        for (size_t row = 0; row < rows; row++)
            texts[row] = print_other(vector, row, arena);
    else
        print_shorts(*vector, kind, rows, arena, texts);
}

static bool is_own_text(const Type *type)
{
    return type->kind == TYPE_STRING || type->kind == TYPE_VARCHAR;
}

Vector vector_print(const Vector *vector, size_t rows, Arena *arena)
{
    Vector result = {.type = type_of(TYPE_STRING), .nulls = vector->nulls, .texts = vector->texts};
    if (vector->printed || is_own_text(vector->type))
        return result;
    result.texts = ARENA_UNINIT(arena, Str, rows);
    print_all(vector, rows, arena, result.texts);
    for (size_t row = 0; result.nulls && row < rows; row++)
        result.texts[row].size &= (size_t)result.nulls[row] - 1;
    return result;
}

Str text_print(const Type *type, Value value, Arena *arena)
{
    Str text = value.text;
    if (!is_own_text(type))
        print_all(&(Vector){.type = type, .slots = &value}, 1, arena, &text);
    return text;
}

void text_append(const Type *type, Value value, Buffer *out)
{
    if (is_own_text(type)) {
        buffer_append(out, value.text);
    } else if (type->kind == TYPE_BOOLEAN) {
        buffer_append(out, print_boolean(value.flag));
    } else if (type_layout(type) == LAYOUT_TEXT || type->kind == TYPE_TIMESTAMP_TZ) {
        OWNED(Arena) scratch = arena_new();
        buffer_append(out, text_print(type, value, scratch));
    } else {
        char *start = buffer_reserve(out, SHORT_TEXT_MAX);
        char *end = print_short(start, type, type->kind, &(Vector){.slots = &value}, 0);
        out->size += (size_t)(end - start);
    }
}
