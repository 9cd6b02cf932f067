/* state.h: the inside of a Session, and the files that run each family of statements. */
#pragma once

#include "base/names.h"
#include "catalog/ddl.h"
#include "hiveql/parser.h"
#include "script/session.h"
#include "storage/private_folder.h"

/* See leftovers.c. All but the first are folders. */
typedef struct Leftovers {
    Names dropped;  /* As "database.table": all that DROP TABLE has named. */
    Names made;     /* In the warehouse, by this session's CREATE TABLE. */
    Names stale;    /* Hive would have emptied these. */
    Names doubtful; /* Hive may have emptied these. */
} Leftovers;

struct Session {
    SessionOptions options;
    Runtime *runtime;
    Catalog *catalog;
    Arena *arena; /* The catalog's, since definitions borrow from statements. */
    const char *database;
    Properties hivevars, trusted; /* See Variables. */
    Properties initial_settings;  /* For RESET. */
    const TimeZone *initial_zone;
    uint64_t initial_memory;
    ARRAY(Query *) kept_queries; /* Those that a definition or the caller borrows from. */
    size_t source_depth;
    bool exited;

    PrivateFolder scratch; /* Of the tables that end with the session; closed until needed. */
    size_t scratch_tables;
    const AstMacro *macros;
    Leftovers leftovers;
};

/* session.c */
Variables session_variables(const Session *session);
DdlScope session_scope(const Session *session, const Statement *statement);
MUST_USE bool session_bind(Session *session, const AstQuery *ast, Query **out, Error *err);
/* The same, for a query that the session frees when it ends. */
MUST_USE bool session_bind_kept(Session *session, const AstQuery *ast, Query **out, Error *err);
MUST_USE bool session_find(Session *session, const AstTableName *name, TableDef **out, Error *err);
void session_begin_rows(const Session *session, bool printed);
bool session_end_rows(const Session *session, bool succeeded, uint64_t files); /* Is `succeeded`. */

/* set.c */
MUST_USE bool run_set(Session *session, const Statement *statement, Str as_written, Error *err);
/* Stores a variable or setting, unchecked. `as_written` is its SET, before substitution. */
void session_remember(Session *session, Property setting, Str as_written);
void run_reset(Session *session, const Statement *statement);
bool setting_is_true(const Session *session, const char *key);
MUST_USE bool session_compression(const Session *session, Codec *codec, const char **extension,
                                  Error *err);

/* print.c */
MUST_USE bool run_query(Session *session, const Statement *statement, Error *err);
MUST_USE bool print_plan(Session *session, Query *query, Error *err);
/* `cells` holds row after row, under the `headings`, which end with NULL. */
MUST_USE bool print_listing(Session *session, const char *const *headings, const Names *cells,
                            Error *err);
MUST_USE bool print_text(Session *session, Buffer *text, Error *err); /* Masks its secrets. */

/* show.c */
MUST_USE bool run_show(Session *session, const Statement *statement, Error *err);

/* describe.c */
/* Those that SELECT * gives. */
MUST_USE bool session_columns(Session *session, TableDef *table, Schema *out, Error *err);
const char *describe_property(Session *session, const TableDef *table, const Property *property);
MUST_USE bool run_describe(Session *session, const Statement *statement, Error *err);

/* define.c */
MUST_USE bool run_definition(Session *session, const Statement *statement, Error *err);
/* Puts the table in the catalog, and in the `tables` folder if the session saves. */
MUST_USE bool session_define(Session *session, TableDef *table, Error *err);

/* Replaces *table with a definition under which files from elsewhere are read rightly. */
MUST_USE bool session_admit_files(Session *session, TableDef **table, Error *err);
/* A DROP TABLE that follows a job's export: the definition stays for as long as that needs it. */
MUST_USE bool session_drop_later(Session *session, const Statement *statement, Error *err);

/* partitions.c */
/* Those that match the clause, or all if it is NULL. A dry run sees none. */
MUST_USE bool session_partitions(Session *session, const TableDef *table,
                                 const AstPartition *clause, Partitions *out, Error *err);
/* Replaces each clause of a DROP PARTITION that compares with one for each partition in range. */
MUST_USE bool partitions_spell_out(Session *session, const TableDef *table, Statement *statement,
                                   Error *err);
/* Makes a partition that has been written visible, if it is not simply discovered. */
MUST_USE bool partition_register(Session *session, const TableDef *table, const char *const *values,
                                 Error *err);

/* leftovers.c */
/* `name` is the statement's, and `table` is NULL if there was none to drop. */
MUST_USE bool leftovers_note_drop(Session *session, const AstTableName *name, const TableDef *table,
                                  Error *err);
/* For a table that is being created. Says whether the script starts it with no rows. */
MUST_USE bool leftovers_meet(Session *session, const Statement *statement, const TableDef *table,
                             bool *starts_empty, Error *err);
void leftovers_note_added(Session *session, const TableDef *before, const TableDef *after);
MUST_USE bool leftovers_refuse_read(const Session *session, const TableDef *table, Location where,
                                    Error *err);
/* Before a write to a text table, which may so become an overwrite. */
MUST_USE bool leftovers_make_way(Session *session, FinalStatement *write, Error *err);
/* Whether a folder of this partition would hold what Hive had deleted with it. */
bool partition_is_leftover(Session *session, const TableDef *table, const char *const *values);
MUST_USE bool leftovers_forget(Session *session, const char *directory,
                               Error *err); /* Once empty. */

/* scratch.c */
/* A new place for a table that ends with the session. */
MUST_USE bool session_scratch_location(Session *session, const char **out, Error *err);

/* save.c. Each does nothing unless the session saves. */
MUST_USE bool save_check(const Session *session, const TableDef *table,
                         Error *err); /* May it change? */
MUST_USE bool save_table(const Session *session, const TableDef *table, Error *err);
MUST_USE bool save_drop(const Session *session, const TableDef *table, Error *err);
MUST_USE bool save_database(const Session *session, const Statement *statement, Error *err);

/* target.c */
typedef struct Target {
    FinalStatement bound;         /* The caller frees its query, also after a failure. */
    const char *const *partition; /* The values of the partition written to, or NULL. */
    const TableStorage *storage;  /* The table's or the partition's. */
    bool exists;                  /* The partition does already. */
    bool spares_strangers;        /* Though a table's, the folder may hold somebody else's files. */
    bool skipped;                 /* IF NOT EXISTS found it. */
    StagedWrite *staged;          /* Its files, while they are still hidden. */
} Target;

MUST_USE bool target_of_query(Session *session, const AstQuery *ast, Target *out, Error *err);
MUST_USE bool target_of_insert(Session *session, const AstInsert *insert, Target *out, Error *err);
/* Points the target at a text table, or at the partition that the clause names. */
MUST_USE bool target_aim(Session *session, const TableDef *table, const AstPartition *clause,
                         Target *target, Error *err);
/* For CREATE TABLE AS, whose query the target already has. */
MUST_USE bool target_of_new_table(Session *session, const TableDef *table, Target *target,
                                  Error *err);

/* write.c */
MUST_USE bool run_inserts(Session *session, const Statement *statement, Error *err);
DirectoryWrite write_of(const Session *session, const FinalStatement *bound);
/* For a job, which writes the rows itself. */
MUST_USE bool target_hand_over(Session *session, const Target *target, FinalStatement *out,
                               Error *err);
MUST_USE bool target_write(Session *session, Target *target, Error *err);

/* load.c */
MUST_USE bool run_load(Session *session, const Statement *statement, Error *err);
MUST_USE bool run_truncate(Session *session, const Statement *statement, Error *err);

/* folders.c */
/* The visible entries of a folder, in the session's arena; none if it is missing. */
MUST_USE bool folder_list(Session *session, const char *directory, FileList *out, Error *err);
/* The files that LOAD DATA's path names: one, those of a folder, or those that match a pattern. */
MUST_USE bool folder_match(Session *session, const char *path, Location where, Names *out,
                           Error *err);
MUST_USE bool folder_make(Session *session, const char *directory, Error *err);
/* The state folder in which writes to this directory are recorded. */
const char *folder_state(const Session *session, const char *directory);
MUST_USE bool folder_empty(Session *session, const char *directory, Error *err);
/* The whole table, or the partitions that `clause` matches if it is not NULL. */
MUST_USE bool table_empty(Session *session, const TableDef *table, const AstPartition *clause,
                          Error *err);
MUST_USE bool file_kind(Session *session, const char *path, FileKind *out, Error *err);
MUST_USE bool files_remove(Session *session, const Names *files, Error *err);
