/* protect.c: makes sure that a reader gets each value back: by quoting it, by escaping it or,
 * where the format can do neither, by refusing it. */
#include "formats/nested_text.h"
#include "formats/survey.h"
#include "formats/writer/internal.h"

#define QUOTING_HINT                                                                               \
    "Use a format that quotes (format: csv, or OpenCSVSerde), an escape (escape: '\\', or "        \
    "ESCAPED BY), or regexp_replace() in the query."

static bool refuse_line_break(Writing *writing, const Cells *cells, size_t row, Str text,
                              Error *err)
{
    const OutputFormat *format = &writing->writer->format;
    cell_refuse(writing, cells, row, text, "holds a line break", err);
    if (format->kind == FORMAT_FIXED)
        return error_hint(err,
                          "Take it out with the column's `replace`, or with regexp_replace().");
    if (format->kind == FORMAT_CONSOLE)
        return error_hint(err, "SET hive.cli.print.escape.crlf=true, take it out with "
                               "regexp_replace(), or write a format that quotes.");
    if (format->escape.size)
        return error_hint(err, "Add the SerDe property 'serialization.escape.crlf'='true'.");
    return error_hint(err, QUOTING_HINT);
}

static bool refuse_marker(Writing *writing, const Cells *cells, size_t row, Str text, Error *err)
{
    cell_refuse(writing, cells, row, text, "would be read as NULL", err);
    return error_hint(err, "Choose another NULL marker (null_as, or NULL DEFINED AS), or a format "
                           "that quotes.");
}

/* The escape that goes before a line break's letter, or 0 if there is none. */
static char line_break_escape(const OutputFormat *format)
{
    if (!format->escape_line_breaks)
        return 0;
    return (char)(format->escape.size              ? format->escape.data[0]
                  : format->kind == FORMAT_CONSOLE ? '\\'
                                                   : 0);
}

bool append_unquoted(Writing *writing, const Cells *cells, size_t row, Str text, Str separators,
                     Error *err)
{
    const RowWriter *writer = writing->writer;
    const OutputFormat *format = &writer->format;
    bool bare = cells->column->format.quoting == QUOTING_NONE, checked = !format->like_hive;
    char *start = buffer_reserve(&writing->spare, 2 * text.size), *end = start;
    for (size_t at = 0; at < text.size; at++) {
        char c = text.data[at];
        if (LIKELY(!writer->notable[(uint8_t)c])) {
            *end++ = c;
            continue;
        }
        if (bare && is_line_break(c) && line_break_escape(format)) {
            *end++ = line_break_escape(format);
            c = c == '\n' ? 'n' : 'r';
        } else if (bare && writer->escapes[(uint8_t)c]) {
            *end++ = format->escape.data[0];
        } else if (checked && bare && is_line_break(c) && writer->line_ending.size) {
            return refuse_line_break(writing, cells, row, text, err);
        } else if (checked &&
                   ((bare && delimiter_starts_at(format, cells->column, str_skip(text, at))) ||
                    memchr(separators.data, c, separators.size))) {
            cell_refuse(writing, cells, row, text, "holds the delimiter", err);
            return error_hint(err, QUOTING_HINT);
        }
        *end++ = c;
    }
    Str written = {start, (size_t)(end - start)};
    if (checked && written.size && is_marker(writer, written))
        return refuse_marker(writing, cells, row, text, err);
    writing->spare.size += written.size;
    return true;
}

static bool escape_cell(Writing *writing, Cells *cells, size_t row, Error *err)
{
    if (writing->writer->format.kind == FORMAT_JSONL)
        json_append_escaped(cells->texts[row], &writing->spare);
    else
        TRY(append_unquoted(writing, cells, row, cells->texts[row], STR_EMPTY, err));
    cell_take_spare(writing, cells, row);
    return true;
}

static bool is_plain_number(Str text)
{
    size_t points = 0, at = 1;
    for (; at < text.size && (ascii_is_digit(text.data[at]) || text.data[at] == '.'); at++)
        points += text.data[at] == '.';
    return text.data[0] == '-' && at == text.size && points <= 1 && text.size > 1 + points;
}

/* A spreadsheet runs such a cell even inside quotes; an apostrophe before it keeps it text. */
static void disarm_formulas(Writing *writing, Cells *cells)
{
    static const bool starts_formula[256] = {
        ['='] = true,  ['+'] = true,  ['-'] = true, ['@'] = true,
        ['\t'] = true, ['\r'] = true, ['\n'] = true};
    for (size_t row = 0; row < cells->rows; row++) {
        Str text = cells->texts[row], start = text;
        while (start.size && start.data[0] == ' ')
            start = str_skip(start, 1);
        if (start.size && starts_formula[(uint8_t)start.data[0]] && !is_plain_number(start)) {
            buffer_append_char(&writing->spare, '\'');
            buffer_append(&writing->spare, text);
            cell_take_spare(writing, cells, row);
        }
    }
}

static void quote_every_value(Writing *writing, Cells *cells)
{
    cells->quoted = ARENA_UNINIT(writing->scratch, bool, cells->rows);
    memset(cells->quoted, true, cells->rows);
    for (size_t row = 0; cells->nulls && row < cells->rows; row++)
        cells->quoted[row] = !cells->nulls[row];
}

/* JSON has no NaN or Infinity, so they are strings, as Hive's JsonSerDe writes them. */
static void quote_non_numbers(Writing *writing, Cells *cells)
{
    cells->quoted = ARENA_ARRAY(writing->scratch, bool, cells->rows);
    for (size_t row = 0; row < cells->rows; row++) {
        Str text = cells->texts[row];
        cells->quoted[row] = text.size && !ascii_is_digit(text.data[text.size - 1]);
    }
}

/* Its items were protected one by one as they were printed. */
static bool is_lazy_nested(const OutputFormat *format, const ColumnWriter *column)
{
    return format->kind == FORMAT_HIVE && type_is_nested(column->type) &&
           column->format.quoting == QUOTING_NONE;
}

bool cells_protect(Writing *writing, Cells *cells, Error *err)
{
    const RowWriter *writer = writing->writer;
    const ColumnWriter *column = cells->column;
    if (writer->format.kind == FORMAT_EXCEL && type_layout(column->type) == LAYOUT_TEXT)
        disarm_formulas(writing, cells);
    if (column->always_quoted)
        quote_every_value(writing, cells);
    else if (writer->format.kind == FORMAT_JSONL && type_layout(column->type) == LAYOUT_REAL)
        quote_non_numbers(writing, cells);
    if (!column->inspected || is_lazy_nested(&writer->format, column))
        return true;
    uint32_t *suspects = ARENA_UNINIT(writing->scratch, uint32_t, cells->rows + 1);
    size_t count =
        SIMD_CALL(find_suspects)(&writer->suspicion, cells->texts, cells->rows, suspects);
    if (count && writer->format.kind != FORMAT_JSONL && column->format.quoting != QUOTING_NONE) {
        SIMD_CALL(quote_suspects)(writing, cells, suspects, count);
        return true;
    }
    for (size_t i = 0; i < count; i++)
        TRY(cell_is_null(cells, suspects[i]) || escape_cell(writing, cells, suspects[i], err));
    return true;
}
