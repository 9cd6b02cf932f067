#include "formats/input/format.h"

#include "formats/input/grid.h"

#define UNDECODABLE STR("\xFF") /* No part of any UTF-8 text. */
#define FRAME_SLACK 16

static const InputFormat *choose_format(SerdeKind kind, bool like_hive)
{
    static const InputFormat *const formats[SERDE_UNKNOWN + 1] = {
        [SERDE_LAZY_SIMPLE] = &delimited_format, [SERDE_MULTI_DELIMIT] = &delimited_format,
        [SERDE_OPENCSV] = &csv_format,           [SERDE_CSV] = &csv_format,
        [SERDE_REGEX] = &regex_format,           [SERDE_JSON] = &json_format,
    };
    return kind == SERDE_OPENCSV && like_hive ? &hive_opencsv_format : formats[kind];
}

static bool find_encoding(Reader *reader, Error *err)
{
    const Property *name = serde_encoding(reader->request.properties);
    return !name || encoding_find(name->value.data, reader->arena, &reader->layout.encoding, err) ||
           error_place(err, name->where);
}

bool reader_new(const ReadRequest *request, Reader **out, Error *err)
{
    bool like_hive = request->runtime->bad_records == BAD_RECORDS_HIVE;
    const InputFormat *format = choose_format(serde_kind(request->serde), like_hive);
    if (!format) {
        fail(err, ERROR_USAGE, "cannot read the SerDe \"%s\"", request->serde);
        return error_detail(err, "The text formats are LazySimpleSerDe, MultiDelimitSerDe, "
                                 "OpenCSVSerde, RegexSerDe, JsonSerDe and USING csv.");
    }
    OWNED(Reader) reader = NEW(Reader);
    *reader = (Reader){.request = *request, .format = format, .arena = arena_new()};
    reader->layout.skips_blank_lines = !like_hive && request->column_count > 1;
    uint32_t *slots = ARENA_UNINIT(reader->arena, uint32_t, request->column_count);
    for (size_t column = 0; column < request->column_count; column++)
        slots[column] = NOT_WANTED;
    for (size_t slot = 0; slot < request->wanted_count; slot++)
        slots[request->wanted[slot].index] = (uint32_t)slot;
    reader->slots = slots;
    TRY(field_rules_new(request->properties, request->runtime, reader->arena, &reader->rules, err));
    reader->layout.keeps_bom = request->rows_only;
    TRY(properties_get_bool(request->properties, "hivefeed.keep.bom", &reader->layout.keeps_bom,
                            err));
    TRY(empty_rows_of(request->properties, &reader->empty_rows, err));
    TRY(find_encoding(reader, err) && format->open(reader, err));
    *out = TAKE(reader);
    return true;
}

void reader_free(Reader *reader)
{
    if (reader)
        arena_free(reader->arena);
    free(reader);
}

FileLayout reader_layout(const Reader *reader)
{
    return reader->layout;
}

void reader_decode(const Reader *reader, Str stored, Buffer *out)
{
    OWNED(Converter) converter = converter_to_utf8(reader->layout.encoding);
    if (reader->rules.like_hive)
        converter_run_replacing(converter, stored, out);
    else
        converter_run_marking(converter, stored, UNDECODABLE, out);
}

size_t reader_whole_records(const Reader *reader, Str lines)
{
    const Dialect *dialect = reader->dialect;
    return dialect && dialect->quoted ? grid_whole_records(dialect, lines) : lines.size;
}

Reading *reading_of_lines(const Reader *reader, Str lines, Survey survey, FileShape shape,
                          Place place, Arena *arena)
{
    Reading *reading = ARENA_UNINIT(arena, Reading, 1);
    *reading = (Reading){
        .reader = reader,
        .text = lines,
        .survey = survey,
        .utf8 = survey.ascii || SIMD_CALL(is_utf8)(lines),
        .width = shape.width,
        .header = shape.header,
        .memo = reader->format->new_memo ? reader->format->new_memo(reader, arena) : NULL,
        .place = place,
        .stop = ARENA_UNINIT(arena, Error, 1),
    };
    reading->stop->kind = ERROR_NONE;
    return reading;
}

/* Both join the records with line feeds, and note where each of those is. */
static Str join_records(const Str *records, size_t count, size_t *ends, Arena *arena)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += records[i].size + 1;
    char *text = arena_bytes(arena, size + LINES_SLACK);
    for (size_t i = 0, at = 0; i < count; i++) {
        if (records[i].size)
            memcpy(text + at, records[i].data, records[i].size);
        ends[i] = at + records[i].size;
        text[ends[i]] = '\n';
        at = ends[i] + 1;
    }
    return (Str){text, size};
}

static Str join_decoded(const Reader *reader, const Str *records, size_t count, size_t *ends,
                        Arena *arena)
{
    SCOPED_BUFFER text = {0};
    for (size_t i = 0; i < count; i++) {
        reader_decode(reader, records[i], &text);
        ends[i] = text.size;
        buffer_append_char(&text, '\n');
    }
    buffer_append_repeated(&text, '\0', LINES_SLACK);
    return (Str){arena_copy(arena, buffer_str(&text)).data, text.size - LINES_SLACK};
}

Reading *reading_of_records(const Reader *reader, const Str *records, size_t count, Place place,
                            Arena *arena)
{
    size_t *ends = ARENA_UNINIT(arena, size_t, count);
    Str text = reader->layout.encoding ? join_decoded(reader, records, count, ends, arena)
                                       : join_records(records, count, ends, arena);
    Reading *reading = reading_of_lines(reader, text, SIMD_CALL(survey_text)(text),
                                        (FileShape){reader->request.column_count}, place, arena);
    uint8_t *frames = ARENA_ARRAY(arena, uint8_t, text.size / 8 + FRAME_SLACK);
    for (size_t i = 0; i < count; i++)
        frames[ends[i] / 8] |= (uint8_t)(1 << ends[i] % 8);
    reading->frames = frames;
    return reading;
}

bool reading_done(const Reading *reading)
{
    return reading->at == reading->text.size && reading->stop->kind == ERROR_NONE;
}

void split_records(const Reading *reading, const Grid *grid, Arena *arena, Split *split)
{
    size_t rows = split->rows = grid->rows;
    split->starts = grid->starts;
    split->bad = bad_rows_new(rows, arena);
    for (size_t slot = 0; slot < reading->reader->request.wanted_count; slot++) {
        FieldTexts *fields = &split->fields[slot];
        *fields = (FieldTexts){.texts = ARENA_UNINIT(arena, Str, rows),
                               .nulls = memset(ARENA_UNINIT(arena, bool, rows), true, rows),
                               .known_utf8 = reading->utf8};
        for (size_t row = 0; row < rows; row++)
            fields->texts[row] = STR_EMPTY;
    }
}

typedef struct SplitPlace {
    const Reading *reading;
    const Split *split;
} SplitPlace;

static Str describe_row(void *context, size_t row, Error *reason)
{
    const SplitPlace *at = context;
    const Reading *reading = at->reading;
    Str record = split_record(reading, at->split, row);
    /* The next line starts after a byte order mark that was dropped, so that ends this one. */
    if (str_ends_with((Str){reading->text.data, at->split->starts[row + 1]}, UTF8_BOM))
        record = without_line_break((Str){record.data, record.size - UTF8_BOM.size});
    reading->place.name(reading->place.context, reading->records + row, record, reason);
    return record;
}

static const uint32_t *number_rows(size_t first, const uint32_t *kept, size_t count, Arena *arena)
{
    uint32_t *origins = ARENA_UNINIT(arena, uint32_t, count);
    for (size_t row = 0; row < count; row++)
        origins[row] = (uint32_t)(first + (kept ? kept[row] : row));
    return origins;
}

bool reading_next(Reading *reading, Arena *arena, Batch *out, const uint32_t **origins, Error *err)
{
    if (reading->stop->kind != ERROR_NONE) {
        *err = *reading->stop;
        return false;
    }
    const Reader *reader = reading->reader;
    const ReadRequest *request = &reader->request;
    *out = batch_new(request->wanted_count, 0, arena);
    Split split = {.fields = ARENA_ARRAY(arena, FieldTexts, request->wanted_count),
                   .values = out->columns};
    reader->format->split(reading, arena, &split);
    out->rows = split.rows;
    for (size_t slot = 0; slot < request->wanted_count; slot++)
        if (!out->columns[slot].type)
            out->columns[slot] =
                fields_to_vector(&reader->rules, wanted_field(reader, slot),
                                 request->wanted[slot].computed, split.fields[slot], &split.bad);
    /* The rows before a bad one go first, and the failure waits for the next call. */
    const uint32_t *kept;
    if (bad_rows_settle(&split.bad, describe_row, &(SplitPlace){reading, &split}, request->runtime,
                        out, &kept, reading->stop))
        reading->stop->kind = ERROR_NONE;
    if (origins)
        *origins = number_rows(reading->records, kept, out->rows, arena);
    reading->at = split.starts[split.rows];
    reading->records += split.rows;
    return true;
}
