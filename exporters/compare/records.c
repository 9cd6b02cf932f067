#include "compare/records.h"

#include <csv.h>

#include "base/limits.h"

struct Records {
    Content *content;
    const Dialect *dialect;
    const char *url;
    Buffer text;
    size_t start; /* Of the next record. */
    bool ended;
    uint64_t lines;
};

/* Takes one record, in pieces that each end at a line break or at the end of the file. */
typedef struct Splitter {
    const Dialect *dialect;
    Arena *arena; /* NULL if only the record's end is wanted. */
    Cells cells;
    bool is_whole;
    bool uses_libcsv;
    struct csv_parser parser;
    Buffer cell;
    bool in_quotes, in_cell;
} Splitter;

static void add_cell(void *bytes, size_t size, void *splitter)
{
    Splitter *self = splitter;
    if (self->arena)
        ARRAY_PUSH(self->arena, &self->cells, arena_copy(self->arena, (Str){bytes, size}));
}

static void end_record(UNUSED int terminator, void *splitter)
{
    ((Splitter *)splitter)->is_whole = true;
}

static int is_line_feed(unsigned char c)
{
    return c == '\n';
}

static int is_never_space(UNUSED unsigned char c)
{
    return false;
}

static void splitter_start(Splitter *self, const Dialect *dialect, Arena *arena)
{
    *self = (Splitter){dialect, arena};
    self->uses_libcsv =
        dialect->delimiter.size == 1 && dialect->quote.size && !dialect->escape.size;
    if (!self->uses_libcsv)
        return;
    csv_init(&self->parser, CSV_REPALL_NL);
    csv_set_delim(&self->parser, (unsigned char)dialect->delimiter.data[0]);
    csv_set_quote(&self->parser, (unsigned char)dialect->quote.data[0]);
    csv_set_term_func(&self->parser, is_line_feed);
    csv_set_space_func(&self->parser, is_never_space);
    csv_set_blk_size(&self->parser, 64 * KIB);
}

static void splitter_free(Splitter *self)
{
    if (self->uses_libcsv)
        csv_free(&self->parser);
    buffer_free(&self->cell);
}
#define SCOPED_SPLITTER __attribute__((cleanup(splitter_free))) Splitter

static bool starts_with_given(Str text, Str mark)
{
    return mark.size && text.size && text.data[0] == mark.data[0] && str_starts_with(text, mark);
}

static void end_cell(Splitter *self)
{
    add_cell(self->cell.data, self->cell.size, self);
    self->cell.size = 0;
    self->in_cell = false;
}

/* For what libcsv cannot read: escapes, and delimiters of several bytes. */
static void split_by_hand(Splitter *self, Str text)
{
    const Dialect *dialect = self->dialect;
    while (text.size) {
        size_t used = 1;
        bool is_quote = starts_with_given(text, dialect->quote);
        bool is_doubled =
            is_quote && self->in_quotes && text.size > 1 && text.data[1] == *text.data;
        if (is_doubled || (starts_with_given(text, dialect->escape) && text.size > 1)) {
            buffer_append_char(&self->cell, text.data[used++]);
        } else if (is_quote && (self->in_quotes || !self->in_cell)) {
            self->in_quotes = !self->in_quotes;
        } else if (!self->in_quotes &&
                   (*text.data == '\n' || starts_with_given(text, dialect->delimiter))) {
            self->is_whole = *text.data == '\n';
            end_cell(self);
            text = str_skip(text, self->is_whole ? 1 : dialect->delimiter.size);
            continue;
        } else {
            buffer_append_char(&self->cell, *text.data);
        }
        self->in_cell = true;
        text = str_skip(text, used);
    }
}

static void split(Splitter *self, Str text)
{
    if (!self->uses_libcsv)
        split_by_hand(self, text);
    else if (csv_parse(&self->parser, text.data, text.size, add_cell, end_record, self) < text.size)
        memory_exhausted();
}

Str record_ending(Str text)
{
    size_t size = str_ends_with(text, STR("\r\n")) ? 2 : str_ends_with(text, STR("\n"));
    return str_skip(text, text.size - size);
}

static void split_line(Splitter *self, Str line)
{
    line.size -= record_ending(line).size;
    split(self, line);
    split(self, STR("\n"));
}

/* Widths count bytes of the file's own encoding, so the record is cut in that. */
static Cells cut_by_width(Str text, const Dialect *dialect, Arena *arena)
{
    OWNED(Converter) there = dialect->encoding ? converter_from_utf8(dialect->encoding) : NULL;
    OWNED(Converter) back = dialect->encoding ? converter_to_utf8(dialect->encoding) : NULL;
    SCOPED_BUFFER encoded = {0};
    Cells cells = {0};
    if (there) {
        converter_run_replacing(there, text, &encoded);
        text = buffer_str(&encoded);
    }
    /* What is over becomes one more field, and a short field none, so that both are noticed. */
    for (size_t i = 0; text.size; i++) {
        size_t width = i < dialect->widths.count ? dialect->widths.items[i] : text.size;
        SCOPED_BUFFER cell = {0};
        if (width > text.size)
            break;
        if (back)
            converter_run_replacing(back, str_slice(text, 0, width), &cell);
        ARRAY_PUSH(arena, &cells,
                   arena_copy(arena, back ? buffer_str(&cell) : str_slice(text, 0, width)));
        text = str_skip(text, width);
    }
    return cells;
}

Cells record_cells(Str text, const Dialect *dialect, Arena *arena)
{
    text = str_without_bom(text);
    if (dialect->widths.count)
        return cut_by_width(str_slice(text, 0, text.size - record_ending(text).size), dialect,
                            arena);
    SCOPED_SPLITTER splitter = {0};
    splitter_start(&splitter, dialect, arena);
    split_line(&splitter, text);
    if (!splitter.cells.count)
        ARRAY_PUSH(arena, &splitter.cells, STR_EMPTY);
    return splitter.cells;
}

bool records_open(Storage *storage, const char *url, Packing packing, const Dialect *dialect,
                  Records **out, Error *err)
{
    OWNED(Records) self = NEW(Records);
    *self = (Records){NULL, dialect, url};
    TRY(content_open(storage, url, packing, dialect->encoding, &self->content, err));
    *out = TAKE(self);
    return true;
}

void records_free(Records *self)
{
    if (self->content)
        content_free(self->content);
    buffer_free(&self->text);
    free(self);
}

/* Adds the next line to the record that has *size bytes so far. */
static bool take_line(Records *self, size_t *size, Error *err)
{
    for (;;) {
        Str rest = str_skip(buffer_str(&self->text), self->start + *size);
        const char *end = memchr(rest.data, '\n', rest.size);
        *size += end ? (size_t)(end - rest.data) + 1 : rest.size;
        if (*size > LIMIT_LINE_BYTES)
            return fail_at(err, ERROR_DATA, ((Location){self->url, self->lines + 1}),
                           "a record is longer than the limit of %zu bytes", LIMIT_LINE_BYTES);
        if (end || self->ended)
            return true;
        buffer_consume(&self->text, self->start);
        self->start = 0;
        TRY(content_read(self->content, &self->text, &self->ended, err));
    }
}

static bool holds(Str text, Str mark)
{
    return mark.size && memchr(text.data, mark.data[0], text.size);
}

static Str record_from(const Records *self, size_t from, size_t to)
{
    return str_slice(buffer_str(&self->text), self->start + from, self->start + to);
}

/* A line break inside quotes does not end a record. */
static bool take_rest(Records *self, size_t *size, uint64_t *lines, Error *err)
{
    SCOPED_SPLITTER splitter = {0};
    splitter_start(&splitter, self->dialect, NULL);
    split_line(&splitter, str_without_bom(record_from(self, 0, *size)));
    for (size_t before = *size; !splitter.is_whole; before = *size, ++*lines) {
        TRY(take_line(self, size, err));
        if (*size == before)
            break;
        split_line(&splitter, record_from(self, before, *size));
    }
    return true;
}

bool records_next(Records *self, TextRecord *out, Error *err)
{
    size_t size = 0;
    uint64_t lines = 1;
    TRY(take_line(self, &size, err));
    if (holds(record_from(self, 0, size), self->dialect->quote))
        TRY(take_rest(self, &size, &lines, err));
    *out = (TextRecord){size ? record_from(self, 0, size) : (Str){0}, self->lines + 1};
    self->start += size;
    self->lines += lines;
    return true;
}
