#include "feed/design.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "feed/publication.h"
#include "feed/template_field.h"
#include "values/unicode.h"

#define MOST_NAME_BYTES 255

static Location place_of(const Design *design, const char *key)
{
    const Property *place = properties_find(&design->spec->places, key);
    return place ? place->where : (Location){0};
}

bool design_find_columns(const Design *design, const Names *names, const char *key, SortKeys *out,
                         Error *err)
{
    const Schema *schema = design->schema;
    for (size_t i = 0; i < names->count; i++) {
        Str name = str_of(names->items[i]);
        size_t column = fields_find(schema->items, schema->count, name);
        if (column == STR_NOT_FOUND) {
            Suggestion nearest = suggestion_for(name);
            for (size_t c = 0; c < schema->count; c++)
                suggestion_offer(&nearest, schema->items[c].name);
            fail_at(err, ERROR_USAGE, place_of(design, key),
                    "\"%s\" names column \"%s\", which the query does not give", key, name.data);
            return error_suggest(err, &nearest);
        }
        ARRAY_PUSH(design->arena, out, (SortKey){.column = column});
    }
    return true;
}

static bool keys_have(const SortKeys *keys, size_t column)
{
    for (size_t i = 0; i < keys->count; i++)
        if (keys->items[i].column == column)
            return true;
    return false;
}

static bool bind_writer(Design *design, Error *err)
{
    const FeedSpec *spec = design->spec;
    SortKeys omitted = {0};
    TRY(design_find_columns(design, &spec->omit, "output.columns", &omitted, err));
    for (size_t i = 0; i < design->schema->count; i++) {
        if (keys_have(&omitted, i))
            continue;
        ARRAY_PUSH(design->arena, &design->written, i);
        ARRAY_PUSH(design->arena, &design->written_schema, design->schema->items[i]);
    }
    if (!design->written.count)
        return fail_at(err, ERROR_USAGE, place_of(design, "output.columns"),
                       "every column is omitted");
    design->format = spec->format;
    if (spec->format.encoding &&
        !encoding_find(spec->format.encoding, design->arena, &design->encoding, err))
        return error_place(err, place_of(design, "output.encoding"));
    return row_writer_new(&design->format, &design->written_schema, design->arena, &design->writer,
                          err) ||
           (!err->path[0] && error_place(err, place_of(design, "output")));
}

static bool check_record_length(Design *design, Error *err)
{
    const OutputFormat *format = &design->format;
    uint64_t wanted = design->spec->record_length;
    Location where = place_of(design, "output.record_length");
    if (format->kind != FORMAT_FIXED)
        return !wanted ||
               fail_at(err, ERROR_USAGE, where, "\"record_length\" needs format \"fixed\"");
    for (size_t i = 0; i < format->columns.count; i++)
        design->row_bytes += format->columns.items[i].width;
    design->row_bytes += encoded_size(design->encoding, format->delimiter) *
                         (design->written.count - !format->trailing_delimiter);
    return !wanted || wanted == design->row_bytes ||
           fail_at(err, ERROR_USAGE, where,
                   "the columns make a record of %" PRIu64 " bytes, not %" PRIu64,
                   design->row_bytes, wanted);
}

static void add_file_constants(Design *design)
{
    static const char *const names[] = {"file.part", "file.number", "file.group", "file.groups"};
    Constants given = design->context.constants, *all = &design->context.constants;
    *all = (Constants){0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ARRAY_PUSH(design->arena, all,
                   (Constant){names[i], type_of(TYPE_BIGINT), {.integer = 1}, .varies = true});
    for (size_t i = 0; i < given.count; i++)
        ARRAY_PUSH(design->arena, all, given.items[i]);
    design->part = &all->items[0].value.integer;
    design->number = &all->items[1].value.integer;
    design->group = &all->items[2].value.integer;
    design->groups = &all->items[3].value.integer;
}

static bool bind_templates(Design *design, Error *err)
{
    const FeedSpec *spec = design->spec;
    const Passage passages[RECORD_KINDS] = {spec->preamble, spec->trailer, spec->groups.preamble,
                                            spec->groups.trailer, spec->block.filler};
    TemplateScope scope = {&design->context, design->schema, &design->format};
    TRY(template_new(spec->file, TEMPLATE_PATH, &scope, &design->name, err));
    for (size_t i = 0; i < RECORD_KINDS; i++) {
        scope.columns = i == RECORD_FILLER ? NULL : design->schema;
        TRY(template_new(passages[i], TEMPLATE_RECORD, &scope, &design->records[i], err));
    }
    design->watched = ARENA_ARRAY(design->arena, bool, design->schema->count);
    for (size_t c = 0; c < design->schema->count; c++) {
        const char *column = design->schema->items[c].name;
        design->watched[c] = template_mentions(design->name, column);
        for (size_t i = 0; i < RECORD_KINDS; i++)
            design->watched[c] |= template_mentions(design->records[i], column);
    }
    return true;
}

static bool check_parts_differ(const Design *design, Error *err)
{
    const Split *split = &design->spec->split;
    bool is_numbered =
        template_names(design->name, "file.part") || template_names(design->name, "file.number");
    if (is_numbered || template_has_aggregates(design->name) || !split_is_given(split) ||
        (!split->rows && !split->bytes && template_reads_columns(design->name)))
        return true;
    fail_at(err, ERROR_USAGE, design->spec->file.where,
            "the parts of the split feed would have the same name");
    return error_hint(err, "Put {file.part}%s in \"file\".",
                      split->rows || split->bytes ? "" : " or the columns of \"split.by\"");
}

bool design_new(const FeedSpec *spec, const Schema *schema, const QueryContext *context,
                Design **out, Error *err)
{
    OWNED(Design) design = NEW(Design);
    *design = (Design){arena_new(), spec, schema, *context};
    add_file_constants(design);
    TRY(bind_writer(design, err) && check_record_length(design, err));
    TRY(design_find_columns(design, &spec->split.by, "output.split.by", &design->split_keys, err));
    TRY(design_find_columns(design, &spec->groups.by, "output.groups.by", &design->group_keys,
                            err));
    TRY(bind_templates(design, err) && check_parts_differ(design, err));
    *out = TAKE(design);
    return true;
}

void design_free(Design *design)
{
    template_free(design->name);
    for (size_t i = 0; i < RECORD_KINDS; i++)
        template_free(design->records[i]);
    arena_free(design->arena);
    free(design);
}

bool check_file_name(const char *name, Location where, Error *err)
{
    Str rest = str_of(name);
    for (Str part; str_split(&rest, '/', &part);) {
        if (part.size > MOST_NAME_BYTES)
            return fail_at(err, ERROR_USAGE, where, "file name \"%s\" is longer than %d bytes",
                           str_show(part).text, MOST_NAME_BYTES);
        if (!part.size || str_equal(part, STR(".")) || str_equal(part, STR("..")) ||
            str_starts_with(part, STR(HIDDEN_PREFIX)) || str_contains(part, STR("\n")))
            return fail_at(err, ERROR_USAGE, where,
                           "\"%s\" is not the name of a file in the output directory",
                           str_show(str_of(name)).text);
    }
    return true;
}

bool design_name(Design *design, const Batch *row, Arena *arena, const char **out, Error *err)
{
    SCOPED_BUFFER name = {0};
    TRY(template_render(design->name, row, &name, err));
    *out = arena_cstr(arena, buffer_str(&name));
    return check_file_name(*out, design->spec->file.where, err);
}

/* A line that has a row's length only when counted in characters was padded with rpad(). */
static bool check_line(const Design *design, Str line, Error *err)
{
    if (!design->row_bytes)
        return true;
    uint64_t size = encoded_size(design->encoding, line);
    if (size == design->row_bytes ||
        (!design->spec->record_length && utf8_length(line) != design->row_bytes))
        return true;
    fail(err, ERROR_DATA, "control record \"%s\" has %" PRIu64 " bytes, not %" PRIu64,
         str_show(line).text, size, design->row_bytes);
    return error_hint(err, "A pattern such as {name:<20} pads a value to a width in bytes.");
}

bool design_record(Design *design, Record record, const Batch *row, Buffer *out, uint64_t *lines,
                   Error *err)
{
    SCOPED_BUFFER text = {0};
    if (!design->records[record])
        return true;
    TRY(template_render(design->records[record], row, &text, err));
    Str rest = buffer_str(&text);
    rest.size -= str_ends_with(rest, STR("\n"));
    for (Str line; str_split(&rest, '\n', &line); ++*lines)
        TRY(check_line(design, line, err) && row_writer_line(design->writer, line, out, err));
    return true;
}
