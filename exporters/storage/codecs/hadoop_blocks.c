/* hadoop_blocks.c: snappy and LZ4 in Hadoop's framing, which has no magic and no checksum:
 *
 *     block = plain size, then pieces until that size is reached
 *     piece = packed size, packed bytes                (sizes are 32 bits, big-endian) */
#include <lz4.h>
#include <snappy-c.h>

#include "base/big_endian.h"
#include "base/limits.h"
#include "base/on_demand/snappy_symbols.h"
#include "storage/codecs/codecs.h"

/* Packed or plain, a piece must fit the 256 KiB buffers that Hadoop reads it into. */
#define PIECE_BYTES (192 * KIB)
#define SIZE_BYTES sizeof(uint32_t)

/* Both take the room in *size and leave the result's size there. */
typedef bool Transform(Str from, char *into, size_t *size);

typedef enum Expecting { PLAIN_SIZE, PACKED_SIZE, PACKED_BYTES } Expecting;

typedef struct Unpacker {
    Transform *unpack;
    Expecting expecting;
    size_t wanted;     /* Of what is expected. */
    size_t block_left; /* Plain bytes that the block still owes. */
    Buffer gathered, plain;
    size_t handed_out;
} Unpacker;

static bool snappy_unpack(Str from, char *into, size_t *size)
{
    return snappy_uncompress(from.data, from.size, into, size) == SNAPPY_OK;
}

static bool snappy_pack(Str from, char *into, size_t *size)
{
    return snappy_compress(from.data, from.size, into, size) == SNAPPY_OK;
}

static bool lz4_unpack(Str from, char *into, size_t *size)
{
    int result = LZ4_decompress_safe(from.data, into, (int)from.size, (int)*size);
    *size = (size_t)result;
    return result >= 0;
}

static bool lz4_pack(Str from, char *into, size_t *size)
{
    *size = (size_t)LZ4_compress_default(from.data, into, (int)from.size, (int)*size);
    return *size > 0;
}

static void *unpacker_new(Transform *unpack)
{
    Unpacker *unpacker = NEW(Unpacker);
    unpacker->unpack = unpack;
    unpacker->wanted = SIZE_BYTES;
    return unpacker;
}

static void *snappy_decoder_new(void)
{
    return unpacker_new(snappy_unpack);
}

static void *lz4_decoder_new(void)
{
    return unpacker_new(lz4_unpack);
}

static void unpacker_free(void *state)
{
    Unpacker *unpacker = state;
    buffer_free(&unpacker->gathered);
    buffer_free(&unpacker->plain);
    free(unpacker);
}

static bool unpack_piece(Unpacker *self)
{
    size_t size = MIN(self->block_left, LIMIT_LINE_BYTES);
    self->plain.size = self->handed_out = 0;
    TRY(self->unpack(buffer_str(&self->gathered), buffer_reserve(&self->plain, size), &size));
    self->plain.size = size;
    self->block_left -= size;
    return true;
}

static bool take_gathered(Unpacker *self)
{
    uint32_t size = 0;
    if (self->expecting == PACKED_BYTES)
        TRY(unpack_piece(self));
    else
        size = (uint32_t)big_endian(self->gathered.data, SIZE_BYTES);
    self->gathered.size = 0;
    if (self->expecting == PACKED_SIZE) {
        self->expecting = PACKED_BYTES;
        self->wanted = size;
        return size > 0 && size <= LIMIT_LINE_BYTES;
    }
    self->block_left += size;
    self->expecting = self->block_left ? PACKED_SIZE : PLAIN_SIZE;
    self->wanted = SIZE_BYTES;
    return true;
}

static bool decode(void *state, Flow *flow)
{
    Unpacker *self = state;
    if (self->handed_out == self->plain.size) {
        size_t used = MIN(self->wanted - self->gathered.size, flow->input.size);
        buffer_append(&self->gathered, str_slice(flow->input, 0, used));
        flow_advance(flow, used, 0);
        TRY(self->gathered.size < self->wanted || take_gathered(self));
    }
    size_t produced = MIN(self->plain.size - self->handed_out, flow->room);
    memcpy(flow->output, buffer_str(&self->plain).data + self->handed_out, produced);
    self->handed_out += produced;
    flow_advance(flow, 0, produced);
    flow->at_boundary = self->expecting == PLAIN_SIZE && self->gathered.size == 0 &&
                        self->handed_out == self->plain.size;
    return true;
}

static bool pack_blocks(Transform *pack, Str plain, Buffer *out)
{
    for (size_t at = 0; at < plain.size; at += PIECE_BYTES) {
        Str piece = str_slice(plain, at, MIN(at + PIECE_BYTES, plain.size));
        size_t size = snappy_max_compressed_length(piece.size); /* More than LZ4's bound too. */
        TRY(pack(piece, buffer_reserve(out, 2 * SIZE_BYTES + size) + 2 * SIZE_BYTES, &size));
        big_endian_append(out, piece.size, SIZE_BYTES);
        big_endian_append(out, size, SIZE_BYTES);
        out->size += size;
    }
    return true;
}

static bool snappy_encode(UNUSED void *state, Str plain, Buffer *out, UNUSED uint32_t *checksum)
{
    return pack_blocks(snappy_pack, plain, out);
}

static bool lz4_encode(UNUSED void *state, Str plain, Buffer *out, UNUSED uint32_t *checksum)
{
    return pack_blocks(lz4_pack, plain, out);
}

const CodecOps snappy_codec = {
    .name = "snappy",
    .extension = ".snappy",
    .hadoop_class = "SnappyCodec",
    .decoder_new = snappy_decoder_new,
    .decode = decode,
    .decoder_free = unpacker_free,
    .encode = snappy_encode,
};

const CodecOps lz4_codec = {
    .name = "lz4",
    .extension = ".lz4",
    .hadoop_class = "Lz4Codec",
    .decoder_new = lz4_decoder_new,
    .decode = decode,
    .decoder_free = unpacker_free,
    .encode = lz4_encode,
};
