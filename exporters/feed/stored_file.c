#include "feed/stored_file.h"

#include <openssl/evp.h>
#include <stdatomic.h>

#include "base/on_demand/crypto_symbols.h"
#include "base/path.h"
#include "values/base64.h"

struct StoredFile {
    OutputFile *output; /* Or NULL. */
    EVP_MD_CTX *digest; /* Or NULL. */
    uint64_t size;
    atomic_int users; /* The owner, and each write that was put off. */
    bool complete;
};

static bool release(StoredFile *self, Error *err)
{
    if (--self->users)
        return true;
    bool ok = !self->output || !self->complete || output_finish(self->output, err);
    if (self->output)
        output_close(self->output);
    if (self->digest) /* Even a call with NULL would load OpenSSL. */
        EVP_MD_CTX_free(self->digest);
    free(self);
    return ok;
}

static bool could_not_hash(Error *err)
{
    return fail(err, ERROR_REFUSED, "could not compute the checksum: OpenSSL refuses it");
}

bool stored_file_open(Publication *publication, FileAccess access, Checksum checksum,
                      FeedFile *file, StoredFile **out, Error *err)
{
    OWNED(StoredFile) self = NEW(StoredFile);
    self->users = 1;
    if (checksum != CHECKSUM_NONE) {
        self->digest = EVP_MD_CTX_new();
        if (!self->digest ||
            !EVP_DigestInit_ex(self->digest, EVP_get_digestbyname(checksum_names[checksum]), NULL))
            return could_not_hash(err);
    }
    if (publication->prefix) {
        file->hidden = publication_next_hidden(publication);
        TRY(storage_create(publication->storage,
                           path_join(publication->arena, publication->workspace, file->hidden),
                           access, &self->output, err));
    }
    *out = TAKE(self);
    return true;
}

bool stored_file_append(StoredFile *self, Str bytes, LaterWrite *later, Error *err)
{
    uint64_t offset = self->size;
    self->size += bytes.size;
    if (self->digest && !EVP_DigestUpdate(self->digest, bytes.data, bytes.size))
        return could_not_hash(err);
    if (!self->output || !bytes.size)
        return true;
    if (!later || !output_is_seekable(self->output))
        return output_write(self->output, offset, bytes, err);
    self->users++;
    *later = (LaterWrite){self, offset, bytes};
    return true;
}

bool later_write_do(LaterWrite *later, Error *err)
{
    StoredFile *file = TAKE(later->file);
    if (!file)
        return true;
    Error ignored;
    bool ok = output_write(file->output, later->offset, later->bytes, err);
    return release(file, ok ? err : &ignored) && ok;
}

uint64_t stored_file_size(const StoredFile *self)
{
    return self->size;
}

bool stored_file_finish(StoredFile *self, Arena *arena, FeedFile *file, Error *err)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    self->complete = !self->digest || EVP_DigestFinal_ex(self->digest, digest, &size);
    bool hashed = self->complete;
    file->size = self->size;
    if (size)
        file->digest = arena_cstr(arena, hex_encode((Str){(char *)digest, size}, HEX_LOWER, arena));
    return release(self, err) && (hashed || could_not_hash(err));
}

void stored_file_abandon(StoredFile *self)
{
    Error ignored;
    release(self, &ignored);
}

bool stored_file_add(Publication *publication, FileAccess access, FeedFile file, Str bytes,
                     Error *err)
{
    OWNED(StoredFile) stored = NULL;
    TRY(stored_file_open(publication, access, CHECKSUM_NONE, &file, &stored, err));
    TRY(stored_file_append(stored, bytes, NULL, err));
    TRY(stored_file_finish(TAKE(stored), publication->arena, &file, err));
    file.text = arena_cstr(publication->arena, bytes);
    ARRAY_PUSH(publication->arena, &publication->files, file);
    return true;
}
