#include "daemon/worker/hook.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "base/path.h"
#include "base/secret.h"
#include "daemon/control/wire.h"
#include "feed/ledger_sql.h"
#include "storage/http.h"
#include "values/instant.h"

#define POLL_MS 5

static bool list_files(Ledger *ledger, int64_t run, Arena *arena, json_t *files, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(ledger,
                     "SELECT directory || '/' || name FROM files"
                     " WHERE run = ? AND role = 'data' AND present ORDER BY number",
                     SQL_ARGS(SQL_INT(run)), &rows, err));
    while (rows_next(rows))
        json_array_append_new(files, wire_text(rows_text(rows, 0, arena)));
    return rows_end(rows, err);
}

bool hook_event(Ledger *ledger, const Run *run, const TimeZone *zone, const char *event,
                const char *why, Arena *arena, const char **out, Error *err)
{
    OWNED(json_t) files = json_array();
    TRY(list_files(ledger, run->id, arena, files, err));
    why = hook_is_success(event) ? NULL : why;
    const char *text =
        arena_printf(arena, "%s #%" PRId64 " for %s: %s%s%s", run->job, run->id,
                     instant_text(run->slot_ms, zone).text, event, why ? "\n" : "", why ? why : "");
    SCOPED_BUFFER line = {0};
    wire_append(json_pack("{ss so so* sO so}", "event", event, "text", wire_text(text), "error",
                          wire_text(why), "files", files, "run", wire_run(run, zone)),
                &line);
    *out = arena_cstr(arena, str_trim(buffer_str(&line)));
    return true;
}

static const Hook *hook_for(const JobFile *file, const json_t *event, const char **key)
{
    const char *name = wire_get_text(event, "event");
    bool is_success = name && hook_is_success(name);
    *key = is_success ? "on_success" : "on_failure";
    return is_success ? &file->scheduling.on_success : &file->scheduling.on_failure;
}

static void export_value(const char *name, const json_t *value)
{
    OWNED(char) number = json_is_integer(value) ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    setenv(name, number ? number : value ? json_string_value(value) : "", true);
}

static void export_event(const json_t *event)
{
    const json_t *run = json_object_get(event, "run");
    export_value("HIVEFEED_EVENT", json_object_get(event, "event"));
    export_value("HIVEFEED_ERROR", json_object_get(event, "error"));
    export_value("HIVEFEED_FILE", json_array_get(json_object_get(event, "files"), 0));
    export_value("HIVEFEED_JOB", json_object_get(run, "job"));
    export_value("HIVEFEED_RUN", json_object_get(run, "id"));
    export_value("HIVEFEED_SLOT", json_object_get(run, "slot"));
    export_value("HIVEFEED_ROWS", json_object_get(run, "rows_written"));
    export_value("HIVEFEED_DIRECTORY", json_object_get(run, "directory"));
}

/* In a process group of its own, so that a timeout also ends what a script has started. */
static int spawn(char *const *arguments, const char *folder, int input, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    int code = posix_spawnp(pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* The event is in a file, not a pipe, so a command need not read it. */
static bool start_command(const Hook *hook, const char *job_path, const char *event, pid_t *pid,
                          Error *err)
{
    OWNED(Arena) arena = arena_new();
    char **arguments = ARENA_ARRAY(arena, char *, hook->command.count + 1);
    memcpy((void *)arguments, (const void *)hook->command.items,
           hook->command.count * sizeof *arguments);
    int input = memfd_create("event", MFD_CLOEXEC);
    if (input < 0)
        return fail_errno(err, "could not hand over the event");
    if (dprintf(input, "%s\n", event) > 0 && lseek(input, 0, SEEK_SET) == 0)
        errno = spawn(arguments, path_parent(arena, job_path), input, pid);
    bool ok = errno == 0 || fail_errno(err, "could not run \"%s\"", arguments[0]);
    close(input);
    return ok;
}

static bool await_command(const Hook *hook, pid_t pid, Error *err)
{
    const char *program = hook->command.items[0];
    uint64_t limit_ms = clock_elapsed_ms() + hook->timeout_ms;
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (clock_elapsed_ms() > limit_ms)
            fail(err, ERROR_REFUSED, "\"%s\" timed out", program);
        else if (interrupt_sleep(POLL_MS, err))
            continue;
        kill(-pid, SIGKILL);
        waitpid(pid, NULL, 0);
        return false;
    }
    if (WIFSIGNALED(status))
        return fail(err, ERROR_REFUSED, "\"%s\" was killed by signal %d", program,
                    WTERMSIG(status));
    return status == 0 ||
           fail(err, ERROR_REFUSED, "\"%s\" ended with status %d", program, WEXITSTATUS(status));
}

bool hook_run_command(const JobFile *file, const char *event, Error *err)
{
    OWNED(json_t) parsed = json_loads(event, 0, NULL);
    const char *key;
    const Hook *hook = hook_for(file, parsed, &key);
    pid_t pid = 0;
    if (!hook->command.count)
        return true;
    export_event(parsed);
    if (start_command(hook, file->job.path, event, &pid, err) && await_command(hook, pid, err))
        return true;
    err->kind = ERROR_REFUSED;
    return error_context(err, "hook \"%s\" failed", key);
}

static bool post(const Hook *hook, const char *event, Error *err)
{
    OWNED(Arena) arena = arena_new();
    Str url = str_of(hook->webhook ? hook->webhook : ""), token;
    const char *headers[] = {"Content-Type: application/json", NULL, NULL};
    TRY(hook->webhook || credential_read(&hook->webhook_secret, arena, &url, err));
    /* With most chat services the path is the password. */
    const char *path = url_path(url.data);
    secret_register(arena_cstr(arena, (Str){path, strcspn(path, "?#")}));
    if (credential_is_given(&hook->token)) {
        TRY(credential_read(&hook->token, arena, &token, err));
        headers[1] = arena_printf(arena, "Authorization: Bearer %s", token.data);
    }
    uint32_t seconds = (uint32_t)((hook->timeout_ms + 999) / 1000);
    OWNED(HttpClient) client = http_client_new(
        (HttpOptions){.connect_seconds = MIN(seconds, 10), .silence_seconds = seconds});
    SCOPED_HTTP_REPLY reply = {0};
    HttpRequest request = {"POST", url.data, headers, str_of(event), MIB};
    return http_send(client, &request, &reply, err) && http_require_success(&request, &reply, err);
}

bool hook_post_webhook(const JobFile *file, const char *event, Error *err)
{
    OWNED(json_t) parsed = json_loads(event, 0, NULL);
    const char *key;
    const Hook *hook = hook_for(file, parsed, &key);
    return !hook_has_webhook(hook) || post(hook, event, err) ||
           error_context(err, "hook \"%s\" failed", key);
}

static bool event_of_run(const JobFile *file, const char *state, int64_t id, Arena *arena,
                         const char **out, Error *err)
{
    OWNED(Ledger) ledger = NULL;
    const TimeZone *zone = NULL;
    Run run;
    TRY(zone_find(str_of(file->job.timezone), ZONE_ANY, &zone, err));
    TRY(ledger_open(state, LEDGER_READ, &ledger, err));
    TRY(ledger_get_run(ledger, id, arena, &run, err));
    const char *owed;
    TRY(deliveries_explain(ledger, id, arena, &owed, err));
    const char *event = owed                         ? "undelivered"
                        : run.state == RUN_SUCCEEDED ? "succeeded"
                        : run.state == RUN_HELD      ? "held"
                                                     : "failed";
    return run.error_kind == ERROR_INTERRUPTED ||
           hook_event(ledger, &run, zone, event, owed ? owed : run.error, arena, out, err);
}

static bool is_set(const Hook *hook)
{
    return hook->command.count || hook_has_webhook(hook);
}

void hooks_after_run(const JobFile *file, const char *state, int64_t run)
{
    if (!run || (!is_set(&file->scheduling.on_success) && !is_set(&file->scheduling.on_failure)))
        return;
    OWNED(Arena) arena = arena_new();
    const char *event = NULL;
    Error problem;
    if (!event_of_run(file, state, run, arena, &event, &problem))
        log_error_as_warning(&problem);
    if (event && !hook_run_command(file, event, &problem))
        log_error_as_warning(&problem);
    if (event && !hook_post_webhook(file, event, &problem))
        log_error_as_warning(&problem);
}
