#include "feed/digest.h"

#include <openssl/evp.h>

#include "base/interrupt.h"
#include "base/on_demand/crypto_symbols.h"
#include "values/base64.h"

#define READ_BYTES (256 * KIB)

DEFINE_OWNED(EVP_MD_CTX, EVP_MD_CTX_free)

bool digest_of_file(Storage *storage, const char *url, const FileInfo *info, Checksum kind,
                    Arena *arena, const char **out, Error *err)
{
    OWNED(InputFile) file = NULL;
    OWNED(EVP_MD_CTX) context = EVP_MD_CTX_new();
    SCOPED_BUFFER piece = {0};
    TRY(storage_open_file(storage, url, info, &file, err));
    bool ok =
        context && EVP_DigestInit_ex(context, EVP_get_digestbyname(checksum_names[kind]), NULL);
    for (uint64_t at = 0; ok && at < info->size; at += READ_BYTES) {
        size_t size = MIN(READ_BYTES, info->size - at);
        TRY(interrupt_check(err) && input_read(file, at, buffer_reserve(&piece, size), size, err));
        ok = EVP_DigestUpdate(context, piece.data, size);
    }
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!ok || !EVP_DigestFinal_ex(context, digest, &size))
        return fail(err, ERROR_REFUSED, "could not compute the checksum: OpenSSL refuses it");
    *out = arena_cstr(arena, hex_encode((Str){(char *)digest, size}, HEX_LOWER, arena));
    return true;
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
