#include "feed/stored_file.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/path.h"
#include "feed/digest.h"

struct StoredFile {
    const char *directory;
    uint64_t most_bytes; /* That publishing can rename. */
    OutputFile *output;  /* Or NULL. */
    Digest *digest;      /* Or NULL. */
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
        digest_free(self->digest);
    free(self);
    return ok;
}

bool stored_file_open(Publication *publication, FileAccess access, Checksum checksum,
                      FeedFile *file, StoredFile **out, Error *err)
{
    OWNED(StoredFile) self = NEW(StoredFile);
    self->users = 1;
    self->directory = publication->directory;
    self->most_bytes = storage_largest_rename(publication->storage);
    TRY(checksum == CHECKSUM_NONE || digest_new(checksum, &self->digest, err));
    if (publication->prefix) {
        file->hidden = publication_next_hidden(publication);
        TRY(storage_create(publication->storage,
                           path_join(publication->arena, publication->workspace, file->hidden),
                           access, &self->output, err));
    }
    *out = TAKE(self);
    return true;
}

static bool refuse_size(const StoredFile *self, Error *err)
{
    fail(err, ERROR_REFUSED, "cannot publish a file of more than %" PRIu64 " GiB in \"%s\"",
         self->most_bytes / GIB, self->directory);
    error_set_detail(err, "Publishing renames each file, and this storage renames none so large.");
    return error_hint(
        err, "Set \"output.split.bytes\", or write the feed to a folder and \"deliver\" it.");
}

bool stored_file_append(StoredFile *self, Str bytes, LaterWrite *later, Error *err)
{
    uint64_t offset = self->size;
    self->size += bytes.size;
    TRY(self->size <= self->most_bytes || refuse_size(self, err));
    TRY(!self->digest || digest_add(self->digest, bytes, err));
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

bool stored_file_finish(StoredFile *self, Arena *arena, FeedFile *file, Error *err)
{
    bool hashed = !self->digest || digest_finish(self->digest, arena, &file->digest, err);
    file->size = self->size;
    self->complete = hashed;
    return release(self, err) && hashed;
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
