/* inspect.c: what the first lines of a separated file say about all of it: whether it has a header,
 * how many fields its rows have, and whether it is of the declared form at all. */
#include "formats/input/sample.h"
#include "formats/spelling.h"

#define SAMPLE_ROWS 12

static Sample take_sample(const Reader *reader, Str lines, Arena *scratch)
{
    Sample sample = {.reading = {.reader = reader,
                                 .text = lines,
                                 .survey = {.has_cr = true},
                                 .width = reader->request.column_count},
                     .columns = reader->request.columns,
                     .column_count = reader->request.column_count};
    sample.grid = grid_scan(&sample.reading, reader->dialect, SAMPLE_ROWS, scratch);
    sample.grid.rows = MIN(sample.grid.rows, SAMPLE_ROWS);
    return sample;
}

/* A value may well equal a name of one letter by chance. */
static bool has_telling_name(const Sample *sample, size_t column)
{
    return strlen(sample->columns[column].name) > 1;
}

static Str without_quotes(Str text)
{
    text = str_trim(text);
    return text.size > 1 && text.data[0] == '"' ? str_slice(text, 1, text.size - 1) : text;
}

/* `hive -e` prints "table.column". */
static bool spells(const Sample *sample, size_t row, size_t field, size_t column)
{
    Str text = grid_field(&sample->reading, &sample->grid, row, field);
    Str name = str_of(sample->columns[column].name);
    if (str_equal(text, sample->reading.reader->rules.lazy.null_marker))
        return false;
    const char *dot = memchr(text.data, '.', text.size);
    return (has_telling_name(sample, column) ? names_are_alike(text, name)
                                             : str_equal_fold(without_quotes(text), name)) ||
           (dot && str_equal_fold(str_skip(text, (size_t)(dot + 1 - text.data)), name));
}

static bool is_header(const Sample *sample, size_t row)
{
    size_t width = grid_width(&sample->grid, row);
    for (size_t i = 0; i < MIN(width, sample->column_count); i++)
        if (!spells(sample, row, i, i))
            return false;
    return true;
}

static size_t column_spelt(const Sample *sample, size_t row, size_t field)
{
    if (field < sample->column_count && spells(sample, row, field, field))
        return field;
    for (size_t column = 0; column < sample->column_count; column++)
        if (spells(sample, row, field, column))
            return column;
    return STR_NOT_FOUND;
}

/* A line that is mostly column names is a header, and one out of place means shifted columns. */
static bool check_order(const Sample *sample, size_t row, Error *err)
{
    size_t width = MIN(grid_width(&sample->grid, row), 2 * sample->column_count);
    size_t named = 0, telling = 0, misplaced = STR_NOT_FOUND, belongs = 0;
    for (size_t field = 0; field < width && field - named <= 2; field++) {
        size_t column = column_spelt(sample, row, field);
        named += column != STR_NOT_FOUND;
        telling += column != STR_NOT_FOUND && has_telling_name(sample, column);
        if (column != STR_NOT_FOUND && column != field && misplaced == STR_NOT_FOUND &&
            (column >= width || !spells(sample, row, column, column))) {
            misplaced = field;
            belongs = column;
        }
    }
    size_t shared = MIN(width, sample->column_count);
    if (misplaced == STR_NOT_FOUND || named < 2 || (named < shared && 2 * telling <= shared))
        return true;
    fail_at(err, ERROR_DATA, line_of(sample, row),
            "the header has \"%s\" as field %zu, but it is column %zu of the table",
            sample->columns[belongs].name, misplaced + 1, belongs + 1);
    return error_hint(err, "Fields are read by position. Declare the columns in the file's order.");
}

static bool check_no_title(const Sample *sample, size_t first, Error *err)
{
    for (size_t row = first + 1; row < sample->grid.rows; row++) {
        if (grid_width(&sample->grid, row) > 1 && is_header(sample, row)) {
            fail_at(err, ERROR_DATA, line_of(sample, row),
                    "the header is not the file's first line");
            error_set_detail(err, "Above it is: %s", str_show(sample_line(sample, first)).text);
            return error_hint(err, "Skip every line down to this one with TBLPROPERTIES "
                                   "('skip.header.line.count' = 'N').");
        }
    }
    return true;
}

/* Dropping a line that names only most of the columns would be a guess, and so would keeping it. */
static bool check_not_nearly_header(const Sample *sample, size_t row, Error *err)
{
    size_t width = MIN(grid_width(&sample->grid, row), sample->column_count), named = 0, odd = 0;
    for (size_t i = width; i--;) {
        bool spelt = spells(sample, row, i, i);
        named += spelt && has_telling_name(sample, i);
        odd = spelt ? odd : i;
    }
    if (named < 2 || 2 * named <= width)
        return true;
    fail_at(err, ERROR_DATA, line_of(sample, row),
            "the line looks like a header, but has \"%s\" for column \"%s\"",
            str_show(grid_field(&sample->reading, &sample->grid, row, odd)).text,
            sample->columns[odd].name);
    return error_hint(err, "Rename the column, or skip the line with TBLPROPERTIES "
                           "('skip.header.line.count' = '1').");
}

/* Of the first line that is not blank. One name alone may be a title. */
static bool find_header(const Sample *sample, size_t row, bool *found, Error *err)
{
    const Grid *grid = &sample->grid;
    *found = is_header(sample, row) &&
             (grid_width(grid, row) > 1 || grid->rows == row + 1 || grid_width(grid, row + 1) == 1);
    if (*found)
        return true;
    TRY(check_no_title(sample, row, err) && check_order(sample, row, err));
    return sample->reading.reader->layout.has_header || check_not_nearly_header(sample, row, err);
}

static size_t skip_blanks(const Sample *sample, size_t row)
{
    while (row < sample->grid.rows && sample->reading.reader->layout.skips_blank_lines &&
           grid_is_blank(&sample->reading, &sample->grid, row))
        row++;
    return row;
}

static size_t width_of_file(const Sample *sample, size_t row, const Inspection *seen)
{
    size_t width = grid_width(&sample->grid, row);
    if (sample->reading.reader->rules.lazy.last_takes_rest)
        return MIN(width, sample->column_count);
    /* A value that has no name in the header is no new column, but a value cut in two. */
    bool overflows = seen->header && width > seen->header_width &&
                     grid_field(&sample->reading, &sample->grid, row, width - 1).size;
    return overflows ? seen->header_width : width;
}

/* Sets seen->shape.width unless the sample ends before the first row. */
static bool inspect_sample(const Sample *sample, Inspection *seen, Error *err)
{
    const Reader *reader = sample->reading.reader;
    bool careful =
        !reader->rules.like_hive && !reader->request.rows_only && sample->column_count > 1;
    size_t first = skip_blanks(sample, 0), row = first, rows = sample->grid.rows;
    if (row < rows && !seen->header) {
        TRY(!careful || find_header(sample, row, &seen->header, err));
        seen->header |= reader->layout.has_header;
        if (seen->header)
            seen->header_width = grid_width(&sample->grid, row);
        if (seen->header && careful)
            seen->shape.header = header_line_of(sample_line(sample, row), is_header(sample, row));
        row = seen->header ? skip_blanks(sample, row + 1) : row;
    }
    if (careful && first < row)
        TRY(sample_check_separator(sample, first, err) &&
            (row == rows || sample_check_dressing(sample, first, row, err)));
    seen->skip += sample->grid.starts[row];
    if (row == rows)
        return true;
    seen->shape.width = width_of_file(sample, row, seen);
    if (!careful || seen->shape.width == sample->column_count)
        return true;
    /* Rows that are no wider than their header have had no value cut in two. */
    return sample_check_separator(sample, row, err) &&
           (seen->shape.width <= seen->header_width || sample_check_numbers(sample, row, err));
}

bool reader_inspect(const Reader *reader, Str lines, Arena *scratch, Inspection *seen, Error *err)
{
    seen->skip = 0;
    seen->shape.width = reader->dialect ? 0 : reader->request.column_count;
    while (seen->shape.width == 0 && seen->skip < lines.size) {
        ArenaMark mark = arena_mark(scratch);
        Str before = {lines.data, seen->skip};
        Sample sample = take_sample(reader, str_skip(lines, seen->skip), scratch);
        if (!inspect_sample(&sample, seen, err)) {
            err->line += SIMD_CALL(count_line_ends)(before);
            return false;
        }
        arena_release(scratch, mark);
    }
    return true;
}

bool reader_inspect_skipped(const Reader *reader, Str lines, Arena *scratch, Inspection *seen,
                            Error *err)
{
    if (!reader->dialect || reader->rules.like_hive || lines.size == 0)
        return true;
    Sample sample = take_sample(reader, lines, scratch);
    for (size_t row = 0; row < sample.grid.rows; row++) {
        TRY(check_order(&sample, row, err));
        size_t width = grid_width(&sample.grid, row);
        Str line = sample_line(&sample, row);
        if (sample.column_count > 1 && width > 1 &&
            !has_only_separators(reader->dialect, line, width)) {
            seen->shape.header = header_line_of(line, is_header(&sample, row));
            seen->header_width = width;
        }
    }
    return true;
}
