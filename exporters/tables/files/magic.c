#include "tables/files/magic.h"

#include "storage/codec.h"

#define UTF16_TELLING_BYTES 6

/* A line of text may begin with "ORC" or "PAR1", so a binary file must soon have a NUL too. */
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
    if (codec == CODEC_BZIP2 ? is_bzip2_block(start) : codec != CODEC_NONE && looks_binary(start)) {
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
