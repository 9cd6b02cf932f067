#include "config/texts.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/limits.h"
#include "base/path.h"

#define MOST_FOLDER_DEPTH 16

static void keep(Texts *texts, const char *key, Str text)
{
    ARRAY_PUSH(texts->arena, &texts->files, (Property){arena_strdup(texts->arena, key), text});
}

static bool not_captured(const char *path, Error *err)
{
    return fail(err, ERROR_USAGE, "\"%s\" is not among the files that were loaded", path);
}

bool texts_read(Texts *texts, const char *path, const char *what, Str *out, Error *err)
{
    const Property *known = properties_find(&texts->files, path);
    if (known) {
        *out = known->value;
        return true;
    }
    if (texts->sealed)
        return not_captured(path, err);
    TRY(path_read_file(texts->arena, path, what, LIMIT_SCRIPT_BYTES, out, err));
    if (str_starts_with(*out, STR("\xFF\xFE")) || str_starts_with(*out, STR("\xFE\xFF"))) {
        fail(err, ERROR_USAGE, "%s \"%s\" is in UTF-16", what, path);
        return error_hint(err, "Save it as UTF-8.");
    }
    *out = str_without_bom(*out);
    keep(texts, path, *out);
    return true;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* Appends each file's path and a NUL. */
static bool walk(Arena *arena, const char *folder, int depth, Buffer *out, Error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, by_bytes);
    if (count < 0) {
        fail_errno(err, "could not list folder \"%s\"", folder);
        err->kind = ERROR_USAGE;
        return false;
    }
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *path = path_join(arena, folder, entries[i]->d_name);
        struct stat status;
        if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
            buffer_append(out, (Str){path, strlen(path) + 1});
        else if (depth == MOST_FOLDER_DEPTH)
            ok = fail(err, ERROR_USAGE, "folder \"%s\" is nested too deeply", path);
        else
            ok = ok && walk(arena, path, depth + 1, out, err);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static bool listing_of(Texts *texts, const char *folder, Str *out, Error *err)
{
    const char *key = arena_printf(texts->arena, "%s/", folder);
    const Property *known = properties_find(&texts->files, key);
    if (known) {
        *out = known->value;
        return true;
    }
    if (texts->sealed)
        return not_captured(key, err);
    OWNED(Arena) scratch = arena_new();
    SCOPED_BUFFER listing = {0};
    TRY(walk(scratch, folder, 0, &listing, err));
    *out = (Str){arena_cstr(texts->arena, buffer_str(&listing)), listing.size};
    keep(texts, key, *out);
    return true;
}

bool texts_list(Texts *texts, const char *folder, const char *const *endings, Names *out,
                Error *err)
{
    Str listing;
    TRY(listing_of(texts, folder, &listing, err));
    *out = (Names){0};
    for (Str path; str_split(&listing, '\0', &path);)
        for (const char *const *ending = endings; *ending; ending++)
            if (str_ends_with_fold(path, str_of(*ending)))
                ARRAY_PUSH(texts->arena, out, path.data);
    return true;
}

/* Each file is its path, a NUL, its size in decimal, a NUL, and its text. */
void texts_pack(const Texts *texts, Buffer *out)
{
    for (size_t i = 0; i < texts->files.count; i++) {
        const Property *file = &texts->files.items[i];
        buffer_printf(out, "%s%c%zu%c", file->key, 0, file->value.size, 0);
        buffer_append(out, file->value);
    }
}

bool texts_unpack(Texts *texts, Str packed, Error *err)
{
    texts->sealed = true;
    while (packed.size) {
        Str path, digits;
        int64_t size;
        if (!str_split(&packed, '\0', &path) || !str_split(&packed, '\0', &digits) ||
            !packed.data || !str_to_int64(digits, &size) || (uint64_t)size > packed.size)
            return fail(err, ERROR_USAGE, "the packed job is cut short");
        Str text = str_slice(packed, 0, (size_t)size);
        keep(texts, path.data, (Str){arena_cstr(texts->arena, text), text.size});
        packed = str_skip(packed, text.size);
    }
    return true;
}
