#include "feed/part.h"

#include "base/path.h"
#include "feed/extension.h"
#include "values/zone.h"

#define BLOCK_BYTES (256 * KIB)

bool part_open(Part *part, Publication *publication, Error *err)
{
    const FeedSpec *spec = part->spec;
    part->file = (FeedFile){.role = ROLE_DATA};
    part->started = false;
    part->written = 0;
    part->waiting.runtime = part->runtime;
    if (spec->codec != CODEC_NONE)
        part->stream = codec_stream_begin(spec->codec, &part->packed);
    return stored_file_open(publication, spec->access, feed_digest_kind(spec), &part->file,
                            &part->stored, err);
}

static bool emit(Part *part, Str bytes, LaterWrite *later, Error *err)
{
    part->written += bytes.size;
    return part->cipher ? pgp_stream_write(part->cipher, bytes, err)
                        : stored_file_append(part->stored, bytes, later, err);
}

static bool store(Part *part, Str packed, CodecBlock block, LaterWrite *later, Error *err)
{
    if (part->spec->codec != CODEC_NONE)
        codec_stream_add(&part->stream, block);
    return part->started ? emit(part, packed, later, err)
                         : spool_append(&part->waiting, packed, err);
}

bool part_flush(Part *part, Error *err)
{
    Str text = buffer_str(&part->text);
    CodecBlock block = {0};
    part->text.size = part->packed.size = 0;
    if (!text.size)
        return true;
    if (part->spec->codec == CODEC_NONE)
        return store(part, text, block, NULL, err);
    if (!part->encoder)
        part->encoder = encoder_new(part->spec->codec);
    TRY(encoder_compress(part->encoder, text, &part->packed, &block, err));
    return store(part, buffer_str(&part->packed), block, NULL, err);
}

bool part_add_text(Part *part, Str text, Error *err)
{
    buffer_append(&part->text, text);
    return part->text.size < BLOCK_BYTES || part_flush(part, err);
}

bool part_add_block(Part *part, Str packed, CodecBlock block, LaterWrite *later, Error *err)
{
    return part_flush(part, err) && store(part, packed, block, later, err);
}

static bool emit_waiting(void *part, Str bytes, Error *err)
{
    return emit(part, bytes, NULL, err);
}

static bool store_encrypted(void *stored, Str bytes, Error *err)
{
    return stored_file_append(stored, bytes, NULL, err);
}

static bool begin_cipher(Part *part, Arena *arena, Error *err)
{
    const char *name = part->file.name;
    return pgp_stream_open(part->spec->keyring,
                           name ? arena_cstr(arena, decrypted_name(path_name(name))) : NULL,
                           store_encrypted, part->stored, &part->cipher, err);
}

static bool end_cipher(Part *part, Error *err)
{
    OWNED(PgpStream) cipher = TAKE(part->cipher);
    return !cipher || pgp_stream_finish(cipher, err);
}

static void begin_zip(Part *part, Arena *arena)
{
    Str name = without_extension(decrypted_name(path_name(part->file.name)), ".zip");
    int64_t now = timestamp_seconds(part->runtime->now);
    part->entry = (ZipEntry){arena_cstr(arena, name), zone_to_local(part->runtime->zone, now)};
    part->packed.size = 0;
    zip_begin(&part->entry, &part->packed);
}

bool part_start(Part *part, Str head, Arena *arena, Error *err)
{
    TRY(part_flush(part, err));
    CodecBlock body = part->stream.total;
    part->started = true;
    part->packed.size = 0;
    if (part->spec->codec != CODEC_NONE)
        part->stream = codec_stream_begin(part->spec->codec, &part->packed);
    if (part->spec->zip)
        begin_zip(part, arena);
    TRY(!part->spec->keyring || begin_cipher(part, arena, err));
    TRY(emit(part, buffer_str(&part->packed), NULL, err));
    TRY(part_add_text(part, head, err));
    if (!part->waiting.size)
        return true;
    TRY(part_add_block(part, STR_EMPTY, body, NULL, err));
    return spool_drain(&part->waiting, emit_waiting, part, err);
}

uint64_t part_bound(const Part *part, uint64_t more_text)
{
    const FeedSpec *spec = part->spec;
    uint64_t text = part->text.size + more_text;
    uint64_t size = part->written + part->waiting.size + text;
    if (spec->codec == CODEC_NONE)
        return size;
    /* Text that does not compress grows, most of all under snappy, and each block has a frame. The
     * head, what is gathered and the tail may each become a block. */
    uint64_t frames = 3 * (spec->codec == CODEC_BZIP2 ? 600 : 32);
    return size + text / 6 + frames + 2 * CODEC_END_BYTES + (spec->zip ? ZIP_OVERHEAD : 0);
}

bool part_close(Part *part, Publication *publication, Error *err)
{
    TRY(part_flush(part, err));
    part->packed.size = 0;
    if (part->spec->zip)
        zip_end(&part->entry, &part->stream, part->written, &part->packed);
    else if (part->spec->codec != CODEC_NONE)
        codec_stream_end(&part->stream, &part->packed);
    TRY(emit(part, buffer_str(&part->packed), NULL, err) && end_cipher(part, err));
    TRY(stored_file_finish(TAKE(part->stored), publication->arena, &part->file, err));
    ARRAY_PUSH(publication->arena, &publication->files, part->file);
    return true;
}

void part_free(Part *part)
{
    if (part->cipher)
        pgp_stream_free(part->cipher);
    if (part->stored)
        stored_file_abandon(part->stored);
    if (part->encoder)
        encoder_free(part->encoder);
    buffer_free(&part->text);
    buffer_free(&part->packed);
    spool_free(&part->waiting);
}
