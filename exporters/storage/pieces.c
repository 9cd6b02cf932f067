#include "storage/pieces.h"

#include "base/interrupt.h"

/* Large, since a taker that writes to SFTP waits for the server once for each. */
#define PIECE_BYTES (4 * MIB)

bool storage_read_pieces(Storage *storage, const char *url, const FileInfo *listed,
                         PieceTaker *take, void *context, Error *err)
{
    OWNED(InputFile) file = NULL;
    SCOPED_BUFFER bytes = {0};
    TRY(storage_open_file(storage, url, listed, &file, err));
    for (uint64_t at = 0; at == 0 || at < listed->size; at += PIECE_BYTES) {
        size_t size = MIN(PIECE_BYTES, listed->size - at);
        bool is_last = at + size == listed->size;
        TRY(interrupt_check(err) && input_read(file, at, buffer_reserve(&bytes, size), size, err));
        TRY(!is_last || input_check(file, err));
        TRY(take(context, (FilePiece){at, {bytes.data, size}, is_last}, err));
    }
    return true;
}
