/* statement.h: the syntax tree of a statement. The conventions are those of ast.h. */
#pragma once

#include "base/properties.h"
#include "hiveql/ast.h"

#define SERDE_LAZY_SIMPLE_CLASS "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"

/* ROW FORMAT, STORED AS, STORED BY and USING. */
typedef struct AstFormat {
    Location where;
    const char *serde;     /* A class name, or "csv" for USING csv; NULL if none was chosen. */
    Properties properties; /* Under Hive's names: field.delim and so on. */
    const char *stored_as; /* Such as "orc", or an input format's class; NULL for a text file. */
    bool stored_as_text;   /* Said in so many words. */
    const char *output_format;
    const char *handler; /* STORED BY's class. */
} AstFormat;

typedef struct AstColumn {
    Location where;
    const char *name;
    const Type *type; /* NULL if only the name is given. */
    const char *comment;
} AstColumn;

typedef ARRAY(AstColumn) AstColumns;

typedef struct AstPartitionKey {
    Location where;
    const char *column;
    const char *value;      /* NULL if the rows supply it. */
    const char *comparison; /* In DROP PARTITION: "<", "<=", ">", ">=" or "!=". NULL for "=". */
} AstPartitionKey;

typedef struct AstPartition {
    Location where;
    ARRAY(AstPartitionKey) keys;
    const char *location;
} AstPartition;

typedef struct AstInsert {
    Location where;
    bool overwrite, if_not_exists;
    const char *directory; /* As written; NULL for a table. */
    bool local;
    AstFormat format;
    AstTableName table;
    AstPartition partition;
    Names columns;
    AstQuery *query; /* Whole: a multi-insert's FROM and WITH are in each of its queries. */
} AstInsert;

typedef enum StatementKind {
    STATEMENT_QUERY,
    STATEMENT_INSERT,
    STATEMENT_LOAD,
    STATEMENT_SET,
    STATEMENT_RESET,
    STATEMENT_USE,
    STATEMENT_SOURCE,
    STATEMENT_EXIT,
    STATEMENT_ECHO,
    STATEMENT_MACRO, /* CREATE and DROP. */
    STATEMENT_CREATE_FUNCTION,
    STATEMENT_NO_EFFECT, /* ADD JAR, ANALYZE TABLE and others that cannot change a result here. */
    STATEMENT_CREATE_DATABASE,
    STATEMENT_CREATE_TABLE,
    STATEMENT_CREATE_VIEW,
    STATEMENT_DROP_DATABASE,
    STATEMENT_DROP_TABLE,
    STATEMENT_DROP_VIEW,
    STATEMENT_TRUNCATE,
    STATEMENT_REPAIR, /* The first of those that alter a table. */
    STATEMENT_ADD_PARTITIONS,
    STATEMENT_DROP_PARTITIONS,
    STATEMENT_RENAME,
    STATEMENT_ALTER_STORAGE, /* SET LOCATION, SERDE, SERDEPROPERTIES or TBLPROPERTIES */
    STATEMENT_UNSET_PROPERTIES,
    STATEMENT_ADD_COLUMNS,
    STATEMENT_REPLACE_COLUMNS,
    STATEMENT_CHANGE_COLUMN, /* The last of them. */
    STATEMENT_DESCRIBE,      /* This and all after it only report. */
    STATEMENT_DESCRIBE_DATABASE,
    STATEMENT_DESCRIBE_FUNCTION,
    STATEMENT_SHOW_DATABASES,
    STATEMENT_SHOW_TABLES,
    STATEMENT_SHOW_VIEWS,
    STATEMENT_SHOW_COLUMNS,
    STATEMENT_SHOW_PARTITIONS,
    STATEMENT_SHOW_PROPERTIES,
    STATEMENT_SHOW_FUNCTIONS,
    STATEMENT_SHOW_CREATE,
} StatementKind;

/* Each kind uses the parts that its syntax has. */
typedef struct Statement {
    StatementKind kind;
    Location where;
    bool explain;
    AstQuery *query; /* Also of CREATE VIEW and CREATE TABLE AS. */
    Str query_text;  /* Of CREATE VIEW. */
    ARRAY(AstInsert) inserts;
    const AstFrom *from; /* The FROM that comes before them, or NULL. */
    AstMacro macro;

    AstTableName table;
    AstTableName other; /* After LIKE or RENAME TO. */
    /* A database, a function, SET's key, a property, or the column to describe or change. */
    const char *name;
    const char *value;    /* SET's value, SHOW's pattern, or the words of !echo. */
    const char *location; /* As written; also the path of LOAD DATA and SOURCE. */
    AstColumns columns, partition_columns;
    AstFormat format;
    Properties properties; /* TBLPROPERTIES */
    ARRAY(AstPartition) partitions;
    bool if_exists, if_not_exists, or_replace, external, temporary;
    bool purge, cascade, formatted, local, overwrite;
    const struct Statement *unexpanded; /* See parse_with_variables(). */
} Statement;

/* Of CREATE TABLE. Spark gives it as the option "path". */
static inline bool statement_has_location(const Statement *statement)
{
    return statement->location || properties_find(&statement->format.properties, "path");
}
