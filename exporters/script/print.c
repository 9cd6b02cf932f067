/* print.c: the statements whose rows go to standard output. */
#include <inttypes.h>

#include "base/log.h"
#include "base/secret.h"
#include "engine/operators/blocking.h"
#include "script/console.h"
#include "script/state.h"

static bool prints(const Session *session)
{
    return session->options.mode == SESSION_CONSOLE && !session->runtime->dry_run;
}

static bool print_rows(Session *session, const Schema *schema, Source *source, Error *err)
{
    Runtime *runtime = session->runtime;
    OutputFormat format = output_format_defaults(FORMAT_CONSOLE);
    format.header = setting_is_true(session, "hive.cli.print.header");
    format.escape_line_breaks = setting_is_true(session, "hive.cli.print.escape.crlf");
    format.like_hive = runtime->bad_records == BAD_RECORDS_HIVE;
    format.zone = runtime->zone;
    OWNED(Sink) sink = NULL;
    TRY(session->options.boxed ? box_open(schema, runtime, &sink, err)
                               : console_open(&format, schema, runtime, &sink, err));
    return pipeline_run(runtime, source, sink, err);
}

static bool print_query(Session *session, Query *query, Error *err)
{
    const Schema *result = query_schema(query);
    Schema headings = {0};
    for (size_t i = 0; i < result->count; i++)
        ARRAY_PUSH(session->arena, &headings,
                   (Field){query_heading(query, i), result->items[i].type});
    OWNED(Source) source = NULL;
    return query_open(query, &source, err) && print_rows(session, &headings, source, err);
}

bool print_plan(Session *session, Query *query, Error *err)
{
    SCOPED_BUFFER plan = {0};
    return !prints(session) ||
           (query_explain(query, &plan, err) && print_text(session, &plan, err));
}

static bool discard(UNUSED void *context, UNUSED Worker *worker, UNUSED const Batch *batch,
                    UNUSED Error *err)
{
    return true;
}

/* A job has nowhere to put the rows, but a query that calls assert_true is there to stop it. */
static bool run_for_job(Session *session, Query *query, Location where, Error *err)
{
    Source *source = NULL;
    if (query_facts(query)->asserts)
        return session->runtime->dry_run ||
               (query_open(query, &source, err) &&
                drain(source, (Consumer){discard}, NULL, session->runtime, err));
    log_warning("the SELECT at line %" PRIu64 " is not run, since a job exports only its last",
                where.line);
    return true;
}

bool run_query(Session *session, const Statement *statement, Error *err)
{
    OWNED(Query) query = NULL;
    TRY(session_bind(session, statement->query, &query, err));
    if (statement->explain)
        return print_plan(session, query, err);
    if (session->options.mode == SESSION_JOB)
        return run_for_job(session, query, statement->where, err);
    if (!prints(session))
        return true;
    session_begin_rows(session, true);
    return session_end_rows(session, print_query(session, query, err), 0);
}

typedef struct Listing {
    const Names *cells;
    size_t column_count, row_count;
    Sink *sink;
} Listing;

static bool box_listing(void *context, Worker *worker, Error *err)
{
    const Listing *listing = context;
    size_t count = listing->column_count;
    Batch batch = batch_new(count, listing->row_count, worker->scratch);
    for (size_t column = 0; column < count; column++) {
        batch.columns[column] = vector_new(type_of(TYPE_STRING), batch.rows, worker->scratch);
        for (size_t row = 0; row < batch.rows; row++)
            batch.columns[column].texts[row] =
                arena_copy(worker->scratch, str_of(listing->cells->items[row * count + column]));
    }
    const SinkOps *ops = listing->sink->ops;
    return ops->write(listing->sink, worker, &batch, err) && ops->finish(listing->sink, err);
}

static void append_cells(const char *const *cells, size_t count, size_t per_line, Buffer *out)
{
    for (size_t first = 0; first < count; first += per_line)
        for (size_t i = 0; i < per_line; i++)
            buffer_printf(out, "%s%c", cells[first + i], i + 1 < per_line ? '\t' : '\n');
}

bool print_listing(Session *session, const char *const *headings, const Names *cells, Error *err)
{
    Schema schema = {0};
    do {
        ARRAY_PUSH(session->arena, &schema, (Field){headings[schema.count], type_of(TYPE_STRING)});
    } while (headings[schema.count]);
    if (!prints(session))
        return true;
    if (session->options.boxed) {
        OWNED(Sink) box = NULL;
        TRY(box_open(&schema, session->runtime, &box, err));
        return pipeline_for_each(session->runtime, 1, box_listing,
                                 &(Listing){cells, schema.count, cells->count / schema.count, box},
                                 err);
    }
    SCOPED_BUFFER lines = {0};
    if (setting_is_true(session, "hive.cli.print.header"))
        append_cells(headings, schema.count, schema.count, &lines);
    append_cells(cells->items, cells->count, schema.count, &lines);
    return console_write(buffer_str(&lines), err);
}

bool print_text(Session *session, Buffer *text, Error *err)
{
    secret_mask(text);
    return !prints(session) || console_write(buffer_str(text), err);
}
