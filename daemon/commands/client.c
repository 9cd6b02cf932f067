#include "daemon/commands/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/log.h"
#include "daemon/control/socket.h"
#include "daemon/report/answers.h"
#include "feed/held.h"
#include "feed/progress.h"

DEFINE_OWNED(FILE, fclose)

bool request_put_text(json_t *request, const char *key, const char *text, Error *err)
{
    return !text || json_object_set_new(request, key, json_string(text)) == 0 ||
           fail(err, ERROR_USAGE, "\"%s\" is not UTF-8", str_show(str_of(text)).text);
}

bool request_put_number(json_t *request, const char *key, const char *text, Error *err)
{
    int64_t number = 0;
    if (text && (!str_to_int64(str_of(text), &number) || number < 1))
        return fail(err, ERROR_USAGE, "the %s must be a number above 0, not \"%s\"", key,
                    str_show(str_of(text)).text);
    if (text)
        json_object_set_new(request, key, json_integer(number));
    return true;
}

static void show_progress(const json_t *event)
{
    Counters counters = {.rows_read = (uint64_t)wire_get_int(event, "rows_read"),
                         .rows_written = (uint64_t)wire_get_int(event, "rows_written"),
                         .rows_rejected = (uint64_t)wire_get_int(event, "rows_rejected"),
                         .bytes_read = (uint64_t)wire_get_int(event, "bytes_read"),
                         .bytes_expected = (uint64_t)wire_get_int(event, "bytes_expected")};
    progress_draw(&counters, (uint64_t)wire_get_int(event, "elapsed_ms"));
}

static void show_event(const char *name, const json_t *event)
{
    const json_t *run = json_object_get(event, "run");
    if (strcmp(name, "progress") == 0 && isatty(STDERR_FILENO))
        show_progress(event);
    else if (strcmp(name, "accepted") == 0 && run)
        log_notice("queued run %" PRId64, wire_get_int(run, "id"));
    else if (strcmp(name, "note") == 0)
        log_notice("run %" PRId64 ": %s", wire_get_int(event, "id"), wire_get_text(event, "text"));
    else if (strcmp(name, "ended") == 0)
        log_notice("run %" PRId64 " for %s: %s", wire_get_int(run, "id"),
                   wire_get_text(run, "slot"), wire_get_text(run, "state"));
}

/* The daemon writes "event" first, so a reply need not be parsed to be told from one. */
static bool exchange(FILE *connection, Str request, Buffer *reply, Error *err)
{
    /* A refusal may come before the request has been taken, so the write's result says little. */
    bool sent = descriptor_write(fileno(connection), request);
    OWNED(char) line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, connection)) > 0;) {
        Str text = {line, (size_t)size};
        if (isatty(STDERR_FILENO))
            progress_erase();
        if (!str_ends_with(text, STR("\n")))
            break;
        if (!str_starts_with(text, STR("{\"event\":\""))) {
            buffer_append(reply, text);
            return true;
        }
        OWNED(json_t) event = json_loadb(text.data, text.size, 0, NULL);
        if (event)
            show_event(wire_get_text(event, "event"), event);
    }
    fail(err, ERROR_TRANSIENT, "the daemon went away before it had answered");
    return sent && error_detail(err, "A run that it had accepted stays queued for the next one.");
}

static bool cancel_held(Invocation *invocation, int64_t run, Error *err)
{
    OWNED(Ledger) ledger = NULL;
    Loaded loaded;
    return load_site(invocation, &loaded, err) &&
           ledger_open(loaded.site.state, LEDGER_WRITE, &ledger, err) &&
           held_cancel(ledger, run, &loaded.site.hadoop, err);
}

static bool answer_alone(Invocation *invocation, const Settings *settings, Str line, Buffer *reply,
                         Error *err)
{
    OWNED(Ledger) ledger = NULL;
    Request request;
    TRY(request_parse(line, invocation->arena, &request, err));
    if (request.verb == VERB_CANCEL) {
        TRY(cancel_held(invocation, request.run, err));
        wire_append(json_pack("{sb}", "ok", true), reply);
        return true;
    }
    if (request.verb != VERB_HISTORY && request.verb != VERB_LOGS) {
        fail(err, ERROR_TRANSIENT, "no daemon is listening on socket \"%s\"", settings->socket);
        return error_hint(err, "Start \"hivefeed daemon\", or name its settings with --config.");
    }
    TRY(ledger_open(settings->state, LEDGER_READ, &ledger, err));
    wire_append(answer_question(ledger, NULL, &request), reply);
    return true;
}

static bool get_reply(Invocation *invocation, Str request, Buffer *reply, Error *err)
{
    Loaded loaded;
    int descriptor = -1;
    TRY(load_settings(invocation, &loaded, err));
    TRY(socket_connect(loaded.settings.socket, &descriptor, err));
    if (descriptor < 0)
        return answer_alone(invocation, &loaded.settings, request, reply, err);
    OWNED(FILE) connection = fdopen(descriptor, "r");
    return connection ? exchange(connection, request, reply, err)
                      : fail_errno(err, "could not read from the daemon");
}

bool client_ask(Invocation *invocation, json_t *request, ShowReply *show, Error *err)
{
    SCOPED_BUFFER line = {0};
    SCOPED_BUFFER text = {0};
    wire_append(request, &line);
    TRY(get_reply(invocation, buffer_str(&line), &text, err));
    bool wants_json = flag_given(invocation, "json");
    if (wants_json)
        fwrite(text.data, 1, text.size, stdout);
    if (wants_json && str_starts_with(buffer_str(&text), STR("{\"ok\":true")))
        return true;
    OWNED(json_t) reply = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    const char *error = wire_get_text(reply, "error");
    if (error) {
        log_to_stderr(LOG_LEVEL_ERROR, error);
        invocation->exit_status = (int)wire_get_int(reply, "exit_status");
    } else if (json_is_true(json_object_get(reply, "ok"))) {
        show(reply);
    } else {
        return fail(err, ERROR_REFUSED, "the reply on the socket is not a daemon's");
    }
    return true;
}
