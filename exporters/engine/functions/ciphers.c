/* ciphers.c: AES as Java has it by default: each block on its own (ECB), with PKCS#5 padding. */
#include <openssl/err.h>
#include <openssl/evp.h>

#include "base/on_demand/crypto_symbols.h"
#include "engine/functions/kernel.h"

#define BLOCK_BYTES 16

DEFINE_OWNED(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

static const EVP_CIPHER *cipher_for(Str key)
{
    return key.size == 16   ? EVP_aes_128_ecb()
           : key.size == 24 ? EVP_aes_192_ecb()
           : key.size == 32 ? EVP_aes_256_ecb()
                            : NULL;
}

/* Hive gives NULL for a key of another size, which would empty the whole column. */
static bool prepare_key(BoundFunction *bound, UNUSED Arena *arena, Error *err)
{
    const Value *key = bound_constant(bound, 1);
    return !key || cipher_for(key->text) || like_hive(bound) ||
           fail(err, ERROR_USAGE, "the key of %s has %zu bytes, and must have 16, 24 or 32",
                bound->function->name, key->text.size);
}

static bool transcribe(EVP_CIPHER_CTX *context, const Call *call, size_t row, Str *out)
{
    Str text = TEXT_ARG(0), key = TEXT_ARG(1);
    const EVP_CIPHER *cipher = cipher_for(key);
    TRY(cipher && text.size <= INT_MAX - BLOCK_BYTES);
    unsigned char *bytes = (unsigned char *)arena_reserve(call->arena, text.size + BLOCK_BYTES);
    int size = 0, last = 0;
    TRY(EVP_CipherInit_ex(context, cipher, NULL, (const unsigned char *)key.data, NULL, VARIANT) &&
        EVP_CipherUpdate(context, bytes, &size, (const unsigned char *)text.data, (int)text.size));
    bool nothing_to_decrypt = !VARIANT && text.size == 0;
    TRY(nothing_to_decrypt || EVP_CipherFinal_ex(context, bytes + size, &last));
    *out = arena_commit(call->arena, (size_t)size + (size_t)last);
    return true;
}

static bool kernel_aes(const Call *call, Vector *out)
{
    OWNED(EVP_CIPHER_CTX) context = EVP_CIPHER_CTX_new();
    if (!context)
        return fail(call->err, ERROR_DATA, "could not start %s", call->bound->function->name);
    EACH_PRESENT_ROW
        if (!transcribe(context, call, row, &out->texts[row]))
            result_set_null(call, out, row);
    ERR_clear_error(); /* Or this thread's next TLS call would report a wrong padding as its own. */
    return true;
}

/* clang-format off */
static const Function functions[] = {
    {"aes_encrypt", "(string, string) -> binary", kernel_aes, NULL_IF_ANY,
     "AES in ECB mode, under a key of 16, 24 or 32 bytes. Equal values encrypt alike.",
     {"base64(aes_encrypt('ABC', '1234567890123456'))", "y6Ss+zCYObpCbgfWfyNWTw=="}, prepare_key,
     .variant = true},
    {"aes_decrypt", "(binary, string) -> binary", kernel_aes, NULL_IF_ANY,
     "The reverse, or NULL if what comes out is not rightly padded.",
     {"aes_decrypt(unbase64('y6Ss+zCYObpCbgfWfyNWTw=='), '1234567890123456')", "ABC"}, prepare_key},
};
/* clang-format on */

FAMILY(cipher_functions, "Encryption");
