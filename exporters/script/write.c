/* write.c: runs INSERT. Text tables are published like any feed. */
#include "base/log.h"
#include "base/path.h"
#include "catalog/partition.h"
#include "feed/folders.h"
#include "script/state.h"

#define MOST_STAGED 100 /* Each holds a few descriptors. */

/* A job publishes its rows itself, so the partitions that they reach are not known here. */
static bool check_no_leftovers(const FinalStatement *write, Error *err)
{
    if (!write->partition_by.count || write->overwrite || write->table->external ||
        !write->table->dropped_partitions.count)
        return true;
    fail(err, ERROR_USAGE, "the rows could join the files of a dropped partition");
    return error_hint(err, "Use INSERT OVERWRITE, or name the partition.");
}

static bool register_named_partition(Session *session, const Target *target, Error *err)
{
    return !target->partition || target->exists ||
           partition_register(session, target->bound.table, target->partition, err);
}

bool target_hand_over(Session *session, const Target *target, FinalStatement *out, Error *err)
{
    *out = target->bound;
    if (target->skipped)
        return fail(err, ERROR_REFUSED, "partition \"%s\" already exists", out->directory);
    TRY(check_no_leftovers(out, err));
    return session->runtime->dry_run || (leftovers_make_way(session, out, err) &&
                                         register_named_partition(session, target, err));
}

DirectoryWrite write_of(const Session *session, const FinalStatement *bound)
{
    FeedMode table_mode = bound->overwrite ? FEED_TABLE_OVERWRITE : FEED_TABLE_APPEND;
    DirectoryWrite write = {.state = folder_state(session, bound->directory),
                            .directory = bound->directory,
                            .mode = bound->table ? table_mode : FEED_OVERWRITE,
                            .format = bound->format,
                            .codec = bound->codec,
                            .extension = bound->extension,
                            .partition_by = bound->partition_by};

    write.format.zone = session->runtime->zone;
    if (!bound->table)
        write.neighbours = bound->neighbours;
    return write;
}

static bool move_rows(Session *session, Target *target, uint64_t *files, Error *err)
{
    FinalStatement bound = target->bound;
    const TableOps *driver = NULL;
    OWNED(Source) source = NULL;
    TRY(query_open(bound.query, &source, err));
    if (!bound.table || bound.table->kind == TABLE_FILES) {
        TRY(leftovers_make_way(session, &bound, err));
        DirectoryWrite write = write_of(session, &bound);
        write.files = files;
        if (target->spares_strangers)
            write.mode = FEED_OVERWRITE;
        return directory_stage(&write, query_schema(bound.query), source, session->runtime,
                               &target->staged, err);
    }
    Insert insert = {.overwrite = bound.overwrite};
    OWNED(Sink) sink = NULL;
    return table_driver(bound.table, &driver, err) &&
           driver->open_insert(bound.table, &insert, session->runtime, &sink, err) &&
           pipeline_run(session->runtime, source, sink, err);
}

/* The partitions that the rows chose and that DROP PARTITION has named, each perhaps repeatedly. */
static bool list_revived(Session *session, const Target *target, Partitions *out, Error *err)
{
    const TableDef *table = target->bound.table;
    Arena *arena = session->arena;
    if (!target->bound.partition_by.count || !table->dropped_partitions.count)
        return true;
    Names names = directory_staged_names(target->staged, arena);
    for (size_t i = 0; i < names.count; i++) {
        TableStorage *storage = ARENA_NEW(arena, TableStorage);
        storage->location =
            path_parent(arena, path_join(arena, target->bound.directory, names.items[i]));
        Partition partition = {.storage = storage};
        TRY(partition_values_of_path(table, storage->location + strlen(table->storage.location) + 1,
                                     table->partition_columns, arena, &partition.values, err));
        if (partition_is_dropped(table, partition.values))
            ARRAY_PUSH(arena, out, partition);
    }
    return true;
}

static bool clear_leftovers(Session *session, const Target *target, Partitions revived, Error *err)
{
    for (size_t i = 0; i < revived.count; i++) {
        const char *folder = revived.items[i].storage->location;
        if (partition_is_leftover(session, target->bound.table, revived.items[i].values))
            TRY(target->bound.overwrite ? leftovers_forget(session, folder, err)
                                        : folder_empty(session, folder, err));
    }
    return true;
}

/* Publishes what is staged if `ok`, and otherwise removes it. */
static bool conclude_one(Session *session, Target *target, bool ok, Error *err)
{
    Partitions revived = {0};
    ok = ok && list_revived(session, target, &revived, err) &&
         clear_leftovers(session, target, revived, err);
    TRY(directory_conclude(TAKE(target->staged), ok, err));
    for (size_t i = 0; i < revived.count; i++)
        TRY(partition_register(session, target->bound.table, revived.items[i].values, err));
    return register_named_partition(session, target, err);
}

static bool conclude(Session *session, Target *const *targets, size_t count, bool ok, Error *err)
{
    for (size_t i = 0; i < count; i++)
        if (targets[i]->staged)
            ok = conclude_one(session, targets[i], ok, err);
    return ok;
}

/* By directory, so that two scripts cannot wait for each other. Tables that are not files come
 * last, since their rows cannot be taken back. */
static int compare_targets(const void *a, const void *b)
{
    const Target *left = *(Target *const *)a, *right = *(Target *const *)b;
    const char *first = left->bound.directory, *second = right->bound.directory;
    int order = first && second ? strcmp(first, second) : !first - !second;
    return order ? order : (left > right) - (left < right);
}

static bool share_directory(Arena *arena, Target *const *staged, size_t count, const Target *next)
{
    for (size_t i = 0; next->bound.directory && i < count; i++)
        if (strcmp(directory_identity(arena, staged[i]->bound.directory),
                   directory_identity(arena, next->bound.directory)) == 0)
            return true;
    return false;
}

/* No target's files become visible until those of all are written. */
static bool write_in_order(Session *session, Target *const *order, size_t count, uint64_t *files,
                           Error *err)
{
    OWNED(Arena) arena = arena_new();
    size_t first = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        if (i - first == MOST_STAGED ||
            share_directory(arena, order + first, i - first, order[i])) {
            ok = conclude(session, order + first, i - first, true, err);
            first = i;
        }
        ok = ok && move_rows(session, order[i], files, err);
    }
    return conclude(session, order, count, ok, err);
}

/* `from` is what all their queries read, if there are several. */
static bool write_targets(Session *session, Target *targets, size_t count, const AstFrom *from,
                          Error *err)
{
    ARRAY(Target *) order = {0};
    ARRAY(Query *) queries = {0};
    for (size_t i = 0; i < count; i++) {
        if (session->runtime->dry_run && targets[i].bound.table)
            log_notice("table \"%s\" is not written in a check or a dry run",
                       targets[i].bound.table->name);
        if (session->runtime->dry_run || targets[i].skipped)
            continue;
        ARRAY_PUSH(session->arena, &order, &targets[i]);
        ARRAY_PUSH(session->arena, &queries, targets[i].bound.query);
    }
    if (!order.count)
        return true;
    qsort((void *)order.items, order.count, sizeof(Target *), compare_targets);
    OWNED(SharedFrom) shared = NULL;
    uint64_t files = 0;
    session_begin_rows(session, false);
    bool ok =
        (order.count == 1 || queries_share_from(queries.items, order.count, from, &shared, err)) &&
        write_in_order(session, order.items, order.count, &files, err);
    return session_end_rows(session, ok, files);
}

bool target_write(Session *session, Target *target, Error *err)
{
    return write_targets(session, target, 1, NULL, err);
}

/* Only FROM is read before anything is written. A later INSERT's subqueries read for themselves. */
static bool check_independent(const Target *earlier, const Target *later, Error *err)
{
    const FinalStatement *written = &earlier->bound;
    const QueryFacts *facts = query_facts(later->bound.query);
    const Names *inputs = &later->bound.neighbours.inputs;
    bool reads_it = false;
    for (size_t i = 0; i < facts->tables.count; i++)
        reads_it |= facts->tables.items[i].table == written->table;
    for (size_t i = 0; written->directory && i < inputs->count; i++)
        reads_it |= path_is_within(written->directory, inputs->items[i]);
    if (reads_it) {
        fail_at(err, ERROR_USAGE, written->where, "this INSERT writes what a later one reads");
        return error_hint(err, "Put it last.");
    }
    if (written->directory && later->bound.directory && later->bound.overwrite &&
        strcmp(written->directory, later->bound.directory) == 0)
        return fail_at(err, ERROR_USAGE, later->bound.where, "\"%s\" is written twice",
                       written->directory);
    return true;
}

static bool bind_and_write(Session *session, const Statement *statement, Target *targets,
                           Error *err)
{
    for (size_t i = 0; i < statement->inserts.count; i++) {
        TRY(target_of_insert(session, &statement->inserts.items[i], &targets[i], err));
        for (size_t earlier = 0; earlier < i; earlier++)
            TRY(check_independent(&targets[earlier], &targets[i], err));
    }
    for (size_t i = 0; statement->explain && i < statement->inserts.count; i++)
        TRY(print_plan(session, targets[i].bound.query, err));
    return statement->explain ||
           write_targets(session, targets, statement->inserts.count, statement->from, err);
}

bool run_inserts(Session *session, const Statement *statement, Error *err)
{
    Target *targets = ARENA_ARRAY(session->arena, Target, statement->inserts.count);
    bool written = bind_and_write(session, statement, targets, err);
    for (size_t i = 0; i < statement->inserts.count; i++)
        if (targets[i].bound.query)
            query_free(targets[i].bound.query);
    return written;
}
