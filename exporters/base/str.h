/* str.h: borrowed bytes with a length. They need not end in NUL, and may hold one. */
#pragma once

#include <string.h>

#include "base/macros.h"

/* Every text in a Vector or Value may be read (never written) this far past its end, so that hot
 * loops load whole vectors and need no tail. Arenas and Buffers guarantee it; a literal, or a
 * library's memory, must be copied into one first. */
#define STR_SLACK 64

typedef struct Str {
    const char *data; /* Never NULL in a Vector or Value. */
    size_t size;
} Str;

extern const char str_padding[STR_SLACK];

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
#define STR_EMPTY ((Str){str_padding, 0})
#define STR_ARG(text) (int)(text).size, (text).data /* For "%.*s". */
#define STR_NOT_FOUND SIZE_MAX

static inline Str str_of(const char *text)
{
    return (Str){text, strlen(text)};
}

static inline Str str_slice(Str text, size_t from, size_t to)
{
    return (Str){text.data + from, to - from};
}

static inline Str str_skip(Str text, size_t count)
{
    return str_slice(text, count, text.size);
}

static inline bool str_equal(Str a, Str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Orders as unsigned bytes. */
static inline int str_compare(Str a, Str b)
{
    size_t shared = MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool ascii_is_letter(char c)
{
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

/* 0 to 15, or -1 if `c` is not a hexadecimal digit. */
int ascii_hex_value(char c);

bool str_equal_fold(Str a, Str b); /* Ignores the case of ASCII letters. */
bool str_starts_with(Str text, Str prefix);
bool str_ends_with(Str text, Str suffix);
bool str_ends_with_fold(Str text, Str suffix);
size_t str_find(Str text, Str needle);
static inline bool str_contains(Str text, Str needle)
{
    return str_find(text, needle) != STR_NOT_FOUND;
}
/* Whether `item` is in a list with commas, and perhaps spaces, between its items. */
bool str_lists(Str list, Str item);
#define UTF8_BOM STR("\xEF\xBB\xBF")
Str str_without_bom(Str text);
Str str_trim(Str text); /* Of ASCII white space. */
/* At most `size` bytes, not ending inside a UTF-8 character. */
Str str_clip(Str text, size_t size);
/* Takes the next field off *rest, and is false after the last. Empty text is one empty field. */
bool str_split(Str *rest, char separator, Str *field);
/* A whole decimal integer with an optional sign, and nothing else. */
MUST_USE bool str_to_int64(Str text, int64_t *out);
/* The size of the longest prefix that is valid UTF-8. */
size_t str_valid_utf8(Str text);

/* A user's value made fit for a message: shortened, with control and invalid bytes escaped.
 *     fail(err, ERROR_DATA, "\"%s\" is not a number", str_show(field).text); */
typedef struct Shown {
    char text[128];
} Shown;
Shown str_show(Str text);
