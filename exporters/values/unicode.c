#include "values/unicode.h"

#include <stdatomic.h>
#include <utf8proc.h>

#define CAPITAL_I_WITH_DOT 0x130
#define COMBINING_DOT 0x307
#define CAPITAL_SIGMA 0x3A3
#define FINAL_SIGMA 0x3C2
#define WORD sizeof(uint64_t)
#define MOST_GROWTH 3 /* Of a text's bytes, when its case changes. */

/* Each byte is how many characters start in it and in the bytes before it. */
static ALWAYS_INLINE uint64_t running_starts(uint64_t word)
{
    return ((~word >> 7 | word >> 6) & EACH_BYTE(1)) * EACH_BYTE(1);
}

size_t utf8_count(Str text)
{
    size_t count = 0, at = 0;
    for (; at + WORD <= text.size; at += WORD)
        count += running_starts(word_load(text.data + at)) >> 56;
    if (at) {
        uint64_t last = running_starts(word_load(text.data + text.size - WORD));
        return count + (last >> 56) - (uint8_t)(last >> 8 * (at + WORD - 1 - text.size));
    }
    for (; at < text.size; at++)
        count += !utf8_continues(text.data[at]);
    return count;
}

Str utf8_prefix(Str text, size_t count)
{
    if (text.size <= count)
        return text;
    size_t at = 0;
    for (; at + WORD <= text.size; at += WORD) {
        uint64_t starts = running_starts(word_load(text.data + at));
        if (starts >> 56 > count) {
            uint64_t past = (starts + EACH_BYTE(0x7F - count)) & EACH_BYTE(0x80);
            return str_slice(text, 0, at + (size_t)__builtin_ctzll(past) / 8);
        }
        count -= starts >> 56;
    }
    while (at < text.size && (utf8_continues(text.data[at]) || count--))
        at++;
    return str_slice(text, 0, at);
}

int32_t utf8_take(Str *text)
{
    size_t short_size = 1;
    utf8proc_int32_t character = (unsigned char)text->data[0];
    if (character < 0x80 || (character = (int32_t)utf8_peek_short(*text, &short_size))) {
        *text = str_skip(*text, short_size);
        return character;
    }
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text->data,
                                             (utf8proc_ssize_t)text->size, &character);
    *text = str_skip(*text, size > 0 ? (size_t)size : 1);
    return size > 0 ? character : UNICODE_REPLACEMENT;
}

char *utf8_put(char out[static UTF8_MAX], int32_t character)
{
    return out + utf8proc_encode_char(character, (utf8proc_uint8_t *)out);
}

static char *put_upper(char *out, int32_t character)
{
    /* The small letters that become several capitals are those that fold to several letters. */
    utf8proc_int32_t folded[4];
    bool is_small = utf8proc_category(character) == UTF8PROC_CATEGORY_LL;
    utf8proc_ssize_t count =
        is_small ? utf8proc_decompose_char(character, folded, 4, UTF8PROC_CASEFOLD, NULL) : 0;
    if (count <= 1)
        return utf8_put(out, utf8proc_toupper(character));
    for (utf8proc_ssize_t i = 0; i < count; i++)
        out = utf8_put(out, utf8proc_toupper(folded[i]));
    return out;
}

static bool has_case(int32_t character)
{
    return utf8proc_tolower(character) != utf8proc_toupper(character);
}

static bool starts_with_cased(Str text)
{
    return text.size && has_case(utf8_take(&text));
}

static char *put_lower(char *out, int32_t character)
{
    out = utf8_put(out, utf8proc_tolower(character));
    return character == CAPITAL_I_WITH_DOT ? utf8_put(out, COMBINING_DOT) : out;
}

/* What each character below 65536 has become, where that is up to three bytes: those, and above
 * them their count. Threads that race store the same answer. */
static _Atomic uint32_t known_cases[2][1 << 16];

static char *put_and_remember(char *out, int32_t character, bool upper)
{
    char *end = upper ? put_upper(out, character) : put_lower(out, character);
    uint32_t entry = 0;
    if (character < 1 << 16 && end - out < 4 && (upper || character != CAPITAL_SIGMA)) {
        memcpy(&entry, out, (size_t)(end - out));
        atomic_store_explicit(&known_cases[upper][character], entry | (uint32_t)(end - out) << 24,
                              memory_order_relaxed);
    }
    return end;
}

static bool is_final_sigma(Str text, size_t at)
{
    size_t before = at;
    while (before && utf8_continues(text.data[--before]))
        continue;
    return starts_with_cased(str_slice(text, before, at)) &&
           !starts_with_cased(str_skip(text, at + 2));
}

static ALWAYS_INLINE Str change_case(Str text, bool upper, Arena *arena)
{
    char *start = arena_reserve(arena, text.size * MOST_GROWTH + UTF8_MAX), *out = start;
    for (size_t at = 0, size; at < text.size; at += size) {
        uint32_t character = (uint8_t)text.data[at];
        size = 1;
        character = character < 0x80 ? character : utf8_peek_short(str_skip(text, at), &size);
        uint32_t entry = atomic_load_explicit(&known_cases[upper][character], memory_order_relaxed);
        if (LIKELY(entry && character)) {
            memcpy(out, &entry, sizeof entry);
            out += entry >> 24;
            continue;
        }
        Str rest = str_skip(text, at);
        int32_t taken = utf8_take(&rest);
        size = text.size - at - rest.size;
        bool final = !upper && taken == CAPITAL_SIGMA && is_final_sigma(text, at);
        out = final ? utf8_put(out, FINAL_SIGMA) : put_and_remember(out, taken, upper);
    }
    return arena_commit(arena, (size_t)(out - start));
}

Str utf8_upper(Str text, Arena *arena)
{
    return change_case(text, true, arena);
}

Str utf8_lower(Str text, Arena *arena)
{
    return change_case(text, false, arena);
}
