/* folders.c: what statements need to know of, and do to, a table's folders. */
#include <fnmatch.h>

#include "base/path.h"
#include "script/state.h"
#include "tables/files/listing.h"

bool file_kind(Session *session, const char *path, FileKind *out, Error *err)
{
    OWNED(Storage) storage = NULL;
    FileInfo info;
    TRY(storage_open(path, &session->runtime->settings, &storage, err) &&
        storage_stat(storage, path, &info, err));
    *out = info.kind;
    return true;
}

bool folder_list(Session *session, const char *directory, FileList *out, Error *err)
{
    OWNED(Storage) storage = NULL;
    FileInfo info;
    FileList all = {0};
    *out = (FileList){0};
    TRY(storage_open(directory, &session->runtime->settings, &storage, err) &&
        storage_stat(storage, directory, &info, err));
    TRY(info.kind == FILE_MISSING || storage_list(storage, directory, session->arena, &all, err));
    for (size_t i = 0; i < all.count; i++)
        if (!name_is_hidden(all.items[i].name))
            ARRAY_PUSH(session->arena, out, all.items[i]);
    return true;
}

bool folder_match(Session *session, const char *path, Location where, Names *out, Error *err)
{
    FileKind kind = FILE_MISSING;
    FileList entries = {0};
    TRY(file_kind(session, path, &kind, err));
    if (kind == FILE_REGULAR) {
        ARRAY_PUSH(session->arena, out, path);
        return true;
    }
    const char *directory = kind == FILE_DIRECTORY ? path : path_parent(session->arena, path);
    TRY(folder_list(session, directory, &entries, err));
    for (size_t i = 0; i < entries.count; i++) {
        const char *file = path_join(session->arena, directory, entries.items[i].name);
        if (kind != FILE_DIRECTORY && fnmatch(path_name(path), entries.items[i].name, 0) != 0)
            continue;
        if (entries.items[i].kind != FILE_REGULAR)
            return fail_at(err, ERROR_REFUSED, where, "cannot load \"%s\", which is not a file",
                           file);
        ARRAY_PUSH(session->arena, out, file);
    }
    return out->count || fail_at(err, ERROR_REFUSED, where, "no file matches \"%s\"", path);
}

bool folder_make(Session *session, const char *directory, Error *err)
{
    OWNED(Storage) storage = NULL;
    return storage_open(directory, &session->runtime->settings, &storage, err) &&
           storage_make_directory(storage, directory, err);
}

bool files_remove(Session *session, const Names *files, Error *err)
{
    OWNED(Storage) storage = NULL;
    for (size_t i = 0; i < files->count; i++) {
        TRY(storage || storage_open(files->items[i], &session->runtime->settings, &storage, err));
        TRY(storage_remove(storage, files->items[i], err));
    }
    return true;
}

/* A scratch table's runs and locks go with it, or the state folder would grow for ever. */
const char *folder_state(const Session *session, const char *directory)
{
    return session->scratch.path && path_is_within(directory, session->scratch.path)
               ? path_join(session->arena, session->scratch.path, "state")
               : session->options.state_directory;
}

bool folder_empty(Session *session, const char *directory, Error *err)
{
    DirectoryWrite write = {folder_state(session, directory), directory, FEED_TABLE_OVERWRITE};
    return directory_load(&write, &(Names){0}, session->runtime, err) &&
           leftovers_forget(session, directory, err);
}

bool table_empty(Session *session, const TableDef *table, const AstPartition *clause, Error *err)
{
    Partitions partitions;
    if (!table->partition_columns && !clause)
        return folder_empty(session, table->storage.location, err);
    TRY(session_partitions(session, table, clause, &partitions, err));
    for (size_t i = 0; i < partitions.count; i++)
        TRY(folder_empty(session, partitions.items[i].storage->location, err));
    return clause || leftovers_forget(session, table->storage.location, err);
}
