#include "feed/template_field.h"

#include <inttypes.h>

#include "values/date_slips.h"
#include "values/text.h"

#define MOST_WIDTH 1000000

bool field_compile_pattern(TemplateField *field, Arena *arena, Error *err)
{
    const Type *type = formula_type(field->formula);
    Str text = field->piece.pattern, source = field->piece.source;
    int64_t width;
    if (type_is_nested(type))
        return fail(err, ERROR_USAGE, "%.*s is of type %s, which a template cannot print",
                    STR_ARG(source), type_show(type).text);
    if (!text.size)
        return true;
    if ((text.data[0] == '<' || text.data[0] == '>') && str_to_int64(str_skip(text, 1), &width)) {
        field->align = text.data[0] == '<' ? ALIGN_LEFT : ALIGN_RIGHT;
        field->width = (uint64_t)width;
        return (width > 0 && width <= MOST_WIDTH) ||
               fail(err, ERROR_USAGE, "the width in %.*s must be from 1 to %d", STR_ARG(source),
                    MOST_WIDTH);
    }
    if (type_is_number(type))
        return number_pattern_compile(text, ROUND_HALF_UP, arena, &field->number_pattern, err);
    if (type->kind >= TYPE_DATE && type->kind <= TYPE_TIMESTAMP_TZ)
        return date_pattern_compile_checked(text, arena, &field->date_pattern, err);
    fail(err, ERROR_USAGE, "%.*s is of type %s, which has no such pattern", STR_ARG(source),
         type_show(type).text);
    return error_hint(err, "CAST it to a date or a number, or pad it with a pattern such as <10.");
}

Str field_print(const TemplateField *field, Value value, const TimeZone *zone, Arena *arena)
{
    const Type *type = formula_type(field->formula);
    if (field->number_pattern)
        return number_pattern_format(field->number_pattern, type, value, arena);
    if (!field->date_pattern)
        return text_print(type, value, arena);
    if (type->kind == TYPE_TIMESTAMP_TZ)
        return date_pattern_format_instant(field->date_pattern, value.wide, type->zone, arena);
    Int128 time =
        type->kind == TYPE_DATE ? timestamp_make(value.integer * SECONDS_PER_DAY, 0) : value.wide;
    return date_pattern_format(field->date_pattern, time, zone, arena);
}

static bool is_control(char c)
{
    return (uint8_t)c < ' ' || c == 0x7F;
}

/* As Hive names a partition's folder, and with no leading dot, which would hide the file. */
static void append_escaped(Str text, Buffer *out)
{
    bool starts_name = !out->size || out->data[out->size - 1] == '/';
    size_t valid = str_valid_utf8(text);
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (is_control(c) || i >= valid || strchr("\"#%'*/:=?\\{[]^", c) ||
            (c == '.' && i == 0 && starts_name))
            buffer_printf(out, "%%%02X", (uint8_t)c);
        else
            buffer_append_char(out, c);
    }
}

static bool unfit_for_path(const TemplateField *field, Str text, Error *err)
{
    fail_at(err, ERROR_USAGE, field->piece.where, "%.*s gives \"%s\", which cannot be in a path",
            STR_ARG(field->piece.source), str_show(text).text);
    return error_detail(err, "A value must not add a folder, leave one or hide a file.");
}

bool field_append_to_path(const TemplateField *field, Str text, Buffer *out, Error *err)
{
    bool has_pattern = field->date_pattern || field->number_pattern;
    if (field->reads_columns || formula_has_aggregates(field->formula)) {
        if (!text.data || !text.size)
            buffer_append_cstr(out, text.data ? "__EMPTY__" : "__HIVE_DEFAULT_PARTITION__");
        else if (has_pattern)
            buffer_append(out, text);
        else
            append_escaped(text, out);
        return true;
    }
    if (!text.data)
        return fail_at(err, ERROR_USAGE, field->piece.where, "%.*s is NULL",
                       STR_ARG(field->piece.source));
    bool is_callers = !has_pattern && formula_names(field->formula, "param.");
    for (size_t i = 0; i < text.size; i++)
        if (is_control(text.data[i]) || (is_callers && strchr("/\\", text.data[i])))
            return unfit_for_path(field, text, err);
    buffer_append(out, text);
    return true;
}

bool field_check_path(const TemplateField *field, Str path, size_t from, size_t to, Error *err)
{
    size_t start = from, end = to;
    while (start && path.data[start - 1] != '/')
        start--;
    while (end < path.size && path.data[end] != '/')
        end++;
    Str names = str_slice(path, start, end);
    bool starts_with_value = start == from;
    for (Str name; str_split(&names, '/', &name); starts_with_value = true)
        if (!name.size || str_equal(name, STR(".")) || str_equal(name, STR("..")) ||
            (starts_with_value && name.data[0] == '.'))
            return unfit_for_path(field, str_slice(path, from, to), err);
    return true;
}

size_t encoded_size(const Encoding *encoding, Str text)
{
    if (!encoding)
        return text.size;
    OWNED(Converter) converter = converter_from_utf8(encoding);
    SCOPED_BUFFER encoded = {0};
    converter_run_replacing(converter, text, &encoded);
    return encoded.size;
}

static bool unfit_for_record(const TemplateField *field, Str text, const char *why, Error *err)
{
    return fail_at(err, ERROR_DATA, field->piece.where, "%.*s gives \"%s\", which %s",
                   STR_ARG(field->piece.source), str_show(text).text, why);
}

static bool check_for_record(const TemplateField *field, Str text, const OutputFormat *format,
                             Error *err)
{
    Str pattern = field->piece.pattern;
    if (str_contains(text, STR("\n")) || str_contains(text, STR("\r")))
        return unfit_for_record(field, text, "holds a line break", err);
    bool is_outside = field->reads_columns || formula_has_aggregates(field->formula) ||
                      formula_names(field->formula, "param.");
    if (is_outside && type_is_string(formula_type(field->formula)) && format->delimiter.size &&
        format->kind != FORMAT_JSONL && str_contains(text, format->delimiter)) {
        unfit_for_record(field, text, "holds the delimiter", err);
        return error_hint(err, "Take it out with replace(), and write the record's own delimiters "
                               "outside the braces.");
    }
    bool is_padded = field->number_pattern && !str_contains(pattern, STR("#")) &&
                     !str_contains(pattern, STR(";")) && !str_contains(pattern, STR("'")) &&
                     str_starts_with(pattern, STR("00"));
    if (format->kind == FORMAT_FIXED && is_padded && text.size > pattern.size)
        return unfit_for_record(field, text, "is wider than its pattern", err);
    return true;
}

bool field_append_to_record(const TemplateField *field, Str text, const OutputFormat *format,
                            const Encoding *encoding, Buffer *out, Error *err)
{
    if (!text.data && format->kind == FORMAT_FIXED && !field->width) {
        fail_at(err, ERROR_DATA, field->piece.where, "%.*s is NULL, which would shift the record",
                STR_ARG(field->piece.source));
        return error_hint(err, "Give it a value with coalesce().");
    }
    text = text.data ? text : format->null_as;
    TRY(check_for_record(field, text, format, err));
    size_t size = field->width ? encoded_size(encoding, text) : 0;
    if (size > field->width)
        return unfit_for_record(field, text, "is too wide", err);
    size_t spaces = field->width ? (field->width - size) / encoded_size(encoding, STR(" ")) : 0;
    buffer_append_repeated(out, ' ', field->align == ALIGN_RIGHT ? spaces : 0);
    buffer_append(out, text);
    buffer_append_repeated(out, ' ', field->align == ALIGN_LEFT ? spaces : 0);
    return true;
}
