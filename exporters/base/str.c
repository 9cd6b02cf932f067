#include "base/str.h"

#include <stdio.h>
#include <utf8proc.h>

const char str_padding[STR_SLACK] = {0};

int ascii_hex_value(char c)
{
    if (ascii_is_digit(c))
        return c - '0';
    char letter = ascii_lower(c);
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

bool str_equal_fold(Str a, Str b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i]))
            return false;
    return true;
}

bool str_starts_with(Str text, Str prefix)
{
    return text.size >= prefix.size && str_equal((Str){text.data, prefix.size}, prefix);
}

bool str_ends_with(Str text, Str suffix)
{
    return text.size >= suffix.size && str_equal(str_skip(text, text.size - suffix.size), suffix);
}

bool str_ends_with_fold(Str text, Str suffix)
{
    return text.size >= suffix.size &&
           str_equal_fold(str_skip(text, text.size - suffix.size), suffix);
}

bool str_lists(Str list, Str item)
{
    for (Str each; list.size && str_split(&list, ',', &each);)
        if (str_equal(str_trim(each), item))
            return true;
    return false;
}

Str str_without_bom(Str text)
{
    return str_starts_with(text, UTF8_BOM) ? str_skip(text, UTF8_BOM.size) : text;
}

size_t str_find(Str text, Str needle)
{
    if (needle.size == 0 || text.size < needle.size)
        return needle.size ? STR_NOT_FOUND : 0;
    const char *found = memmem(text.data, text.size, needle.data, needle.size);
    return found ? (size_t)(found - text.data) : STR_NOT_FOUND;
}

Str str_trim(Str text)
{
    while (text.size && ascii_is_space(text.data[0]))
        text = str_skip(text, 1);
    while (text.size && ascii_is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

Str str_clip(Str text, size_t size)
{
    if (text.size <= size)
        return text;
    while (size && (text.data[size] & 0xC0) == 0x80)
        size--;
    return (Str){text.data, size};
}

bool str_split(Str *rest, char separator, Str *field)
{
    if (!rest->data)
        return false;
    const char *end = memchr(rest->data, separator, rest->size);
    *field = end ? (Str){rest->data, (size_t)(end - rest->data)} : *rest;
    *rest = end ? str_skip(*rest, field->size + 1) : (Str){NULL, 0};
    return true;
}

bool str_to_int64(Str text, int64_t *out)
{
    bool negative = text.size && text.data[0] == '-';
    size_t at = negative || (text.size && text.data[0] == '+');
    if (at == text.size)
        return false;
    int64_t value = 0;
    for (; at < text.size; at++) {
        int digit = text.data[at] - '0';
        if (!ascii_is_digit(text.data[at]) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, negative ? -digit : digit, &value))
            return false;
    }
    *out = value;
    return true;
}

/* The size of the character that `text` starts with, or 0 if it is not UTF-8. */
static size_t character_size(Str text)
{
    if ((unsigned char)text.data[0] < 0x80)
        return 1;
    utf8proc_int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text.data,
                                             (utf8proc_ssize_t)text.size, &character);
    return size > 0 ? (size_t)size : 0;
}

size_t str_valid_utf8(Str text)
{
    size_t at = 0;
    for (size_t size = 1; size && at < text.size; at += size) {
        uint64_t word = UINT64_MAX;
        if (text.size >= sizeof word)
            memcpy(&word, text.data + MIN(at, text.size - sizeof word), sizeof word);
        bool is_ascii = !(word & UINT64_C(0x8080808080808080));
        size = is_ascii ? MIN(sizeof word, text.size - at) : character_size(str_skip(text, at));
    }
    return at;
}

/* Writes at most four bytes and a NUL. */
static size_t show_character(char *out, const char *character, size_t size)
{
    static const char controls[] = "\t\n\r", letters[] = "tnr";
    unsigned char byte = (unsigned char)character[0];
    const char *control = byte ? strchr(controls, byte) : NULL;
    if (control)
        return (size_t)snprintf(out, 5, "\\%c", letters[control - controls]);
    if (size == 0 || byte < ' ' || byte == 0x7F)
        return (size_t)snprintf(out, 5, "\\x%02X", byte);
    memcpy(out, character, size);
    return size;
}

Shown str_show(Str text)
{
    Shown shown = {{0}};
    size_t used = 0;
    while (text.size && used + sizeof "\\x00..." <= sizeof shown.text) {
        size_t size = character_size(text);
        used += show_character(shown.text + used, text.data, size);
        text = str_skip(text, MAX(size, 1));
    }
    if (text.size)
        memcpy(shown.text + used, "...", sizeof "...");
    return shown;
}
