/* unicode.h: UTF-8 text by character. Every text needs STR_SLACK. Bytes that are not UTF-8 are
 * passed through: each that could start a character counts as one. */
#pragma once

#include "base/arena.h"
#include "values/digits.h"

#define UTF8_MAX 4
#define UNICODE_REPLACEMENT 0xFFFD

static inline bool utf8_continues(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* The bytes of a word that lie within the first `count`, which is 1 to 8. */
static ALWAYS_INLINE uint64_t word_keep(uint64_t word, size_t count)
{
    return word & (UINT64_MAX >> (64 - 8 * count));
}

static ALWAYS_INLINE bool str_is_ascii(Str text)
{
    /* Nearly always the bytes after a short text are ASCII too, and then no loop is needed. */
    uint64_t bits = word_load(text.data) | word_load(text.data + 8) | word_load(text.data + 16) |
                    word_load(text.data + 24);
    if (LIKELY(text.size <= 32 && !(bits & EACH_BYTE(0x80))))
        return true;
    size_t at = 0;
    for (bits = 0; at + 8 < text.size; at += 8)
        bits |= word_load(text.data + at);
    if (text.size)
        bits |= word_keep(word_load(text.data + at), text.size - at);
    return !(bits & EACH_BYTE(0x80));
}

size_t utf8_count(Str text); /* Needs no slack. */

static ALWAYS_INLINE size_t utf8_length(Str text)
{
    return str_is_ascii(text) ? text.size : utf8_count(text);
}

/* The first `count` characters, or all if there are fewer. Needs no slack. */
Str utf8_prefix(Str text, size_t count);

/* The character of two or three bytes that starts a text, and its size; 0 for anything else. */
static ALWAYS_INLINE uint32_t utf8_peek_short(Str text, size_t *size)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    if (text.size < 2 || !utf8_continues(text.data[1]))
        return 0;
    uint32_t character = (bytes[0] & 0x1FU) << 6 | (bytes[1] & 0x3FU);
    *size = 2;
    if (bytes[0] < 0xE0)
        return bytes[0] >= 0xC2 ? character : 0;
    if (bytes[0] >= 0xF0 || text.size < 3 || !utf8_continues(text.data[2]))
        return 0;
    character = character << 6 | (bytes[2] & 0x3FU);
    *size = 3;
    return character >= 0x800 && character >> 11 != 0xD800 >> 11 ? character : 0;
}

/* Takes a character off a text that is not empty; a bad byte gives UNICODE_REPLACEMENT. */
int32_t utf8_take(Str *text);
/* Returns the end of what it wrote. */
char *utf8_put(char out[static UTF8_MAX], int32_t character);

/* As Java's, where one character may become several: "ß" is "SS" in upper case. */
Str utf8_upper(Str text, Arena *arena);
Str utf8_lower(Str text, Arena *arena);

static inline Str str_trim_end_spaces(Str text)
{
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}
