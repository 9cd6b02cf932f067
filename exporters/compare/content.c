#include "compare/content.h"

#include <archive.h>
#include <errno.h>

#include "base/interrupt.h"
#include "base/on_demand/archive_symbols.h"

#define PIECE_BYTES (256 * KIB)
#define LONGEST_CHARACTER 16

struct Content {
    const char *url;
    InputFile *file;
    uint64_t offset, size;
    Decoder *decoder;
    struct archive *zip;
    bool in_entry;
    Buffer stored; /* What the archive is reading. */
    Error failure; /* Of that reading. */
    const Encoding *encoding;
    Converter *converter;
    Buffer encoded; /* Not yet converted. */
};

Packing packing_of_name(const char *file_name)
{
    return (Packing){codec_of_name(file_name), str_ends_with_fold(str_of(file_name), STR(".zip"))};
}

static bool read_stored(Content *self, Buffer *out, size_t *size, Error *err)
{
    *size = MIN(PIECE_BYTES, self->size - self->offset);
    TRY(input_read(self->file, self->offset, buffer_reserve(out, *size), *size, err));
    self->offset += *size;
    return true;
}

static la_ssize_t feed_archive(struct archive *archive, void *content, const void **bytes)
{
    Content *self = content;
    size_t size;
    if (!read_stored(self, &self->stored, &size, &self->failure)) {
        archive_set_error(archive, EIO, "%s", self->failure.message);
        return -1;
    }
    *bytes = self->stored.data;
    return (la_ssize_t)size;
}

static bool bad_archive(Content *self, Error *err)
{
    const char *reason = archive_error_string(self->zip);
    return fail(err, ERROR_DATA, "cannot unzip \"%s\": %s", self->url,
                reason ? reason : "it is damaged");
}

static bool read_unzipped(Content *self, Buffer *out, size_t *size, Error *err)
{
    for (*size = 0; !*size;) {
        struct archive_entry *entry;
        int status = self->in_entry ? ARCHIVE_OK : archive_read_next_header(self->zip, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        la_ssize_t count =
            status < ARCHIVE_WARN
                ? -1
                : archive_read_data(self->zip, buffer_reserve(out, PIECE_BYTES), PIECE_BYTES);
        if (count < 0)
            return bad_archive(self, err);
        *size = (size_t)count;
        self->in_entry = count > 0;
    }
    return true;
}

bool content_open(Storage *storage, const char *url, Packing packing, const Encoding *encoding,
                  Content **out, Error *err)
{
    OWNED(Content) self = NEW(Content);
    FileInfo info;
    TRY(storage_stat(storage, url, &info, err));
    TRY(storage_open_file(storage, url, &info, &self->file, err));
    self->url = url;
    self->size = info.size;
    self->encoding = encoding;
    self->converter = encoding ? converter_to_utf8(encoding) : NULL;
    if (packing.zip) {
        self->zip = archive_read_new();
        archive_read_support_format_zip_streamable(self->zip);
        if (archive_read_open(self->zip, self, NULL, feed_archive, NULL) != ARCHIVE_OK)
            return bad_archive(self, err);
    } else if (packing.codec != CODEC_NONE) {
        self->decoder = decoder_new(packing.codec, self->file);
    }
    *out = TAKE(self);
    return true;
}

static bool read_plain(Content *self, Buffer *out, bool *ended, Error *err)
{
    size_t size;
    TRY(self->zip ? read_unzipped(self, out, &size, err)
        : self->decoder
            ? decoder_read(self->decoder, buffer_reserve(out, PIECE_BYTES), PIECE_BYTES, &size, err)
            : read_stored(self, out, &size, err));
    out->size += size;
    *ended = self->decoder ? size < PIECE_BYTES : size == 0;
    return true;
}

bool content_read(Content *self, Buffer *out, bool *ended, Error *err)
{
    TRY(interrupt_check(err));
    if (!self->converter)
        return read_plain(self, out, ended, err);
    TRY(read_plain(self, &self->encoded, ended, err));
    buffer_consume(&self->encoded, converter_run(self->converter, buffer_str(&self->encoded), out));
    /* A piece may end inside a character. */
    return self->encoded.size <= (*ended ? 0 : LONGEST_CHARACTER) ||
           fail(err, ERROR_DATA, "file \"%s\" is not in encoding \"%s\"", self->url,
                self->encoding->name);
}

void content_free(Content *self)
{
    if (self->zip)
        archive_read_free(self->zip);
    if (self->decoder)
        decoder_free(self->decoder);
    if (self->converter)
        converter_free(self->converter);
    input_close(self->file);
    buffer_free(&self->stored);
    buffer_free(&self->encoded);
    free(self);
}
