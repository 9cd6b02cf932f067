#include "values/encoding.h"

#include <errno.h>

#include "base/simd.h"
#include "values/digits.h"
#include "values/encoding_internal.h"

#define NO_DESCRIPTOR ((iconv_t)-1) /* NOLINT(performance-no-int-to-ptr) */

#define MAP_STEP_BYTES (16 * KIB)

/* Java's names that iconv lacks, or gives another meaning. */
static const char *const java_names[][2] = {
    {"UTF-16", "UTF-16BE"},      {"UTF-32", "UTF-32BE"},     {"UnicodeBigUnmarked", "UTF-16BE"},
    {"ISO8859_1", "ISO-8859-1"}, {"ISO8859_2", "LATIN2"},    {"ISO8859_15", "ISO-8859-15"},
    {"latin-1", "ISO-8859-1"},   {"EUC_JP", "EUC-JP"},       {"EUC_KR", "EUC-KR"},
    {"EUC_CN", "EUC-CN"},        {"MS949", "CP949"},         {"MS950", "CP950"},
    {"MS874", "CP874"},          {"KOI8_R", "KOI8-R"},       {"MacRoman", "MACINTOSH"},
    {"x-windows-949", "CP949"},  {"x-windows-950", "CP950"}, {"Big5_HKSCS", "BIG5-HKSCS"},
};

static const char *iconv_name_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(java_names); i++)
        if (str_equal_fold(str_of(name), str_of(java_names[i][0])))
            return java_names[i][1];
    return name;
}

static Converter *converter_new(const char *to, const char *from, const Encoding *encoding)
{
    Converter *converter = NEW(Converter);
    converter->descriptor = iconv_open(to, from);
    converter->encoding = encoding;
    converter->to_utf8 = from == encoding->iconv_name;
    return converter;
}

Converter *converter_to_utf8(const Encoding *from)
{
    return converter_new("UTF-8", from->iconv_name, from);
}

Converter *converter_from_utf8(const Encoding *to)
{
    return converter_new(to->iconv_name, "UTF-8", to);
}

void converter_free(Converter *converter)
{
    if (converter && converter->descriptor != NO_DESCRIPTOR)
        iconv_close(converter->descriptor);
    free(converter);
}

/* Reading ESC or "+" shifts the state of ISO-2022 and UTF-7, so they fail this too. */
static bool keeps_ascii(Converter *to_utf8)
{
    Str sample = STR("\n\r\t\001 +,|\"09AZaz\x1B$B\x0E\x0F..");
    SCOPED_BUFFER decoded = {0};
    converter_run(to_utf8, sample, &decoded);
    return str_equal(buffer_str(&decoded), sample);
}

static void learn_ascii(Encoding *encoding)
{
    OWNED(Converter) converter = converter_from_utf8(encoding);
    SCOPED_BUFFER together = {0};
    SCOPED_BUFFER alone = {0};
    char all[COUNT_OF(encoding->ascii)];
    for (size_t c = 0; c < sizeof all; c++)
        all[c] = (char)c;
    size_t taken = converter_run(converter, (Str){all, sizeof all}, &together);
    size_t size = together.size / sizeof all;
    if (taken < sizeof all || size > sizeof *encoding->ascii)
        return;
    for (size_t c = 0; c < sizeof all; c++, alone.size = 0) {
        converter_run(converter, (Str){&all[c], 1}, &alone);
        if (!str_equal(buffer_str(&alone), (Str){together.data + c * size, size}))
            return;
        memcpy(encoding->ascii[c], together.data + c * size, size);
    }
    encoding->ascii_size = size;
}

bool encoding_is_utf8(Str name)
{
    return str_equal_fold(name, STR("UTF-8")) || str_equal_fold(name, STR("UTF8"));
}

bool encoding_find(const char *name, Arena *arena, const Encoding **out, Error *err)
{
    *out = NULL;
    if (encoding_is_utf8(str_of(name)))
        return true;
    Encoding *encoding = ARENA_NEW(arena, Encoding);
    encoding->name = arena_strdup(arena, name);
    encoding->iconv_name = iconv_name_of(encoding->name);
    Str plain = str_of(name);
    encoding->needs_bom =
        str_equal_fold(plain, STR("UTF-16")) || str_equal_fold(plain, STR("UTF-32"));
    OWNED(Converter) converter = converter_to_utf8(encoding);
    /* An empty name means the host's locale to iconv, and "//TRANSLIT" would change the text. */
    if (converter->descriptor == NO_DESCRIPTOR || !name[0] || strchr(name, '/')) {
        fail(err, ERROR_USAGE, "unknown encoding \"%s\"", str_show(plain).text);
        return error_hint(err, "Use a name such as UTF-8, ISO-8859-1, windows-1252 or Shift_JIS; "
                               "\"iconv -l\" lists them all.");
    }
    encoding->extends_ascii = keeps_ascii(converter);
    if (encoding->extends_ascii) {
        encoding->decoded = ARENA_NEW(arena, CharacterMap);
        encoding->encoded = ARENA_NEW(arena, CharacterMap);
    } else {
        learn_ascii(encoding);
    }
    *out = encoding;
    return true;
}

size_t ascii_prefix(Str text)
{
    size_t at = 0;
    for (uint64_t words[2]; at + sizeof words <= text.size; at += sizeof words) {
        memcpy(words, text.data + at, sizeof words);
        uint64_t first = words[0] & EACH_BYTE(0x80), second = words[1] & EACH_BYTE(0x80);
        if (first | second)
            return at + (first ? lowest_bit(first) : 64 + lowest_bit(second)) / 8;
    }
    while (at < text.size && !(text.data[at] & 0x80))
        at++;
    return at;
}

size_t converter_call_iconv(Converter *converter, Str text, Buffer *out)
{
    char *from = (char *)text.data;
    size_t left = text.size, room = text.size * 4 + 16;
    char *start = buffer_reserve(out, room), *to = start;
    iconv(converter->descriptor, &from, &left, &to, &room);
    int reason = errno;
    iconv(converter->descriptor, NULL, NULL, &to, &room);
    out->size += (size_t)(to - start);
    errno = reason;
    return text.size - left;
}

/* For EBCDIC and UTF-16, where iconv takes several times as long. Returns how much it took. */
static size_t encode_ascii(const Encoding *encoding, Str text, Buffer *out)
{
    size_t size = encoding->ascii_size, count = size ? ascii_prefix(text) : 0;
    char *to = buffer_reserve(out, count * size);
#pragma GCC unroll 8
    for (size_t at = 0; at < count; at++)
        memcpy(to + at * size, encoding->ascii[(uint8_t)text.data[at]], sizeof *encoding->ascii);
    out->size += count * size;
    return count;
}

/* A text in hand. The ends are remembered, or each bad byte of a long run would seek them again. */
typedef struct Conversion {
    Converter *converter;
    Str text;
    size_t at, step_end, run_end;
    Buffer *out;
} Conversion;

static size_t next_ascii(Str text, size_t from)
{
    while (from < text.size && (text.data[from] & 0x80))
        from++;
    return from;
}

/* The run of bytes past ASCII that it is at. False if it stops at one that does not convert. */
static bool convert_run(Conversion *self)
{
    Str text = self->text;
    self->run_end = next_ascii(text, MAX(self->run_end, self->at));
    /* A character that was cut short takes the next byte, even one that looks like ASCII. */
    for (size_t end = self->run_end;; end = next_ascii(text, end + 1)) {
        self->at +=
            converter_call_iconv(self->converter, str_slice(text, self->at, end), self->out);
        if (self->at == end || errno != EINVAL || end == text.size)
            return self->at == end;
    }
}

/* ASCII is copied, not converted. That is faster, and it keeps the backslash of Shift_JIS, which
 * iconv would read as a yen sign and Java does not. */
static bool convert_around_ascii(Conversion *self)
{
    Str text = self->text;
    while (self->at < text.size) {
        /* In steps, so that no more room is set aside than will soon be filled. A step never ends
         * inside a run, or what its characters become would depend on where they lie. */
        size_t least = MIN(self->at + MAP_STEP_BYTES, text.size);
        self->step_end = next_ascii(text, MAX(self->step_end, least));
        self->at +=
            converter_map(self->converter, str_slice(text, self->at, self->step_end), self->out);
        if (self->at < text.size && (text.data[self->at] & 0x80))
            TRY(convert_run(self));
    }
    return true;
}

/* False if it stops at a character that does not convert. */
static bool convert(Conversion *self)
{
    Converter *converter = self->converter;
    if (converter->encoding->extends_ascii)
        return convert_around_ascii(self);
    if (!converter->to_utf8)
        self->at += encode_ascii(converter->encoding, str_skip(self->text, self->at), self->out);
    if (self->at < self->text.size)
        self->at += converter_call_iconv(converter, str_skip(self->text, self->at), self->out);
    return self->at == self->text.size;
}

size_t converter_run(Converter *converter, Str text, Buffer *out)
{
    Conversion conversion = {converter, text, .out = out};
    convert(&conversion);
    return conversion.at;
}

void converter_run_marking(Converter *converter, Str text, Str mark, Buffer *out)
{
    for (Conversion self = {converter, text, .out = out}; !convert(&self);) {
        self.at++;
        if (converter->to_utf8) {
            buffer_append(out, mark);
            continue;
        }
        converter_run(converter, mark, out);
        while (self.at < text.size && (text.data[self.at] & 0xC0) == 0x80)
            self.at++;
    }
}

void converter_run_replacing(Converter *converter, Str text, Buffer *out)
{
    converter_run_marking(converter, text, converter->to_utf8 ? STR("\xEF\xBF\xBD") : STR("?"),
                          out);
}
