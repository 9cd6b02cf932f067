#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/secret.h"

/* Secrets go before the text is cut to size, since half a password would no longer be known. */
static void store(char *field, size_t capacity, Buffer *text)
{
    secret_mask(text);
    Str kept = str_clip(buffer_str(text), capacity - 1);
    memcpy(field, kept.data, kept.size);
    field[kept.size] = '\0';
}

#define FORMAT_INTO(text, format)                                                                  \
    SCOPED_BUFFER text = {0};                                                                      \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    buffer_vprintf(&(text), format, arguments);                                                    \
    va_end(arguments)

static void start(Error *err, ErrorKind kind, Buffer *message)
{
    err->kind = kind;
    err->detail[0] = err->hint[0] = '\0';
    error_set_place(err, (Location){0});
    store(err->message, sizeof err->message, message);
}

void error_set(Error *err, ErrorKind kind, const char *format, ...)
{
    FORMAT_INTO(text, format);
    start(err, kind, &text);
}

static ErrorKind kind_of_errno(int code)
{
    switch (code) {
    case EACCES:
    case EPERM:
    case EROFS:
    case ENOTDIR:
    case EISDIR:
    case EEXIST:
    case ELOOP:
    case EXDEV:
    case ENAMETOOLONG:
        return ERROR_REFUSED;
    default:
        return ERROR_TRANSIENT;
    }
}

void error_set_errno(Error *err, const char *format, ...)
{
    int code = errno;
    FORMAT_INTO(text, format);
    buffer_printf(&text, ": %s", strerrordesc_np(code));
    start(err, kind_of_errno(code), &text);
    if (code == EROFS)
        snprintf(err->hint, sizeof err->hint,
                 "The service writes only to the ReadWritePaths= that \"hivefeed check\" "
                 "prints, and only to those that exist when it starts.");
    errno = code;
}

void error_set_place(Error *err, Location where)
{
    SCOPED_BUFFER path = {0};
    buffer_append_cstr(&path, where.path ? where.path : "");
    store(err->path, sizeof err->path, &path);
    err->line = where.line;
    err->column = where.column;
}

void error_set_detail(Error *err, const char *format, ...)
{
    FORMAT_INTO(text, format);
    store(err->detail, sizeof err->detail, &text);
}

void error_set_hint(Error *err, const char *format, ...)
{
    FORMAT_INTO(text, format);
    store(err->hint, sizeof err->hint, &text);
}

void error_set_context(Error *err, const char *format, ...)
{
    FORMAT_INTO(text, format);
    buffer_printf(&text, ": %s", err->message);
    store(err->message, sizeof err->message, &text);
}

int error_exit_status(const Error *err)
{
    return err->kind == ERROR_USAGE ? 2 : 1;
}
