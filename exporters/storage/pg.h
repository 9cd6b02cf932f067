/* pg.h: a PostgreSQL connection, for tables and for the metastore. Every wait can be interrupted,
 * and a lost connection is an ERROR_TRANSIENT. A connection belongs to one thread at a time. */
#pragma once

#include <libpq-fe.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/on_demand/pq_symbols.h"

/* Our read-only sessions go by this name, so that an incremental job need not wait for them. */
#define PG_READER_NAME "hivefeed"

typedef struct PgLogin {
    const char *url;             /* postgresql://... or jdbc:postgresql://... */
    const char *user, *password; /* Or NULL: then the URL's, or libpq's own (PGPASSFILE...). */
    bool writes;
} PgLogin;

DEFINE_OWNED(PGconn, PQfinish)
DEFINE_OWNED(PGresult, PQclear)

MUST_USE bool pg_connect(PgLogin login, PGconn **out, Error *err);

/* Runs one or more statements. `out` takes the last one's result, and may be NULL. A COPY returns
 * as soon as it has begun. */
MUST_USE bool pg_run(PGconn *connection, const char *sql, PGresult **out, Error *err);
/* Runs one statement with parameters, as text. PG_PARAMS(a, b) makes the last two arguments. */
MUST_USE bool pg_query(PGconn *connection, const char *sql, const char *const *params, int count,
                       PGresult **out, Error *err);
#define PG_PARAMS(...)                                                                             \
    (const char *const[]){__VA_ARGS__}, (int)COUNT_OF(((const char *const[]){__VA_ARGS__}))

/* The columns that a query would give, without running it. */
MUST_USE bool pg_describe(PGconn *connection, const char *sql, PGresult **out, Error *err);

/* Appends the next message of a COPY TO, or sets *ended once the COPY has succeeded. */
MUST_USE bool pg_copy_read(PGconn *connection, Buffer *out, bool *ended, Error *err);
MUST_USE bool pg_copy_write(PGconn *connection, Str bytes, Error *err);
MUST_USE bool pg_copy_end(PGconn *connection, Error *err);

/* A copy of one field, or NULL for SQL's NULL. */
const char *pg_text(const PGresult *result, int row, int column, Arena *arena);

void pg_append_name(Buffer *sql, const char *name);
void pg_append_literal(Buffer *sql, Str text); /* Which must be UTF-8 with no NUL. */
