/* request.h: one line from a client of the control socket. docs/socket.md has the protocol. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum Verb {
    VERB_TRIGGER,
    VERB_BACKFILL,
    VERB_CANCEL,
    VERB_PAUSE,
    VERB_RESUME,
    VERB_RELOAD,
    VERB_STATUS,
    VERB_HISTORY,
    VERB_LOGS,
} Verb;

/* What was not given is NULL, 0 or false. */
typedef struct Request {
    Verb verb;
    const char *job, *slot, *from, *to;
    Names params; /* Each is "name=value". */
    int64_t run, limit;
    bool wait, again;
    int64_t uid; /* Of the caller. The kernel says it, not the line. */
} Request;

/* The request lives in `arena`. A key that the verb does not take is refused. */
MUST_USE bool request_parse(Str line, Arena *arena, Request *out, Error *err);
