#include "feed/digest.h"

#include <openssl/evp.h>

#include "base/on_demand/crypto_symbols.h"
#include "storage/pieces.h"
#include "values/base64.h"

static bool refused(Error *err)
{
    return fail(err, ERROR_REFUSED, "could not compute the checksum: OpenSSL refuses it");
}

bool digest_new(Checksum kind, Digest **out, Error *err)
{
    OWNED(Digest) digest = EVP_MD_CTX_new();
    if (!digest || !EVP_DigestInit_ex(digest, EVP_get_digestbyname(checksum_names[kind]), NULL))
        return refused(err);
    *out = TAKE(digest);
    return true;
}

bool digest_add(Digest *digest, Str bytes, Error *err)
{
    return EVP_DigestUpdate(digest, bytes.data, bytes.size) || refused(err);
}

bool digest_finish(Digest *digest, Arena *arena, const char **out, Error *err)
{
    unsigned char bytes[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    TRY(EVP_DigestFinal_ex(digest, bytes, &size) || refused(err));
    *out = arena_cstr(arena, hex_encode((Str){(char *)bytes, size}, HEX_LOWER, arena));
    return true;
}

void digest_free(Digest *digest)
{
    EVP_MD_CTX_free(digest);
}

static bool add_piece(void *digest, FilePiece piece, Error *err)
{
    return digest_add(digest, piece.bytes, err);
}

bool digest_of_file(Storage *storage, const char *url, const FileInfo *info, Checksum kind,
                    Arena *arena, const char **out, Error *err)
{
    OWNED(Digest) digest = NULL;
    return digest_new(kind, &digest, err) &&
           storage_read_pieces(storage, url, info, add_piece, digest, err) &&
           digest_finish(digest, arena, out, err);
}

Checksum digest_kind(const char *digest)
{
    static const size_t lengths[] = {
        [CHECKSUM_MD5] = 32, [CHECKSUM_SHA1] = 40, [CHECKSUM_SHA256] = 64, [CHECKSUM_SHA512] = 128};
    for (size_t kind = 0; kind < COUNT_OF(lengths); kind++)
        if (lengths[kind] == strlen(digest))
            return (Checksum)kind;
    return CHECKSUM_NONE;
}
