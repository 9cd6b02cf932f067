#include "formats/writer/validate.h"

#include "base/limits.h"
#include "base/suggest.h"
#include "formats/serde.h"
#include "formats/survey.h"

/* An empty mark is one that the format does not have. */
static bool holds_mark(Str text, Str mark)
{
    return mark.size && str_contains(text, mark);
}

bool quotes_anything(const OutputFormat *format)
{
    bool quotes = format->quoting != QUOTING_NONE;
    for (size_t i = 0; i < format->columns.count; i++)
        quotes |= format->columns.items[i].quoting < QUOTING_NONE;
    return quotes;
}

static const char *punctuation_fault(const OutputFormat *format)
{
    bool quotes = quotes_anything(format);
    if (format->delimiter.size == 0 && format->kind != FORMAT_FIXED)
        return "the delimiter is empty";
    if (format->quote.size != 1)
        return "the quote is not one ASCII character";
    if (format->escape.size > 1)
        return "the escape is not one ASCII character";
    if (holds_line_break(format->delimiter) || holds_line_break(format->quote) ||
        holds_line_break(format->escape) || holds_line_break(format->null_as))
        return "the delimiter, quote, escape or NULL marker holds a line break";
    if ((quotes && holds_mark(format->delimiter, format->quote)) ||
        holds_mark(format->delimiter, format->escape))
        return "the delimiter holds the quote or the escape";
    if (holds_mark(format->null_as, format->delimiter) ||
        (quotes && str_starts_with(format->null_as, format->quote)))
        return "the NULL marker holds the delimiter or starts with the quote";
    if (format->kind == FORMAT_FIXED && (quotes || format->escape.size))
        return "fixed-width fields cannot be quoted or escaped";
    return NULL;
}

static const char *jsonl_fault(const OutputFormat *format)
{
    OutputFormat plain = output_format_defaults(FORMAT_JSONL);
    if (format->header)
        return "JSON lines have no header";
    if (!str_equal(format->delimiter, plain.delimiter) || !str_equal(format->quote, plain.quote) ||
        !str_equal(format->null_as, plain.null_as) || format->escape.size ||
        quotes_anything(format) || format->trailing_delimiter)
        return "JSON lines have their own delimiter, quoting, escape and NULL";
    return NULL;
}

static bool check_column_exists(const ColumnFormat *column, const Schema *schema, Error *err)
{
    if (fields_find(schema->items, schema->count, str_of(column->column)) != STR_NOT_FOUND)
        return true;
    Suggestion nearest = suggestion_for(str_of(column->column));
    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < schema->count; i++) {
        suggestion_offer(&nearest, schema->items[i].name);
        buffer_printf(&names, "%s\"%s\"", i ? ", " : "", schema->items[i].name);
    }
    fail_at(err, ERROR_USAGE, column->where, "the query has no column \"%s\"", column->column);
    error_set_detail(err, "Its columns are %s.", buffer_cstr(&names));
    return error_suggest(err, &nearest);
}

bool validate_format(const OutputFormat *format, const Schema *schema, Error *err)
{
    const char *fault =
        format->kind == FORMAT_JSONL ? jsonl_fault(format) : punctuation_fault(format);
    /* Hive writes whatever it is told, as long as there is a delimiter. */
    if (fault && !(format->like_hive && format->kind == FORMAT_HIVE && format->delimiter.size))
        return fail(err, ERROR_USAGE, "cannot write this format: %s", fault);
    for (size_t i = 0; i < format->columns.count; i++)
        TRY(check_column_exists(&format->columns.items[i], schema, err));
    return true;
}

static const char *column_fault(const OutputFormat *format, const ColumnWriter *column)
{
    const ColumnFormat *own = &column->format;
    const Type *type = column->type;
    if (own->width == 0 && (column->padded || own->truncate))
        return "needs a width";
    if (own->width > LIMIT_LINE_BYTES)
        return "is wider than a line may be";
    if (column->padded &&
        (format->kind == FORMAT_JSONL || format->escape.size || own->quoting != QUOTING_NONE))
        return "cannot be both padded and quoted or escaped";
    if (own->truncate && !type_is_string(type))
        return "is not text, and only text may be truncated";
    if (own->implied_decimals >= 0 && (own->pattern || !type_is_exact(type)))
        return "can have implied decimals only if it is an integer or a DECIMAL, with no format";
    if (own->replace.count && !type_is_string(type) && !own->pattern && !type_is_number(type))
        return "cannot have characters replaced unless it is text, a number or has a format";
    if (format->kind == FORMAT_HIVE && lazy_levels(type) > format->separator_count)
        return "is nested too deeply for Hive's separators";
    return NULL;
}

bool validate_column(const OutputFormat *format, const ColumnWriter *column, Error *err)
{
    const char *fault = column_fault(format, column);
    return !fault || fail_at(err, ERROR_USAGE, column->format.where, "column \"%s\" (%s) %s",
                             column->format.column, type_show(column->type).text, fault);
}
