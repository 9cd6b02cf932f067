/* strays.c: what spreadsheets and `cat` leave among a file's rows, and would pass for data. */
#include <xxhash.h>

#include "formats/input/grid.h"

HeaderLine header_line_of(Str line, bool names_columns)
{
    return (HeaderLine){line.size, XXH3_64bits(line.data, line.size), names_columns};
}

void grid_drop_boms(const Reading *reading, Grid *grid)
{
    for (size_t row = 0; row < grid->rows; row++) {
        Str first = grid_field(reading, grid, row, 0);
        if (UNLIKELY(first.data[0] == UTF8_BOM.data[0]))
            grid->starts[row] += (uint32_t)(first.size - str_without_bom(first).size);
    }
}

static void settle_second_header(const Reading *reading, size_t row, BadRows *bad)
{
    if (reading->header.names_columns) {
        reading->reader->request.runtime->counters.headers_skipped++;
        bad_rows_skip(bad, row);
        return;
    }
    Error err;
    fail(&err, ERROR_DATA, "the line repeats the file's header");
    error_set_hint(&err, "If files were joined, put them in the table's directory one by one.");
    bad_rows_add(bad, row, &err);
}

/* A spreadsheet saves an empty row so, and a program saves a row of NULLs so. */
static void settle_empty_row(const Reader *reader, size_t row, BadRows *bad)
{
    if (reader->empty_rows == EMPTY_ROWS_SKIP) {
        bad_rows_skip(bad, row);
        return;
    }
    Error err;
    fail(&err, ERROR_DATA, "the line has only separators, so it may be an empty row or NULLs");
    error_set_hint(&err, "Set TBLPROPERTIES ('" EMPTY_ROWS_PROPERTY "' = 'skip'), or 'keep'.");
    bad_rows_add(bad, row, &err);
}

void grid_find_strays(const Reading *reading, const Grid *grid, BadRows *bad)
{
    const Reader *reader = reading->reader;
    HeaderLine header = reading->header;
    const Dialect dialect = *reader->dialect;
    /* Only programs write Ctrl-A, and a file from Hive has no header. */
    bool minds_empty = reader->empty_rows == EMPTY_ROWS_SKIP ||
                       (reader->empty_rows == EMPTY_ROWS_ASK && header.size &&
                        !str_equal(dialect.delimiter, STR("\1")));
    for (size_t row = 0; (header.size || minds_empty) && row < grid->rows; row++) {
        uint32_t start = grid->starts[row], end = grid->marks[grid->firsts[row + 1] - 1];
        Str line = str_slice(reading->text, start, end);
        if (UNLIKELY(line.size == 0))
            continue;
        if (UNLIKELY(line.size == header.size) && XXH3_64bits(line.data, line.size) == header.hash)
            settle_second_header(reading, row, bad);
        else if (UNLIKELY(has_only_separators(&dialect, line, grid_width(grid, row))) &&
                 minds_empty)
            settle_empty_row(reader, row, bad);
    }
}

bool empty_rows_of(const Properties *properties, EmptyRows *out, Error *err)
{
    const Property *choice = properties_find(properties, EMPTY_ROWS_PROPERTY);
    *out = !choice                                      ? EMPTY_ROWS_ASK
           : str_equal_fold(choice->value, STR("skip")) ? EMPTY_ROWS_SKIP
                                                        : EMPTY_ROWS_KEEP;
    return *out != EMPTY_ROWS_KEEP || str_equal_fold(choice->value, STR("keep")) ||
           fail_at(err, ERROR_USAGE, choice->where, "\"%s\" must be skip or keep, not \"%s\"",
                   choice->key, str_show(choice->value).text);
}
