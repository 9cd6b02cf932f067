#include "daemon/worker/inputs.h"

#include "base/path.h"
#include "hiveql/parser.h"
#include "job/params.h"
#include "storage/storage.h"
#include "values/instant.h"

typedef struct Search {
    const Job *job;
    const Site *site;
    const Run *run;
    Arena *arena;
    bool only_checks;
} Search;

/* Sets *what before it asks anyone. */
typedef bool Look(const Search *search, Passage wanted, const char **what, bool *found, Error *err);

static bool look_for_file(const Search *search, Passage wanted, const char **what, bool *found,
                          Error *err)
{
    Arena *arena = search->arena;
    const char *path = NULL;
    TRY(job_expand(search->job, search->site, search->run, wanted, arena, &path, err));
    path = path_resolve(arena, path_parent(arena, wanted.where.path), path);
    *what = arena_printf(arena, "file \"%s\"", path);
    if (search->only_checks)
        return true;
    OWNED(Storage) storage = NULL;
    FileInfo info;
    TRY(storage_open(path, &search->site->hadoop, &storage, err));
    TRY(storage_stat(storage, path, &info, err));
    *found = info.kind != FILE_MISSING;
    return true;
}

/* Up to the next slash that is not inside an {expression}. */
static Str take_part(Str *rest)
{
    size_t size = 0;
    for (int depth = 0; size < rest->size && (depth > 0 || rest->data[size] != '/'); size++)
        depth += (rest->data[size] == '{') - (rest->data[size] == '}');
    Str part = str_slice(*rest, 0, size);
    *rest = str_skip(*rest, MIN(size + 1, rest->size));
    return part;
}

static bool is_name(Str text, char extra)
{
    for (size_t i = 0; i < text.size; i++)
        if (!ascii_is_letter(text.data[i]) && !ascii_is_digit(text.data[i]) &&
            text.data[i] != '_' && text.data[i] != extra)
            return false;
    return text.size > 0;
}

static bool malformed_partition(Passage wanted, Error *err)
{
    fail_at(err, ERROR_USAGE, wanted.where, "\"%s\" does not name a partition",
            str_show(str_of(wanted.text)).text);
    return error_hint(err, "Write TABLE/KEY=VALUE, as in sales.orders/dt={run.date}.");
}

/* It asks the engine for one row, so every kind of table and of partition will do. */
static bool look_for_partition(const Search *search, Passage wanted, const char **what, bool *found,
                               Error *err)
{
    Str rest = str_of(wanted.text), table = take_part(&rest);
    if (!is_name(table, '.') || !rest.size)
        return malformed_partition(wanted, err);
    SCOPED_BUFFER select = {0};
    const char *name = arena_cstr(search->arena, table);
    buffer_append_cstr(&select, "SELECT 1 FROM `");
    buffer_append_replacing(&select, table, STR("."), STR("`.`"));
    for (const char *joiner = "` WHERE"; rest.size; joiner = " AND") {
        Str template = take_part(&rest), key;
        const char *value = NULL;
        str_split(&template, '=', &key);
        if (!is_name(key, '_') || !template.size)
            return malformed_partition(wanted, err);
        TRY(job_expand(search->job, search->site, search->run,
                       (Passage){arena_cstr(search->arena, template), wanted.where}, search->arena,
                       &value, err));
        name = arena_printf(search->arena, "%s/%.*s=%s", name, STR_ARG(key), value);
        buffer_printf(&select, "%s `%.*s` = '", joiner, STR_ARG(key));
        hiveql_append_escaped(&select, str_of(value));
        buffer_append_char(&select, '\'');
    }
    buffer_append_cstr(&select, " LIMIT 1");
    *what = arena_printf(search->arena, "partition \"%s\"", name);
    return search->only_checks ||
           job_has_rows(search->job, search->site, search->run,
                        (Passage){buffer_cstr(&select), wanted.where}, found, err);
}

static bool look_for_each(const Search *search, const Passages *wanted, Look *look,
                          const char **missing, Error *err)
{
    for (size_t i = 0; i < wanted->count && !*missing; i++) {
        const char *what = NULL;
        bool found = search->only_checks;
        if (look(search, wanted->items[i], &what, &found, err))
            *missing = found ? NULL : what;
        else if (what && err->kind == ERROR_TRANSIENT)
            *missing = arena_printf(search->arena, "%s (%s)", what, err->message);
        else
            return false;
    }
    return true;
}

static bool look_for_all(const Search *search, const WaitFor *wait_for, const char **missing,
                         Error *err)
{
    *missing = NULL;
    return look_for_each(search, &wait_for->files, look_for_file, missing, err) &&
           look_for_each(search, &wait_for->partitions, look_for_partition, missing, err);
}

bool inputs_find_missing(const JobFile *file, const Site *site, const Run *run, Arena *arena,
                         const char **missing, Error *err)
{
    Search search = {&file->job, site, run, arena};
    return look_for_all(&search, &file->scheduling.wait_for, missing, err);
}

bool inputs_check(const JobFile *file, const Site *site, Arena *arena, Error *err)
{
    Run run = {.slot_ms = instant_now(), .cause = "run"};
    Search search = {&file->job, site, &run, arena, .only_checks = true};
    Names assignments = {0};
    const char *missing;
    return params_make_up(&file->job, &assignments, arena, err) &&
           job_params_encode(&file->job, &assignments, arena, &run.params, err) &&
           look_for_all(&search, &file->scheduling.wait_for, &missing, err);
}
