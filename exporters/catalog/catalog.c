#include "catalog/entries.h"

#include "base/names.h"
#include "base/path.h"
#include "base/suggest.h"

Catalog *catalog_new(const Properties *settings)
{
    Catalog *catalog = NEW(Catalog);
    catalog->arena = arena_new();
    catalog->settings = settings;
    catalog_put_database(catalog, "default");
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    if (catalog->metastore)
        catalog->metastore->free(catalog->metastore);
    arena_free(catalog->arena);
    free(catalog);
}

void catalog_attach(Catalog *catalog, Metastore *metastore)
{
    catalog->metastore = metastore;
}

void catalog_set_warehouse(Catalog *catalog, const char *directory)
{
    catalog->warehouse = arena_strdup(catalog->arena, directory);
}

Arena *catalog_arena(Catalog *catalog)
{
    return catalog->arena;
}

static int compare_entry(const Entry *entry, const char *database, const char *name)
{
    int order = strcmp(entry->database, database);
    return order ? order : strcmp(entry->name, name);
}

/* Where the entry is, or would go. */
static size_t entry_index(const Catalog *catalog, const char *database, const char *name)
{
    size_t low = 0, high = catalog->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_entry(&catalog->entries.items[middle], database, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Entry *catalog_entry(const Catalog *catalog, const char *database, const char *name)
{
    size_t index = entry_index(catalog, database, name);
    if (index == catalog->entries.count)
        return NULL;
    Entry *entry = &catalog->entries.items[index];
    return compare_entry(entry, database, name) == 0 ? entry : NULL;
}

void catalog_put(Catalog *catalog, const char *database, const char *name, TableDef *table)
{
    Entry *entry = catalog_entry(catalog, database, name);
    if (!entry) {
        size_t index = entry_index(catalog, database, name);
        ARRAY_PUSH(catalog->arena, &catalog->entries, (Entry){0});
        entry = &catalog->entries.items[index];
        memmove(entry + 1, entry, (catalog->entries.count - 1 - index) * sizeof *entry);
    }
    *entry =
        (Entry){arena_strdup(catalog->arena, database), arena_strdup(catalog->arena, name), table};
}

Database *catalog_database(const Catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->databases.count; i++)
        if (strcmp(catalog->databases.items[i].name, name) == 0)
            return &catalog->databases.items[i];
    return NULL;
}

Database *catalog_put_database(Catalog *catalog, const char *name)
{
    Database *database = catalog_database(catalog, name);
    if (!database) {
        ARRAY_PUSH(catalog->arena, &catalog->databases,
                   (Database){arena_strdup(catalog->arena, name)});
        database = &catalog->databases.items[catalog->databases.count - 1];
    }
    database->dropped = false;
    return database;
}

static Metastore *metastore_of(const Catalog *catalog)
{
    return catalog->loading ? NULL : catalog->metastore;
}

bool catalog_databases(Catalog *catalog, Arena *arena, Names *out, Error *err)
{
    Metastore *metastore = metastore_of(catalog);
    Names further = {0};
    TRY(!metastore || metastore->list_databases(metastore, arena, &further, err));
    *out = (Names){0};
    for (size_t i = 0; i < further.count; i++)
        if (!catalog_database(catalog, further.items[i]))
            ARRAY_PUSH(arena, out, further.items[i]);
    for (size_t i = 0; i < catalog->databases.count; i++)
        if (!catalog->databases.items[i].dropped)
            ARRAY_PUSH(arena, out, catalog->databases.items[i].name);
    names_sort(out);
    return true;
}

bool catalog_tables(Catalog *catalog, const char *database, Arena *arena, Names *out, Error *err)
{
    Metastore *metastore = metastore_of(catalog);
    Names further = {0};
    TRY(!metastore || metastore->list_tables(metastore, database, arena, &further, err));
    *out = (Names){0};
    for (size_t i = 0; i < further.count; i++)
        if (!catalog_entry(catalog, database, further.items[i]))
            ARRAY_PUSH(arena, out, further.items[i]);
    for (size_t i = 0; i < catalog->entries.count; i++) {
        const Entry *entry = &catalog->entries.items[i];
        if (entry->table && strcmp(entry->database, database) == 0)
            ARRAY_PUSH(arena, out, entry->name);
    }
    names_sort(out);
    return true;
}

bool catalog_has_database(Catalog *catalog, const char *name, bool *out, Error *err)
{
    const Database *known = catalog_database(catalog, name);
    *out = known && !known->dropped;
    if (known)
        return true;
    Names names;
    TRY(catalog_databases(catalog, catalog->arena, &names, err));
    *out = names_find(&names, name) != STR_NOT_FOUND;
    return true;
}

static bool suggest_among(const Names *names, const char *wanted, Error *err)
{
    Suggestion nearest = suggestion_for(str_of(wanted));
    for (size_t i = 0; i < names->count; i++)
        suggestion_offer(&nearest, names->items[i]);
    return error_suggest(err, &nearest);
}

bool catalog_require_database(Catalog *catalog, const char *name, Location where, Error *err)
{
    bool exists = false;
    Names names;
    TRY(catalog_has_database(catalog, name, &exists, err));
    if (exists)
        return true;
    TRY(catalog_databases(catalog, catalog->arena, &names, err));
    fail_at(err, ERROR_USAGE, where, "database \"%s\" does not exist", name);
    error_set_hint(err, "Declare it with CREATE DATABASE, or name a metastore in hivefeed.yaml.");
    return suggest_among(&names, name, err);
}

bool catalog_lookup(Catalog *catalog, const char *current, const AstTableName *name, TableDef **out,
                    Error *err)
{
    const char *database = name->database ? name->database : current;
    const Entry *entry = catalog_entry(catalog, database, name->name);
    Metastore *metastore = metastore_of(catalog);
    *out = entry ? entry->table : NULL;
    if (entry || !metastore)
        return true;
    TRY(metastore->find_table(metastore, database, name->name, catalog->arena, out, err));
    if (*out)
        catalog_put(catalog, database, name->name, *out);
    return true;
}

static bool fail_missing(Catalog *catalog, const char *database, const AstTableName *name,
                         Error *err)
{
    Names names;
    TRY(catalog_require_database(catalog, database, name->where, err));
    TRY(catalog_tables(catalog, database, catalog->arena, &names, err));
    fail_at(err, ERROR_USAGE, name->where, "table \"%s%s%s\" does not exist",
            name->database ? database : "", name->database ? "." : "", name->name);
    error_set_hint(err, "Define it in the script, or in a file in the \"tables\" folder of "
                        "hivefeed.yaml.");
    for (size_t i = 0; i < catalog->entries.count; i++) {
        const Entry *entry = &catalog->entries.items[i];
        if (entry->table && strcmp(entry->name, name->name) == 0)
            return error_hint(err, "Did you mean \"%s.%s\"?", entry->database, entry->name);
    }
    return suggest_among(&names, name->name, err);
}

bool catalog_find(Catalog *catalog, const char *current, const AstTableName *name, TableDef **out,
                  Error *err)
{
    const char *database = name->database ? name->database : current;
    TRY(catalog_lookup(catalog, current, name, out, err));
    if (!*out)
        return fail_missing(catalog, database, name, err);
    if ((*out)->fault)
        *err = *(*out)->fault;
    return !(*out)->fault;
}

static bool table_holds(const TableDef *table, const char *directory)
{
    for (size_t i = 0; i < table->added_partitions.count; i++)
        if (path_is_within(directory, table->added_partitions.items[i].storage->location))
            return true;
    return table->storage.location && path_is_within(directory, table->storage.location);
}

const TableDef *catalog_table_at(const Catalog *catalog, const char *directory)
{
    for (size_t i = 0; i < catalog->entries.count; i++) {
        const TableDef *table = catalog->entries.items[i].table;
        if (table && table_holds(table, directory))
            return table;
    }
    return NULL;
}
