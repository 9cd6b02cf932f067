/* session.c: takes a script apart, and hands each statement to the file that runs it. */
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/path.h"
#include "engine/functions/function.h"
#include "script/state.h"
#include "values/text.h"

#define SOURCE_DEPTH_MAX 16

static void add_parameter(Session *session, const Constant *constant)
{
    Str name = str_of(constant->name), prefix = STR("param.");
    if (!str_starts_with(name, prefix) || constant->value.is_null)
        return;
    Str text = text_print(constant->type, constant->value, session->arena);
    properties_put(&session->hivevars, session->arena, (Property){name.data + prefix.size, text});
}

Session *session_new(const SessionOptions *options)
{
    Session *session = NEW(Session);
    *session = (Session){.options = *options,
                         .runtime = options->runtime,
                         .catalog = options->catalog,
                         .arena = catalog_arena(options->catalog),
                         .database = "default",
                         .initial_settings = options->runtime->settings,
                         .initial_zone = options->runtime->zone,
                         .initial_memory = options->runtime->memory};
    session->runtime->settings = (Properties){0};
    properties_merge(&session->runtime->settings, session->arena, &session->initial_settings);
    for (size_t i = 0; i < options->constants.count; i++)
        add_parameter(session, &options->constants.items[i]);
    return session;
}

void session_free(Session *session)
{
    for (size_t i = 0; i < session->kept_queries.count; i++)
        query_free(session->kept_queries.items[i]);
    private_folder_close(&session->scratch);
    free(session);
}

const char *session_database(const Session *session)
{
    return session->database;
}

bool session_use(Session *session, const char *database, Location where, Error *err)
{
    const char *name = arena_lower(session->arena, str_of(database));
    TRY(catalog_require_database(session->catalog, name, where, err));
    session->database = name;
    return true;
}

Variables session_variables(const Session *session)
{
    return (Variables){.hivevars = &session->hivevars,
                       .settings = &session->runtime->settings,
                       .guarded = session->options.mode == SESSION_JOB,
                       .trusted = &session->trusted};
}

DdlScope session_scope(const Session *session, const Statement *statement)
{
    const char *file = statement->where.path;
    return (DdlScope){session->database,
                      file ? path_parent(session->arena, path_resolve(session->arena, NULL, file))
                           : session->options.directory};
}

bool session_find(Session *session, const AstTableName *name, TableDef **out, Error *err)
{
    return catalog_find(session->catalog, session->database, name, out, err);
}

bool session_bind(Session *session, const AstQuery *ast, Query **out, Error *err)
{
    QueryContext *context = ARENA_NEW(session->arena, QueryContext);
    *context = (QueryContext){session->catalog, session->database, session->runtime,
                              session->options.constants, session->macros};
    TRY(query_bind(context, ast, out, err));
    const QueryFacts *facts = query_facts(*out);
    for (size_t i = 0; i < facts->tables.count; i++)
        TRY(leftovers_refuse_read(session, facts->tables.items[i].table, ast->where, err));
    return true;
}

bool session_bind_kept(Session *session, const AstQuery *ast, Query **out, Error *err)
{
    *out = NULL;
    bool bound = session_bind(session, ast, out, err);
    if (*out)
        ARRAY_PUSH(session->arena, &session->kept_queries, *out);
    return bound;
}

void session_begin_rows(const Session *session, bool printed)
{
    const SessionObserver *observer = &session->options.observer;
    if (observer->begin)
        observer->begin(observer->context, printed && session->options.boxed);
}

bool session_end_rows(const Session *session, bool succeeded, uint64_t files)
{
    const SessionObserver *observer = &session->options.observer;
    if (observer->end)
        observer->end(observer->context, succeeded, files);
    return succeeded;
}

static bool run_source(Session *session, const Statement *statement, Error *err)
{
    const char *path =
        path_resolve(session->arena, session->options.directory, statement->location);
    Str script;
    if (session->source_depth == SOURCE_DEPTH_MAX)
        return fail(err, ERROR_USAGE, "scripts SOURCE each other more than %d deep",
                    SOURCE_DEPTH_MAX);
    TRY(path_read_file(session->arena, path, "script", LIMIT_SCRIPT_BYTES, &script, err));
    session->source_depth++;
    TRY(session_run(session, script, (Location){path}, err));
    session->source_depth--;
    return true;
}

static bool define_macro(Session *session, const Statement *statement, Error *err)
{
    AstMacro *macro = ARENA_NEW(session->arena, AstMacro);
    *macro = statement->macro;
    macro->earlier = session->macros;
    const Function *own = function_find(str_of(macro->name));
    if (macro->body && own && own->kind > FUNCTION_LAZY)
        return fail(err, ERROR_USAGE,
                    "a macro cannot replace \"%s\", which is not a scalar function", macro->name);
    session->macros = macro;
    return true;
}

/* Shared preambles declare many that are never called, and a call is refused where it stands. */
static bool declare_function(const Statement *statement, Error *err)
{
    if (!function_find(str_of(statement->name)))
        return true;
    fail(err, ERROR_USAGE, "a Java function cannot replace the built-in \"%s\"", statement->name);
    return error_hint(err, "If the built-in one gives the same results, remove this statement.");
}

static bool echo(Session *session, const char *words, Error *err)
{
    SCOPED_BUFFER line = {0};
    buffer_printf(&line, "%s\n", words);
    return print_text(session, &line, err);
}

static bool dispatch(Session *session, const Statement *statement, Str as_written, Error *err)
{
    switch (statement->kind) {
    case STATEMENT_QUERY:
        return run_query(session, statement, err);
    case STATEMENT_INSERT:
        return run_inserts(session, statement, err);
    case STATEMENT_LOAD:
        return run_load(session, statement, err);
    case STATEMENT_TRUNCATE:
        return run_truncate(session, statement, err);
    case STATEMENT_SET:
        return run_set(session, statement, as_written, err);
    case STATEMENT_RESET:
        run_reset(session, statement);
        return true;
    case STATEMENT_USE:
        return session_use(session, statement->name, statement->where, err);
    case STATEMENT_SOURCE:
        return run_source(session, statement, err);
    case STATEMENT_EXIT:
        session->exited = true;
        return true;
    case STATEMENT_ECHO:
        return echo(session, statement->value, err);
    case STATEMENT_MACRO:
        return define_macro(session, statement, err);
    case STATEMENT_CREATE_FUNCTION:
        return declare_function(statement, err);
    case STATEMENT_NO_EFFECT:
        return true;
    case STATEMENT_DESCRIBE:
        return run_describe(session, statement, err);
    default:
        return statement->kind > STATEMENT_DESCRIBE ? run_show(session, statement, err)
                                                    : run_definition(session, statement, err);
    }
}

static bool substitutes(const Session *session)
{
    const char *wanted =
        properties_get(&session->runtime->settings, "hive.variable.substitute", "true");
    return !str_equal_fold(str_of(wanted), STR("false"));
}

/* A SET's value is not SQL, so a job's guard applies where the variable is used instead. */
static Variables variables_for(const Session *session, Str text)
{
    Variables variables = session_variables(session);
    variables.verbatim = variables.guarded && statement_is_set(text);
    return variables;
}

static bool parse(Session *session, StatementText text, Statement **out, Error *err)
{
    Variables variables = variables_for(session, text.text);
    if (!substitutes(session))
        return parse_statement(text.text, text.where, session->arena, out, err);
    return parse_with_variables(&variables, text, session->arena, out, err);
}

static bool run_statement(Session *session, StatementText text, Error *err)
{
    Statement *statement = NULL;
    TRY(interrupt_check(err) && parse(session, text, &statement, err));
    if (session->options.echo)
        log_notice("%.*s", STR_ARG(text.text));
    return dispatch(session, statement, text.text, err) ||
           (err->kind == ERROR_USAGE && error_place_if_none(err, text.where));
}

bool session_run(Session *session, Str script, Location start, Error *err)
{
    StatementTexts texts;
    TRY(script_split(script, start, session->arena, &texts, err));
    for (size_t i = 0; i < texts.count && !session->exited; i++)
        TRY(run_statement(session, texts.items[i], err));
    return true;
}

static bool bind_final(Session *session, const Statement *statement, Target *out, Error *err)
{
    if (statement->kind == STATEMENT_QUERY && !statement->explain)
        return target_of_query(session, statement->query, out, err);
    if (statement->inserts.count == 1 && !statement->explain)
        return target_of_insert(session, &statement->inserts.items[0], out, err);
    fail(err, ERROR_USAGE, "a job's query must end in a SELECT or in one INSERT");
    return statement->inserts.count > 1 &&
           error_hint(err, "A job makes one feed: give each INSERT a job of its own.");
}

/* The statements after a job's export. Only dropping a table leaves a trace. */
static bool tidy_up(Session *session, const StatementText *texts, size_t count, Error *err)
{
    for (size_t i = 0; i < count; i++) {
        Statement *statement = NULL;
        TRY(parse(session, texts[i], &statement, err));
        if (statement->kind == STATEMENT_EXIT)
            break;
        if (statement->kind == STATEMENT_SET && statement->value)
            TRY(!str_starts_with(str_of(statement->name), STR("hivevar:")) ||
                run_set(session, statement, texts[i].text, err));
        if (statement->kind == STATEMENT_DROP_TABLE)
            TRY(session_drop_later(session, statement, err));
    }
    return true;
}

static bool prepare_final(Session *session, StatementText text, FinalStatement *out, Error *err)
{
    Statement *statement = NULL;
    Target target = {0};
    bool bound =
        parse(session, text, &statement, err) && bind_final(session, statement, &target, err);
    if (target.bound.query)
        ARRAY_PUSH(session->arena, &session->kept_queries, target.bound.query);
    target.bound.where = text.where;
    return (bound && target_hand_over(session, &target, out, err)) ||
           error_place_if_none(err, text.where);
}

bool session_prepare(Session *session, Str script, Location start, FinalStatement *out, Error *err)
{
    StatementTexts texts;
    TRY(script_split(script, start, session->arena, &texts, err));
    if (!texts.count)
        return fail_at(err, ERROR_USAGE, start, "the query is empty");
    size_t last = texts.count - 1;
    while (last && statement_tidies_up(texts.items[last].text))
        last--;
    for (size_t i = 0; i < last; i++) {
        TRY(run_statement(session, texts.items[i], err));
        if (session->exited)
            return fail_at(err, ERROR_USAGE, texts.items[i].where,
                           "the script exits before its last statement");
    }
    return prepare_final(session, texts.items[last], out, err) &&
           tidy_up(session, texts.items + last + 1, texts.count - last - 1, err);
}

bool session_expand(Session *session, Str script, Location start, StatementTexts *out, Error *err)
{
    Variables variables = session_variables(session);
    TRY(script_split(script, start, session->arena, out, err));
    for (size_t i = 0; i < out->count; i++) {
        StatementText *text = &out->items[i], written = *text;
        Statement *set = NULL;
        TRY(!statement_is_set(written.text) || parse(session, written, &set, err));
        if (set && set->value) {
            session_remember(session, (Property){set->name, str_of(set->value), set->where},
                             written.text);
            SCOPED_BUFFER safe = {0};
            buffer_printf(&safe, "SET %s=", set->name);
            if (str_find(written.text, STR("${")) != STR_NOT_FOUND)
                hiveql_append_escaped(&safe, str_of(set->value));
            else
                buffer_append_cstr(&safe, set->value);
            text->text = arena_copy(session->arena, buffer_str(&safe));
        } else if (substitutes(session)) {
            TRY(variables_substitute(&variables, written.text, written.where, session->arena,
                                     &text->text, err));
        }
    }
    return true;
}
