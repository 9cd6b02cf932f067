/* encoding_internal.h: between encoding.c and encoding_map.c. */
#pragma once

#include <iconv.h>
#include <stdatomic.h>

#include "values/encoding.h"

struct Converter {
    iconv_t descriptor;
    const Encoding *encoding;
    bool to_utf8;
};

/* By the stored bytes, or by the code point. An entry is 0 until iconv has been asked. */
struct CharacterMap {
    _Atomic uint32_t entries[1 << 16];
};

/* Returns how much of `text` it took; errno says why that is not all. */
size_t converter_call_iconv(Converter *converter, Str text, Buffer *out);
/* For an encoding that extends ASCII. Stops before a run of other characters of which one is
 * unusual or invalid, and returns how much it took. */
size_t converter_map(Converter *converter, Str text, Buffer *out);
