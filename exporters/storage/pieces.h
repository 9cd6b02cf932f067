/* pieces.h: a whole stored file, from its start to its end, a piece at a time. */
#pragma once

#include "storage/storage.h"

typedef struct FilePiece {
    uint64_t offset;
    Str bytes;
    bool is_last;
} FilePiece;

typedef bool PieceTaker(void *context, FilePiece piece, Error *err);

/* Reads the file as `listed` describes it, and fails before the last piece if it has changed. An
 * empty file has one piece. */
MUST_USE bool storage_read_pieces(Storage *storage, const char *url, const FileInfo *listed,
                                  PieceTaker *take, void *context, Error *err);
