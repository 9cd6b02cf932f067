/* encoding.h: text in a named character encoding, to UTF-8 and back, through iconv. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef struct CharacterMap CharacterMap;

typedef struct Encoding {
    const char *name; /* As the user wrote it. */
    const char *iconv_name;
    bool extends_ascii; /* ASCII text is unchanged, so lines can be cut before decoding. */
    bool needs_bom;     /* "UTF-16" and "UTF-32" name no byte order. */
    /* If not 0, each ASCII character is this many bytes, 1 or 2, whatever is around it. */
    size_t ascii_size;
    char ascii[128][2];
    CharacterMap *decoded, *encoded; /* If it extends ASCII. Threads fill them as they go. */
} Encoding;

bool encoding_is_utf8(Str name);
/* Takes Java's names and iconv's. *out is NULL for UTF-8, which needs no converting. */
MUST_USE bool encoding_find(const char *name, Arena *arena, const Encoding **out, Error *err);

/* Belongs to one thread. Making one costs a few microseconds: do it for a chunk, not for a value.
 */
typedef struct Converter Converter;
Converter *converter_to_utf8(const Encoding *from);
Converter *converter_from_utf8(const Encoding *to);
void converter_free(Converter *converter);
DEFINE_OWNED(Converter, converter_free)

/* Appends as much of `text` as converts, and returns how much that was: less than text.size means
 * that the character there is invalid, or has no form in the other encoding. */
size_t converter_run(Converter *converter, Str text, Buffer *out);
/* As Java does: what does not convert becomes U+FFFD, or "?" on the way out of UTF-8. */
void converter_run_replacing(Converter *converter, Str text, Buffer *out);
/* The same with another mark, which on the way from UTF-8 is itself converted. */
void converter_run_marking(Converter *converter, Str text, Str mark, Buffer *out);

size_t ascii_prefix(Str text); /* The size of the longest start of `text` that is ASCII. */
