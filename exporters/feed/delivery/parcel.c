#include "feed/delivery/parcel.h"

#include <inttypes.h>

#include "base/path.h"
#include "feed/digest.h"
#include "feed/ledger_sql.h"

bool parcel_open(Ledger *ledger, int64_t run, const Properties *settings, Parcel **out, Error *err)
{
    OWNED(Parcel) self = NEW(Parcel);
    OWNED(Rows) rows = NULL;
    *self = (Parcel){arena_new(), run};
    Publication published = {self->arena, ledger};
    TRY(publication_load(&published, run, err));
    for (size_t i = 0; i < published.files.count; i++)
        ARRAY_PUSH(self->arena, &self->files, (ParcelFile){published.files.items[i]});
    TRY(ledger_query(ledger,
                     "SELECT number, directory, text FROM files"
                     " LEFT JOIN file_texts USING (run, number) WHERE run = ? ORDER BY number",
                     SQL_ARGS(SQL_INT(run)), &rows, err));
    for (size_t i = 0; i < self->files.count && rows_next(rows); i++) {
        self->directory = self->directory ? self->directory : rows_text(rows, 1, self->arena);
        self->files.items[i].file.text = rows_text(rows, 2, self->arena);
    }
    TRY(rows_end(rows, err));
    if (!self->directory)
        return fail(err, ERROR_REFUSED, "run %" PRId64 " published no file", run);
    TRY(storage_open(self->directory, settings, &self->storage, err));
    *out = TAKE(self);
    return true;
}

void parcel_free(Parcel *self)
{
    storage_free(self->storage);
    arena_free(self->arena);
    free(self);
}

bool parcel_is_copy(Parcel *self, const ParcelFile *entry, Storage *storage, const char *url,
                    const FileInfo *info, bool *out, Error *err)
{
    const FeedFile *file = &entry->file;
    SCOPED_BUFFER text = {0};
    const char *digest;
    *out = info->kind == FILE_REGULAR && info->size == file->size;
    if (!*out || !file->size)
        return true;
    if (file->text) {
        TRY(storage_read_all(storage, url, file->size, &text, err));
        *out = str_equal(buffer_str(&text), str_of(file->text));
        return true;
    }
    TRY(digest_of_file(storage, url, info, digest_kind(file->digest), self->arena, &digest, err));
    *out = strcmp(digest, file->digest) == 0;
    return true;
}

bool parcel_check(Parcel *self, size_t first, Error *err)
{
    for (size_t i = first; i < self->files.count; i++) {
        ParcelFile *entry = &self->files.items[i];
        const char *url = path_join(self->arena, self->directory, entry->file.name);
        FileInfo info;
        bool is_same;
        if (entry->file.text || entry->checked.kind == FILE_REGULAR)
            continue;
        TRY(storage_stat(self->storage, url, &info, err));
        TRY(parcel_is_copy(self, entry, self->storage, url, &info, &is_same, err));
        if (!is_same)
            return fail(err, ERROR_REFUSED, "file \"%s\" %s since run %" PRId64 " wrote it", url,
                        info.kind == FILE_MISSING ? "has been removed" : "has changed", self->run);
        entry->checked = info;
    }
    return true;
}

bool parcel_read(Parcel *self, const ParcelFile *entry, PieceTaker *take, void *context, Error *err)
{
    const FeedFile *file = &entry->file;
    if (file->text)
        return take(context, (FilePiece){0, str_of(file->text), true}, err);
    return storage_read_pieces(self->storage, path_join(self->arena, self->directory, file->name),
                               &entry->checked, take, context, err);
}
