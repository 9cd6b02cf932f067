/* stored_file.h: a feed file's bytes as they are stored: counted, hashed and written.
 *
 * Bytes are appended by one thread at a time, in order, so a stage that changes them, such as
 * encryption, goes in front of stored_file_append(). The write itself can be put off until the
 * thread has let the next one in. */
#pragma once

#include "feed/publication.h"
#include "feed/spec.h"

typedef struct StoredFile StoredFile;

/* A new hidden file of the publication, whose name goes in file->hidden. A publication that has
 * not begun, as in a dry run, gets one that is only counted. */
MUST_USE bool stored_file_open(Publication *publication, FileAccess access, Checksum checksum,
                               FeedFile *file, StoredFile **out, Error *err);

/* A zeroed one has nothing to write. */
typedef struct LaterWrite {
    StoredFile *file;
    uint64_t offset;
    Str bytes;
} LaterWrite;

/* If `later` is not NULL the write may be left in it; the caller then keeps `bytes` as they are
 * until later_write_do(), which any thread may call while others append or finish. */
MUST_USE bool stored_file_append(StoredFile *self, Str bytes, LaterWrite *later, Error *err);
MUST_USE bool later_write_do(LaterWrite *later, Error *err);

/* Sets the file's size and digest, and frees `self`. Whoever writes last syncs it. */
MUST_USE bool stored_file_finish(StoredFile *self, Arena *arena, FeedFile *file, Error *err);
void stored_file_abandon(StoredFile *self);
DEFINE_OWNED(StoredFile, stored_file_abandon)

/* Adds a small text file, whole, to the publication. */
MUST_USE bool stored_file_add(Publication *publication, FileAccess access, FeedFile file, Str bytes,
                              Error *err);
