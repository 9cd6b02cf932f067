/* bzip2.c: each block is a whole stream, as pbzip2 writes them. */
#include <bzlib.h>

#include "storage/codecs/codecs.h"

#define BLOCK_SIZE_100K 9

static void *bzip2_decoder_new(void)
{
    return NEW(bz_stream);
}

static bool decode(void *state, Flow *flow)
{
    bz_stream *stream = state;
    TRY(stream->state || BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK);
    stream->next_in = (char *)flow->input.data;
    stream->avail_in = (unsigned)flow->input.size;
    stream->next_out = flow->output;
    stream->avail_out = (unsigned)flow->room;
    int result = BZ2_bzDecompress(stream);
    flow_advance(flow, flow->input.size - stream->avail_in, flow->room - stream->avail_out);
    flow->at_boundary = result == BZ_STREAM_END;
    if (flow->at_boundary)
        BZ2_bzDecompressEnd(stream);
    return result == BZ_OK || result == BZ_STREAM_END;
}

static void bzip2_decoder_free(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

static bool encode(UNUSED void *state, Str plain, Buffer *out, UNUSED uint32_t *checksum)
{
    unsigned size = (unsigned)(plain.size + plain.size / 100 + 600);
    TRY(BZ2_bzBuffToBuffCompress(buffer_reserve(out, size), &size, (char *)plain.data,
                                 (unsigned)plain.size, BLOCK_SIZE_100K, 0, 0) == BZ_OK);
    out->size += size;
    return true;
}

static void end(CodecBlock total, Buffer *out)
{
    if (total.plain_size == 0)
        buffer_append(out, STR("BZh9\x17\x72\x45\x38\x50\x90\0\0\0\0")); /* An empty stream. */
}

const CodecOps bzip2_codec = {
    .name = "bzip2",
    .extension = ".bz2",
    .hadoop_class = "BZip2Codec",
    .magic = {"BZh", 3},
    .decoder_new = bzip2_decoder_new,
    .decode = decode,
    .decoder_free = bzip2_decoder_free,
    .encode = encode,
    .end = end,
};
