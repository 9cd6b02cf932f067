#include "base/fault.h"
#include "base/path.h"
#include "storage/driver.h"

static const struct {
    const char *scheme;
    StorageOpener *open;
} drivers[] = {
    {"", local_storage_open},        {"hdfs", hdfs_storage_open}, {"webhdfs", hdfs_storage_open},
    {"swebhdfs", hdfs_storage_open}, {"s3a", s3_storage_open},    {"s3", s3_storage_open},
    {"sftp", sftp_storage_open},
};

static Str root_of(const char *url)
{
    return (Str){url, (size_t)(url_path(url) - url)};
}

bool storage_open(const char *url, const Properties *settings, Storage **out, Error *err)
{
    SCOPED_BUFFER known = {0};
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        if (str_equal_fold(url_scheme(url), str_of(drivers[i].scheme))) {
            TRY(drivers[i].open(url, settings, out, err));
            (*out)->root = memory_printf("%.*s", STR_ARG(root_of(url)));
            return true;
        }
        if (drivers[i].scheme[0])
            buffer_printf(&known, ", %s://", drivers[i].scheme);
    }
    fail(err, ERROR_USAGE, "cannot use a \"%.*s://\" location", STR_ARG(url_scheme(url)));
    return error_hint(err, "Locations may be local paths%s.", buffer_cstr(&known));
}

void storage_free(Storage *storage)
{
    if (!storage)
        return;
    OWNED(char) root = storage->root;
    storage->ops->free(storage);
}

bool storage_serves(const Storage *storage, const char *url)
{
    return str_equal(root_of(url), str_of(storage->root));
}

bool storage_is_local(const Storage *storage)
{
    return !storage->root[0];
}

bool storage_appears_whole(const Storage *storage)
{
    return storage->ops->appears_whole;
}

uint64_t storage_largest_rename(const Storage *storage)
{
    return storage->ops->largest_rename ? storage->ops->largest_rename : UINT64_MAX;
}

bool storage_stat(Storage *storage, const char *url, FileInfo *out, Error *err)
{
    *out = (FileInfo){.name = path_name(url)};
    return fault_step("stat", err) && storage->ops->stat(storage, url, out, err);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const FileInfo *)a)->name, ((const FileInfo *)b)->name);
}

bool storage_list(Storage *storage, const char *url, Arena *arena, FileList *out, Error *err)
{
    *out = (FileList){0};
    TRY(fault_step("list", err) && storage->ops->list(storage, url, arena, out, err));
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, by_name);
    return true;
}

bool storage_list_if_there(Storage *storage, const char *url, Arena *arena, FileList *out,
                           Error *err)
{
    FileInfo info;
    *out = (FileList){0};
    TRY(storage_stat(storage, url, &info, err));
    return info.kind != FILE_DIRECTORY || storage_list(storage, url, arena, out, err);
}

bool storage_make_directory(Storage *storage, const char *url, Error *err)
{
    return fault_step("make a directory", err) && storage->ops->make_directory(storage, url, err);
}

bool storage_rename(Storage *storage, const char *from, const char *to, bool replace, Error *err)
{
    return fault_step("rename", err) && storage->ops->rename(storage, from, to, replace, err);
}

bool storage_remove(Storage *storage, const char *url, Error *err)
{
    return fault_step("remove", err) && storage->ops->remove(storage, url, err);
}

bool storage_remove_tree(Storage *storage, const char *url, Error *err)
{
    FileInfo info;
    TRY(storage_stat(storage, url, &info, err));
    OWNED(Arena) arena = arena_new();
    FileList entries = {0};
    if (info.kind == FILE_DIRECTORY && !info.is_link)
        TRY(storage_list(storage, url, arena, &entries, err));
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = path_join(arena, url, entries.items[i].name);
        TRY(entries.items[i].kind == FILE_DIRECTORY ? storage_remove_tree(storage, entry, err)
                                                    : storage_remove(storage, entry, err));
    }
    return storage_remove(storage, url, err);
}

bool storage_sync_directory(Storage *storage, const char *url, Error *err)
{
    TRY(fault_step("sync a directory", err));
    return !storage->ops->sync_directory || storage->ops->sync_directory(storage, url, err);
}

bool storage_open_file(Storage *storage, const char *url, const FileInfo *listed, InputFile **out,
                       Error *err)
{
    TRY(fault_step("open", err) && storage->ops->open_file(storage, url, listed, out, err));
    **out = (InputFile){storage, memory_strdup(url), *listed};
    return true;
}

bool input_read(InputFile *file, uint64_t offset, char *into, size_t size, Error *err)
{
    TRY(fault_step("read", err));
    return size == 0 || file->storage->ops->read(file, offset, into, size, err);
}

bool input_changed(const InputFile *file, Error *err)
{
    fail(err, ERROR_TRANSIENT, "file \"%s\" changed while it was being read", file->url);
    return error_hint(err,
                      "Run again once its writer has finished. A writer should use a name that "
                      "starts with \".\" or \"_\", and rename the file when it is whole.");
}

bool input_check(InputFile *file, Error *err)
{
    FileInfo now;
    const FileInfo *then = &file->listed;
    TRY(storage_stat(file->storage, file->url, &now, err));
    return (now.kind == then->kind && now.size == then->size && now.id == then->id &&
            now.modified_ns == then->modified_ns) ||
           input_changed(file, err);
}

void input_close(InputFile *file)
{
    if (!file)
        return;
    OWNED(char) url = file->url;
    file->storage->ops->close_input(file);
}

bool storage_create(Storage *storage, const char *url, FileAccess access, OutputFile **out,
                    Error *err)
{
    TRY(fault_step("create", err) && storage->ops->create(storage, url, access, out, err));
    **out = (OutputFile){storage, memory_strdup(url)};
    return true;
}

bool output_is_seekable(const OutputFile *file)
{
    return file->storage->ops->seekable;
}

bool output_write(OutputFile *file, uint64_t offset, Str bytes, Error *err)
{
    return bytes.size == 0 ||
           (fault_step("write", err) && file->storage->ops->write(file, offset, bytes, err));
}

bool output_finish(OutputFile *file, Error *err)
{
    return fault_step("sync", err) && file->storage->ops->finish(file, err);
}

void output_close(OutputFile *file)
{
    if (!file)
        return;
    OWNED(char) url = file->url;
    file->storage->ops->close_output(file);
}

bool storage_read_all(Storage *storage, const char *url, size_t limit, Buffer *out, Error *err)
{
    FileInfo info;
    TRY(storage_stat(storage, url, &info, err));
    if (info.kind != FILE_REGULAR)
        return fail(err, ERROR_REFUSED, "there is no file \"%s\"", url);
    if (info.size > limit)
        return fail(err, ERROR_DATA, "file \"%s\" is larger than the limit of %zu bytes", url,
                    limit);
    OWNED(InputFile) file = NULL;
    TRY(storage_open_file(storage, url, &info, &file, err));
    TRY(input_read(file, 0, buffer_reserve(out, info.size), info.size, err));
    out->size += info.size;
    return true;
}

bool storage_write_all(Storage *storage, const char *url, FileAccess access, Str bytes, Error *err)
{
    OWNED(OutputFile) file = NULL;
    TRY(storage_create(storage, url, access, &file, err));
    return output_write(file, 0, bytes, err) && output_finish(file, err);
}
