/* registry.c: the list of families, and everything that walks it. */
#include "base/names.h"
#include "base/suggest.h"
#include "engine/functions/kernel.h"
#include "engine/functions/signature.h"
#include "engine/operators/functions/families.h"

const FunctionFamily *const function_families[] = {
    &logic_functions,
    &comparison_functions,
    &arithmetic_functions,
    &rounding_functions,
    &maths_functions,
    &string_functions,
    &search_functions,
    &like_functions,
    &regex_functions,
    &format_functions,
    &mask_functions,
    &digest_functions,
    &cipher_functions,
    &encoding_functions,
    &document_functions,
    &date_functions,
    &clock_functions,
    &interval_functions,
    &collection_functions,
    &array_functions,
    &aggregate_functions,
    &statistical_functions,
    &window_functions,
    &table_functions,
    NULL,
};

#define EACH_FUNCTION(entry)                                                                       \
    for (const FunctionFamily *const *family = function_families; *family; family++)               \
        for (const Function *entry =                                                               \
                 (*family)->functions; /* NOLINT(bugprone-macro-parentheses) */                    \
             (entry) < (*family)->functions + (*family)->count; (entry)++)

static Str aliases_of(const Function *function)
{
    return function->aliases ? str_of(function->aliases) : (Str){NULL, 0};
}

const Function *function_find(Str name)
{
    EACH_FUNCTION (function) {
        if (str_equal_fold(name, str_of(function->name)))
            return function;
        Str aliases = aliases_of(function);
        for (Str alias; str_split(&aliases, ' ', &alias);)
            if (str_equal_fold(name, alias))
                return function;
    }
    return NULL;
}

const Function *function_next_overload(const Function *previous)
{
    bool passed = false;
    EACH_FUNCTION (function) {
        if (passed && strcmp(function->name, previous->name) == 0)
            return function;
        passed |= function == previous;
    }
    return NULL;
}

Names function_names(Arena *arena)
{
    Names names = {0};
    EACH_FUNCTION (function) {
        if (function_find(str_of(function->name)) == function)
            ARRAY_PUSH(arena, &names, function->name);
        Str aliases = aliases_of(function);
        for (Str alias; str_split(&aliases, ' ', &alias);)
            ARRAY_PUSH(arena, &names, arena_cstr(arena, alias));
    }
    names_sort(&names);
    return names;
}

bool function_fail_unknown(Str name, Error *err)
{
    OWNED(Arena) arena = arena_new();
    Names names = function_names(arena);
    Suggestion nearest = suggestion_for(name);
    for (size_t i = 0; i < names.count; i++)
        if (ascii_is_letter(names.items[i][0]))
            suggestion_offer(&nearest, names.items[i]);
    error_set(err, ERROR_USAGE, "function \"%s\" does not exist", str_show(name).text);
    error_set_hint(err, "SHOW FUNCTIONS lists those that do.");
    return error_suggest(err, &nearest);
}

Names function_describe(const Function *function, bool extended, Arena *arena)
{
    Names lines = {0};
    for (; function; function = function_next_overload(function)) {
        ARRAY_PUSH(
            arena, &lines,
            arena_printf(arena, "%s%s - %s", function->name, function->signature, function->doc));
        if (extended && function->aliases)
            ARRAY_PUSH(arena, &lines, arena_printf(arena, "Synonyms: %s", function->aliases));
        if (extended)
            ARRAY_PUSH(arena, &lines,
                       arena_printf(arena, "Example: %s gives %s", function->example.expression,
                                    function->example.result));
    }
    return lines;
}

static void append_cell_text(Buffer *out, const char *before, Str text, const char *after)
{
    buffer_append_cstr(out, before);
    buffer_append_replacing(out, text, STR("|"), STR("\\|"));
    buffer_append_cstr(out, after);
}

static void append_manual_row(const Function *function, Buffer *out)
{
    append_cell_text(out, "| `", str_of(function->name), function->signature);
    append_cell_text(out, "` | ", str_of(function->doc), "");
    Str aliases = aliases_of(function), alias;
    for (const char *before = " Also `"; str_split(&aliases, ' ', &alias); before = " `")
        append_cell_text(out, before, alias, aliases.data ? "`," : "`.");
    append_cell_text(out, " | `", str_of(function->example.expression), "` | ");
    append_cell_text(out, "`", str_of(function->example.result), "` |\n");
}

static const char manual_introduction[] =
    "# Functions and operators\n\n"
    "`hivefeed reference functions` writes this page from the function table, and the tests run "
    "every\n"
    "example. `SHOW FUNCTIONS` and `DESCRIBE FUNCTION EXTENDED name` give the same facts.\n\n"
    "A scalar function gives NULL if an argument is NULL, unless its description says otherwise.\n"
    "Arguments are converted as Hive converts them: see [types](types.md), which also covers "
    "CAST,\n"
    "overflow, patterns and time zones. In a signature, `[ ]` marks what is optional, `...` "
    "repeats\n"
    "the parameter before it, and each `T` is converted to one common type.\n";

void functions_append_manual(Buffer *out)
{
    buffer_append_cstr(out, manual_introduction);
    EACH_FUNCTION (function) {
        if (function == (*family)->functions)
            buffer_printf(
                out,
                "\n## %s\n\n| Function | Description | Example | Result |\n|---|---|---|---|\n",
                (*family)->title);
        append_manual_row(function, out);
    }
}
