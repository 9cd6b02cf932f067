#include "tables/files/format.h"

#include "formats/serde.h"

#define MOST_FOOTER_LINES 100 /* As in Hive. */

/* A metastore keeps these beside each partition's real properties. */
static bool is_statistic(const char *key)
{
    static const char *const prefixes[] = {"transient_", "last_modified_", "COLUMN_STATS",  "num",
                                           "totalSize",  "rawDataSize",    "spark.sql.stat"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts_with(str_of(key), str_of(prefixes[i])))
            return true;
    return false;
}

static bool has_all_of(const Properties *properties, const Properties *others)
{
    for (size_t i = 0; i < others->count; i++) {
        const Property *other = &others->items[i];
        const Property *own = properties_find(properties, other->key);
        if (!(own && str_equal(own->value, other->value)) && !is_statistic(other->key))
            return false;
    }
    return true;
}

static bool are_alike(const TableStorage *a, const TableStorage *b)
{
    return serde_kind(a->serde) == serde_kind(b->serde) &&
           (a->properties.items == b->properties.items ||
            (has_all_of(&a->properties, &b->properties) &&
             has_all_of(&b->properties, &a->properties)));
}

static bool read_layout(FileFormat *format, Error *err)
{
    const Properties *properties = &format->stored->properties;
    format->layout = reader_layout(format->reader);
    TRY(properties_get_int(properties, "skip.header.line.count", 0, INT32_MAX,
                           &format->header_lines, err));
    TRY(properties_get_int(properties, "skip.footer.line.count", 0, MOST_FOOTER_LINES,
                           &format->footer_lines, err));
    if (format->header_lines && format->layout.has_header) {
        fail_at(err, ERROR_USAGE, properties_find(properties, "skip.header.line.count")->where,
                "the table has both the option \"header\" and 'skip.header.line.count'");
        return error_hint(err, "Keep only the count, and count the header line in it.");
    }
    const Encoding *encoding = format->layout.encoding;
    if (encoding && !encoding->extends_ascii) {
        fail_at(err, ERROR_USAGE, serde_encoding(properties)->where,
                "cannot read files in the encoding \"%s\"", encoding->name);
        error_set_detail(err, "As in Hive, lines are cut at the bytes of ASCII's line breaks.");
        return error_hint(err, "Convert the files to UTF-8.");
    }
    return true;
}

FileFormats file_formats_new(const TableDef *table, const WantedColumn *wanted, size_t wanted_count,
                             Runtime *runtime, Arena *arena)
{
    return (FileFormats){.request = {.columns = table->columns.items,
                                     .column_count = table_data_columns(table),
                                     .wanted = wanted,
                                     .wanted_count = wanted_count,
                                     .runtime = runtime},
                         .arena = arena};
}

bool file_formats_get(FileFormats *formats, const TableStorage *stored, const FileFormat **out,
                      Error *err)
{
    for (size_t i = formats->known.count; i--;) {
        *out = formats->known.items[i];
        if (are_alike((*out)->stored, stored))
            return true;
    }
    FileFormat *format = ARENA_NEW(formats->arena, FileFormat);
    format->stored = stored;
    format->like_hive = formats->request.runtime->bad_records == BAD_RECORDS_HIVE;
    ReadRequest request = formats->request;
    request.serde = stored->serde;
    request.properties = &stored->properties;
    request.rows_only = stored->rows_only;
    TRY(reader_new(&request, &format->reader, err));
    ARRAY_PUSH(formats->arena, &formats->known, format);
    *out = format;
    return read_layout(format, err);
}

void file_formats_close(FileFormats *formats)
{
    for (size_t i = 0; i < formats->known.count; i++)
        reader_free(formats->known.items[i]->reader);
}
