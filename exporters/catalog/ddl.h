/* ddl.h: what CREATE, ALTER and DROP do to a catalog, and a definition as DDL again. Definitions
 * borrow from their statements, so parse those into catalog_arena(). */
#pragma once

#include "catalog/catalog.h"

typedef struct DdlScope {
    const char *database;  /* The current one. */
    const char *directory; /* What a relative LOCATION is relative to; NULL is the current one. */
} DdlScope;

/* The definition that CREATE TABLE or CREATE VIEW makes, which catalog_define() then adds. *out is
 * NULL if IF NOT EXISTS finds one. `result` has the columns of CREATE TABLE AS, whose types
 * are borrowed, or is NULL. */
MUST_USE bool ddl_build(Catalog *catalog, DdlScope scope, const Statement *statement,
                        const Schema *result, TableDef **out, Error *err);
/* A changed copy of the table that ALTER TABLE or MSCK names. */
MUST_USE bool ddl_alter(Catalog *catalog, DdlScope scope, const Statement *statement,
                        const TableDef *table, TableDef **out, Error *err);
/* The table that DROP TABLE or DROP VIEW names, or NULL if there is none. */
MUST_USE bool ddl_find_dropped(Catalog *catalog, DdlScope scope, const Statement *statement,
                               TableDef **out, Error *err);
MUST_USE bool ddl_create_database(Catalog *catalog, DdlScope scope, const Statement *statement,
                                  Error *err);
MUST_USE bool ddl_drop_database(Catalog *catalog, const Statement *statement, Error *err);

bool statement_alters_table(const Statement *statement);

/* Replaces any of the same name. A database comes into being with its first table. */
void catalog_define(Catalog *catalog, TableDef *table);
void catalog_forget(Catalog *catalog, const TableDef *table);

/* For a table that only its own script reads. Unless it declares how its text is delimited, its
 * files take a form that can hold any value, and `declared` keeps its storage as it was. */
void table_take_private_form(TableDef *table, bool has_row_format, Arena *arena);
/* A copy for files that the script did not write: in the form declared, and not `rows_only`. */
TableDef *table_for_foreign_files(const TableDef *table, Arena *arena);

/* STORED BY's classes, by kind. One that is not among them counts as TABLE_FILES. */
extern const char *const storage_handlers[TABLE_VIEW];
TableKind table_kind_of_handler(const char *handler);

/* A path as Hive takes it. An absolute one is on the default file system, and so, under the user's
 * home there, is a relative one if `in_home`. Any other is local, and relative to `directory`. */
const char *catalog_resolve(Catalog *catalog, const char *directory, const char *path,
                            bool in_home);
const char *catalog_database_location(Catalog *catalog, const char *name); /* Or NULL. */
/* Whether tables go to the stand-in of catalog_set_warehouse(), for want of a real warehouse. */
bool catalog_lacks_warehouse(Catalog *catalog, const char *database);

typedef enum DdlPurpose {
    DDL_TO_SHOW,  /* Passwords are masked. */
    DDL_TO_STORE, /* Whole, with added and dropped partitions, for catalog_load(). */
} DdlPurpose;
void table_append_ddl(const TableDef *table, DdlPurpose purpose, Buffer *out);
/* The property's value, or what stands for it if it is a secret. */
Str table_shown_property(const TableDef *table, const Property *property, DdlPurpose purpose);
