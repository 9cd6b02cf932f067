/* load.c: LOAD DATA and TRUNCATE, which change a text table's files without reading them. */
#include "base/log.h"
#include "base/path.h"
#include "script/state.h"

static bool find_text_table(Session *session, const AstTableName *name, TableDef **out, Error *err)
{
    const TableOps *driver = NULL;
    TRY(session_find(session, name, out, err));
    if ((*out)->kind != TABLE_FILES)
        return fail_at(err, ERROR_USAGE, name->where, "\"%s\" is not a table of files", name->name);
    return table_driver(*out, &driver, err);
}

static bool load_files(Session *session, const Statement *statement, Target *target, Error *err)
{
    const char *base = session->options.directory;
    const char *path = statement->local
                           ? path_resolve(session->arena, base, statement->location)
                           : catalog_resolve(session->catalog, base, statement->location, true);
    Names files = {0};
    TRY(folder_match(session, path, statement->where, &files, err));
    if (path_is_within(files.items[0], target->bound.directory))
        return fail_at(err, ERROR_REFUSED, statement->where,
                       "\"%s\" is already in the table's folder", files.items[0]);
    TRY(leftovers_make_way(session, &target->bound, err));
    DirectoryWrite write = write_of(session, &target->bound);
    TRY(directory_load(&write, &files, session->runtime, err) &&
        (!target->partition || target->exists ||
         partition_register(session, target->bound.table, target->partition, err)));
    log_notice("%zu file%s loaded into \"%s\"", files.count, files.count == 1 ? "" : "s",
               write.directory);
    /* Without LOCAL Hive moves the files, and scripts count on not loading them twice. */
    return statement->local || files_remove(session, &files, err);
}

bool run_load(Session *session, const Statement *statement, Error *err)
{
    TableDef *table = NULL;
    const TableOps *driver = NULL;
    Target target = {.bound = {.where = statement->where, .overwrite = statement->overwrite}};
    const AstPartition *clause =
        statement->partitions.count ? statement->partitions.items : &(AstPartition){0};
    if (!*statement->location)
        return fail(err, ERROR_USAGE, "the path to load is empty");
    TRY(find_text_table(session, &statement->table, &table, err) &&
        session_admit_files(session, &table, err) && table_driver(table, &driver, err) &&
        target_aim(session, table, clause, &target, err));
    return session->runtime->dry_run || load_files(session, statement, &target, err);
}

bool run_truncate(Session *session, const Statement *statement, Error *err)
{
    TableDef *table = NULL;
    TRY(find_text_table(session, &statement->table, &table, err));
    if (table->external)
        return fail_at(err, ERROR_USAGE, statement->table.where,
                       "cannot truncate \"%s\", which is an external table", table->name);

    return session->runtime->dry_run ||
           table_empty(session, table, statement->partitions.items, err);
}
