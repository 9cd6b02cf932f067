/* parcel.h: the files of a published run, to be sent as the bytes that the run wrote. */
#pragma once

#include "feed/publication.h"
#include "storage/pieces.h"

typedef struct ParcelFile {
    FeedFile file; /* A side file has its `text`, and is not read from the directory. */
    FileInfo checked;
} ParcelFile;

typedef struct Parcel {
    Arena *arena;
    int64_t run;
    const char *directory;
    Storage *storage;
    ARRAY(ParcelFile) files; /* In the order of sending, so the done file is last. */
} Parcel;

/* Borrows `settings`, which is as for storage_open(). */
MUST_USE bool parcel_open(Ledger *ledger, int64_t run, const Properties *settings, Parcel **out,
                          Error *err);
void parcel_free(Parcel *parcel);
DEFINE_OWNED(Parcel, parcel_free)

/* Fails unless each file from this one on is as it was published. */
MUST_USE bool parcel_check(Parcel *parcel, size_t first, Error *err);
/* Whether `url`, which `info` describes, holds the bytes of this file. */
MUST_USE bool parcel_is_copy(Parcel *parcel, const ParcelFile *file, Storage *storage,
                             const char *url, const FileInfo *info, bool *out, Error *err);

/* As storage_read_pieces(), of a file that has been checked. */
MUST_USE bool parcel_read(Parcel *parcel, const ParcelFile *file, PieceTaker *take, void *context,
                          Error *err);
