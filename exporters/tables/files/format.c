#include "tables/files/format.h"

#include "formats/serde.h"
#include "storage/codec.h"

#define MOST_FOOTER_LINES 100 /* As in Hive. */
#define UTF16_TELLING_BYTES 6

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

/* A line of text may begin with "ORC" or "BZh", so a binary file must soon have a NUL too. */
static bool looks_binary(Str start)
{
    return str_valid_utf8((Str){start.data, MIN(start.size, 2)}) < 2 ||
           memchr(start.data, '\0', MIN(start.size, 4 * KIB));
}

static bool is_bzip2_block(Str start)
{
    return start.size > 4 && str_starts_with(str_skip(start, 4), STR("1AY&SY"));
}

static const char *foreign_format(Str start)
{
    static const struct {
        const char *magic, *name;
    } formats[] = {
        {"ORC", "an ORC file"},        {"PAR1", "a Parquet file"},
        {"SEQ\6", "a SequenceFile"},   {"RCF", "an RCFile"},
        {"Obj\1", "an Avro file"},     {"PK\3\4", "a zip archive or a spreadsheet"},
        {"\3757zXZ", "an xz archive"}, {"\320\317\21\340", "a spreadsheet"},
        {"\211LZO", "an LZO archive"}, {"\4\"M\30", "an LZ4 frame"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        Str magic = str_of(formats[i].magic);
        if (str_starts_with(start, magic) && looks_binary(start))
            return formats[i].name;
    }
    return NULL;
}

/* With or without its mark. Its first characters are ASCII, so every other byte is a NUL. */
static bool looks_like_utf16(Str start)
{
    if (str_starts_with(start, STR("\xFF\xFE")) || str_starts_with(start, STR("\xFE\xFF")))
        return memchr(start.data, '\0', MIN(start.size, 256));
    size_t size = MIN(start.size, UTF16_TELLING_BYTES), at = 1;
    while (at < size && !start.data[at] != !start.data[at - 1])
        at++;
    /* Fields of one letter between NULs look the same, but for the line's end. */
    const char *end = memchr(start.data, '\n', start.size);
    return at == size && end && end > start.data &&
           (!start.data[0] ? !end[-1] : end + 1 < start.data + start.size && !end[1]);
}

bool file_check_magic(const FileFormat *format, const char *path, Str start, Error *err)
{
    Location where = {.path = path};
    const char *foreign = foreign_format(start);
    if (foreign) {
        fail_at(err, ERROR_DATA, where, "this is %s, not text", foreign);
        return error_hint(err, "Correct the table's STORED AS, or move the file away.");
    }
    Codec codec = codec_of_magic(start);
    if (codec != CODEC_NONE && (looks_binary(start) || is_bzip2_block(start))) {
        fail_at(err, ERROR_DATA, where, "this is %s data, not text", codec_name(codec));
        return error_hint(err, "As in Hive, the name says how a file is compressed: end it in %s.",
                          codec_extension(codec));
    }
    if (format->like_hive)
        return true;
    const Encoding *encoding = format->layout.encoding;
    if (encoding && str_starts_with(start, UTF8_BOM))
        return fail_at(err, ERROR_DATA, where,
                       "the file starts with UTF-8's mark, but is declared %s", encoding->name);
    if (looks_like_utf16(start)) {
        fail_at(err, ERROR_DATA, where, "the file is in UTF-16");
        return error_hint(err, "Save it as UTF-8.");
    }
    return true;
}
