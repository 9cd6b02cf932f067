#include "engine/operators/spill.h"

#include <endian.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <unistd.h>
#include <uv.h>

#include "base/descriptor.h"
#include "base/interrupt.h"
#include "base/on_demand/crypto_symbols.h"

#define CIPHER_BLOCK 16

struct Spill {
    const Runtime *runtime;
    uv_mutex_t lock; /* Guards `size`, and creating the file. */
    int file;
    uint64_t size;
    unsigned char key[32];
};

DEFINE_OWNED(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

Spill *spill_new(const Runtime *runtime)
{
    Spill *spill = NEW(Spill);
    spill->runtime = runtime;
    spill->file = -1;
    uv_mutex_init(&spill->lock);
    return spill;
}

void spill_free(Spill *spill)
{
    if (!spill)
        return;
    if (spill->file >= 0)
        close(spill->file);
    uv_mutex_destroy(&spill->lock);
    explicit_bzero(spill->key, sizeof spill->key);
    free(spill);
}

static bool fail_spill(const Spill *spill, const char *action, Error *err)
{
    error_set_errno(err, "could not %s a spill file in \"%s\"", action,
                    spill->runtime->spill_directory);
    return error_hint(err, "Point TMPDIR at a folder with room, or give the job more memory.");
}

static bool create(Spill *spill, Error *err)
{
    if (spill->runtime->encrypt_spills && RAND_priv_bytes(spill->key, sizeof spill->key) != 1)
        return fail(err, ERROR_TRANSIENT, "could not make a key for a spill file");
    return descriptor_open_nameless(spill->runtime->spill_directory, &spill->file, err);
}

/* Counter mode is its own inverse and can start anywhere. No offset is written twice. */
static bool apply_cipher(const Spill *spill, uint64_t offset, char *text, size_t size, Error *err)
{
    if (!spill->runtime->encrypt_spills)
        return true;
    uint64_t counter[2] = {0, htobe64(offset / CIPHER_BLOCK)};
    unsigned char skipped[CIPHER_BLOCK] = {0}, *bytes = (unsigned char *)text;
    int done;
    OWNED(EVP_CIPHER_CTX) cipher = EVP_CIPHER_CTX_new();
    bool ok = cipher &&
              EVP_EncryptInit(cipher, EVP_aes_256_ctr(), spill->key, (unsigned char *)counter) &&
              EVP_EncryptUpdate(cipher, skipped, &done, skipped, (int)(offset % CIPHER_BLOCK));
    for (size_t at = 0; ok && at < size; at += GIB)
        ok = EVP_EncryptUpdate(cipher, bytes + at, &done, bytes + at, (int)MIN(size - at, GIB));
    return ok || fail(err, ERROR_TRANSIENT, "could not encrypt a spill file");
}

bool spill_append(Spill *spill, char *bytes, size_t size, uint64_t *offset, Error *err)
{
    uv_mutex_lock(&spill->lock);
    bool created = spill->file >= 0 || create(spill, err);
    *offset = spill->size;
    spill->size += size;
    uv_mutex_unlock(&spill->lock);
    TRY(created && interrupt_check(err) && apply_cipher(spill, *offset, bytes, size, err));
    return descriptor_write_at(spill->file, *offset, (Str){bytes, size}) ||
           fail_spill(spill, "write", err);
}

bool spill_read(Spill *spill, uint64_t offset, char *bytes, size_t size, Error *err)
{
    TRY(interrupt_check(err));
    TRY(descriptor_read_at(spill->file, offset, bytes, size) || fail_spill(spill, "read", err));
    return apply_cipher(spill, offset, bytes, size, err);
}
