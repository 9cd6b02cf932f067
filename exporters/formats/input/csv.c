/* csv.c: RFC 4180 (USING csv), and OpenCSVSerde read as its files are meant. A field is quoted if
 * a quote is its first character but for spaces; in any other field a quote is just a character. */
#include "formats/copy_until.h"
#include "formats/input/grid.h"

static Str without_spaces_before(Str text)
{
    while (text.size && text.data[0] == ' ')
        text = str_skip(text, 1);
    return text;
}

static bool is_pair(const Dialect *dialect, Str text, size_t at, bool quoted)
{
    if (at + 1 == text.size)
        return false;
    char c = text.data[at], next = text.data[at + 1];
    if (c == dialect->quote)
        return next == c && (quoted || dialect->doubles_anywhere);
    return dialect->escaped && c == dialect->escape && (next == c || next == dialect->quote);
}

/* OpenCSV takes no escape before a field's first character, so \\host\share is itself. */
static Str unescape_bare(const Dialect *dialect, Str raw, Arena *arena)
{
    char *text = arena_reserve(arena, raw.size);
    size_t size = 0, at = 0;
    while (dialect->doubles_anywhere && at < raw.size && raw.data[at] == dialect->escape)
        text[size++] = raw.data[at++];
    for (; at < raw.size; at++) {
        at += is_pair(dialect, raw, at, false);
        text[size++] = raw.data[at];
    }
    return arena_commit(arena, size);
}

static bool refuse_quotes(const Dialect *dialect, Str raw, bool closed, Error *err)
{
    fail(err, ERROR_DATA,
         closed ? "the field %s has text after its closing quote"
                : "the field %s has no closing quote",
         str_show(raw).text);
    if (dialect->escaped && memchr(raw.data, dialect->escape, raw.size))
        return error_hint(err,
                          "This table reads %c%c as a quote inside the value. If %c is an "
                          "ordinary character in these files, declare the table USING csv.",
                          dialect->escape, dialect->quote, dialect->escape);
    return error_hint(err, "A quote inside a quoted value must be doubled.");
}

static bool unquote_usual(const Dialect *dialect, Str raw, Arena *arena, Value *out)
{
    TRY(raw.size >= 2 && raw.data[0] == dialect->quote && raw.data[raw.size - 1] == dialect->quote);
    char *start = arena_reserve(arena, raw.size + 64);
    char *end = SIMD_CALL(undouble_quotes)(dialect, str_slice(raw, 1, raw.size - 1), start);
    TRY(end);
    *out = (Value){.text = arena_commit(arena, (size_t)(end - start))};
    return true;
}

bool csv_unquote(const Dialect *dialect, Str raw, Arena *arena, Value *out, Error *err)
{
    if (unquote_usual(dialect, raw, arena, out))
        return true;
    Str field = without_spaces_before(raw);
    if (field.size == 0 || field.data[0] != dialect->quote) {
        bool is_null = dialect->has_null && str_equal(raw, dialect->null_marker);
        *out = (Value){.text = is_null ? STR_EMPTY : unescape_bare(dialect, raw, arena),
                       .is_null = is_null};
        return true;
    }
    char *start = arena_reserve(arena, field.size), *to = start, quote = dialect->quote;
    char escape = (char)(dialect->escaped ? dialect->escape : quote);
    size_t at = 1;
    while ((at = copy_until(field, at, quote, escape, &to)) < field.size) {
        if (is_pair(dialect, field, at, true))
            at++;
        else if (field.data[at] == quote)
            break;
        *to++ = field.data[at++];
    }
    *out = (Value){.text = arena_commit(arena, (size_t)(to - start))};
    bool closed = at < field.size;
    return (closed && without_spaces_before(str_skip(field, at + 1)).size == 0) ||
           refuse_quotes(dialect, raw, closed, err);
}

/* Ignoring one of Spark's options that changes what is read would misread the file. */
static bool refuse_unknown_options(const Properties *properties, Error *err)
{
    static const char *const unknown[] = {
        "comment",  "ignoreLeadingWhiteSpace", "ignoreTrailingWhiteSpace", "emptyValue", "locale",
        "nanValue", "pathGlobFilter",          "timestampNTZFormat",       "lineSep",
    };
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        const Property *option = serde_option(properties, unknown[i]);
        if (option && option->value.size && !str_equal_fold(option->value, STR("false")) &&
            !is_line_break(option->value.data[0]))
            return fail_at(err, ERROR_USAGE, option->where,
                           "the csv option \"%s\" is not supported", option->key);
    }
    return true;
}

static bool read_date_options(Reader *reader, Error *err)
{
    static const char *const keys[] = {"timestampFormat", "dateFormat"};
    SCOPED_BUFFER list = {0};
    Location where = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const Property *option = serde_option(reader->request.properties, keys[i]);
        if (!option)
            continue;
        buffer_append_cstr(&list, list.size ? "," : "");
        buffer_append_replacing(&list, option->value, STR(","), STR("\\,"));
        where = option->where;
    }
    return list.size == 0 ||
           timestamp_formats_parse(arena_copy(reader->arena, buffer_str(&list)), reader->arena,
                                   &reader->rules.text.timestamp_formats, err) ||
           error_place(err, where);
}

static bool open_csv(Reader *reader, Error *err)
{
    const ReadRequest *request = &reader->request;
    SerdeKind kind = serde_kind(request->serde);
    CsvFormat csv;
    TRY(serde_csv_format(kind, request->properties, false, reader->arena, &csv, err));
    Dialect *dialect = ARENA_NEW(reader->arena, Dialect);
    *dialect = (Dialect){.delimiter = csv.delimiter,
                         .quoted = true,
                         .quote = csv.quote,
                         .escaped = csv.escaped,
                         .escape = csv.escape,
                         .has_null = csv.has_null,
                         .null_marker = csv.null_marker,
                         .watches = csv.null_marker.size > 0,
                         .watched = csv.null_marker.data[0]};
    reader->dialect = dialect;
    reader->rules.lazy.last_takes_rest = false;
    reader->layout.has_header = csv.header;
    if (kind == SERDE_CSV) {
        reader->layout.skips_blank_lines = request->column_count > 1;
        return refuse_unknown_options(request->properties, err) && read_date_options(reader, err);
    }
    dialect->doubles_anywhere = true;
    dialect->has_null = request->column_count == 1; /* An empty line has no field at all. */
    if (!csv.escaped && csv.escape == '"') {
        dialect->escaped = true;
        dialect->escape = '\\';
    }
    return true;
}

const InputFormat csv_format = {.open = open_csv, .split = split_separated};
