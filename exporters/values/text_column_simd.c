/* text_column_simd.c: the loops that every stored number, date and boolean goes through.
 *
 * A check says whether a field is what Hive would print, or would be without some final zeros,
 * which it cuts. It may say no when in doubt, since the general parser then decides. One load and
 * one mask cover a field. What nearly every field passes is a branch, which costs least; what
 * differs from one good field to the next is joined with & and |, since a branch would be wrong. */
#include "values/calendar.h"
#include "values/digits.h"
#include "values/real.h"
#include "values/text_column.h"

#ifdef __clang__
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#endif

#define EXPECT(condition) TRY(LIKELY(condition))
#define FEWEST_FOR_VECTORS 32
#define WINDOW 32 /* The bytes that one mask covers. */

typedef struct Shape {
    TypeKind kind;
    size_t scale;        /* DECIMAL */
    size_t whole_digits; /* The most before the point. */
    size_t safe_digits;  /* FLOAT and DOUBLE: so few always read back as they were written. */
    int safe_power;      /* ...if their power of ten is nearer to 0 than this. */
} Shape;

static Shape shape_of(const Type *type)
{
    static const uint8_t digits[] = {
        [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INT] = 10, [TYPE_BIGINT] = 19};
    return (Shape){
        .kind = type->kind,
        .scale = (size_t)type->scale,
        .whole_digits =
            type_is_integer(type) ? digits[type->kind] : (size_t)(type->precision - type->scale),
        .safe_digits = type->kind == TYPE_FLOAT ? 6 : 15,
        .safe_power = type->kind == TYPE_FLOAT ? 36 : 306,
    };
}

/* Bit i is set if byte i of the field is not a digit. Meaningless for a field past the window. */
static ALWAYS_INLINE uint32_t non_digits(Str field)
{
    uint32_t digits = 0;
    for (int at = 0; at < WINDOW; at += LANE_COUNT)
        digits |= lanes_mask(LANES(lanes_load(field.data + at) - '0' <= 9)) << at;
    return ~digits & ~(UINT32_MAX << field.size % WINDOW);
}

static ALWAYS_INLINE bool check_boolean(Str field)
{
    uint64_t word = word_load(field.data);
    return ((field.size == 4) & ((uint32_t)word == (uint32_t)word_load("true\0\0\0"))) |
           ((field.size == 5) & (word << 24 == word_load("\0\0\0false")));
}

static ALWAYS_INLINE int64_t with_sign(uint64_t magnitude, uint64_t negative)
{
    return (int64_t)((magnitude ^ -negative) + negative);
}

static ALWAYS_INLINE int64_t decode_integer(Str field)
{
    size_t negative = field.data[0] == '-';
    return with_sign(digits_value(field.data + negative, field.size - negative), negative);
}

/* Of one or more digits. */
static ALWAYS_INLINE bool has_no_leading_zero(const char *digits, bool is_alone)
{
    return (uint8_t)digits[0] + is_alone > '0';
}

static ALWAYS_INLINE bool check_integer(Str field, Shape shape)
{
    size_t negative = field.data[0] == '-', count = field.size - negative;
    EXPECT(non_digits(field) == negative);
    EXPECT(has_no_leading_zero(field.data + negative, field.size == 1));
    if (LIKELY(count - 1 < shape.whole_digits - 1))
        return true;
    EXPECT(count == shape.whole_digits);
    uint64_t magnitude = digits_value(field.data + negative, count);
    return magnitude <= INT64_MAX && integer_fits((Int128)magnitude, shape.kind);
}

/* A sign, digits and perhaps a point with digits after it, within the window. */
typedef struct Plain {
    size_t negative, whole, decimals;
} Plain;

static ALWAYS_INLINE bool scan_plain(Str field, Plain *out)
{
    EXPECT(field.size - 1 < WINDOW - 1);
    size_t negative = field.data[0] == '-';
    uint32_t others = non_digits(field) ^ (uint32_t)negative;
    EXPECT((others & (others - 1)) == 0);
    size_t point = (size_t)__builtin_ctz(others | UINT32_C(1) << field.size);
    *out = (Plain){negative, point - negative, field.size - point - (others != 0)};
    EXPECT(out->whole > 0);
    EXPECT(has_no_leading_zero(field.data + negative, out->whole == 1));
    return (others != 0) == ((field.data[point] == '.') & (out->decimals > 0));
}

/* Needs no more than 19 digits, a lone zero before the point aside. */
static ALWAYS_INLINE uint64_t plain_digits(Str field, Plain plain)
{
    const char *whole = field.data + plain.negative, *fraction = whole + plain.whole + 1;
    size_t count = plain.whole + plain.decimals;
    if (count <= 8) {
        uint64_t before = UINT64_MAX >> (64 - 8 * plain.whole);
        uint64_t word = (word_load(whole) & before) | (word_load(whole + 1) & ~before);
        return eight_digits_value((word & EACH_BYTE(15)) << (64 - 8 * count));
    }
    uint64_t digits = digits_value(whole, plain.whole);
    if (!plain.decimals)
        return digits;
    return digits * powers_of_ten[plain.decimals] + digits_value(fraction, plain.decimals);
}

static ALWAYS_INLINE bool plain_fits_word(Str field, Plain plain)
{
    return plain.whole + plain.decimals - (field.data[plain.negative] == '0') <= 19;
}

static bool has_only_zeros(Str field)
{
    for (size_t at = 0; at < field.size; at++)
        if (field.data[at] > '0')
            return false;
    return true;
}

static ALWAYS_INLINE bool decimal_is_in_range(Str field, Plain plain, Shape shape)
{
    size_t needed = plain.whole - (field.data[plain.negative] == '0');
    EXPECT(needed <= shape.whole_digits);
    return plain.decimals <= shape.scale;
}

/* A column written by another program often lacks its last zeros. */
static bool pad_decimal(Str *field, size_t decimals, size_t scale, Arena *arena)
{
    size_t size = field->size + (decimals == 0) + scale - decimals;
    char *padded = arena_bytes(arena, size);
    memcpy(padded, field->data, WINDOW);
    memset(padded + field->size, '0', DECIMAL_MAX_PRECISION + 1);
    padded[size - scale - 1] = '.';
    *field = (Str){padded, size};
    return true;
}

/* The usual case in half the steps: the scale says where the point must be. */
static ALWAYS_INLINE bool is_usual_decimal(Str field, Shape shape)
{
    size_t negative = field.data[0] == '-', point = field.size - shape.scale - 1;
    EXPECT(field.size < WINDOW);
    EXPECT(point - negative - 1 < shape.whole_digits);
    EXPECT(non_digits(field) == (negative | UINT32_C(1) << point));
    EXPECT(field.data[point] == '.');
    return has_no_leading_zero(field.data + negative, point == 1);
}

static ALWAYS_INLINE bool check_decimal(Str *field, Shape shape, Arena *arena)
{
    if (shape.scale && LIKELY(is_usual_decimal(*field, shape)))
        return true;
    Plain plain;
    EXPECT(scan_plain(*field, &plain) && decimal_is_in_range(*field, plain, shape));
    if (UNLIKELY((uint16_t)word_load(field->data) == ('0' << 8 | '-')) && has_only_zeros(*field))
        return false;
    return LIKELY(plain.decimals == shape.scale) ||
           pad_decimal(field, plain.decimals, shape.scale, arena);
}

static ALWAYS_INLINE bool decode_decimal(Str field, Shape shape, Int128 *out)
{
    if (shape.scale && LIKELY(field.size < 20) && LIKELY(is_usual_decimal(field, shape))) {
        size_t negative = field.data[0] == '-';
        Plain usual = {negative, field.size - negative - 1 - shape.scale, shape.scale};
        *out = with_sign(plain_digits(field, usual), negative);
        return true;
    }
    Plain plain;
    EXPECT(scan_plain(field, &plain) && decimal_is_in_range(field, plain, shape));
    size_t zeros = shape.scale - plain.decimals;
    EXPECT(plain_fits_word(field, plain) && zeros < 19);
    int64_t power = with_sign(powers_of_ten[zeros], plain.negative);
    *out = (Int128)plain_digits(field, plain) * power;
    return true;
}

/* Bit i is set if byte i of the window is this one, a letter in either case. */
static ALWAYS_INLINE uint32_t places_of(const char *window, char byte)
{
    uint32_t places = 0;
    for (int at = 0; at < WINDOW; at += LANE_COUNT)
        places |= lanes_mask(LANES((lanes_load(window + at) | 0x20) == lanes_of(byte))) << at;
    return places;
}

/* A Plain, to which it shortens the field, and perhaps an exponent. */
static ALWAYS_INLINE bool scan_real(Str *field, Plain *plain, int *exponent)
{
    size_t size = MIN(lowest_bit(places_of(field->data, 'e') | UINT64_C(1) << WINDOW), field->size);
    EXPECT(scan_plain((Str){field->data, size}, plain));
    *exponent = 0;
    if (size == field->size)
        return true;
    Str power = str_skip(*field, size + 1);
    size_t negative = power.data[0] == '-', sign = negative | (power.data[0] == '+');
    EXPECT(power.size - sign - 1 < 3 && non_digits(power) == sign);
    *exponent = (int)with_sign(digits_value(power.data + sign, power.size - sign), negative);
    field->size = size;
    return true;
}

/* The digits from the first to the last that is not zero, without the point. */
static ALWAYS_INLINE bool take_significant(Str mantissa, Plain plain, RealText *out)
{
    static const char order[WINDOW] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                       11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                       22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    uint32_t nonzero =
        ~(places_of(mantissa.data, '0') | non_digits(mantissa)) & (uint32_t)low_bits(mantissa.size);
    TRY(nonzero);
    int first = __builtin_ctz(nonzero), last = 31 - __builtin_clz(nonzero);
    int point = (int)(plain.negative + plain.whole), past = first > point;
    out->count = last - first + 1 - (!past & (last > point));
    out->whole = point - first + past;
    char digits[WINDOW];
    for (int at = 0; at < WINDOW; at += LANE_COUNT) {
        const char *from = mantissa.data + first + at;
        Lanes places = lanes_load(order + at);
        Lanes before = LANES(places < (uint8_t)(past ? WINDOW : point - first));
        Lanes kept = LANES(places < (uint8_t)out->count);
        Lanes joined = (lanes_load(from) & before) | (lanes_load(from + 1) & ~before);
        lanes_store(digits + at, (joined & kept) | (lanes_of('0') & ~kept));
    }
    out->first = word_load(digits);
    out->second = word_load(digits + 8);
    out->last = digits[16];
    return out->count <= REAL_MOST_DIGITS;
}

static bool text_is_shortest(RealText text, TypeKind kind)
{
    uint64_t all = eight_digits_value(text.first & EACH_BYTE(15)) * 1000000000 +
                   eight_digits_value(text.second & EACH_BYTE(15)) * 10 + (text.last & 15);
    return real_digits_are_shortest(all / powers_of_ten[REAL_MOST_DIGITS - text.count],
                                    text.whole - text.count, kind);
}

/* The digits are mostly right, and need only another layout: no trip through binary. */
static bool respell_real(Str *field, Shape shape, Arena *arena)
{
    Str mantissa = *field;
    Plain plain;
    RealText text;
    int exponent;
    TRY(scan_real(&mantissa, &plain, &exponent) && take_significant(mantissa, plain, &text));
    text.whole += exponent;
    TRY(abs(text.whole) < shape.safe_power);
    TRY((size_t)text.count <= shape.safe_digits || text_is_shortest(text, shape.kind));
    char *start = arena_reserve(arena, REAL_TEXT_MAX);
    *start = '-';
    *field = arena_commit(arena, (size_t)(real_text_print(start + plain.negative, text) - start));
    return true;
}

static ALWAYS_INLINE bool has_real_form(Str *field, Plain *plain)
{
    EXPECT(scan_plain(*field, plain));
    EXPECT(plain->decimals > 0);
    /* Below 0.001, and from ten million, Java uses an exponent. */
    EXPECT(word_load(field->data + plain->negative) << 24 != word_load("\0\0\0000.000"));
    EXPECT(plain->whole <= 7);
    while (UNLIKELY((field->data[field->size - 1] == '0') & (plain->decimals > 1))) {
        field->size--;
        plain->decimals--;
    }
    return true;
}

/* A field in Java's layout, with so many digits that fewer might do. */
typedef struct LongReal {
    uint64_t digits; /* Zero if they cannot be the fewest. */
    uint32_t row;
    uint8_t negative, whole, decimals;
} LongReal;

static void respell_or_read(ColumnRead *read, Shape shape, size_t row)
{
    if (!respell_real(&read->fields[row], shape, read->arena))
        column_read_odd(read, row);
}

/* Long and short fields come in no order, so each step has a loop of its own. */
static void check_reals(ColumnRead *read, Shape shape)
{
    Str *fields = read->fields;
    LongReal *longs = ARENA_UNINIT(read->arena, LongReal, read->rows), *end = longs;
    for (size_t row = 0, rows = read->rows; row < rows; row++) {
        Plain plain;
        if (UNLIKELY(!has_real_form(&fields[row], &plain))) {
            respell_or_read(read, shape, row);
            continue;
        }
        *end = (LongReal){0, (uint32_t)row, (uint8_t)plain.negative, (uint8_t)plain.whole,
                          (uint8_t)plain.decimals};
        end += plain.whole + plain.decimals > shape.safe_digits;
    }
    for (LongReal *real = longs; real < end; real++) {
        Str field = fields[real->row];
        Plain plain = {real->negative, real->whole, real->decimals};
        if (LIKELY(plain_fits_word(field, plain) && field.data[field.size - 1] != '0'))
            real->digits = plain_digits(field, plain);
    }
    for (const LongReal *real = longs; real < end; real++)
        if (UNLIKELY(!real_digits_are_shortest(real->digits, -real->decimals, shape.kind)))
            respell_or_read(read, shape, real->row);
}

static ALWAYS_INLINE bool decode_real(Str field, Shape shape, double *out)
{
    Plain plain;
    int exponent;
    EXPECT(scan_real(&field, &plain, &exponent) && plain_fits_word(field, plain));
    EXPECT(exponent + (int)plain.whole < shape.safe_power &&
           exponent - (int)plain.decimals > -shape.safe_power);
    double value =
        real_from_digits(plain_digits(field, plain), exponent - (int)plain.decimals, shape.kind);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits |= (uint64_t)plain.negative << 63;
    memcpy(out, &bits, sizeof bits);
    return true;
}

/* Every byte lies between those of two patterns, and the day is in its month (February 29 aside).
 */
static ALWAYS_INLINE bool has_time_form(Str field)
{
    static const char least[] = "0000-00-00 00:00:00.000000000000";
    static const char most[] = "9999-19-39 29:59:59.999999999999";
    static const uint8_t lengths[256] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    uint32_t fits = 0;
    for (int at = 0; at < WINDOW; at += LANE_COUNT) {
        Lanes low = lanes_load(least + at), span = lanes_load(most + at) - low;
        fits |= lanes_mask(LANES(lanes_load(field.data + at) - low <= span)) << at;
    }
    EXPECT((fits | UINT32_MAX << field.size % WINDOW) == UINT32_MAX);
    return (unsigned)two_digits_value(field.data + 8) - 1 <
           lengths[two_digits_value(field.data + 5)];
}

static ALWAYS_INLINE bool check_date(Str field)
{
    return LIKELY(field.size == 10) && has_time_form(field);
}

static ALWAYS_INLINE int64_t decode_date(const char *text)
{
    return days_from_date((CivilDate){two_digits_value(text) * 100 + two_digits_value(text + 2),
                                      two_digits_value(text + 5), two_digits_value(text + 8)});
}

static ALWAYS_INLINE bool has_timestamp_form(Str field)
{
    EXPECT(field.size - 19 < 11);
    EXPECT(field.size != 20);
    EXPECT(has_time_form(field));
    return two_digits_value(field.data + 11) < 24;
}

static ALWAYS_INLINE bool check_timestamp(Str *field)
{
    if (UNLIKELY(!has_timestamp_form(*field)))
        return false;
    if (UNLIKELY((field->size > 19) & (field->data[field->size - 1] == '0'))) {
        while (field->data[field->size - 1] == '0')
            field->size--;
        field->size -= field->size == 20;
    }
    return true;
}

static ALWAYS_INLINE Int128 decode_timestamp(Str field)
{
    const char *text = field.data;
    int clock = two_digits_value(text + 11) * 3600 + two_digits_value(text + 14) * 60 +
                two_digits_value(text + 17);
    uint64_t nanos = 0;
    if (field.size > 20)
        nanos = digits_value(text + 20, field.size - 20) * powers_of_ten[29 - field.size];
    return timestamp_make(decode_date(text) * SECONDS_PER_DAY + clock, (uint32_t)nanos);
}

static ALWAYS_INLINE bool check(TypeKind family, Str *field, Shape shape, Arena *arena)
{
    switch (family) {
    case TYPE_BOOLEAN:
        return check_boolean(*field);
    case TYPE_BIGINT:
        return check_integer(*field, shape);
    case TYPE_DECIMAL:
        return check_decimal(field, shape, arena);
    case TYPE_DATE:
        return check_date(*field);
    default:
        return check_timestamp(field);
    }
}

/* A printed field is either empty, for NULL, or has been checked. */
static ALWAYS_INLINE bool decode(TypeKind family, Str field, bool printed, Shape shape, Vector out,
                                 size_t row)
{
    switch (family) {
    case TYPE_BOOLEAN:
        out.flags[row] = field.size == 4;
        return printed || check_boolean(field);
    case TYPE_BIGINT:
        TRY(LIKELY(printed ? field.size : check_integer(field, shape)));
        out.integers[row] = decode_integer(field);
        return true;
    case TYPE_DECIMAL:
        return decode_decimal(field, shape, &out.wides[row]);
    case TYPE_DOUBLE:
        return decode_real(field, shape, &out.reals[row]);
    case TYPE_DATE:
        out.integers[row] = decode_date(field.data);
        return printed ? field.size == 10 : check_date(field);
    default:
        TRY(LIKELY(printed ? field.size && field.data[4] == '-' : has_timestamp_form(field)));
        out.wides[row] = decode_timestamp(field);
        return true;
    }
}

/* Does as many rows as it can by whole vectors. The list of those that are left is NULL for all. */
static ALWAYS_INLINE Selection read_short(TypeKind family, const Str *fields, size_t rows,
                                          Vector out, Arena *arena)
{
    if ((family != TYPE_BIGINT && family != TYPE_DECIMAL) || rows < FEWEST_FOR_VECTORS)
        return (Selection){NULL, rows};
    Selection left = {ARENA_UNINIT(arena, uint32_t, rows)};
    /* An integer with all the digits of its type may still be too large. */
    size_t most_whole = shape_of(out.type).whole_digits - (family == TYPE_BIGINT);
    return SIMD_NAME(short_numbers_read)(fields, rows, most_whole, out, &left)
               ? left
               : (Selection){NULL, rows};
}

static ALWAYS_INLINE size_t row_left(Selection left, size_t index)
{
    return left.rows ? left.rows[index] : index;
}

static ALWAYS_INLINE void read_family(TypeKind family, ColumnRead *read)
{
    Vector out = read->result;
    Shape shape = shape_of(out.type);
    Str *fields = read->fields;
    if (family == TYPE_DOUBLE && out.printed) {
        check_reals(read, shape);
        return;
    }
    Selection left = read_short(family, fields, read->rows, out, read->arena);
    for (size_t i = 0; out.printed && i < left.count; i++) {
        size_t row = row_left(left, i);
        if (UNLIKELY(!check(family, &fields[row], shape, read->arena)))
            column_read_odd(read, row);
    }
    for (size_t i = 0; !out.printed && i < left.count; i++) {
        size_t row = row_left(left, i);
        if (UNLIKELY(!decode(family, fields[row], false, shape, out, row)))
            column_read_odd(read, row);
    }
}

static ALWAYS_INLINE void decode_family(TypeKind family, const Str *fields, size_t rows,
                                        Vector *out, Arena *arena)
{
    Vector slots = *out;
    Shape shape = shape_of(out->type);
    Selection left = read_short(family, fields, rows, slots, arena);
    for (size_t i = 0; i < left.count; i++) {
        size_t row = row_left(left, i);
        if (UNLIKELY(!decode(family, fields[row], true, shape, slots, row)))
            column_decode_odd(fields[row], out, row);
    }
}

/* Calls `loop` with a constant for its first argument, so that each family gets a loop of its own.
 */
#define FOR_FAMILY_OF(type, loop, ...)                                                             \
    (type_is_integer(type)            ? loop(TYPE_BIGINT, __VA_ARGS__)                             \
     : (type)->kind == TYPE_BOOLEAN   ? loop(TYPE_BOOLEAN, __VA_ARGS__)                            \
     : (type)->kind == TYPE_DECIMAL   ? loop(TYPE_DECIMAL, __VA_ARGS__)                            \
     : (type)->kind == TYPE_DATE      ? loop(TYPE_DATE, __VA_ARGS__)                               \
     : (type)->kind == TYPE_TIMESTAMP ? loop(TYPE_TIMESTAMP, __VA_ARGS__)                          \
                                      : loop(TYPE_DOUBLE, __VA_ARGS__))

void SIMD_NAME(column_read_all)(ColumnRead *read)
{
    FOR_FAMILY_OF(read->result.type, read_family, read);
}

void SIMD_NAME(column_decode_all)(const Vector *printed, size_t rows, Vector *out, Arena *arena)
{
    FOR_FAMILY_OF(printed->type, decode_family, printed->texts, rows, out, arena);
}
