#include "compare/side.h"

#include "base/limits.h"
#include "base/path.h"
#include "feed/extension.h"

static bool is_data(const Side *side, const char *url)
{
    const char *name = path_name(url), *extension = strrchr(name, '.');
    for (Checksum kind = CHECKSUM_MD5; extension && checksum_names[kind]; kind++)
        if (strcmp(extension + 1, checksum_names[kind]) == 0)
            return false;
    for (size_t i = 0; i < side->manifests.count; i++)
        if (strcmp(url, side->manifests.items[i].url) == 0)
            return false;
    return name[0] != '.' && name[0] != '_';
}

static bool add_file(Side *side, const char *url, Arena *arena, Error *err)
{
    const Manifest *manifest = side->manifests.count ? side->manifests.items : NULL;
    Packing packing = packing_of_name(url);
    if ((manifest && manifest->is_encrypted) || is_named_as_encrypted(str_of(url))) {
        fail(err, ERROR_USAGE, "cannot compare \"%s\": it is encrypted", url);
        return error_hint(err, "Decrypt it first, or run the job without \"encrypt\".");
    }
    if (manifest && !packing.zip && packing.codec == CODEC_NONE)
        packing = manifest->packing;
    ARRAY_PUSH(arena, &side->files, (SideFile){url, packing});
    return true;
}

static bool walk(Side *side, const char *directory, size_t depth, Arena *arena, Error *err)
{
    FileList entries;
    if (depth > LIMIT_NESTING)
        return fail(err, ERROR_DATA, "folders are nested more than %d deep", LIMIT_NESTING);
    TRY(storage_list(side->storage, directory, arena, &entries, err));
    for (size_t i = 0; i < entries.count; i++) {
        const char *url = path_join(arena, directory, entries.items[i].name);
        if (is_data(side, url))
            TRY(entries.items[i].kind == FILE_DIRECTORY ? walk(side, url, depth + 1, arena, err)
                                                        : add_file(side, url, arena, err));
    }
    return true;
}

/* So that part 10 follows part 9. */
static int by_version(const void *a, const void *b)
{
    return strverscmp(((const SideFile *)a)->url, ((const SideFile *)b)->url);
}

bool side_list(Storage *storage, const char *url, Arena *arena, Side *out, Error *err)
{
    FileInfo info;
    *out = (Side){storage};
    TRY(storage_stat(storage, url, &info, err));
    if (info.kind == FILE_REGULAR)
        return add_file(out, url, arena, err);
    if (info.kind != FILE_DIRECTORY)
        return fail(err, ERROR_USAGE, "there is no file or directory \"%s\"", url);
    TRY(manifests_find(storage, url, arena, &out->manifests, err) && walk(out, url, 0, arena, err));
    if (!out->files.count)
        return fail(err, ERROR_USAGE, "there is no data file in \"%s\"", url);
    qsort(out->files.items, out->files.count, sizeof *out->files.items, by_version);
    return true;
}

static bool is_repeated_header(SideReader *self)
{
    if (!self->has_header || self->record.line != 1)
        return false;
    if (self->header.size)
        return str_equal(self->record.text, buffer_str(&self->header));
    buffer_append(&self->header, self->record.text);
    return false;
}

bool side_next(SideReader *self, Error *err)
{
    const Side *side = self->side;
    while (self->records || self->next_file < side->files.count) {
        if (!self->records) {
            const SideFile *file = &side->files.items[self->next_file++];
            self->url = file->url;
            TRY(records_open(side->storage, file->url, file->packing, self->dialect, &self->records,
                             err));
        }
        TRY(records_next(self->records, &self->record, err));
        if (!self->record.text.data)
            records_free(TAKE(self->records));
        else if (!is_repeated_header(self))
            break;
    }
    return true;
}

void side_reader_free(SideReader *self)
{
    if (self->records)
        records_free(self->records);
    buffer_free(&self->header);
}
