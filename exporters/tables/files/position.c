#include "tables/files/position.h"

#include "base/json.h"
#include "base/path.h"

#define MOST_GONE 10000

static json_t *files_of(const json_t *position)
{
    return json_object_get(position, "files");
}

static json_t *gone_of(const json_t *position)
{
    return json_object_get(position, "gone");
}

static json_t *empty_position(void)
{
    return json_pack("{s{}s{}}", "files", "gone");
}

static bool load_position(Position text, json_t **out, Error *err)
{
    *out = text ? json_loads(text, 0, NULL) : empty_position();
    if (json_is_object(files_of(*out)) && json_is_object(gone_of(*out)))
        return true;
    fail(err, ERROR_REFUSED, "the job's position is not one of a table of files");
    return error_hint(err, "Choose a new one with `hivefeed position JOB --set earliest|latest`.");
}

static Position dump_position(const json_t *position, Arena *arena)
{
    OWNED(char) text = json_dumps(position, JSON_COMPACT);
    return arena_strdup(arena, text);
}

/* JSON holds only UTF-8, so any other byte is escaped. */
static const char *key_of_path(const Listing *listing, const char *path)
{
    const char *root = listing->table->storage.location;
    if (root && strcmp(root, path) != 0 && path_is_within(path, root))
        path += strlen(root) + !str_ends_with(str_of(root), STR("/"));
    Str rest = str_of(path);
    SCOPED_BUFFER key = {0};
    for (size_t valid; (valid = str_valid_utf8(rest)) < rest.size; rest = str_skip(rest, valid + 1))
        buffer_printf(&key, "%.*s%%%02X", (int)valid, rest.data, (uint8_t)rest.data[valid]);
    buffer_append(&key, rest);
    return arena_cstr(listing->arena, buffer_str(&key));
}

static const char *key_of(const Listing *listing, TableFile file)
{
    return key_of_path(listing, table_file_path(file, listing->arena));
}

static json_t *stamp_of(TableFile file)
{
    return json_pack("[II]", (json_int_t)file.info->size, (json_int_t)file.info->modified_ns);
}

static json_t *exported_stamp(const json_t *position, const char *key)
{
    json_t *stamp = json_object_get(files_of(position), key);
    return stamp ? stamp : json_object_get(gone_of(position), key);
}

static bool list_all(Listing *listing, json_t **now, Error *err)
{
    TRY(listing_find_partitions(listing, (PartitionFilter){0}, err));
    TRY(listing_find_files(listing, err));
    *now = empty_position();
    for (size_t i = 0; i < listing->files.count; i++) {
        TableFile file = listing->files.items[i];
        json_object_set_new(files_of(*now), key_of(listing, file), stamp_of(file));
    }
    return true;
}

static bool offer_choices(const char *key, Error *err)
{
    return error_hint(err,
                      "To export it as it is now, run `hivefeed position JOB --set 'resend=%s'`; "
                      "to leave it out, use 'skip=%s'.",
                      key, key);
}

static const char *folder_key(const char *key, Arena *arena)
{
    const char *slash = strrchr(key, '/');
    return slash ? arena_cstr(arena, (Str){key, (size_t)(slash - key)}) : ".";
}

static const char *stamp_key(const json_t *stamp, Arena *arena)
{
    return arena_printf(arena, "stamp %lld %lld", json_integer_value(json_array_get(stamp, 0)),
                        json_integer_value(json_array_get(stamp, 1)));
}

static bool is_task_output(const char *key)
{
    Str name = str_of(path_name(key));
    return str_starts_with(name, STR("part-")) ||
           (str_starts_with(name, STR("00")) && name.size > 7 && name.data[6] == '_');
}

/* A new file may hold the rows of one that has just gone: under another name, compressed, or as
 * part of a folder that Hive or Spark has written again. Each sign maps to the file that went. */
static json_t *signs_of_rewriting(const json_t *from, const json_t *now, Arena *arena)
{
    json_t *signs = json_object(), *stamp;
    const char *key;
    json_object_foreach(files_of(from), key, stamp)
    {
        if (json_object_get(files_of(now), key))
            continue;
        json_object_set_new(signs, arena_printf(arena, "stem %s", key), json_string(key));
        if (json_integer_value(json_array_get(stamp, 0)) > 0)
            json_object_set_new(signs, stamp_key(stamp, arena), json_string(key));
        if (is_task_output(key))
            json_object_set_new(signs, arena_printf(arena, "folder %s", folder_key(key, arena)),
                                json_string(key));
    }
    return signs;
}

static bool check_is_new(const json_t *signs, const char *key, const json_t *stamp, Arena *arena,
                         Error *err)
{
    const char *dot = strrchr(key, '.'), *folder = folder_key(key, arena);
    int stem = (int)(dot ? (size_t)(dot - key) : strlen(key));
    const json_t *gone = json_object_get(signs, stamp_key(stamp, arena));
    gone = gone ? gone : json_object_get(signs, arena_printf(arena, "stem %.*s", stem, key));
    const json_t *neighbour = json_object_get(signs, arena_printf(arena, "folder %s", folder));
    if (!gone && !neighbour)
        return true;
    fail(err, ERROR_REFUSED, "file \"%s\" seems to replace \"%s\", which has been exported", key,
         json_string_value(gone ? gone : neighbour));
    error_set_detail(err, "Exporting it could send the same rows twice.");
    return offer_choices(gone ? key : folder, err);
}

static bool check_unchanged(const json_t *from, const json_t *now, Arena *arena, Error *err)
{
    OWNED(json_t) signs = signs_of_rewriting(from, now, arena);
    const char *key;
    json_t *stamp;
    json_object_foreach(files_of(now), key, stamp)
    {
        const json_t *exported = exported_stamp(from, key);
        if (!exported && json_object_size(signs))
            TRY(check_is_new(signs, key, stamp, arena, err));
        if (exported && !json_equal(exported, stamp)) {
            fail(err, ERROR_REFUSED, "file \"%s\" has changed since it was exported", key);
            error_set_detail(err, "It had %lld bytes, and has %lld and another time.",
                             json_integer_value(json_array_get(exported, 0)),
                             json_integer_value(json_array_get(stamp, 0)));
            return offer_choices(key, err);
        }
    }
    return true;
}

static void remember_gone(const json_t *from, json_t *now)
{
    json_t *gone = gone_of(now), *stamp;
    json_object_update(gone, gone_of(from));
    json_object_update(gone, files_of(from));
    const char *key;
    json_object_foreach(files_of(now), key, stamp) json_object_del(gone, key);
    while (json_object_size(gone) > MOST_GONE)
        json_object_del(gone, json_object_iter_key(json_object_iter(gone)));
}

bool files_fix_range(const TableDef *table, Range *range, Runtime *runtime, Arena *arena,
                     Error *err)
{
    if (range->cursor) {
        fail(err, ERROR_USAGE, "table \"%s.%s\" is files, so it takes no cursor column",
             table->database, table->name);
        return error_hint(err, "Remove `cursor`: each run reads the files that are new.");
    }
    OWNED(Listing) listing = listing_new(table, runtime);
    OWNED(json_t) from = NULL;
    OWNED(json_t) now = NULL;
    TRY(load_position(range->from, &from, err) && list_all(listing, &now, err));
    TRY(check_unchanged(from, now, listing->arena, err));
    remember_gone(from, now);
    range->to = dump_position(now, arena);
    return true;
}

static bool is_at_or_below(const char *key, const char *path)
{
    return strcmp(path, ".") == 0 || path_is_within(key, path);
}

static size_t forget(json_t *files, const char *path)
{
    size_t before = json_object_size(files);
    const char *key;
    json_t *stamp;
    void *next;
    json_object_foreach_safe(files, next, key, stamp) if (is_at_or_below(key, path))
        json_object_del(files, key);
    return before - json_object_size(files);
}

/* Makes the files at `path` count as exported, or as new. What has gone is no longer held against
 * a new file in the same folder, since the user has now decided. */
static size_t overrule(json_t *position, const json_t *now, const char *path, bool skip,
                       Arena *arena)
{
    size_t found = forget(files_of(position), path) + forget(gone_of(position), path);
    const char *key, *folder = folder_key(path, arena);
    json_t *stamp;
    void *next;
    json_object_foreach_safe(files_of(position), next, key, stamp)
    {
        if (!json_object_get(files_of(now), key) && is_at_or_below(key, folder)) {
            json_object_set(gone_of(position), key, stamp);
            json_object_del(files_of(position), key);
        }
    }
    json_object_foreach(files_of(now), key, stamp)
    {
        found += is_at_or_below(key, path);
        if (skip && is_at_or_below(key, path))
            json_object_set(files_of(position), key, stamp);
    }
    return found;
}

bool files_parse_position(const TableDef *table, const char *text, Range *range, Runtime *runtime,
                          Arena *arena, Error *err)
{
    bool skip = str_starts_with(str_of(text), STR("skip="));
    bool one_path = skip || str_starts_with(str_of(text), STR("resend="));
    if (!one_path && strcmp(text, "earliest") != 0 && strcmp(text, "latest") != 0) {
        fail(err, ERROR_USAGE, "\"%s\" is not a position in a table of files", text);
        return error_hint(err, "Use earliest, latest, skip=PATH or resend=PATH.");
    }
    OWNED(Listing) listing = listing_new(table, runtime);
    OWNED(json_t) position = NULL;
    OWNED(json_t) now = NULL;
    TRY(load_position(one_path ? range->from : NULL, &position, err));
    TRY(list_all(listing, &now, err));
    const char *path = one_path ? key_of_path(listing, strchr(text, '=') + 1) : NULL;
    if (path && overrule(position, now, path, skip, listing->arena) == 0)
        return fail(err, ERROR_USAGE, "table \"%s.%s\" has no file at \"%s\"", table->database,
                    table->name, path);
    range->to = dump_position(strcmp(text, "latest") == 0 ? now : position, arena);
    return true;
}

/* A retry must give the same rows, so each file of the range must still be as it was. */
static bool check_range(const json_t *from, const json_t *to, const json_t *now, Error *err)
{
    const char *key;
    json_t *stamp;
    json_object_foreach(files_of(to), key, stamp)
    {
        const json_t *current = json_object_get(files_of(now), key);
        if (exported_stamp(from, key) || json_equal(current, stamp))
            continue;
        fail(err, ERROR_REFUSED, "file \"%s\" has %s since this run chose it", key,
             current ? "changed" : "gone");
        return error_hint(err, "Give a file a name that starts with \".\" until it is whole.");
    }
    return true;
}

static bool keep_range(Listing *listing, const Scan *scan, Error *err)
{
    OWNED(json_t) from = NULL;
    OWNED(json_t) to = NULL;
    OWNED(json_t) now = NULL;
    TRY(load_position(scan->range->from, &from, err) && load_position(scan->range->to, &to, err));
    TRY(list_all(listing, &now, err) && check_range(from, to, now, err));
    size_t kept = 0;
    for (size_t i = 0; i < listing->files.count; i++) {
        TableFile file = listing->files.items[i];
        const char *key = key_of(listing, file);
        bool wanted = json_object_get(files_of(to), key) && !exported_stamp(from, key);
        if (wanted)
            TRY(partition_is_wanted(listing, scan->partitions, file.folder->partition, &wanted,
                                    err));
        if (wanted)
            listing->files.items[kept++] = file;
    }
    listing->files.count = kept;
    return true;
}

bool listing_for_scan(Listing *listing, const Scan *scan, Error *err)
{
    if (scan->range)
        return keep_range(listing, scan, err);
    return listing_find_partitions(listing, scan->partitions, err) &&
           listing_find_files(listing, err);
}
