#include "base/log.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/secret.h"

static LogWriter *current_writer = log_to_stderr;
static LogLevel threshold = LOG_LEVEL_NOTICE;

void log_set_writer(LogWriter *writer)
{
    current_writer = writer;
}

void log_set_threshold(LogLevel least)
{
    threshold = least;
}

void log_to_stderr(UNUSED LogLevel level, const char *text)
{
    fprintf(stderr, "%s\n", text);
}

static void emit(LogLevel level, Buffer *text)
{
    secret_mask(text);
    if (level >= threshold)
        current_writer(level, buffer_cstr(text));
}

PRINTF(3, 0)
static void emit_formatted(LogLevel level, const char *label, const char *format, va_list arguments)
{
    SCOPED_BUFFER text = {0};
    buffer_append_cstr(&text, label);
    buffer_vprintf(&text, format, arguments);
    emit(level, &text);
}

void log_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_formatted(LOG_LEVEL_NOTICE, "", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit_formatted(LOG_LEVEL_WARNING, "warning: ", format, arguments);
    va_end(arguments);
}

void error_describe(const Error *err, const char *label, Buffer *out)
{
    if (err->path[0]) {
        buffer_append_cstr(out, err->path);
        if (err->line)
            buffer_printf(out, ":%" PRIu64, err->line);
        if (err->line && err->column)
            buffer_printf(out, ":%" PRIu32, err->column);
        buffer_append_cstr(out, ": ");
    }
    buffer_printf(out, "%s: %s", label, err->message);
    if (err->detail[0])
        buffer_printf(out, "\ndetail: %s", err->detail);
    if (err->hint[0])
        buffer_printf(out, "\nhint: %s", err->hint);
}

static void emit_error(LogLevel level, const char *label, const Error *err)
{
    SCOPED_BUFFER text = {0};
    error_describe(err, label, &text);
    emit(level, &text);
}

void log_error(const Error *err)
{
    emit_error(LOG_LEVEL_ERROR, "error", err);
}

void log_error_as_warning(const Error *err)
{
    emit_error(LOG_LEVEL_WARNING, "warning", err);
}

const char *error_text(const Error *error, Arena *arena)
{
    SCOPED_BUFFER text = {0};
    error_describe(error, "error", &text);
    return arena_cstr(arena, buffer_str(&text));
}
