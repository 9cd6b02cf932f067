/* entries.h: the inside of a Catalog, for the files that change it. */
#pragma once

#include "catalog/ddl.h"

typedef struct Database {
    const char *name;
    const char *location; /* Or NULL, for its place in the warehouse. */
    bool dropped;
} Database;

typedef struct Entry {
    const char *database, *name;
    TableDef *table; /* NULL once dropped, which hides the metastore's too. */
} Entry;

struct Catalog {
    Arena *arena;
    const Properties *settings;
    const char *warehouse;
    Metastore *metastore;
    bool loading; /* The `tables` folder stands before the metastore, so does not ask it. */
    ARRAY(Database) databases;
    ARRAY(Entry) entries; /* Sorted by database and name. */
};

void catalog_put(Catalog *catalog, const char *database, const char *name, TableDef *table);
/* Each pointer is valid until the next is added. */

Database *catalog_database(const Catalog *catalog, const char *name); /* Or NULL. */
Database *catalog_put_database(Catalog *catalog, const char *name);

/* Appends columns to the table's, checking that each has a type and a name of its own. */
MUST_USE bool ddl_add_columns(Arena *arena, const AstColumns *columns, TableDef *table, Error *err);
/* Merges in the statement's SERDEPROPERTIES and TBLPROPERTIES. */
void ddl_add_properties(Arena *arena, const Statement *statement, TableStorage *storage,
                        Properties *unexpanded);

MUST_USE bool ddl_check_name(const char *name, Location where, Error *err);
MUST_USE bool ddl_locate(Catalog *catalog, const char *directory, const char *path, Location where,
                         const char **out, Error *err);
bool ddl_fail_exists(const TableDef *existing, Location where, Error *err);
void storage_note_handler(TableStorage *storage, const char *handler, Arena *arena); /* Unknown. */
void storage_unset(TableStorage *storage, const Properties *names, Arena *arena);
bool property_is_of_serde(const char *key); /* Rather than of the table. */
