/* Each value starts with a tag, which also places NULL:
 *     integer   0x80 + n, or 0x7F - n if negative, then its n significant bytes, high first
 *     real      0x80, then its bits, changed so that they order as unsigned
 *     text      0x80, the bytes with 0 and 1 written as 1 1 and 1 2, then 0
 *     nested    0x80, the items, then 0
 * Short integers keep more of a key within the eight bytes that the sort looks at first. A
 * descending key has every bit flipped. */
#include "engine/operators/keys.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/simd.h"
#include "values/text.h"

enum { TAG_END = 0, TAG_NULL_FIRST = 1, TAG_VALUE = 0x80, TAG_NULL_LAST = 0xFF, ESCAPE = 1 };

#define SCALAR_BYTES 18 /* The most that a value of fixed size takes. */
#define SCRIBBLE 8
#define SHORT_TEXT 16

static ALWAYS_INLINE char *put_integer(char *out, int64_t value)
{
    uint64_t sign = (uint64_t)(value >> 63), magnitude = (uint64_t)value ^ sign;
    int size = magnitude ? (71 - __builtin_clzll(magnitude)) / 8 : 0;
    *out = (char)((TAG_VALUE + size) ^ sign);
    key_word_store(out + 1, (uint64_t)value << ((64 - 8 * size) & 63));
    return out + 1 + size;
}

static ALWAYS_INLINE char *put_wide(char *out, Int128 value)
{
    if (LIKELY(value == (int64_t)value))
        return put_integer(out, (int64_t)value);
    *out = (char)(value < 0 ? ~(TAG_VALUE + 16) : TAG_VALUE + 16);
    key_word_store(out + 1, (uint64_t)(value >> 64));
    key_word_store(out + 9, (uint64_t)value);
    return out + 17;
}

static ALWAYS_INLINE char *put_real(char *out, double value, Packing packing)
{
    *out = (char)TAG_VALUE;
    key_word_store(out + 1, word_of_real(packing.exact ? value : real_in_one_form(value)));
    return out + 9;
}

static char *put_escaped(char *out, Str text)
{
    for (size_t i = 0; i < text.size; i++) {
        bool escaped = (uint8_t)text.data[i] <= ESCAPE;
        *out = ESCAPE;
        out += escaped;
        *out++ = (char)(text.data[i] + escaped);
    }
    return out;
}

static ALWAYS_INLINE char *put_text(char *out, Str text)
{
    *out++ = (char)TAG_VALUE;
    uint64_t low_bytes = 0;
    for (size_t at = 0; at < text.size; at += 8) {
        uint64_t word = word_load(text.data + at);
        word_store(out + at, word);
        uint64_t found = (word - EACH_BYTE(ESCAPE + 1)) & ~word & EACH_BYTE(0x80);
        low_bytes |= found << 8 * (8 - MIN(text.size - at, 8));
    }
    out = UNLIKELY(low_bytes) ? put_escaped(out, text) : out + text.size;
    *out = TAG_END;
    return out + 1;
}

static ALWAYS_INLINE char *put_instant(char *out, Int128 value)
{
    return put_integer(put_integer(out, timestamp_seconds(value)), timestamp_nanos(value));
}

static size_t text_bound(Str text)
{
    return 2 * text.size + 2;
}

static size_t value_bound(const Type *type, Value value)
{
    if (value.is_null || !type_is_nested(type))
        return !value.is_null && type_layout(type) == LAYOUT_TEXT ? text_bound(value.text)
                                                                  : SCALAR_BYTES;
    size_t bound = 2;
    for (size_t i = 0; i < value.list.count; i++)
        bound += value_bound(value_item_type(type, value.list, i), value.list.items[i]);
    return bound;
}

static char *put_list(char *out, const Type *type, List list, Packing packing);

/* `slot` points at a value of this layout, in a Vector or a Value. */
static ALWAYS_INLINE char *put(char *out, const Type *type, Layout layout, const void *slot,
                               Packing packing)
{
    switch (layout) {
    case LAYOUT_FLAG:
        return put_integer(out, *(const bool *)slot);
    case LAYOUT_INTEGER:
        return put_integer(out, *(const int64_t *)slot);
    case LAYOUT_REAL:
        return put_real(out, *(const double *)slot, packing);
    case LAYOUT_WIDE:
        return type->kind == TYPE_DECIMAL ? put_wide(out, *(const Int128 *)slot)
                                          : put_instant(out, *(const Int128 *)slot);
    case LAYOUT_TEXT:
        return put_text(out, *(const Str *)slot);
    case LAYOUT_LIST:
        break;
    }
    return put_list(out, type, *(const List *)slot, packing);
}

static char *put_list(char *out, const Type *type, List list, Packing packing)
{
    *out++ = (char)TAG_VALUE;
    for (size_t i = 0; i < list.count; i++) {
        const Type *item = value_item_type(type, list, i);
        if (list.items[i].is_null)
            *out++ = (char)(packing.nulls_last ? TAG_NULL_LAST : TAG_NULL_FIRST);
        else
            out = put(out, item, type_layout(item), &list.items[i], packing);
    }
    *out = TAG_END;
    return out + 1;
}

static ALWAYS_INLINE void put_column_as(Layout layout, size_t width, Vector vector, SortKey key,
                                        Str *keys, size_t rows)
{
    /* As in Hive, NULL items go where NULL values do. */
    Packing packing = {.nulls_last = key.nulls_first == key.descending};
    for (size_t row = 0; row < rows; row++) {
        char *start = (char *)keys[row].data + keys[row].size;
        if (vector.nulls && vector.nulls[row]) {
            *start = (char)(key.nulls_first ? TAG_NULL_FIRST : TAG_NULL_LAST);
            keys[row].size++;
            continue;
        }
        char *end = put(start, vector.type, layout, (char *)vector.slots + row * width, packing);
        keys[row].size += (size_t)(end - start);
        for (; key.descending && start < end; start += 8)
            word_store(start, ~word_load(start));
    }
}

static void put_column(Vector vector, SortKey key, Str *keys, size_t rows)
{
    Layout layout = vector_layout(&vector);
    if (layout == LAYOUT_INTEGER)
        put_column_as(LAYOUT_INTEGER, sizeof(int64_t), vector, key, keys, rows);
    else if (layout == LAYOUT_TEXT)
        put_column_as(LAYOUT_TEXT, sizeof(Str), vector, key, keys, rows);
    else
        put_column_as(layout, layout_width(layout), vector, key, keys, rows);
}

/* The room that each row's value needs, or 0 if that differs too much from row to row. */
static size_t even_bound(const Vector *vector, size_t rows)
{
    Layout layout = type_layout(vector->type);
    if (layout < LAYOUT_TEXT)
        return layout == LAYOUT_WIDE ? SCALAR_BYTES : 9;
    size_t most = layout == LAYOUT_TEXT ? 0 : SIZE_MAX; /* Or somewhat more. */
    for (size_t row = 0; layout == LAYOUT_TEXT && row < rows; row++)
        most |= vector->texts[row].size;
    return most < SHORT_TEXT ? text_bound((Str){NULL, most}) : 0;
}

/* Empty keys, each with room for its row. */
static Str *make_room(const Batch *batch, const SortKey *keys, size_t count, Arena *arena)
{
    size_t rows = batch->rows, even = SCRIBBLE, total = 0, *uneven = NULL;
    for (size_t i = 0; i < count; i++) {
        const Vector *vector = &batch->columns[keys[i].column];
        size_t bound = even_bound(vector, rows);
        even += bound;
        if (!bound && !uneven)
            uneven = ARENA_ARRAY(arena, size_t, rows);
        for (size_t row = 0; !bound && row < rows; row++) {
            size_t own = vector_layout(vector) == LAYOUT_TEXT
                             ? text_bound(vector->texts[row])
                             : value_bound(vector->type, vector_get(vector, row));
            uneven[row] += own;
            total += own;
        }
    }
    Str *empty = ARENA_UNINIT(arena, Str, rows);
    char *room = arena_bytes(arena, total + even * rows);
    for (size_t row = 0; row < rows; room += even + (uneven ? uneven[row] : 0), row++)
        empty[row] = (Str){room, 0};
    return empty;
}

Str *keys_encode(const Batch *batch, const SortKey *keys, size_t count, Arena *arena)
{
    size_t rows = batch->rows;
    Str *encoded = make_room(batch, keys, count, arena);
    for (size_t i = 0; i < count; i++)
        put_column(vector_decode(&batch->columns[keys[i].column], rows, arena), keys[i], encoded,
                   rows);
    return encoded;
}

Str *keys_of_batch(const Batch *batch, Arena *arena)
{
    SortKey *keys = ARENA_ARRAY(arena, SortKey, batch->column_count);
    for (size_t i = 0; i < batch->column_count; i++)
        keys[i].column = i;
    return keys_encode(batch, keys, batch->column_count, arena);
}

Str nested_pack(const Type *type, Value value, Packing packing, Arena *arena)
{
    char *start = arena_reserve(arena, value_bound(type, value));
    return arena_commit(arena, (size_t)(put_list(start, type, value.list, packing) - start));
}

static ALWAYS_INLINE Int128 take_integer(const char **cursor)
{
    const char *in = *cursor;
    uint64_t sign = (uint8_t)*in < TAG_VALUE ? UINT64_MAX : 0;
    int size = (uint8_t)(*in ^ (char)sign) - TAG_VALUE;
    *cursor += 1 + size;
    if (UNLIKELY(size > 8))
        return (Int128)((UInt128)key_word(in + 1) << 64 | key_word(in + 9));
    return (int64_t)(size ? ((key_word(in + 1) ^ sign) >> (64 - 8 * size)) ^ sign : sign);
}

static double take_real(const char **cursor)
{
    double value = real_of_word(key_word(*cursor + 1));
    *cursor += 9;
    return value;
}

static Str take_escaped(const char **cursor, Arena *arena)
{
    Str text = str_of(*cursor + 1);
    *cursor += text.size + 2;
    char *plain = arena_reserve(arena, text.size);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        plain[size++] = (char)(text.data[i] == ESCAPE ? text.data[++i] - 1 : text.data[i]);
    return arena_commit(arena, size);
}

static ALWAYS_INLINE Str take_text(const char **cursor, Arena *arena)
{
    Str text = {*cursor + 1, 0};
    uint32_t stops;
    while (!(stops = lanes_mask(LANES(lanes_load(text.data + text.size) <= ESCAPE))))
        text.size += LANE_COUNT;
    text.size += lowest_bit(stops);
    if (UNLIKELY(text.data[text.size] == ESCAPE))
        return take_escaped(cursor, arena);
    *cursor += text.size + 2;
    return text;
}

static List take_list(const Type *type, const char **cursor, Arena *arena);

static ALWAYS_INLINE void take(const Type *type, Layout layout, const char **cursor, void *slot,
                               Arena *arena)
{
    if (layout == LAYOUT_INTEGER) {
        *(int64_t *)slot = (int64_t)take_integer(cursor);
    } else if (layout == LAYOUT_TEXT) {
        *(Str *)slot = take_text(cursor, arena);
    } else if (layout == LAYOUT_WIDE) {
        Int128 value = take_integer(cursor);
        if (type->kind != TYPE_DECIMAL)
            value = timestamp_make((int64_t)value, (uint32_t)take_integer(cursor));
        *(Int128 *)slot = value;
    } else if (layout == LAYOUT_REAL) {
        *(double *)slot = take_real(cursor);
    } else if (layout == LAYOUT_FLAG) {
        *(bool *)slot = take_integer(cursor) != 0;
    } else {
        *(List *)slot = take_list(type, cursor, arena);
    }
}

static List take_list(const Type *type, const char **cursor, Arena *arena)
{
    ARRAY(Value) items = {0};
    for (++*cursor; **cursor != TAG_END;) {
        const Type *item = value_item_type(type, (List){items.items, items.count}, items.count);
        uint8_t tag = (uint8_t) * *cursor;
        Value value = {.wide = 0, .is_null = tag == TAG_NULL_FIRST || tag == TAG_NULL_LAST};
        if (value.is_null)
            ++*cursor;
        else
            take(item, type_layout(item), cursor, &value, arena);
        ARRAY_PUSH(arena, &items, value);
    }
    ++*cursor;
    return (List){items.items, items.count};
}

Value nested_unpack(const Type *type, const char *bytes, Arena *arena)
{
    return (Value){.list = take_list(type, &bytes, arena)};
}

Vector keys_decode(const Type *type, const char **cursors, size_t rows, Arena *arena)
{
    Vector vector = vector_new_nullable(type, rows, arena);
    Layout layout = type_layout(type);
    size_t width = layout_width(layout);
    for (size_t row = 0; row < rows; row++) {
        const char *ahead = cursors[MIN(row + PREFETCH_DISTANCE, rows - 1)];
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + CACHE_LINE - 1);
        if ((uint8_t)*cursors[row] == TAG_NULL_LAST) {
            vector_set_null(&vector, row);
            cursors[row]++;
        } else {
            take(type, layout, &cursors[row], (char *)vector.slots + row * width, arena);
        }
    }
    return vector;
}

uint64_t *keys_hash(const Str *keys, size_t rows, Arena *arena)
{
    uint64_t *hashes = ARENA_UNINIT(arena, uint64_t, rows);
    for (size_t row = 0; row < rows; row++)
        hashes[row] = XXH3_64bits(keys[row].data, keys[row].size);
    return hashes;
}

Str *keys_of_words(const uint64_t *words, size_t rows, Arena *arena)
{
    Str *keys = ARENA_UNINIT(arena, Str, rows);
    char *bytes = arena_alloc(arena, rows, sizeof *words);
    for (size_t row = 0; row < rows; row++, bytes += sizeof *words) {
        key_word_store(bytes, words[row]);
        keys[row] = (Str){bytes, sizeof *words};
    }
    return keys;
}

Str *keys_join(const Str *firsts, Str between, const Str *seconds, size_t rows, Arena *arena)
{
    Str *joined = ARENA_UNINIT(arena, Str, rows);
    size_t total = rows * between.size;
    for (size_t row = 0; row < rows; row++)
        total += firsts[row].size + seconds[row].size;
    char *at = arena_bytes(arena, total + STR_SLACK);
    for (size_t row = 0; row < rows; row++) {
        char *end =
            copy_loosely(copy_loosely(copy_loosely(at, firsts[row]), between), seconds[row]);
        joined[row] = (Str){at, (size_t)(end - at)};
        at = end;
    }
    return joined;
}

bool key_is_null(Str key)
{
    return (uint8_t)*key.data == TAG_NULL_LAST;
}
