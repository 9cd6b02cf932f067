#include "feed/rejects.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

#include "feed/folders.h"
#include "values/base64.h"

struct RejectFile {
    Rejects rejects;
    Runtime *runtime;
    char *state, *path;
    uint64_t limit;
    uv_mutex_t mutex; /* Guards the rest. */
    uint64_t count;
    FILE *stream;
};

/* JSON holds only UTF-8, so any other text is kept in base64 under a key that says so. */
static void set_text(json_t *object, const char *key, Str text)
{
    OWNED(Arena) arena = NULL;
    if (str_valid_utf8(text) != text.size) {
        arena = arena_new();
        key = arena_printf(arena, "%s_base64", key);
        text = base64_encode(text, BASE64_PADDED, arena);
    }
    json_object_set_new(object, key, json_stringn(text.size ? text.data : "", text.size));
}

/* Of an encrypted feed only the place is kept, since even the reason quotes a value. */
static char *describe(const Error *reason, Str record, bool is_secret)
{
    json_t *object = json_object();
    if (reason->path[0])
        set_text(object, "path", str_of(reason->path));
    if (reason->line)
        json_object_set_new(object, "line", json_integer((json_int_t)reason->line));
    set_text(object, "reason",
             str_of(is_secret ? "withheld: the feed is encrypted" : reason->message));
    if (reason->detail[0] && !is_secret)
        set_text(object, "detail", str_of(reason->detail));
    if (!is_secret)
        set_text(object, "record", record);
    char *line = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    return line;
}

static bool unwritable(const RejectFile *file, Error *err)
{
    return fail_errno(err, "could not write reject file \"%s\"", file->path);
}

static bool append(RejectFile *file, const Error *reason, Str record, Error *err)
{
    if (++file->count > file->limit) {
        *err = *reason;
        return error_context(err, "more than %" PRIu64 " rows were rejected", file->limit);
    }
    if (file->runtime->dry_run)
        return true;
    if (!file->stream) {
        TRY(state_make_folder(file->state, "rejects", err));
        file->stream = fopen(file->path, "we");
    }
    OWNED(char) line = describe(reason, record, file->runtime->encrypt_spills);
    return (file->stream && fprintf(file->stream, "%s\n", line) >= 0) || unwritable(file, err);
}

static bool keep(Rejects *self, const Error *reason, Str record, Error *err)
{
    RejectFile *file = (RejectFile *)self;
    uv_mutex_lock(&file->mutex);
    bool ok = append(file, reason, record, err);
    uv_mutex_unlock(&file->mutex);
    return ok;
}

RejectFile *reject_file_new(Runtime *runtime, const char *state, const char *name, uint64_t limit)
{
    RejectFile *file = NEW(RejectFile);
    *file = (RejectFile){{keep},
                         runtime,
                         memory_strdup(state),
                         memory_printf("%s/rejects/%s.jsonl", state, name),
                         limit};
    uv_mutex_init(&file->mutex);
    runtime->rejects = &file->rejects;
    return file;
}

const char *rejects_path(const Runtime *runtime)
{
    const RejectFile *file = (const RejectFile *)runtime->rejects;
    return file && file->stream ? file->path : NULL;
}

bool rejects_sync(Runtime *runtime, Error *err)
{
    RejectFile *file = (RejectFile *)runtime->rejects;
    return !rejects_path(runtime) ||
           (fflush(file->stream) == 0 && fsync(fileno(file->stream)) == 0) || unwritable(file, err);
}

void reject_file_free(RejectFile *file)
{
    if (file->stream)
        fclose(file->stream);
    uv_mutex_destroy(&file->mutex);
    free(file->state);
    free(file->path);
    free(file);
}
