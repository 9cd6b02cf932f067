#include "formats/serde.h"

#include <utf8proc.h>

#include "base/buffer.h"
#include "formats/survey.h"
#include "values/encoding.h"

SerdeKind serde_kind(const char *serde)
{
    static const struct {
        const char *name;
        SerdeKind kind;
    } known[] = {
        {"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", SERDE_LAZY_SIMPLE},
        {"org.apache.hadoop.hive.serde2.MultiDelimitSerDe", SERDE_MULTI_DELIMIT},
        {"org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe", SERDE_MULTI_DELIMIT},
        {"org.apache.hadoop.hive.serde2.OpenCSVSerde", SERDE_OPENCSV},
        {"org.apache.hadoop.hive.serde2.RegexSerDe", SERDE_REGEX},
        {"org.apache.hadoop.hive.contrib.serde2.RegexSerDe", SERDE_REGEX},
        {"org.apache.hadoop.hive.serde2.JsonSerDe", SERDE_JSON},
        {"org.apache.hive.hcatalog.data.JsonSerDe", SERDE_JSON},
        {"csv", SERDE_CSV},
    };
    for (size_t i = 0; serde && i < COUNT_OF(known); i++)
        if (strcmp(serde, known[i].name) == 0)
            return known[i].kind;
    return serde ? SERDE_UNKNOWN : SERDE_LAZY_SIMPLE;
}

/* Returns its size; a byte that is not UTF-8 stands for itself. */
static size_t first_character(Str text, int32_t *character)
{
    utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.size, character);
    if (size <= 0)
        *character = (uint8_t)text.data[0];
    return size > 0 ? (size_t)size : 1;
}

/* Hive takes the low bits of the first UTF-16 unit. */
static char byte_as_in_hive(int32_t character)
{
    return (char)(character < 0x10000 ? character : (character - 0x10000) >> 10);
}

/* The byte that 'x01' (once '\x01'), '376' (once '\376') or '200' was meant to be, or -1. */
static int byte_meant(Str text)
{
    if (str_starts_with(text, STR("0x")) || str_starts_with(text, STR("\\")))
        text = str_skip(text, 1);
    if (text.size == 5 && str_starts_with(text, STR("u00")))
        text = str_skip(text, 2);
    else if (text.size != 3 || text.data[0] != 'x')
        return text.size == 1 && text.data[0] == 't' ? '\t' : -1;
    int high = ascii_hex_value(text.data[1]), low = ascii_hex_value(text.data[2]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}

static void advise_on_number(Str text, Buffer *hint)
{
    char *end;
    long decimal = strtol(text.data, &end, 10);
    if (*end == '\0' && decimal > INT8_MAX && decimal <= UINT8_MAX)
        buffer_printf(hint, "For the byte %ld, write '%ld'. ", decimal, decimal - 256);
    long octal = strtol(text.data, &end, 8);
    if (*end == '\0' && octal > INT8_MAX && octal <= UINT8_MAX)
        buffer_printf(hint, "For the byte \\%lo, write '%ld'. ", octal, octal - 256);
}

static bool refuse_spelling(const Property *property, int32_t character, size_t size, Error *err)
{
    Str text = property->value;
    char byte = byte_as_in_hive(character);
    fail_at(err, ERROR_USAGE, property->where, "%s \"%s\" is not one byte", property->key,
            str_show(text).text);
    error_set_detail(err, "Hive would use only the byte \"%s\".", str_show((Str){&byte, 1}).text);
    SCOPED_BUFFER hint = {0};
    int meant = size == text.size && character <= UINT8_MAX ? character : byte_meant(text);
    if (meant >= 0 && meant <= INT8_MAX)
        buffer_printf(&hint, "For the byte 0x%02X, write '\\%03o'. ", meant, meant);
    else if (meant >= 0)
        buffer_printf(&hint, "For the byte 0x%02X, write '%d'. ", meant, meant - 256);
    advise_on_number(text, &hint);
    if (character <= INT8_MAX && !ascii_is_digit(byte))
        buffer_printf(&hint, "For what Hive does, write '%s'. ", str_show((Str){&byte, 1}).text);
    if (strcmp(property->key, "field.delim") == 0)
        buffer_printf(&hint,
                      "For all of \"%s\", use ROW FORMAT SERDE "
                      "'org.apache.hadoop.hive.serde2.MultiDelimitSerDe' WITH SERDEPROPERTIES "
                      "('field.delim' = '%s').",
                      str_show(text).text, str_show(text).text);
    return error_hint(err, "%.*s", STR_ARG(str_trim(buffer_str(&hint))));
}

/* The byte that a delimiter property stands for. Leaves *byte as it is if `property` is NULL or
 * empty. */
static bool serde_byte(const Property *property, bool like_hive, char *byte, Error *err)
{
    if (!property || property->value.size == 0)
        return true;
    int64_t number;
    if (str_to_int64(property->value, &number) && number >= INT8_MIN && number <= INT8_MAX) {
        *byte = (char)number;
        return true;
    }
    int32_t character;
    size_t size = first_character(property->value, &character);
    *byte = byte_as_in_hive(character);
    return like_hive || property->value.size == 1 ||
           refuse_spelling(property, character, size, err);
}

static const Property *find_either(const Properties *properties, const char *key, const char *other)
{
    const Property *property = properties_find(properties, key);
    return property ? property : properties_find(properties, other);
}

static bool whole_delimiter(const Property *property, Arena *arena, Str *out, Error *err)
{
    Str text = property->value;
    if (text.size == 0 || text.size > DELIMITER_MAX_BYTES || holds_line_break(text))
        return fail_at(err, ERROR_USAGE, property->where,
                       "%s \"%s\" must be 1 to %d bytes, with no line break", property->key,
                       str_show(text).text, DELIMITER_MAX_BYTES);
    *out = arena_copy(arena, text);
    return true;
}

static bool lazy_delimiter(SerdeKind kind, const Properties *properties, bool like_hive,
                           Arena *arena, LazyFormat *format, Error *err)
{
    if (kind != SERDE_MULTI_DELIMIT) {
        TRY(serde_byte(find_either(properties, "field.delim", "serialization.format"), like_hive,
                       &format->separators[0], err));
        format->delimiter = arena_copy(arena, (Str){format->separators, 1});
        return true;
    }
    const Property *delimiter = properties_find(properties, "field.delim");
    if (delimiter)
        return whole_delimiter(delimiter, arena, &format->delimiter, err);
    fail(err, ERROR_USAGE, "MultiDelimitSerDe needs a delimiter");
    return error_hint(err, "Add WITH SERDEPROPERTIES ('field.delim' = '||').");
}

bool serde_lazy_format(SerdeKind kind, const Properties *properties, bool like_hive, Arena *arena,
                       LazyFormat *out, Error *err)
{
    const Property *marker = properties_find(properties, "serialization.null.format");
    const Property *escape = properties_find(properties, "escape.delim");
    *out = (LazyFormat){
        .separators = {1,  2,  3,  4,  5,  6,  7,  8,  11, 14, 15, 16,
                       17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29},
        .null_marker = arena_copy(arena, marker ? marker->value : STR("\\N")),
        .escaped = escape != NULL,
        .escape = '\\',
    };
    bool extended = false;
    TRY(lazy_delimiter(kind, properties, like_hive, arena, out, err));
    TRY(serde_byte(find_either(properties, "collection.delim", "colelction.delim"), like_hive,
                   &out->separators[1], err));
    TRY(serde_byte(properties_find(properties, "mapkey.delim"), like_hive, &out->separators[2],
                   err));
    TRY(serde_byte(escape, like_hive, &out->escape, err));
    TRY(properties_get_bool(properties, "hive.serialization.extend.nesting.levels", &extended,
                            err));
    TRY(properties_get_bool(properties, "hive.serialization.extend.additional.nesting.levels",
                            &extended, err));
    out->separator_count = extended ? LAZY_LEVELS : 8;
    return properties_get_bool(properties, "serialization.escape.crlf", &out->escape_line_breaks,
                               err) &&
           properties_get_bool(properties, "serialization.last.column.takes.rest",
                               &out->last_takes_rest, err);
}

size_t lazy_levels(const Type *type)
{
    size_t deepest = 1;
    for (size_t i = 0; i < type->field_count; i++) {
        size_t levels = lazy_levels(type->fields[i].type);
        deepest = MAX(deepest, levels);
    }
    return deepest + type_is_nested(type) + (type->kind == TYPE_MAP);
}

const Property *serde_option(const Properties *properties, const char *key)
{
    for (size_t i = properties->count; i--;)
        if (str_equal_fold(str_of(properties->items[i].key), str_of(key)))
            return &properties->items[i];
    return NULL;
}

/* OpenCSVSerde takes the first character of each property. */
static bool one_character(const Property *property, bool like_hive, Str *out, Error *err)
{
    int32_t character;
    Str text = property->value;
    *out = (Str){text.data, text.size ? first_character(text, &character) : 0};
    if (out->size && (like_hive || out->size == text.size))
        return true;
    fail_at(err, ERROR_USAGE, property->where, "%s \"%s\" is not one character", property->key,
            str_show(text).text);
    return error_hint(err, "Write the character itself, or an escape such as '\\t' or '\\001'.");
}

/* Web pages curl the quotes of the examples that people paste. */
static bool quoting_byte(const Property *property, bool like_hive, char *byte, Error *err)
{
    if (!property)
        return true;
    Str text;
    TRY(one_character(property, like_hive, &text, err));
    if (str_equal(text, STR("\u201C")) || str_equal(text, STR("\u201D")))
        text = STR("\"");
    if (str_equal(text, STR("\u2018")) || str_equal(text, STR("\u2019")))
        text = STR("'");
    *byte = text.data[0];
    return text.size == 1 ||
           fail_at(err, ERROR_USAGE, property->where, "%s \"%s\" is not an ASCII character",
                   property->key, str_show(text).text);
}

static bool opencsv_format(const Properties *properties, bool like_hive, Arena *arena,
                           CsvFormat *format, Error *err)
{
    const Property *separator = properties_find(properties, "separatorChar");
    if (separator) {
        Property first = *separator;
        TRY(one_character(separator, like_hive, &first.value, err));
        TRY(whole_delimiter(&first, arena, &format->delimiter, err));
    }
    TRY(quoting_byte(properties_find(properties, "quoteChar"), like_hive, &format->quote, err));
    format->escape = '"';
    TRY(quoting_byte(properties_find(properties, "escapeChar"), like_hive, &format->escape, err));
    format->escaped = format->escape != '"' && format->escape != format->quote;
    return true;
}

static bool spark_format(const Properties *properties, Arena *arena, CsvFormat *format, Error *err)
{
    const Property *separator = serde_option(properties, "sep");
    separator = separator ? separator : serde_option(properties, "delimiter");
    if (separator) {
        Property unescaped = *separator;
        if (str_equal(separator->value, STR("\\t")))
            unescaped.value = STR("\t");
        TRY(whole_delimiter(&unescaped, arena, &format->delimiter, err));
    }
    TRY(quoting_byte(serde_option(properties, "quote"), false, &format->quote, err));
    format->escape = format->quote;
    TRY(quoting_byte(serde_option(properties, "escape"), false, &format->escape, err));
    format->escaped = format->escape != format->quote;
    const Property *marker = serde_option(properties, "nullValue");
    const Property *header = serde_option(properties, "header");
    format->has_null = true;
    format->null_marker = arena_copy(arena, marker ? marker->value : STR_EMPTY);
    return !header || properties_get_bool(properties, header->key, &format->header, err);
}

bool serde_csv_format(SerdeKind kind, const Properties *properties, bool like_hive, Arena *arena,
                      CsvFormat *out, Error *err)
{
    *out = (CsvFormat){
        .delimiter = arena_copy(arena, STR(",")), .quote = '"', .null_marker = STR_EMPTY};
    TRY(kind == SERDE_CSV ? spark_format(properties, arena, out, err)
                          : opencsv_format(properties, like_hive, arena, out, err));
    if (memchr(out->delimiter.data, out->quote, out->delimiter.size) ||
        (out->escaped && memchr(out->delimiter.data, out->escape, out->delimiter.size)))
        return fail(err, ERROR_USAGE, "the separator \"%s\" is also the quote or the escape",
                    str_show(out->delimiter).text);
    return true;
}

const Property *serde_encoding(const Properties *properties)
{
    const Property *property = properties_find(properties, "serialization.encoding");
    property = property ? property : serde_option(properties, "encoding");
    property = property ? property : serde_option(properties, "charset");
    return property && !encoding_is_utf8(property->value) ? property : NULL;
}
