/* define.c: CREATE, ALTER and DROP, with what they do outside the catalog. */
#include "base/path.h"
#include "script/state.h"

bool session_define(Session *session, TableDef *table, Error *err)
{
    TRY(save_table(session, table, err));
    catalog_define(session->catalog, table);
    return true;
}

/* Whether nobody could find the table's files once the script has ended. */
static bool ends_with_session(Session *session, const Statement *statement, const TableDef *table)
{
    if (statement_has_location(statement))
        return false;
    return table->temporary || (!session->options.save_directory &&
                                catalog_lacks_warehouse(session->catalog, table->database) &&
                                (statement->query || session->options.mode == SESSION_JOB));
}

static bool move_to_scratch(Session *session, const Statement *statement, TableDef *table,
                            Error *err)
{
    TRY(session_scratch_location(session, &table->storage.location, err));
    table->temporary = table->storage.rows_only = true;
    table_take_private_form(table, statement->format.serde, session->arena);
    return true;
}

static bool create_files(Session *session, const Statement *statement, TableDef *table, Error *err)
{
    bool dry_run = session->runtime->dry_run,
         is_private = ends_with_session(session, statement, table);
    /* A LOCATION that is not there is more likely a slip, so it is left to stop the first read. */
    bool makes_folder = !statement_has_location(statement);
    FileList files = {0};
    if (dry_run && !is_private && (makes_folder || statement->query)) {
        /* An empty private folder stands in for one that only a real run would make. */
        TRY(folder_list(session, table->storage.location, &files, err));
        is_private = !files.count;
    }
    if (is_private)
        return move_to_scratch(session, statement, table, err) &&
               folder_make(session, table->storage.location, err);
    return dry_run || (leftovers_meet(session, statement, table, &table->storage.rows_only, err) &&
                       (!makes_folder || folder_make(session, table->storage.location, err)));
}

bool session_admit_files(Session *session, TableDef **table, Error *err)
{
    const TableDef *own = *table;
    FileList files = {0};
    if (!own->storage.rows_only)
        return true;
    TRY(!own->declared || folder_list(session, own->storage.location, &files, err));
    if (files.count) {
        fail(err, ERROR_USAGE, "table \"%s\" cannot hold other files beside the rows inserted",
             own->name);
        return error_hint(err, "Give it a ROW FORMAT, or load the files first.");
    }
    *table = table_for_foreign_files(own, session->arena);
    catalog_define(session->catalog, *table);
    return true;
}

static bool create_elsewhere(Session *session, TableDef *table, Error *err)
{
    const TableOps *driver = NULL;
    TRY(table_driver(table, &driver, err));
    if (!driver->create)
        return true;
    table->unmade = session->runtime->dry_run;
    TableDef completed = *table;
    return table_ready(&completed, session->runtime, session->arena, &driver, err) &&
           (table->unmade || driver->create(&completed, session->runtime, err));
}

static bool fill(Session *session, const Statement *statement, TableDef *table, Query *query,
                 Error *err)
{
    const TableOps *driver = NULL;
    Target target = {.bound = {.where = statement->where, .query = query, .overwrite = true},
                     .spares_strangers = statement_has_location(statement)};
    return table_driver(table, &driver, err) && target_of_new_table(session, table, &target, err) &&
           target_write(session, &target, err);
}

static bool create_table(Session *session, const Statement *statement, Error *err)
{
    Query *query = NULL;
    TableDef *table = NULL;
    if (statement->query)
        TRY(session_bind_kept(session, statement->query, &query, err));
    TRY(ddl_build(session->catalog, session_scope(session, statement), statement,
                  query ? query_schema(query) : NULL, &table, err));
    if (!table)
        return true;
    if (query && table->kind != TABLE_FILES)
        return fail(err, ERROR_USAGE, "CREATE TABLE AS can make only a table of files");
    TRY(table->kind == TABLE_FILES ? create_files(session, statement, table, err)
                                   : create_elsewhere(session, table, err));
    return (!query || fill(session, statement, table, query, err)) &&
           session_define(session, table, err);
}

static bool create_view(Session *session, const Statement *statement, Error *err)
{
    TableDef *view = NULL, *replaced = NULL;
    Schema columns;
    TRY(catalog_lookup(session->catalog, session->database, &statement->table, &replaced, err) &&
        ddl_build(session->catalog, session_scope(session, statement), statement, NULL, &view,
                  err));
    if (!view)
        return true;
    OWNED(Query) query = NULL; /* Bound first as it stands, for messages with the script's lines. */
    TRY(session_bind(session, statement->query, &query, err));
    catalog_define(session->catalog, view);
    return session_columns(session, view, &columns, err) &&
           (!replaced || save_check(session, replaced, err)) && save_table(session, view, err);
}

static bool purges(const Statement *statement, const TableDef *table)
{
    return statement->purge && table->kind != TABLE_FILES && table->kind != TABLE_VIEW;
}

bool session_drop_later(Session *session, const Statement *statement, Error *err)
{
    TableDef *table = NULL;
    TRY(ddl_find_dropped(session->catalog, session_scope(session, statement), statement, &table,
                         err));
    if (table && purges(statement, table))
        return fail_at(err, ERROR_USAGE, statement->where,
                       "a job cannot PURGE \"%s\" after its export", table->name);
    return leftovers_note_drop(session, &statement->table, table, err);
}

static bool drop_table(Session *session, const Statement *statement, Error *err)
{
    TableDef *table = NULL;
    const TableOps *driver = NULL;
    TRY(ddl_find_dropped(session->catalog, session_scope(session, statement), statement, &table,
                         err));
    TRY((!table || save_check(session, table, err)) &&
        leftovers_note_drop(session, &statement->table, table, err));
    if (!table)
        return true;
    if (purges(statement, table) && !session->runtime->dry_run)
        TRY(table_ready(table, session->runtime, session->arena, &driver, err) &&
            (!driver->purge || driver->purge(table, session->runtime, err)));
    catalog_forget(session->catalog, table);
    return save_drop(session, table, err);
}

static bool drop_database(Session *session, const Statement *statement, Error *err)
{
    Names tables = {0};
    if (statement->cascade && strcmp(statement->name, "default") != 0)
        TRY(catalog_tables(session->catalog, statement->name, session->arena, &tables, err));
    for (size_t i = 0; i < tables.count; i++) {
        Statement drop = {.kind = STATEMENT_DROP_TABLE,
                          .table = {statement->where, statement->name, tables.items[i]},
                          .if_exists = true};
        TRY(drop_table(session, &drop, err));
        drop.kind = STATEMENT_DROP_VIEW;
        TRY(drop_table(session, &drop, err));
    }
    return ddl_drop_database(session->catalog, statement, err) &&
           save_database(session, statement, err);
}

static bool create_database(Session *session, const Statement *statement, Error *err)
{
    bool existed = false;
    return catalog_has_database(session->catalog, statement->name, &existed, err) &&
           ddl_create_database(session->catalog, session_scope(session, statement), statement,
                               err) &&
           (existed || save_database(session, statement, err));
}

static bool names_other_files(const Statement *statement)
{
    for (size_t i = 0; i < statement->partitions.count; i++)
        if (statement->partitions.items[i].location)
            return true;
    return statement->location;
}

static bool make_altered(Session *session, const Statement *written, TableDef **table,
                         TableDef **out, Error *err)
{
    Statement statement = *written;
    TRY(session_find(session, &statement.table, table, err));
    if (names_other_files(&statement))
        TRY(session_admit_files(session, table, err));
    if (statement.kind == STATEMENT_DROP_PARTITIONS)
        TRY(partitions_spell_out(session, *table, &statement, err));
    TRY(ddl_alter(session->catalog, session_scope(session, &statement), &statement, *table, out,
                  err));
    if (statement.kind == STATEMENT_ADD_PARTITIONS)
        leftovers_note_added(session, *table, *out);
    return true;
}

static bool alter_table(Session *session, const Statement *statement, Error *err)
{
    TableDef *table = NULL, *altered = NULL;
    TRY(make_altered(session, statement, &table, &altered, err));
    if (statement->kind == STATEMENT_REPAIR && !table->dropped_partitions.count) {
        catalog_define(session->catalog, altered);
        return true;
    }
    TRY(save_check(session, table, err) && session_define(session, altered, err));
    if (statement->kind != STATEMENT_RENAME)
        return true;
    catalog_forget(session->catalog, table);
    return save_drop(session, table, err);
}

bool run_definition(Session *session, const Statement *statement, Error *err)
{
    switch (statement->kind) {
    case STATEMENT_CREATE_DATABASE:
        return create_database(session, statement, err);
    case STATEMENT_CREATE_TABLE:
        return create_table(session, statement, err);
    case STATEMENT_CREATE_VIEW:
        return create_view(session, statement, err);
    case STATEMENT_DROP_DATABASE:
        return drop_database(session, statement, err);
    case STATEMENT_DROP_TABLE:
    case STATEMENT_DROP_VIEW:
        return drop_table(session, statement, err);
    default:
        return alter_table(session, statement, err);
    }
}
