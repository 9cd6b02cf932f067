/* leftovers.c: the files that Hive would have deleted. Here DROP deletes none, so a managed table
 * or partition that is made again finds the old one's, and adding to them would repeat rows.
 *
 * In a folder that hivefeed chose they are stale, and give way to the first write. In one that a
 * LOCATION names, or if no DROP was seen, they may be all that someone has, so a write that would
 * keep them is refused. */
#include "base/path.h"
#include "catalog/partition.h"
#include "script/state.h"

/* Tells a later script that the folder's table was dropped. */
#define DROPPED_MARK ".hivefeed-dropped"

static bool has_name(const Names *names, const char *name)
{
    return names_find(names, name) != STR_NOT_FOUND;
}

static void add_name(Session *session, Names *names, const char *name)
{
    if (!has_name(names, name))
        ARRAY_PUSH(session->arena, names, name);
}

static bool take_name(Names *names, const char *name)
{
    size_t index = names_find(names, name);
    if (index != STR_NOT_FOUND)
        names->items[index] = names->items[--names->count];
    return index != STR_NOT_FOUND;
}

static const char *full_name(const Session *session, const AstTableName *name)
{
    return arena_printf(session->arena, "%s.%s",
                        name->database ? name->database : session->database, name->name);
}

static const char *mark_in(const Session *session, const char *directory)
{
    return path_join(session->arena, directory, DROPPED_MARK);
}

static bool is_marked(Session *session, const char *directory, bool *out, Error *err)
{
    FileKind kind = FILE_MISSING;
    TRY(file_kind(session, mark_in(session, directory), &kind, err));
    *out = kind != FILE_MISSING;
    return true;
}

bool leftovers_forget(Session *session, const char *directory, Error *err)
{
    take_name(&session->leftovers.stale, directory);
    take_name(&session->leftovers.doubtful, directory);
    const char *mark = mark_in(session, directory);
    return files_remove(session, &(Names){&mark, 1}, err);
}

/* Any other table's definition comes back with the next script, and its files with it. */
static bool is_dropped_for_good(Session *session, const TableDef *table)
{
    const char *location = table->storage.location;
    const char *parent = catalog_database_location(session->catalog, table->database);
    return has_name(&session->leftovers.made, location) ||
           (session->options.save_directory && parent &&
            strcmp(location, path_join(session->arena, parent, table->name)) == 0);
}

bool leftovers_note_drop(Session *session, const AstTableName *name, const TableDef *table,
                         Error *err)
{
    ARRAY_PUSH(session->arena, &session->leftovers.dropped, full_name(session, name));
    if (!table || table->kind != TABLE_FILES || table->external || session->runtime->dry_run ||
        !table->storage.location || !is_dropped_for_good(session, table))
        return true;
    const char *location = table->storage.location;
    OWNED(Storage) storage = NULL;
    bool marked = false;
    TRY(is_marked(session, location, &marked, err));
    return marked || (storage_open(location, &session->runtime->settings, &storage, err) &&
                      storage_make_directory(storage, location, err) &&
                      storage_write_all(storage, mark_in(session, location), (FileAccess){0},
                                        STR_EMPTY, err));
}

static bool check_unowned(Session *session, const Statement *statement, const char *location,
                          bool is_replaced, Error *err)
{
    const TableDef *owner = catalog_table_at(session->catalog, location);
    /* RENAME moves no file, so the old name's folder stays in use. */
    bool is_shared = owner && !statement_has_location(statement) && owner->storage.location &&
                     strcmp(owner->storage.location, location) == 0;
    return !(owner && (is_replaced || is_shared)) ||
           fail_at(err, ERROR_REFUSED, statement->where,
                   "folder \"%s\" holds the files of table \"%s.%s\"", location, owner->database,
                   owner->name);
}

static bool refuse_occupied(const Statement *statement, const TableDef *table, const char *file,
                            Error *err)
{
    fail_at(err, ERROR_REFUSED, statement->where, "the folder of table \"%s\" is not empty",
            table->name);
    error_set_detail(err, "\"%s\" holds \"%s\".", table->storage.location, file);
    return error_hint(err, "To replace its files, put DROP TABLE IF EXISTS %s first.", table->name);
}

bool leftovers_meet(Session *session, const Statement *statement, const TableDef *table,
                    bool *starts_empty, Error *err)
{
    Leftovers *leftovers = &session->leftovers;
    const char *location = table->storage.location;
    bool own_folder = !statement_has_location(statement), marked = false;
    bool dropped = has_name(&leftovers->dropped, full_name(session, &statement->table));
    TRY(!own_folder || is_marked(session, location, &marked, err));
    bool is_stale = marked || (own_folder && dropped && (statement->query || !table->external));
    FileList files = {0};
    TRY(check_unowned(session, statement, location, statement->query || is_stale, err));
    TRY(!(own_folder || statement->query) || folder_list(session, location, &files, err));
    if (files.count && statement->query && !dropped && !marked)
        return refuse_occupied(statement, table, files.items[0].name, err);
    *starts_empty = statement->query || (own_folder && (is_stale || !files.count));
    if (own_folder)
        add_name(session, &leftovers->made, location);
    /* Hive refuses to make a table twice, so there a DROP must have come between runs. */
    bool is_remade = own_folder ? files.count && !statement->if_not_exists : dropped;
    if (is_stale && files.count)
        add_name(session, &leftovers->stale, location);
    else if (is_remade && !table->external && !statement->query)
        add_name(session, &leftovers->doubtful, location);
    return !marked || files.count || leftovers_forget(session, location, err);
}

static const char *usual_folder(const Session *session, const TableDef *table,
                                const char *const *values)
{
    return path_join(session->arena, table->storage.location,
                     partition_path(table, values, session->arena));
}

void leftovers_note_added(Session *session, const TableDef *before, const TableDef *after)
{
    for (size_t i = before->added_partitions.count; i < after->added_partitions.count; i++) {
        const Partition *added = &after->added_partitions.items[i];
        if (after->external || !partition_is_dropped(before, added->values))
            continue;
        const char *location = added->storage->location;
        bool own_folder = strcmp(location, usual_folder(session, after, added->values)) == 0;
        add_name(session, own_folder ? &session->leftovers.stale : &session->leftovers.doubtful,
                 location);
    }
}

bool partition_is_leftover(Session *session, const TableDef *table, const char *const *values)
{
    if (table->external || !partition_is_dropped(table, values))
        return false;
    TableDef searched = *table;
    return partition_find_added(&searched, values, session->arena) == STR_NOT_FOUND ||
           has_name(&session->leftovers.stale, usual_folder(session, table, values));
}

bool leftovers_refuse_read(const Session *session, const TableDef *table, Location where,
                           Error *err)
{
    const char *location = table->storage.location;
    if (!location || !has_name(&session->leftovers.stale, location))
        return true;
    fail_at(err, ERROR_REFUSED, where, "table \"%s\" still has the files of the one dropped",
            table->name);
    error_set_detail(err, "DROP TABLE deletes no file. They are in \"%s\".", location);
    return error_hint(err, "Write to the table first, or empty it with TRUNCATE TABLE.");
}

static bool settle_doubt(Session *session, const FinalStatement *write, const char *directory,
                         Error *err)
{
    const TableDef *table = write->table;
    FileList files = {0};
    bool replaces_all =
        write->overwrite && !write->partition_by.count && strcmp(write->directory, directory) == 0;
    if (take_name(&session->leftovers.doubtful, directory) && !replaces_all)
        TRY(folder_list(session, directory, &files, err));
    if (!files.count)
        return true;
    fail_at(err, ERROR_REFUSED, write->where, "table \"%s\" still has the files of an earlier one",
            table->name);
    AstTableName name = {.database = table->database, .name = table->name};
    bool dropped = has_name(&session->leftovers.dropped, full_name(session, &name));
    error_set_detail(err, "%s: \"%s\" holds \"%s\".",
                     dropped ? "Hive deletes a managed table's files, and hivefeed does not"
                             : "Hive would have refused to make the table again",
                     directory, files.items[0].name);
    return error_hint(err, "To keep them, %s. To start empty, put %s first.",
                      dropped ? "make it EXTERNAL" : "write CREATE TABLE IF NOT EXISTS",
                      dropped ? "TRUNCATE TABLE" : "DROP TABLE IF EXISTS");
}

bool leftovers_make_way(Session *session, FinalStatement *write, Error *err)
{
    const TableDef *table = write->table;
    if (!table || table->kind != TABLE_FILES)
        return true;
    const char *location = table->storage.location;
    TRY(settle_doubt(session, write, location, err) &&
        settle_doubt(session, write, write->directory, err));
    bool table_is_stale = take_name(&session->leftovers.stale, location), marked = false;
    write->overwrite |= take_name(&session->leftovers.stale, write->directory) || table_is_stale;
    /* The mark must not outlast the old files, nor they it, so those cannot wait for the write. */
    TRY(!table_is_stale || is_marked(session, location, &marked, err));
    return !(marked || (table_is_stale && table->partition_columns)) ||
           table_empty(session, table, NULL, err);
}
