/* encodings.c: numbers in other bases, and bytes as text. */
#include "engine/functions/kernel.h"
#include "values/base64.h"
#include "values/digits.h"
#include "values/encoding.h"
#include "values/numeral.h"

static Str print_in_base(uint64_t value, uint64_t base, bool negative, Arena *arena)
{
    char digits[65], *start = digits + sizeof digits;
    do
        *--start = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[value % base];
    while (value /= base);
    if (negative)
        *--start = '-';
    return arena_copy(arena, (Str){start, (size_t)(digits + sizeof digits - start)});
}

static Str print_hex(int64_t value, Arena *arena)
{
    uint64_t bytes = __builtin_bswap64((uint64_t)value);
    Str digits = hex_encode((Str){(const char *)&bytes, sizeof bytes}, HEX_UPPER, arena);
    return str_skip(digits, (size_t)__builtin_clzll((uint64_t)value | 1) / 4);
}

KERNEL(kernel_hex_number, texts, print_hex(BIGINT_ARG(0), call->arena))
KERNEL(kernel_bin, texts, print_in_base((uint64_t)BIGINT_ARG(0), 2, false, call->arena))
KERNEL(kernel_hex, texts, hex_encode(TEXT_ARG(0), HEX_UPPER, call->arena))
PARTIAL_KERNEL(kernel_unhex, hex_decode(TEXT_ARG(0), call->arena, &out->texts[row]))
KERNEL(kernel_base64, texts, base64_encode(TEXT_ARG(0), BASE64_PADDED, call->arena))
KERNEL(kernel_unbase64, texts, base64_decode_leniently(TEXT_ARG(0), call->arena))

/* As MySQL's: it reads up to the first bad digit, and sticks at the greatest unsigned number. */
static bool convert_base(Str text, int64_t from, int64_t to, Arena *arena, Str *out)
{
    TRY(from >= 2 && from <= 36 && llabs(to) >= 2 && llabs(to) <= 36 && text.size);
    bool negative = str_take_char(&text, '-');
    uint64_t value = 0;
    for (size_t i = 0; i < text.size && value != UINT64_MAX; i++) {
        char c = ascii_lower(text.data[i]);
        int digit = ascii_is_digit(c) ? c - '0' : ascii_is_letter(c) ? c - 'a' + 10 : 36;
        if (digit >= from)
            break;
        if (__builtin_mul_overflow(value, from, &value) ||
            __builtin_add_overflow(value, digit, &value))
            value = UINT64_MAX;
    }
    if (negative && to > 0)
        value = value > INT64_MAX ? UINT64_MAX : -value;
    if (to < 0 && value > INT64_MAX) {
        value = -value;
        negative = true;
    }
    *out = print_in_base(value, (uint64_t)llabs(to), negative && to < 0, arena);
    return true;
}

PARTIAL_KERNEL(kernel_conv,
               convert_base(TEXT_ARG(0), INT_ARG(1), INT_ARG(2), call->arena, &out->texts[row]))

static bool prepare_charset(BoundFunction *bound, Arena *arena, Error *err)
{
    const Value *name;
    const Encoding *encoding;
    TRY(bound_need_constant(bound, 1, &name, err));
    TRY(encoding_find(arena_cstr(arena, name->text), arena, &encoding, err));
    bound->prepared = encoding;
    return true;
}

static bool kernel_recode(const Call *call, Vector *out)
{
    const Encoding *encoding = call->bound->prepared;
    bool encodes = VARIANT;
    OWNED(Converter) converter = !encoding ? NULL
                                 : encodes ? converter_from_utf8(encoding)
                                           : converter_to_utf8(encoding);
    SCOPED_BUFFER bytes = {0};
    EACH_PRESENT_ROW {
        Str text = TEXT_ARG(0);
        bytes.size = 0;
        if (encodes && encoding && encoding->needs_bom && text.size)
            converter_run_replacing(converter, UTF8_BOM, &bytes);
        if ((encoding ? converter_run(converter, text, &bytes) : str_valid_utf8(text)) < text.size)
            return fail(call->err, ERROR_DATA, "cannot %s \"%s\" as %s",
                        call->bound->function->name, str_show(text).text,
                        encoding ? encoding->name : "UTF-8");
        out->texts[row] = encoding ? arena_copy(call->arena, buffer_str(&bytes)) : text;
    }
    return true;
}

/* clang-format off */
static const Function functions[] = {
    {"hex", "(bigint) -> string", kernel_hex_number, NULL_IF_ANY,
     "An integer in base 16.", {"hex(255)", "FF"}},
    {"hex", "(string) -> string", kernel_hex, NULL_IF_ANY,
     "Two hexadecimal digits for each byte.", {"hex('añ')", "61C3B1"}},
    {"unhex", "(string) -> binary", kernel_unhex, NULL_IF_ANY,
     "The bytes that hexadecimal digits spell, or NULL.", {"unhex('6869')", "hi"}},
    {"bin", "(bigint) -> string", kernel_bin, NULL_IF_ANY,
     "An integer in base 2.", {"bin(13)", "1101"}},
    {"conv", "(string, int, int) -> string", kernel_conv, NULL_IF_ANY,
     "A 64-bit number from one base to another; unsigned, unless the second base is negative.",
     {"conv('ff', 16, 10)", "255"}},
    {"base64", "(binary) -> string", kernel_base64, NULL_IF_ANY,
     "Bytes as base64.", {"base64(CAST('hi' AS BINARY))", "aGk="}},
    {"unbase64", "(string) -> binary", kernel_unbase64, NULL_IF_ANY,
     "The bytes that base64 spells.", {"unbase64('aGk=')", "hi"}},
    {"encode", "(string, string) -> binary", kernel_recode, NULL_IF_ANY,
     "Text as bytes in a character encoding. A character that it lacks stops the run.",
     {"hex(encode('é', 'ISO-8859-1'))", "E9"}, prepare_charset,
     .flags = FUNCTION_CAN_FAIL, .variant = true},
    {"decode", "(binary, string) -> string", kernel_recode, NULL_IF_ANY,
     "Bytes in a character encoding as text. Bytes that are not valid stop the run.",
     {"decode(unhex('E9'), 'ISO-8859-1')", "é"}, prepare_charset, .flags = FUNCTION_CAN_FAIL},
};
/* clang-format on */

FAMILY(encoding_functions, "Encodings");
