/* separator.c: notices a file that is not separated in the way that its table declares. */
#include <stdio.h>

#include "formats/input/sample.h"
#include "formats/spelling.h"

#define SAMPLE_BYTES (64 * KIB)
#define CANDIDATE_BYTES 256 /* How far into the first line an unusual separator is looked for. */

static size_t count_fields(Str line, Str separator)
{
    size_t count = 1;
    bool quoted = false;
    line.size = MIN(line.size, SAMPLE_BYTES);
    for (size_t at = 0; at < line.size; at++) {
        quoted ^= line.data[at] == '"';
        if (!quoted && line.data[at] == separator.data[0] &&
            str_starts_with(str_skip(line, at), separator)) {
            count++;
            at += separator.size - 1;
        }
    }
    return count;
}

static bool separates_items(const Sample *sample, Str separator)
{
    const LazyFormat *lazy = &sample->reading.reader->rules.lazy;
    for (size_t i = 0; separator.size == 1 && i < sample->column_count; i++)
        if (type_is_nested(sample->columns[i].type))
            return memchr(lazy->separators + 1, separator.data[0], lazy->separator_count - 1);
    return false;
}

/* How `other` would split the lines. */
typedef struct Fit {
    size_t width;   /* Of the first. */
    bool most, all; /* Of the lines have as many fields. */
} Fit;

static Fit try_separator(const Sample *sample, size_t first, Str other)
{
    if (str_equal(other, sample->reading.reader->dialect->delimiter) ||
        separates_items(sample, other))
        return (Fit){.width = 1};
    size_t width = count_fields(sample_line(sample, first), other), lines = 0, agreeing = 0;
    for (size_t row = first; width > 1 && row < sample->grid.rows; row++) {
        lines += !grid_is_blank(&sample->reading, &sample->grid, row);
        agreeing += count_fields(sample_line(sample, row), other) == width;
    }
    return (Fit){width, 2 * agreeing > lines, width > 1 && agreeing >= lines};
}

static Shown spell(Str separator)
{
    Shown spelling = str_show(separator);
    char byte = separator.data[0];
    if (separator.size == 1 && (byte & 0x80))
        snprintf(spelling.text, sizeof spelling.text, "%d", (int8_t)byte);
    else if (separator.size == 1 && byte < ' ' && byte != '\t')
        snprintf(spelling.text, sizeof spelling.text, "\\%03o", byte);
    return spelling;
}

static bool refuse_separator(const Sample *sample, size_t row, Str seen, Error *err)
{
    const Reader *reader = sample->reading.reader;
    fail_at(err, ERROR_DATA, line_of(sample, row),
            "the file seems to be separated by \"%s\", not by \"%s\"", str_show(seen).text,
            str_show(reader->dialect->delimiter).text);
    error_set_detail(err, "The line is: %s", str_show(sample_line(sample, row)).text);
    SerdeKind kind = serde_kind(reader->request.serde);
    if (kind == SERDE_CSV || (kind == SERDE_OPENCSV && seen.size > 1))
        return error_hint(err, "Declare it with USING csv OPTIONS (sep '%s').", spell(seen).text);
    if (kind == SERDE_OPENCSV)
        return error_hint(err, "Declare it with SERDEPROPERTIES ('separatorChar' = '%s').",
                          spell(seen).text);
    if (seen.size > 1)
        return error_hint(err, "Declare it with MultiDelimitSerDe and 'field.delim' = '%s'.",
                          spell(seen).text);
    return error_hint(err, "Declare it with ROW FORMAT DELIMITED FIELDS TERMINATED BY '%s'.",
                      spell(seen).text);
}

/* The size of the character that starts `text`, if it is a symbol seldom found inside a value. */
static size_t symbol_size(Str text)
{
    uint8_t lead = (uint8_t)text.data[0];
    if (lead < 0x80)
        return !is_name_character((char)lead) && !(lead && strchr("\"'.-_/@()", lead));
    size_t size = lead == 0xE2 ? 3 : lead == 0xC2 || str_starts_with(text, STR("\u00FE")) ? 2 : 0;
    return lead == 0xFE ? 1 : size <= text.size ? size : 0;
}

/* A run of symbols that gives every line just the table's columns; else empty. */
static Str find_unusual(const Sample *sample, size_t row)
{
    Str line = sample_line(sample, row);
    for (size_t at = 0; at < MIN(line.size, CANDIDATE_BYTES); at++) {
        Str run = {line.data + at, 0};
        for (size_t size; at + run.size < line.size && run.size < 4 &&
                          (size = symbol_size(str_skip(line, at + run.size)));) {
            run.size += size;
            Fit fit = try_separator(sample, row, run);
            if (fit.all && fit.width == sample->column_count)
                return run;
        }
    }
    return STR_EMPTY;
}

bool sample_check_separator(const Sample *sample, size_t row, Error *err)
{
    static const char usual[] = "\1\t|;,";
    size_t width = grid_width(&sample->grid, row), columns = sample->column_count;
    char declared = sample->reading.reader->dialect->delimiter.data[0];
    Str doubled = {(char[]){declared, declared}, 2}, likely = STR_EMPTY;
    if (width == 2 * columns - 1 && try_separator(sample, row, doubled).width == columns)
        return refuse_separator(sample, row, doubled, err);
    for (const char *other = usual; *other && width < columns; other++) {
        Fit fit = try_separator(sample, row, (Str){other, 1});
        if (fit.width == columns)
            return refuse_separator(sample, row, (Str){other, 1}, err);
        if (width == 1 && fit.most && !likely.size)
            likely = (Str){other, 1};
    }
    Str unusual = width == 1 ? find_unusual(sample, row) : STR_EMPTY;
    likely = unusual.size ? unusual : likely;
    return !likely.size || refuse_separator(sample, row, likely, err);
}

static size_t count_starting(const Sample *sample, size_t row, size_t from, Str start)
{
    size_t count = 0;
    for (size_t i = from; i < grid_width(&sample->grid, row); i++)
        count += str_starts_with(grid_field(&sample->reading, &sample->grid, row, i), start);
    return count;
}

bool sample_check_dressing(const Sample *sample, size_t header, size_t row, Error *err)
{
    const Dialect *dialect = sample->reading.reader->dialect;
    size_t width = grid_width(&sample->grid, header);
    if (!dialect->quoted && count_starting(sample, header, 0, STR("\"")) == width &&
        count_starting(sample, row, 0, STR("\""))) {
        fail_at(err, ERROR_DATA, line_of(sample, row), "the file's values seem to be quoted");
        error_set_detail(err, "The line is: %s", str_show(sample_line(sample, row)).text);
        return error_hint(err, QUOTES_HINT);
    }
    size_t spaced = count_starting(sample, row, 1, STR(" "));
    spaced -= dialect->quoted ? count_starting(sample, row, 1, STR(" \"")) : 0;
    if (width == 1 || count_starting(sample, header, 1, STR(" ")) < width - 1 || spaced == 0)
        return true;
    char separator[DELIMITER_MAX_BYTES + 1];
    memcpy(separator, dialect->delimiter.data, dialect->delimiter.size);
    separator[dialect->delimiter.size] = ' ';
    return refuse_separator(sample, row, (Str){separator, dialect->delimiter.size + 1}, err);
}

static bool is_digits(Str text)
{
    for (size_t at = 0; at < text.size; at++)
        TRY(ascii_is_digit(text.data[at]));
    return text.size > 0;
}

static bool could_lead_thousands(Str digits)
{
    return digits.size <= 3 && digits.data[0] != '0';
}

/* As "12,50", "1.234,50" and "1,234.50" are, in each row that is as wide as the first. */
static bool is_cut_number(const Sample *sample, size_t first, size_t field)
{
    const Grid *grid = &sample->grid;
    for (size_t row = first; row < grid->rows; row++) {
        if (grid_width(grid, row) != grid_width(grid, first))
            continue;
        Str front = str_trim(grid_field(&sample->reading, grid, row, field)), head = {0};
        Str back = str_trim(grid_field(&sample->reading, grid, row, field + 1));
        Str thousands = str_skip(front, str_starts_with(front, STR("-")));
        str_split(&thousands, '.', &front);
        str_split(&back, '.', &head);
        TRY(is_digits(front) && is_digits(head));
        /* With three decimals declared, "1.234" is whole as it stands. */
        TRY(!thousands.data || (thousands.size == 3 && !back.data && could_lead_thousands(front) &&
                                sample->columns[field].type->scale != 3));
        TRY(!back.data || (head.size == 3 && could_lead_thousands(front)));
    }
    return true;
}

bool sample_check_numbers(const Sample *sample, size_t row, Error *err)
{
    if (grid_width(&sample->grid, row) <= sample->column_count ||
        !str_equal(sample->reading.reader->dialect->delimiter, STR(",")))
        return true;
    for (size_t column = 0; column < sample->column_count; column++) {
        const Type *type = sample->columns[column].type;
        bool has_fraction =
            type_layout(type) == LAYOUT_REAL || (type->kind == TYPE_DECIMAL && type->scale > 0);
        if (!has_fraction || !is_cut_number(sample, row, column))
            continue;
        fail_at(err, ERROR_DATA, line_of(sample, row),
                "the numbers of column \"%s\" seem to hold a comma, which cuts them in two",
                sample->columns[column].name);
        error_set_detail(err, "The line is: %s", str_show(sample_line(sample, row)).text);
        return error_hint(err, "Write them with a decimal point and no other mark. If the file "
                               "really has more columns than the table, declare them.");
    }
    return true;
}
