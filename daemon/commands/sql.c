/* sql.c: the command that stands in for `hive -e` and `hive -f`. */
#include <stdio.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/path.h"
#include "config/settings.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/loading.h"
#include "feed/progress.h"
#include "script/session.h"

static const Flag flags[] = {
    {NULL, 'e', "SQL", "Run this script."},
    {NULL, 'f', "FILE",
     "Run the script in this file. With neither, it is read from standard input."},
    {NULL, 'i', "FILE", "Run this file first. May be repeated."},
    {"silent", 'S', NULL, "Print no progress or summary."},
    {"verbose", 'v', NULL, "Print each statement on standard error before it runs."},
    {"hivevar", 0, "K=V", "Define ${hivevar:K} and ${K}. May be repeated."},
    {"define", 'd', "K=V", "The same as --hivevar."},
    {"hiveconf", 0, "K=V", "As SET K=V, which also defines ${hiveconf:K}. May be repeated."},
    {"database", 0, "DB", "Start in this database."},
    {"bad-records", 0, "fail|hive", "Stop at a bad value (the default), or do what Hive does."},
    {"save", 0, NULL, "Keep the script's definitions in the \"tables\" folder."},
    {0},
};

/* Draws the progress of each statement that moves rows, and sums it up. */
typedef struct Reporter {
    Counters *counters;
    Progress *progress;
    uint64_t started_ms;
} Reporter;

static void report_begin(void *context, bool to_terminal)
{
    Reporter *reporter = context;
    memset(reporter->counters, 0, sizeof *reporter->counters);
    reporter->started_ms = clock_elapsed_ms();
    if (!to_terminal)
        reporter->progress = progress_start(reporter->counters, NULL, NULL);
}

static void report_end(void *context, bool succeeded, size_t files)
{
    Reporter *reporter = context;
    if (reporter->progress)
        progress_stop(TAKE(reporter->progress));
    if (!succeeded)
        return;
    SCOPED_BUFFER summary = {0};
    progress_summary(reporter->counters, files, clock_elapsed_ms() - reporter->started_ms,
                     &summary);
    log_notice("%s", buffer_cstr(&summary));
}

static bool choose_bad_records(const Invocation *invocation, Runtime *runtime, Error *err)
{
    const char *choice = flag_value(invocation, "bad-records");
    if (choice && strcmp(choice, "hive") == 0)
        runtime->bad_records = BAD_RECORDS_HIVE;
    else if (choice && strcmp(choice, "fail") != 0)
        return fail(err, ERROR_USAGE, "--bad-records must be fail or hive, not \"%s\"", choice);
    return true;
}

static bool set_pairs(const Invocation *invocation, Session *session, Error *err)
{
    for (size_t i = 0; i < invocation->flags.count; i++) {
        GivenFlag given = invocation->flags.items[i];
        bool is_variable = flag_is(given.flag, "hivevar") || flag_is(given.flag, "define");
        if (!is_variable && !flag_is(given.flag, "hiveconf"))
            continue;
        const char *equals = strchr(given.value, '=');
        if (!equals)
            return fail(err, ERROR_USAGE, "--%s needs K=V, not \"%s\"", given.flag->name,
                        given.value);
        const char *key = arena_printf(invocation->arena, "%s%.*s", is_variable ? "hivevar:" : "",
                                       (int)(equals - given.value), given.value);
        TRY(session_set(session, key, equals + 1, (Location){0}, err));
    }
    return true;
}

static bool run_file(Arena *arena, Session *session, const char *path, Error *err)
{
    Str script;
    return path_read_file(arena, path, "script", LIMIT_SCRIPT_BYTES, &script, err) &&
           session_run(session, script, (Location){path}, err);
}

static bool read_standard_input(Arena *arena, Str *out, Error *err)
{
    if (isatty(STDIN_FILENO)) {
        fail(err, ERROR_USAGE, "there is no script to run");
        return error_hint(err, "Give one with -e 'SELECT ...', with -f FILE, or through a pipe.");
    }
    SCOPED_BUFFER script = {0};
    for (size_t count = 1; count && script.size <= LIMIT_SCRIPT_BYTES; script.size += count)
        count = fread(buffer_reserve(&script, 64 * KIB), 1, 64 * KIB, stdin);
    *out = arena_copy(arena, buffer_str(&script));
    return !ferror(stdin) || fail_errno(err, "could not read standard input");
}

static bool run_scripts(const Invocation *invocation, Session *session, Error *err)
{
    const char *database = flag_value(invocation, "database"), *file = flag_value(invocation, "f");
    Names first = flag_values(invocation, "i"), texts = flag_values(invocation, "e");
    if (texts.count + flag_values(invocation, "f").count > 1)
        return fail(err, ERROR_USAGE, "only one -e or -f can be given");
    Str script = texts.count ? str_of(texts.items[0]) : STR_EMPTY;
    bool from_input = file ? strcmp(file, "-") == 0 : !texts.count;
    TRY(!from_input || read_standard_input(invocation->arena, &script, err));
    Location start = {from_input ? "<standard input>" : "<command line>"};
    interrupt_install();
    /* A database that only an -i file creates is entered once that has run. */
    Error unknown;
    bool entered = !database || session_use(session, database, (Location){0}, &unknown);
    for (size_t i = 0; i < first.count; i++)
        TRY(run_file(invocation->arena, session, first.items[i], err));
    TRY(entered || session_use(session, database, (Location){0}, err));
    return file && !from_input ? run_file(invocation->arena, session, file, err)
                               : session_run(session, script, start, err);
}

static const char *job_at(const void *context, const char *directory, Arena *arena)
{
    const Site *site = context;
    return site->job_at(site, directory, NULL, arena);
}

static bool run_session(const Invocation *invocation, const Site *site, Error *err)
{
    Runtime runtime;
    runtime_init(&runtime);
    OWNED(Catalog) catalog = NULL;
    TRY(choose_bad_records(invocation, &runtime, err) &&
        site_catalog(site, &runtime, &catalog, err));
    bool boxed = isatty(STDOUT_FILENO), silent = flag_given(invocation, "silent");
    Reporter reporter = {&runtime.counters};
    SessionOptions options = {.runtime = &runtime,
                              .catalog = catalog,
                              .state_directory = site->state,
                              .boxed = boxed,
                              .echo = flag_given(invocation, "verbose"),
                              .job_at = job_at,
                              .job_context = site};
    if (flag_given(invocation, "save"))
        options.save_directory = site->tables_folder;
    if (!silent)
        options.observer = (SessionObserver){report_begin, report_end, &reporter};
    else if (!options.echo)
        log_set_threshold(LOG_LEVEL_WARNING);
    OWNED(Session) session = session_new(&options);
    const Property *zone = properties_find(&site->hadoop, "hive.local.time.zone");
    TRY(!zone || session_set(session, zone->key, zone->value.data, zone->where, err));
    return set_pairs(invocation, session, err) && run_scripts(invocation, session, err);
}

static bool make_folder(const char *path, Error *err)
{
    OWNED(Storage) storage = NULL;
    static const Properties none;
    return storage_open(path, &none, &storage, err) && storage_make_directory(storage, path, err);
}

static bool run_sql(Invocation *invocation, Error *err)
{
    Loaded loaded;
    TRY(load_settings(invocation, &loaded, err));
    if (flag_given(invocation, "save") && !loaded.settings.tables) {
        fail(err, ERROR_USAGE, "--save needs a folder to save in");
        return error_hint(err,
                          "Set \"tables\" in hivefeed.yaml, and name that file with --config.");
    }
    TRY(!flag_given(invocation, "save") || make_folder(loaded.settings.tables, err));
    return settings_load_site(&loaded.texts, &loaded.settings, &loaded.site, err) &&
           run_session(invocation, &loaded.site, err);
}

const Command sql_command = {
    .name = "sql",
    .doc = "Run a HiveQL script, in place of hive -e and hive -f.",
    .flags = flags,
    .run = run_sql,
};
