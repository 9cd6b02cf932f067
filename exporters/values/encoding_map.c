/* encoding_map.c: remembers what iconv makes of each character, since a call for each run of them
 * between ASCII costs ten times as much. */
#include "base/simd.h"
#include "values/encoding_internal.h"
#include "values/unicode.h"

#define MOST_BYTES 3 /* That one mapped character becomes. */
#define SIZE_SHIFT 24
#define UNMAPPED UINT32_MAX
#define SINGLE_BYTES 0x100 /* The keys below this are of one stored byte; the others, of two. */

/* The bytes, with their count above them; or UNMAPPED. */
static uint32_t ask_iconv(Converter *converter, Str character)
{
    SCOPED_BUFFER text = {0};
    if (converter_call_iconv(converter, character, &text) < character.size || !text.size ||
        text.size > MOST_BYTES)
        return UNMAPPED;
    uint32_t entry = 0;
    memcpy(&entry, text.data, text.size);
    return entry | (uint32_t)text.size << SIZE_SHIFT;
}

/* Threads that race here store the same answer. */
static ALWAYS_INLINE uint32_t look_up(Converter *converter, CharacterMap *map, uint32_t key,
                                      Str character)
{
    uint32_t entry = atomic_load_explicit(&map->entries[key], memory_order_relaxed);
    if (UNLIKELY(!entry)) {
        entry = ask_iconv(converter, character);
        atomic_store_explicit(&map->entries[key], entry, memory_order_relaxed);
    }
    return entry;
}

/* Both take the character past ASCII that starts `text`, and say how many bytes it has. */

static ALWAYS_INLINE uint32_t decode_one(Converter *converter, CharacterMap *map, Str text,
                                         size_t *taken)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    uint32_t entry = look_up(converter, map, bytes[0], (Str){text.data, *taken = 1});
    if (entry != UNMAPPED || text.size < 2)
        return entry;
    return look_up(converter, map, bytes[0] * SINGLE_BYTES + bytes[1],
                   (Str){text.data, *taken = 2});
}

static ALWAYS_INLINE uint32_t encode_one(Converter *converter, CharacterMap *map, Str text,
                                         size_t *taken)
{
    uint32_t character = utf8_peek_short(text, taken);
    return character ? look_up(converter, map, character, (Str){text.data, *taken}) : UNMAPPED;
}

static ALWAYS_INLINE size_t copy_ascii(Str text, size_t at, char **to)
{
    for (; at + LANE_COUNT <= text.size; at += LANE_COUNT, *to += LANE_COUNT) {
        Lanes bytes = lanes_load(text.data + at);
        lanes_store(*to, bytes);
        uint32_t high = lanes_mask(bytes);
        if (high) {
            *to += lowest_bit(high);
            return at + lowest_bit(high);
        }
    }
    for (; at < text.size && !(text.data[at] & 0x80); at++)
        *(*to)++ = text.data[at];
    return at;
}

static ALWAYS_INLINE size_t map_all(Converter *converter, bool to_utf8, Str text, Buffer *out)
{
    CharacterMap *map = to_utf8 ? converter->encoding->decoded : converter->encoding->encoded;
    char *to = buffer_reserve(out, MOST_BYTES * text.size + LANE_COUNT);
    for (size_t at = 0;;) {
        /* Some characters combine with the one before, so a run is mapped whole or not at all. */
        size_t run = at = copy_ascii(text, at, &to), taken = 0;
        out->size = (size_t)(to - out->data);
        if (at == text.size)
            return at;
        do {
            uint32_t entry = to_utf8 ? decode_one(converter, map, str_skip(text, at), &taken)
                                     : encode_one(converter, map, str_skip(text, at), &taken);
            if (UNLIKELY(entry == UNMAPPED))
                return run;
            memcpy(to, &entry, sizeof entry);
            to += entry >> SIZE_SHIFT;
        } while ((at += taken) < text.size && (text.data[at] & 0x80));
    }
}

size_t converter_map(Converter *converter, Str text, Buffer *out)
{
    return converter->to_utf8 ? map_all(converter, true, text, out)
                              : map_all(converter, false, text, out);
}
