#include "feed/delivery/record.h"

#include <inttypes.h>

#include "feed/ledger_sql.h"

#define SELECT_DELIVERIES                                                                          \
    "SELECT run, destination, folder, deliveries.state, sent, stage, temporary, is_repeat, stale," \
    " failures, due_ms, deliveries.finished_ms, deliveries.error"                                  \
    " FROM deliveries CROSS JOIN runs ON id = run WHERE runs.state = 'succeeded'"

const char *const delivery_state_names[] = {"pending", "unknown", "delivered", "abandoned", NULL};

/* What the publication removes here is also removed there, if hivefeed put it there. Otherwise the
 * new done file would vouch for old parts too. So is what an abandoned delivery left undone. */
static bool record_route(const Publication *publication, Route route, Error *err)
{
    return ledger_execute(
        publication->ledger,
        "INSERT INTO deliveries (run, destination, folder, state, stale)"
        " SELECT ?1, ?2, ?3, 'pending', group_concat(name, char(10)) FROM"
        " (SELECT name, done FROM removals WHERE run = ?1 AND EXISTS"
        "  (SELECT 1 FROM files CROSS JOIN deliveries USING (run) WHERE present AND directory = ?4"
        "   AND files.name = removals.name AND destination = ?2 AND folder = ?3)"
        "  UNION ALL SELECT stale, 0 FROM deliveries WHERE state = 'abandoned' AND NOT sent"
        "  AND destination = ?2 AND folder = ?3 AND run ="
        "  (SELECT max(run) FROM runs CROSS JOIN deliveries ON run = id WHERE runs.directory = ?4"
        "   AND (job, params) = (SELECT job, params FROM runs WHERE id = ?1) AND destination = ?2)"
        "  ORDER BY done DESC)",
        SQL_ARGS(SQL_INT(publication->run), SQL_TEXT(route.destination), SQL_TEXT(route.folder),
                 SQL_TEXT(publication->directory)),
        err);
}

bool deliveries_record(const Publication *publication, Error *err)
{
    const FeedFiles *files = &publication->files;
    if (!files->count || !publication->routes.count)
        return true;
    for (size_t i = 0; i < publication->routes.count; i++)
        TRY(record_route(publication, publication->routes.items[i], err));
    /* The next run may replace a manifest or a done file while this one is still owed. */
    for (size_t i = 0; i < files->count; i++)
        TRY(!files->items[i].text ||
            ledger_execute(
                publication->ledger, "INSERT INTO file_texts VALUES (?, ?, ?)",
                SQL_ARGS(SQL_INT(publication->run), SQL_INT(i), SQL_TEXT(files->items[i].text)),
                err));
    return true;
}

bool deliveries_check_spared(const Publication *publication, Error *err)
{
    OWNED(Rows) rows = NULL;
    TRY(ledger_query(
        publication->ledger,
        "SELECT run, destination, name FROM deliveries CROSS JOIN files USING (run)"
        " WHERE " DELIVERY_IS_OWED " AND run != ?1 AND present AND role = 'data'"
        " AND directory = ?2 AND name IN"
        " (SELECT name FROM files WHERE run = ?1 UNION SELECT name FROM removals WHERE run = ?1)",
        SQL_ARGS(SQL_INT(publication->run), SQL_TEXT(publication->directory)), &rows, err));
    if (!rows_next(rows))
        return rows_end(rows, err);
    int64_t run = rows_int(rows, 0);
    fail(err, ERROR_TRANSIENT,
         "cannot replace \"%s\": run %" PRId64 " has not yet delivered it to \"%s\"",
         rows_text(rows, 2, publication->arena), run, rows_text(rows, 1, publication->arena));
    return error_hint(err,
                      "Send it with \"hivefeed resend %" PRId64
                      "\", or give it up with \"hivefeed resend %" PRId64 " --abandon\".",
                      run, run);
}

static bool read_all(Ledger *ledger, const char *sql, SqlValue argument, Arena *arena,
                     Deliveries *out, Error *err)
{
    OWNED(Rows) rows = NULL;
    *out = (Deliveries){0};
    TRY(ledger_query(ledger, sql, SQL_ARGS(argument), &rows, err));
    while (rows_next(rows)) {
        Delivery delivery = {
            rows_int(rows, 0),
            {rows_text(rows, 1, arena), rows_text(rows, 2, arena)},
            .state = (DeliveryState)rows_choice(rows, 3, delivery_state_names, DELIVERY_ABANDONED),
            .sent = (size_t)rows_int(rows, 4),
            .stage = (Stage)rows_int(rows, 5),
            .temporary = rows_text(rows, 6, arena),
            .is_repeat = rows_int(rows, 7),
            .stale = rows_text(rows, 8, arena),
            .failures = rows_int(rows, 9),
            .due_ms = rows_int(rows, 10),
            .finished_ms = rows_int(rows, 11),
            .error = rows_text(rows, 12, arena)};
        ARRAY_PUSH(arena, out, delivery);
    }
    return rows_end(rows, err);
}

bool deliveries_of_run(Ledger *ledger, int64_t run, Arena *arena, Deliveries *out, Error *err)
{
    return read_all(ledger, SELECT_DELIVERIES " AND run = ? ORDER BY destination", SQL_INT(run),
                    arena, out, err);
}

bool deliveries_owed(Ledger *ledger, const char *job, Arena *arena, Deliveries *out, Error *err)
{
    return read_all(
        ledger, SELECT_DELIVERIES " AND " DELIVERY_IS_OWED " AND job = ? ORDER BY run, destination",
        SQL_TEXT(job), arena, out, err);
}

static bool save(Ledger *ledger, void *context, Error *err)
{
    const Delivery *self = context;
    return ledger_execute(
        ledger,
        "UPDATE deliveries SET state = ?, sent = ?, stage = ?, temporary = ?, is_repeat = ?,"
        " stale = ?, failures = ?, due_ms = ?, finished_ms = ?, error = ?"
        " WHERE run = ? AND destination = ?",
        SQL_ARGS(SQL_TEXT(delivery_state_names[self->state]), SQL_INT(self->sent),
                 SQL_INT(self->stage), SQL_TEXT(self->temporary), SQL_INT(self->is_repeat),
                 SQL_TEXT(self->stale), SQL_INT(self->failures), SQL_INT(self->due_ms),
                 SQL_INT(self->finished_ms), SQL_TEXT(self->error), SQL_INT(self->run),
                 SQL_TEXT(self->route.destination)),
        err);
}

bool delivery_save(Ledger *ledger, const Delivery *delivery, Error *err)
{
    Delivery copy = *delivery;
    return ledger_transact(ledger, SURVIVES_POWER_LOSS, save, &copy, err);
}

bool deliveries_explain(Ledger *ledger, int64_t run, Arena *arena, const char **out, Error *err)
{
    Deliveries all;
    *out = NULL;
    TRY(deliveries_of_run(ledger, run, arena, &all, err));
    for (size_t i = 0; i < all.count; i++) {
        const Delivery *delivery = &all.items[i];
        if (delivery_is_owed(delivery))
            *out =
                arena_printf(arena, "%s%srun %" PRId64 " is not delivered to \"%s\"%s%s",
                             *out ? *out : "", *out ? "\n" : "", run, delivery->route.destination,
                             delivery->error ? ": " : "", delivery->error ? delivery->error : "");
    }
    return true;
}
