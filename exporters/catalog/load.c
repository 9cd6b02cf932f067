/* load.c: the files of the `tables` folder. */
#include "base/path.h"
#include "catalog/entries.h"
#include "hiveql/parser.h"

typedef struct Definition {
    const Statement *statement;
    DdlScope scope;
    const Error *fault;
} Definition;

typedef ARRAY(Definition) Definitions;

/* One table's password being absent from this environment must not stop the jobs of others. */
static bool parse_definition(const Variables *variables, StatementText text, Arena *arena,
                             Definition *out, Error *err)
{
    Statement *statement = NULL;
    if (!parse_with_variables(variables, text, arena, &statement, err)) {
        Error *fault = ARENA_NEW(arena, Error), again;
        *fault = *err;
        Variables keeping = *variables;
        keeping.keep_env = true;
        TRY(parse_with_variables(&keeping, text, arena, &statement, &again) &&
            statement->kind == STATEMENT_CREATE_TABLE);
        out->fault = fault;
    }
    out->statement = statement;
    return true;
}

static bool parse_file(Catalog *catalog, const DefinitionFile *file, Definitions *out, Error *err)
{
    Arena *arena = catalog->arena;
    Properties hivevars = {0};
    Variables variables = {&hivevars, catalog->settings};
    DdlScope scope = {"default", path_parent(arena, file->path)};
    StatementTexts texts;
    TRY(script_split(file->text, (Location){arena_strdup(arena, file->path)}, arena, &texts, err));
    for (size_t i = 0; i < texts.count; i++) {
        Definition definition = {.scope = scope};
        TRY(parse_definition(&variables, texts.items[i], arena, &definition, err));
        const Statement *statement = definition.statement;
        if (statement->kind == STATEMENT_USE)
            scope.database = statement->name;
        else if (statement->kind == STATEMENT_SET && statement->value &&
                 str_starts_with(str_of(statement->name), STR("hivevar:")))
            properties_set(&hivevars, arena, strchr(statement->name, ':') + 1, statement->value);
        else if (statement->kind != STATEMENT_NO_EFFECT)
            ARRAY_PUSH(arena, out, definition);
    }
    return true;
}

static bool apply_alter(Catalog *catalog, const Definition *definition, Error *err)
{
    TableDef *table = NULL, *altered = NULL;
    const Statement *statement = definition->statement;
    TRY(catalog_lookup(catalog, definition->scope.database, &statement->table, &table, err));
    if (!table)
        return catalog_find(catalog, definition->scope.database, &statement->table, &table, err);

    TRY(ddl_alter(catalog, definition->scope, statement, table, &altered, err));
    catalog_forget(catalog, table);
    catalog_define(catalog, altered);

    return true;
}

static bool apply(Catalog *catalog, const Definition *definition, Error *err)
{
    const Statement *statement = definition->statement;
    TableDef *table = NULL;
    if (statement->kind == STATEMENT_CREATE_VIEW ||
        (statement->kind == STATEMENT_CREATE_TABLE && !statement->query)) {
        TRY(ddl_build(catalog, definition->scope, statement, NULL, &table, err));
        if (table) {
            table->fault = definition->fault;
            catalog_define(catalog, table);
        }
        return true;
    }
    if (statement->kind == STATEMENT_DROP_TABLE || statement->kind == STATEMENT_DROP_VIEW) {
        TRY(ddl_find_dropped(catalog, definition->scope, statement, &table, err));
        if (table)
            catalog_forget(catalog, table);
        return true;
    }
    if (statement_alters_table(statement))
        return apply_alter(catalog, definition, err);
    fail_at(err, ERROR_USAGE, statement->where,
            "a file in the tables folder can hold only definitions");
    return error_hint(err, "Move queries, INSERT and SET to the job or script that needs them.");
}

/* Databases come first, so that a table's place does not depend on the order of the files. */
static bool apply_all(Catalog *catalog, const Definitions *definitions, Error *err)
{
    for (size_t i = 0; i < definitions->count; i++) {
        const Definition *definition = &definitions->items[i];
        if (definition->statement->kind == STATEMENT_CREATE_DATABASE)
            TRY(ddl_create_database(catalog, definition->scope, definition->statement, err));
    }
    for (size_t i = 0; i < definitions->count; i++)
        if (definitions->items[i].statement->kind != STATEMENT_CREATE_DATABASE)
            TRY(apply(catalog, &definitions->items[i], err));
    return true;
}

bool catalog_load(Catalog *catalog, const DefinitionFiles *files, Error *err)
{
    Definitions definitions = {0};
    for (size_t i = 0; i < files->count; i++)
        TRY(parse_file(catalog, &files->items[i], &definitions, err));
    catalog->loading = true;
    bool applied = apply_all(catalog, &definitions, err);
    catalog->loading = false;
    return applied;
}
