/* separated.c: from a grid of marks to the wanted columns' texts, for delimited files and CSV. */
#include "formats/input/grid.h"

static void refuse_width(const Reading *reading, Str line, size_t width, size_t row, BadRows *bad)
{
    const Dialect *dialect = reading->reader->dialect;
    bool first_is_short = !reading->frames && reading->width < width &&
                          width == reading->reader->request.column_count;
    Error err;
    fail(&err, ERROR_DATA, "the %s has %zu field%s, but %s %zu",
         reading->frames ? "record" : "line", width, width == 1 ? "" : "s",
         reading->frames ? "the table has" : "the file's first row has", reading->width);
    if (!dialect->quoted && memchr(line.data, '"', line.size))
        error_set_hint(&err, QUOTES_HINT);
    else if (first_is_short && reading->header.size)
        error_set_hint(&err, "The first row is short: one of its values may hold a line break.");
    else if (first_is_short)
        error_set_hint(&err, "If the file starts with a title, skip it with TBLPROPERTIES "
                             "('skip.header.line.count' = 'N').");
    else if (width > reading->width)
        error_set_hint(&err, "A value may hold the separator \"%s\".",
                       str_show(dialect->delimiter).text);
    else if (!reading->frames)
        error_set_hint(&err, "A value may hold a line break, or the file may be cut short. For a "
                             "footer, set TBLPROPERTIES ('skip.footer.line.count' = 'N').");
    bad_rows_add(bad, row, &err);
}

static void check_widths(const Reading *reading, const Grid *grid, BadRows *bad)
{
    const Reader *reader = reading->reader;
    bool skips_blanks = reader->layout.skips_blank_lines && !reading->frames;
    for (size_t row = 0; row < grid->rows; row++) {
        size_t width = grid_width(grid, row);
        if (reader->rules.lazy.last_takes_rest)
            width = MIN(width, reader->request.column_count);
        if (skips_blanks && grid_is_blank(reading, grid, row))
            bad_rows_skip(bad, row);
        else if (width != reading->width && !reader->rules.like_hive)
            refuse_width(reading,
                         str_slice(reading->text, grid->starts[row], grid->starts[row + 1]), width,
                         row, bad);
    }
}

static bool takes_rest(const Reader *reader, size_t column)
{
    return reader->rules.lazy.last_takes_rest && column + 1 == reader->request.column_count;
}

static ALWAYS_INLINE Str whole_field(const Reading *reading, const Grid *grid, size_t row,
                                     size_t column)
{
    Str field = grid_field(reading, grid, row, column);
    if (takes_rest(reading->reader, column))
        field.size =
            (size_t)(reading->text.data + grid->marks[grid->firsts[row + 1] - 1] - field.data);
    return field;
}

static FieldTexts gather_ragged(const Reading *reading, const Grid *grid, size_t column,
                                Arena *arena)
{
    FieldTexts fields = {.texts = ARENA_UNINIT(arena, Str, grid->rows),
                         .nulls = ARENA_UNINIT(arena, bool, grid->rows)};
    for (size_t row = 0; row < grid->rows; row++) {
        fields.nulls[row] = column >= grid_width(grid, row);
        fields.texts[row] = fields.nulls[row] ? STR_EMPTY : whole_field(reading, grid, row, column);
    }
    return fields;
}

/* `width` is that of every row, or 0 if they differ. */
static FieldTexts gather(const Reading *reading, const Grid *grid, size_t width, size_t column,
                         Arena *arena)
{
    Str *restrict texts = ARENA_UNINIT(arena, Str, grid->rows);
    const uint32_t *firsts = grid->firsts, *starts = grid->starts, *marks = grid->marks + column;
    const char *text = reading->text.data;
    size_t rows = grid->rows, gap = reading->reader->dialect->delimiter.size;
    if (column == 0) {
        for (size_t row = 0; row < rows; row++)
            texts[row] = (Str){text + starts[row], marks[firsts[row]] - starts[row]};
    } else if (width) {
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; row++, marks += width) {
            size_t start = marks[-1] + gap;
            texts[row] = (Str){text + start, marks[0] - start};
        }
    } else {
        for (size_t row = 0; row < rows; row++) {
            const uint32_t *end = marks + firsts[row];
            size_t start = end[-1] + gap;
            texts[row] = (Str){text + start, end[0] - start};
        }
    }
    return (FieldTexts){.texts = texts};
}

static void allow_nulls(FieldTexts *fields, size_t rows, Arena *arena)
{
    if (!fields->nulls)
        fields->nulls = ARENA_ARRAY(arena, bool, rows);
}

static void mark_empty_as_null(FieldTexts *fields, size_t rows, Arena *arena)
{
    bool *nulls = ARENA_UNINIT(arena, bool, rows), any = false;
    for (size_t row = 0; row < rows; row++)
        any |= nulls[row] = fields->texts[row].size == 0;
    fields->nulls = any ? nulls : NULL;
}

/* Right for every field that is not special. */
static void strip_quotes(Str *texts, size_t rows, char quote)
{
    for (size_t row = 0; row < rows; row++) {
        size_t quoted = (texts[row].size > 1) & (texts[row].data[0] == quote);
        texts[row] = (Str){texts[row].data + quoted, texts[row].size - 2 * quoted};
    }
}

static void decode_special(const Reading *reading, const Grid *grid, Special special, Split *split)
{
    const Reader *reader = reading->reader;
    size_t column = special.mark - grid->firsts[special.row], count = reader->request.column_count;
    Arena *arena = split->bad.arena;
    Value value = VALUE_NULL;
    Error err;
    if (column >= count && takes_rest(reader, count - 1))
        column = count - 1;
    size_t slot = column < count ? reader->slots[column] : NOT_WANTED;
    Str raw = whole_field(reading, grid, special.row, column);
    if (reader->dialect->quoted) {
        /* A broken quote may have swallowed rows, so it counts in a column that is not wanted. */
        if (!csv_unquote(reader->dialect, raw, arena, &value, &err)) {
            value = (Value){.text = raw};
            if (!reader->rules.like_hive)
                bad_rows_add(&split->bad, special.row, &err);
        }
    } else if (slot != NOT_WANTED) {
        const Field *field = wanted_field(reader, slot);
        if (!field_of_lazy(&reader->rules, field->type, raw, arena, &value, &err))
            bad_rows_add_value(&split->bad, special.row, field->name, &err);
    }
    if (slot == NOT_WANTED)
        return;
    FieldTexts *fields = &split->fields[slot];
    fields->texts[special.row] = value.text;
    if (value.is_null) {
        allow_nulls(fields, split->rows, arena);
        fields->nulls[special.row] = true;
    }
}

/* With last.column.takes.rest, many specials are parts of one field, which is decoded once. */
static bool repeats_field(const Reader *reader, const Grid *grid, size_t i)
{
    const Special *special = &grid->specials[i];
    return i && reader->rules.lazy.last_takes_rest && special[-1].row == special->row &&
           special[-1].mark - grid->firsts[special->row] + 1 >= reader->request.column_count;
}

static size_t narrowest_row(const Grid *grid)
{
    size_t narrowest = SIZE_MAX;
    for (size_t row = 0; row < grid->rows; row++)
        narrowest = MIN(narrowest, grid_width(grid, row));
    return narrowest;
}

void split_separated(Reading *reading, Arena *arena, Split *split)
{
    const Reader *reader = reading->reader;
    const Dialect *dialect = reader->dialect;
    Grid grid = grid_scan(reading, dialect, SPLIT_ROWS, arena);
    split->rows = grid.rows;
    split->starts = grid.starts;
    split->bad = bad_rows_new(grid.rows, arena);
    if (!reader->rules.like_hive && !reader->request.rows_only && !reading->frames) {
        if (!reading->survey.ascii && !reader->layout.keeps_bom)
            grid_drop_boms(reading, &grid);
        grid_find_strays(reading, &grid, &split->bad);
    }
    size_t narrowest = narrowest_row(&grid);
    bool even = grid.firsts[grid.rows] == grid.rows * narrowest;
    for (size_t slot = 0; slot < reader->request.wanted_count; slot++) {
        size_t column = reader->request.wanted[slot].index;
        FieldTexts *fields = &split->fields[slot];
        *fields = column < narrowest && !takes_rest(reader, column)
                      ? gather(reading, &grid, even ? narrowest : 0, column, arena)
                      : gather_ragged(reading, &grid, column, arena);
        if (dialect->has_null && dialect->null_marker.size == 0)
            mark_empty_as_null(fields, grid.rows, arena);
        if (dialect->quoted)
            strip_quotes(fields->texts, grid.rows, dialect->quote);
        fields->marked = !dialect->has_null && !dialect->quoted;
        fields->known_utf8 = dialect->splits_bytes ? reading->survey.ascii : reading->utf8;
    }
    for (size_t i = 0; i < grid.special_count; i++)
        if (!repeats_field(reader, &grid, i))
            decode_special(reading, &grid, grid.specials[i], split);
    if (!even || narrowest != reading->width || narrowest == 1)
        check_widths(reading, &grid, &split->bad);
}
