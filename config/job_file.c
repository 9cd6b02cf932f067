#include "config/job_file.h"

#include <unistd.h>

#include "base/limits.h"
#include "base/path.h"
#include "base/suggest.h"
#include "hiveql/span.h"

static const char *const yaml_endings[] = {".yaml", ".yml", NULL};

static size_t ending_size(const char *path)
{
    for (const char *const *ending = yaml_endings; *ending; ending++)
        if (str_ends_with_fold(str_of(path), str_of(*ending)))
            return strlen(*ending);
    return 0;
}

const char *job_file_name(Arena *arena, const char *path)
{
    const char *name = path_name(path);
    return arena_cstr(arena, (Str){name, strlen(name) - ending_size(name)});
}

bool job_files_list(Texts *texts, const Settings *settings, Names *out, Error *err)
{
    Names paths = {0};
    TRY(!settings->jobs || texts_list(texts, settings->jobs, yaml_endings, &paths, err));
    *out = (Names){0};
    /* Folders below it are for profiles and the like. */
    for (size_t i = 0; i < paths.count; i++)
        if (strcmp(path_parent(texts->arena, paths.items[i]), settings->jobs) == 0)
            ARRAY_PUSH(texts->arena, out, paths.items[i]);
    return true;
}

static bool is_bare_name(const char *operand)
{
    return !strchr(operand, '/') && !ending_size(operand);
}

bool job_file_find(Arena *arena, const Settings *settings, const char *operand, const char **path,
                   Error *err)
{
    *path = path_resolve(arena, NULL, operand);
    if (!is_bare_name(operand))
        return true;
    for (const char *const *ending = yaml_endings; settings->jobs && *ending; ending++) {
        *path = arena_printf(arena, "%s%s", path_join(arena, settings->jobs, operand), *ending);
        if (access(*path, F_OK) == 0)
            return true;
    }
    Names paths;
    TRY(job_files_list(&(Texts){.arena = arena}, settings, &paths, err));
    Suggestion nearest = suggestion_for(str_of(operand));
    for (size_t i = 0; i < paths.count; i++) {
        *path = paths.items[i];
        const char *name = job_file_name(arena, *path);
        if (strcmp(name, operand) == 0) /* Its ending is in capitals. */
            return true;
        suggestion_offer(&nearest, name);
    }
    fail(err, ERROR_USAGE, "there is no job \"%s\"", operand);
    if (!settings->jobs)
        return error_hint(err, "Name its YAML file, or set \"jobs\" in the settings file.");
    error_set_detail(err, "The jobs folder is \"%s\".", settings->jobs);
    return error_suggest(err, &nearest);
}

typedef struct Loader {
    Texts *texts;
    const Settings *settings;
    int profiles; /* Read so far. Counting them also ends a circle. */
} Loader;

static const char *profile_path(const Loader *loader, const Node *name)
{
    Arena *arena = loader->texts->arena;
    const char *folder = path_parent(arena, name->where.path);
    if (!is_bare_name(name->text.data))
        return path_resolve(arena, folder, name->text.data);
    folder = loader->settings->profiles ? loader->settings->profiles
                                        : path_join(arena, folder, "profiles");
    return path_join(arena, folder, arena_printf(arena, "%s.yaml", name->text.data));
}

/* The file laid on the profiles that it extends, each of them on those before it. */
static bool load_document(Loader *loader, const char *path, const char *what, const Node **out,
                          Error *err)
{
    Arena *arena = loader->texts->arena;
    Str text;
    TRY(texts_read(loader->texts, path, what, &text, err));
    TRY(document_parse(arena, path, text, out, err));
    const Node *extends = node_find(*out, "extends"), *base = NULL;
    if (!extends || extends->kind == NODE_NULL)
        return true;
    bool is_list = extends->kind == NODE_LIST;
    for (size_t i = 0; i < (is_list ? extends->entries.count : 1); i++) {
        const Node *name = is_list ? extends->entries.items[i].value : extends, *profile = NULL;
        if (name->kind != NODE_SCALAR)
            return fail_at(err, ERROR_USAGE, name->where, "\"extends\" must name profiles");
        if (++loader->profiles > LIMIT_PROFILES) {
            fail_at(err, ERROR_USAGE, name->where,
                    "the job extends more than the limit of %d profiles", LIMIT_PROFILES);
            return error_hint(err, "Look for profiles that extend each other in a circle.");
        }
        if (!load_document(loader, profile_path(loader, name), "profile", &profile, err))
            return !err->path[0] && error_place(err, name->where);
        if (profile->kind != NODE_MAP)
            return fail_at(err, ERROR_USAGE, profile->where,
                           "a profile must hold keys and their values");
        base = node_merge(arena, base, profile);
    }
    *out = node_merge(arena, base, *out);
    return true;
}

/* Where YAML has joined the query's lines, a comment would take in the lines after it. */
static bool check_comments(const Node *query, Error *err)
{
    if (!query || !query->folded_from.data)
        return true;
    Str file = query->folded_from;
    for (Str rest = query->text; rest.size;) {
        Span span = span_at(rest);
        Str comment = str_trim(str_slice(rest, 0, span.size));
        rest = str_skip(rest, span.size);
        if (span.kind != SPAN_COMMENT || comment.data[0] != '-')
            continue;
        size_t at = str_find(file, comment);
        if (at == STR_NOT_FOUND) {
            fail_at(err, ERROR_USAGE, query->where, "a comment hides the lines after it: \"%s\"",
                    str_show(comment).text);
            return error_hint(err, "Start with \"query: |\", so that YAML keeps the line breaks.");
        }
        file = str_skip(file, at);
    }
    return true;
}

static bool load_query(Texts *texts, JobFile *file, Error *err)
{
    Job *job = &file->job;
    if (!job->query.text == !file->query_file)
        return fail_at(err, ERROR_USAGE, job_place(job, "query_file"),
                       "a job needs either \"query\" or \"query_file\"");
    if (!file->query_file)
        return true;
    Str text;
    TRY(texts_read(texts, file->query_file, "query file", &text, err) ||
        error_place(err, job_place(job, "query_file")));
    job->query = (Passage){text.data, {file->query_file, 1, 1}};
    return strlen(text.data) == text.size ||
           fail_at(err, ERROR_USAGE, job->query.where, "the query file holds a NUL character");
}

bool job_file_load(Texts *texts, const Settings *settings, const char *path, JobFile *out,
                   Error *err)
{
    Arena *arena = texts->arena;
    Loader loader = {texts, settings};
    const Node *document = NULL;
    path = arena_strdup(arena, path);
    TRY(load_document(&loader, path, "job file", &document, err));
    TRY(options_read(&job_file_table, document, arena, out, &out->job.places, err));
    out->job.path = path;
    out->job.name = job_file_name(arena, path);
    TRY(check_comments(node_find(document, "query"), err));
    return load_query(texts, out, err) && job_validate(&out->job, err);
}
