/* error.h: the one way to fail. A function that can fail returns false and fills in the caller's
 * Error; only a command's top level prints it. */
#pragma once

#include "base/macros.h"

/* Decides the exit status and whether a retry can help. */
typedef enum ErrorKind {
    ERROR_NONE,
    ERROR_USAGE,       /* The command line, job or query is wrong. Exit status 2. */
    ERROR_DATA,        /* A value or file is bad. A retry would meet it again. */
    ERROR_REFUSED,     /* A guard, a permission or a server said no, and will again. */
    ERROR_TRANSIENT,   /* A disk, network or server fault. A retry can help. */
    ERROR_INTERRUPTED, /* A signal, or another worker's failure, ended the work. */
    ERROR_ENOUGH,      /* A consumer wants no more rows. Whoever raises it also swallows it. */
} ErrorKind;

/* A place in the user's file, not ours. Any part may be absent (NULL or 0); lines start at 1. */
typedef struct Location {
    const char *path;
    uint64_t line;
    uint32_t column;
} Location;

/* Everything is inline, so an error outlives every arena and can be copied by assignment. */
typedef struct Error {
    ErrorKind kind;
    uint32_t column;
    uint64_t line;
    char path[1024];
    char message[768]; /* One lower-case line with no full stop. */
    char detail[1024]; /* Facts, in sentences. */
    char hint[512];    /* Advice, in sentences. */
} Error;

void error_set(Error *err, ErrorKind kind, const char *format, ...) PRINTF(3, 4);
/* Appends ": " and errno's text to the message, and takes the kind from errno. */
void error_set_errno(Error *err, const char *format, ...) PRINTF(2, 3);
void error_set_place(Error *err, Location where);
void error_set_detail(Error *err, const char *format, ...) PRINTF(2, 3);
void error_set_hint(Error *err, const char *format, ...) PRINTF(2, 3);
/* Puts context and ": " before the message. */
void error_set_context(Error *err, const char *format, ...) PRINTF(2, 3);

static inline bool failed(void)
{
    return false;
}

/* Each is false, so that it can be returned. They are macros so that the compiler and the static
 * analyser can see that. The first three start a new error; the rest add to one:
 *     fail(err, ERROR_USAGE, "column \"%s\" does not exist", name);
 *     return error_hint(err, "Did you mean \"%s\"?", nearest); */
#define fail(err, kind, ...) (error_set(err, kind, __VA_ARGS__), failed())
#define fail_errno(err, ...) (error_set_errno(err, __VA_ARGS__), failed())
#define fail_at(err, kind, where, ...)                                                             \
    (error_set(err, kind, __VA_ARGS__), error_set_place(err, where), failed())
#define error_place(err, where) (error_set_place(err, where), failed())
#define error_detail(err, ...) (error_set_detail(err, __VA_ARGS__), failed())
#define error_hint(err, ...) (error_set_hint(err, __VA_ARGS__), failed())
#define error_context(err, ...) (error_set_context(err, __VA_ARGS__), failed())

/* Gives an error that has no place this one. Always false. */
static inline bool error_place_if_none(Error *err, Location where)
{
    return !err->line && !err->path[0] && error_place(err, where);
}

int error_exit_status(const Error *err);
