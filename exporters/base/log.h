/* log.h: lines for people, on standard error, with secrets masked. Any thread may log. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

typedef enum LogLevel { LOG_LEVEL_NOTICE, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR } LogLevel;

/* Takes one whole entry, without its final line break. */
typedef void LogWriter(LogLevel level, const char *text);
void log_set_writer(LogWriter *writer); /* Before any thread starts. */
void log_to_stderr(LogLevel level, const char *text);
void log_set_threshold(LogLevel least);

void log_notice(const char *format, ...) PRINTF(1, 2);
void log_warning(const char *format, ...) PRINTF(1, 2);
void log_error(const Error *err);
void log_error_as_warning(const Error *err);

/* Appends "path:line:column: LABEL: message", then the detail and hint lines. */
void error_describe(const Error *err, const char *label, Buffer *out);
const char *error_text(const Error *error, Arena *arena); /* The same, labelled "error". */
