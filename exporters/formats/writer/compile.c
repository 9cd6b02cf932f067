/* compile.c: settles once, for each column, all that does not depend on its values. */
#include "formats/nested_text.h"
#include "formats/writer/internal.h"
#include "formats/writer/validate.h"
#include "values/date_slips.h"

static Str line_ending_of(const OutputFormat *format)
{
    static const char *const endings[] = {
        [LINE_ENDING_LF] = "\n", [LINE_ENDING_CRLF] = "\r\n", [LINE_ENDING_NONE] = ""};
    return str_of(endings[format->line_ending]);
}

static ColumnFormat format_of_column(const OutputFormat *format, const Field *field)
{
    ColumnFormat own = COLUMN_FORMAT_DEFAULTS;
    for (size_t i = 0; i < format->columns.count; i++)
        if (str_equal_fold(str_of(format->columns.items[i].column), str_of(field->name)))
            own = format->columns.items[i];
    own.column = field->name;
    own.name = own.name ? own.name : field->name;
    own.quoting = own.quoting == QUOTING_INHERITED ? format->quoting : own.quoting;
    return own;
}

static bool compile_pattern(ColumnWriter *column, Arena *arena, Error *err)
{
    Str pattern = str_of(column->format.pattern);
    TypeKind kind = column->type->kind;
    if (type_is_number(column->type))
        return number_pattern_compile(pattern, ROUND_HALF_UP, arena, &column->number_pattern, err);
    if (kind < TYPE_DATE || kind > TYPE_TIMESTAMP_TZ) {
        fail(err, ERROR_USAGE, "a format is for numbers and dates, not for %s",
             type_show(column->type).text);
        return error_hint(err, "CAST the column in the query.");
    }
    return date_pattern_compile_checked(pattern, arena, &column->date_pattern, err);
}

static bool compile_fill(const RowWriter *writer, ColumnWriter *column, Error *err)
{
    ColumnFormat *own = &column->format;
    own->fill = own->fill.size ? own->fill : STR(" ");
    if (own->align == ALIGN_BY_TYPE)
        own->align = type_is_number(column->type) ? ALIGN_RIGHT : ALIGN_LEFT;
    if (type_is_number(column->type) && ascii_is_digit(own->fill.data[0]) &&
        (own->align == ALIGN_LEFT || own->fill.data[0] != '0'))
        return fail(err, ERROR_USAGE, "filling with \"%s\" there would change the number",
                    str_show(own->fill).text);
    OWNED(Converter) converter = writer->encoding ? converter_from_utf8(writer->encoding) : NULL;
    SCOPED_BUFFER encoded = {0};
    if (converter)
        converter_run(converter, own->fill, &encoded);
    column->fill_size = converter ? encoded.size : own->fill.size;
    bool delimits =
        writer->format.delimiter.size && writer->format.delimiter.data[0] == own->fill.data[0];
    if (own->fill.size != 1 || own->fill.data[0] < ' ' || column->fill_size == 0 ||
        (delimits && writer->format.kind != FORMAT_FIXED))
        return fail(err, ERROR_USAGE,
                    "the fill must be one printable ASCII character, and not the delimiter");
    return true;
}

static bool is_texty(const Type *type)
{
    return type_layout(type) == LAYOUT_TEXT || type_is_nested(type);
}

/* Whether a boolean, a number or a time could hold a suspect byte or equal the NULL marker. */
static bool printed_text_is_suspect(const RowWriter *writer)
{
    for (size_t i = 0; i < SUSPECT_BYTES; i++) {
        char byte = writer->suspicion.bytes[i];
        if (ascii_is_digit(byte) || ascii_is_letter(byte) || (byte && strchr(" +-.:/_", byte)))
            return true;
    }
    Str marker = writer->suspicion.marker;
    const char *const words[] = {"true", "false", "NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_equal(marker, str_of(words[i])))
            return true;
    return marker.size && ascii_is_digit(marker.data[marker.size - 1]);
}

static bool compile_column(const RowWriter *writer, const Field *field, ColumnWriter *column,
                           Arena *arena, Error *err)
{
    const OutputFormat *format = &writer->format;
    *column = (ColumnWriter){.type = field->type, .format = format_of_column(format, field)};
    const ColumnFormat *own = &column->format;
    bool reworded = own->pattern || own->replace.count;
    column->padded = format->kind == FORMAT_FIXED || own->fill.size || own->align != ALIGN_BY_TYPE;
    column->inspected = is_texty(field->type) || reworded || printed_text_is_suspect(writer);
    column->always_quoted =
        own->quoting == QUOTING_ALL || (own->quoting == QUOTING_STRINGS && is_texty(field->type));
    if (format->kind == FORMAT_JSONL) {
        column->always_quoted =
            !type_is_nested(field->type) && (reworded || field->type->kind > TYPE_DOUBLE);
        column->inspected = column->always_quoted && (reworded || type_is_string(field->type));
    }
    TRY(validate_column(format, column, err));
    if ((!own->pattern || compile_pattern(column, arena, err)) &&
        (!column->padded || compile_fill(writer, column, err)))
        return true;
    error_set_context(err, "column \"%s\"", field->name);
    return error_place(err, own->where);
}

static void compile_suspicion(RowWriter *writer)
{
    const OutputFormat *format = &writer->format;
    Suspicion *suspicion = &writer->suspicion;
    if (format->kind == FORMAT_JSONL) {
        *suspicion = (Suspicion){.bytes = {'"', '\\'}};
        return;
    }
    if (format->kind == FORMAT_FIXED) {
        suspicion->marker = format->null_as.size ? format->null_as : (Str){0};
        return;
    }
    suspicion->bytes[0] = format->delimiter.data[0];
    suspicion->bytes[1] = (char)(quotes_anything(format) ? format->quote.data[0] : 0);
    suspicion->marker = format->kind == FORMAT_CONSOLE ? (Str){0} : format->null_as;
    if (format->escape.size) {
        suspicion->bytes[2] = format->escape.data[0];
        writer->escapes[(uint8_t)format->escape.data[0]] = true;
        writer->escapes[(uint8_t)format->delimiter.data[0]] = true;
    }
    if (format->escape.size && format->kind == FORMAT_HIVE) {
        /* Only the first two nested separators can be chosen; the others are control bytes. */
        suspicion->bytes[3] = format->separators[1];
        suspicion->bytes[4] = format->separators[2];
        for (size_t level = 1; level < format->separator_count; level++)
            writer->escapes[(uint8_t)format->separators[level]] = true;
    }
}

static void compile_notable(RowWriter *writer)
{
    const OutputFormat *format = &writer->format;
    memcpy(writer->notable, writer->escapes, sizeof writer->notable);
    writer->notable['\n'] = writer->notable['\r'] = true;
    if (format->delimiter.size)
        writer->notable[(uint8_t)format->delimiter.data[0]] = true;
    for (size_t level = 0; level < NESTING_LEVELS; level++)
        writer->notable[(uint8_t)format->separators[level]] = true;
}

/* What goes before column `index`, or ends the line if that is the number of columns. */
static Str punctuation_before(const RowWriter *writer, size_t index, Arena *arena)
{
    const OutputFormat *format = &writer->format;
    bool ends = index == writer->column_count;
    SCOPED_BUFFER text = {0};
    if (format->kind == FORMAT_JSONL) {
        buffer_append_cstr(&text, index == 0 ? "{" : ends ? "}" : ",");
        if (!ends) {
            json_append_string(str_of(writer->columns[index].format.name), &text);
            buffer_append_char(&text, ':');
        }
    } else if (index && (!ends || format->trailing_delimiter)) {
        buffer_append(&text, format->delimiter);
    }
    if (ends)
        buffer_append(&text, line_ending_of(format));
    return arena_copy(arena, buffer_str(&text));
}

static bool check_unique_keys(const RowWriter *writer, Error *err)
{
    for (size_t i = 0; i < writer->column_count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (strcmp(writer->columns[i].format.name, writer->columns[j].format.name) == 0) {
                fail(err, ERROR_USAGE, "two columns would share the JSON key \"%s\"",
                     writer->columns[i].format.name);
                return error_hint(err, "Give one of them an alias in the query.");
            }
        }
    }
    return true;
}

static ColumnWriter heading_of(const ColumnWriter *column)
{
    ColumnWriter heading = *column;
    heading.type = type_of(TYPE_STRING);
    heading.date_pattern = NULL;
    heading.number_pattern = NULL;
    heading.inspected = true;
    heading.always_quoted |= column->format.quoting == QUOTING_STRINGS;
    heading.format.implied_decimals = -1;
    heading.format.replace = (Properties){0};
    heading.format.fill = STR(" ");
    heading.format.width = column->padded ? column->format.width : 0;
    return heading;
}

/* The header is a row of strings, so that names are quoted and checked as values are. */
static bool compile_header(RowWriter *writer, Arena *arena, Error *err)
{
    RowWriter headings = *writer;
    headings.columns = ARENA_ARRAY(arena, ColumnWriter, writer->column_count);
    headings.suspicion.marker = (Str){0};
    Batch names = batch_new(writer->column_count, 1, arena);
    for (size_t i = 0; i < writer->column_count; i++) {
        headings.columns[i] = heading_of(&writer->columns[i]);
        Value name = {.text = arena_copy(arena, str_of(writer->columns[i].format.name))};
        names.columns[i] = vector_repeat(type_of(TYPE_STRING), name, 1, arena);
    }
    SCOPED_BUFFER line = {0};
    size_t bad_row;
    if (!row_writer_write(&headings, &names, arena, &line, NULL, &bad_row, err)) {
        err->kind = ERROR_USAGE;
        return error_context(err, "cannot write the header");
    }
    writer->header = arena_copy(arena, buffer_str(&line));
    return true;
}

static bool compile_encoding(RowWriter *writer, Arena *arena, Error *err)
{
    const OutputFormat *format = &writer->format;
    TRY(!format->encoding || encoding_find(format->encoding, arena, &writer->encoding, err));
    Str bom = UTF8_BOM;
    if (!writer->encoding) {
        writer->bom = format->bom ? bom : STR_EMPTY;
        return true;
    }
    OWNED(Converter) converter = converter_from_utf8(writer->encoding);
    SCOPED_BUFFER encoded = {0};
    const Str parts[] = {format->delimiter, format->quote, format->escape, format->null_as};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (converter_run(converter, parts[i], &encoded) < parts[i].size)
            return fail(err, ERROR_USAGE, "\"%s\" cannot be written in %s", str_show(parts[i]).text,
                        format->encoding);
    /* An encoding that has no byte order mark gets none: `excel` in windows-1252 is ordinary. */
    encoded.size = 0;
    if (format->bom || writer->encoding->needs_bom)
        converter_run(converter, bom, &encoded);
    writer->bom = arena_copy(arena, buffer_str(&encoded));
    return true;
}

bool row_writer_new(const OutputFormat *format, const Schema *schema, Arena *arena,
                    const RowWriter **out, Error *err)
{
    TRY(validate_format(format, schema, err));
    RowWriter *writer = ARENA_NEW(arena, RowWriter);
    writer->format = *format;
    writer->format.null_as = arena_copy(arena, format->null_as);
    writer->column_count = schema->count;
    writer->columns = ARENA_ARRAY(arena, ColumnWriter, schema->count);
    writer->header = STR_EMPTY;
    TRY(compile_encoding(writer, arena, err));
    compile_suspicion(writer);
    compile_notable(writer);
    for (size_t i = 0; i < schema->count; i++)
        TRY(compile_column(writer, &schema->items[i], &writer->columns[i], arena, err));
    writer->before = punctuation_before(writer, 0, arena);
    for (size_t i = 0; i < schema->count; i++) {
        writer->columns[i].after = punctuation_before(writer, i + 1, arena);
        writer->columns[i].is_last = i + 1 == schema->count && !format->trailing_delimiter;
    }
    writer->line_ending = line_ending_of(format);
    TRY(format->kind != FORMAT_JSONL || check_unique_keys(writer, err));
    TRY(!format->header || compile_header(writer, arena, err));
    *out = writer;
    return true;
}

Str row_writer_bom(const RowWriter *writer)
{
    return writer->bom;
}

Str row_writer_header(const RowWriter *writer)
{
    return writer->header;
}
