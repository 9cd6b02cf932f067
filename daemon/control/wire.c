#include "daemon/control/wire.h"

#include "base/log.h"
#include "values/instant.h"

json_t *wire_text(const char *text)
{
    return text ? json_of_text(text) : NULL;
}

json_t *wire_time(int64_t instant_ms, const TimeZone *zone)
{
    if (!instant_ms || instant_ms == NEVER)
        return NULL;
    return json_string_nocheck(instant_text(instant_ms, zone).text);
}

json_t *wire_run(const Run *run, const TimeZone *zone)
{
    return json_pack(
        "{sI so ss so* ss sI so* sI so* so* so* sI sI sI sI sI sI so* so* so*}", "id",
        (json_int_t)run->id, "job", wire_text(run->job), "state", run_state_names[run->state],
        "slot", wire_time(run->slot_ms, zone), "cause", run->cause, "uid", (json_int_t)run->uid,
        "params", json_loads(run->params, 0, NULL), "attempts", (json_int_t)run->attempts, "queued",
        wire_time(run->queued_ms, zone), "started", wire_time(run->started_ms, zone), "finished",
        wire_time(run->finished_ms, zone), "sequence", (json_int_t)run->sequence, "rows_read",
        (json_int_t)run->rows_read, "rows_written", (json_int_t)run->rows_written, "rows_rejected",
        (json_int_t)run->rows_rejected, "bytes", (json_int_t)run->bytes, "files",
        (json_int_t)run->files, "directory", wire_text(run->directory), "reject_file",
        wire_text(run->reject_file), "error", wire_text(run->error));
}

json_t *wire_refusal(const Error *error)
{
    OWNED(Arena) arena = arena_new();
    return json_pack("{sb si so}", "ok", false, "exit_status", error_exit_status(error), "error",
                     wire_text(error_text(error, arena)));
}

const char *wire_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

int64_t wire_get_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static int append_piece(const char *piece, size_t size, void *out)
{
    buffer_append(out, (Str){piece, size});
    return 0;
}

void wire_append(json_t *message, Buffer *out)
{
    json_dump_callback(message, append_piece, out, JSON_COMPACT);
    buffer_append_char(out, '\n');
    json_decref(message);
}
