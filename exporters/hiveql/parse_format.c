/* parse_format.c: how and where a table or directory is stored. */
#include "base/limits.h"
#include "base/secret.h"
#include "hiveql/grammar.h"
#include "hiveql/span.h"

static bool put_value(Parser *parser, const char *key, Properties *out)
{
    Property property = {.key = key, .where = parser_place(parser)};
    TRY(read_string(parser, "a value", &property.value));
    if (names_a_secret(str_of(key)) && !strstr(property.value.data, "${env:"))
        secret_register(property.value.data);
    bool is_quote = strcmp(key, "quoteChar") == 0 || strcmp(key, "quote") == 0;
    if (is_quote && property.value.size == CURLY_QUOTE_BYTES && curly_quote_at(property.value))
        property.value = curly_quote_at(property.value) == '"' ? STR("\"") : STR("'");
    properties_put(out, parser->arena, property);
    return true;
}

/* Spark's OPTIONS leave out the equals sign, and the quotes of keys and plain values. */
static bool read_property(Parser *parser, Properties *out)
{
    const Token *first = parser->next;
    const char *key = NULL;
    if (out->count == LIMIT_COLUMNS)
        return fail_parse(parser, parser_place(parser), "there cannot be more than %d properties",
                          LIMIT_COLUMNS);
    if (first->kind == TOKEN_STRING) {
        SCOPED_BUFFER text = {0};
        token_append_value(parser->next++, &text);
        key = arena_cstr(parser->arena, buffer_str(&text));
    } else {
        do {
            TRY(read_any_word(parser, "a property's name in quotes", &key));
        } while (accept_phrase(parser, "."));
        key = arena_cstr(parser->arena, text_since(parser, first));
    }
    accept_phrase(parser, "=");
    if (parser->next->kind != TOKEN_NUMBER && !peek(parser, "true") && !peek(parser, "false"))
        return put_value(parser, key, out);
    properties_put(out, parser->arena, (Property){key, parser->next->text, parser_place(parser)});
    parser->next++;
    return true;
}

bool read_properties(Parser *parser, Properties *out)
{
    TRY(expect(parser, "("));
    do {
        TRY(read_property(parser, out));
    } while (accept_phrase(parser, ","));
    return expect(parser, ")");
}

static bool read_line_end(Parser *parser)
{
    Location where = parser_place(parser);
    Str end;
    TRY(read_string(parser, "a line ending", &end));
    if (str_equal(end, STR("\n")) || str_equal(end, STR("10")))
        return true;
    fail_parse(parser, where, "LINES TERMINATED BY can only be '\\n'");
    return error_hint(parser->err, "Files with CRLF are read as they are, and a job's "
                                   "\"line_ending: crlf\" writes them.");
}

static bool read_delimited(Parser *parser, AstFormat *format)
{
    static const struct {
        const char *phrase, *property;
    } clauses[] = {
        {"fields terminated by", "field.delim"},
        {"escaped by", "escape.delim"},
        {"collection items terminated by", "collection.delim"},
        {"map keys terminated by", "mapkey.delim"},
        {"null defined as", "serialization.null.format"},
    };
    for (const Token *before = NULL; before != parser->next;) {
        before = parser->next;
        for (size_t i = 0; i < COUNT_OF(clauses); i++)
            if (accept_phrase(parser, clauses[i].phrase))
                TRY(put_value(parser, clauses[i].property, &format->properties));
        if (accept_phrase(parser, "lines terminated by"))
            TRY(read_line_end(parser));
    }
    return true;
}

static bool read_serde_properties(Parser *parser, AstFormat *format)
{
    return !accept_phrase(parser, "with serdeproperties") ||
           read_properties(parser, &format->properties);
}

static bool read_row_format(Parser *parser, AstFormat *format)
{
    if (accept_phrase(parser, "delimited")) {
        format->serde = SERDE_LAZY_SIMPLE_CLASS;
        return read_delimited(parser, format);
    }
    if (!accept_phrase(parser, "serde"))
        return fail_expected(parser, "DELIMITED or SERDE");
    return read_text(parser, "a class name", &format->serde) &&
           read_serde_properties(parser, format);
}

static void choose_file_format(AstFormat *format, const char *name)
{
    if (strcmp(name, "jsonfile") == 0 || strcmp(name, "json") == 0)
        format->serde = "org.apache.hadoop.hive.serde2.JsonSerDe";
    else if (strcmp(name, "textfile") != 0)
        format->stored_as = name;
    format->stored_as_text = !format->stored_as;
}

static bool read_stored_as(Parser *parser, AstFormat *format)
{
    const char *name = NULL;
    if (!accept_phrase(parser, "inputformat")) {
        TRY(read_name(parser, "a file format", &name));
        choose_file_format(format, name);
        return true;
    }
    TRY(read_text(parser, "a class name", &name) && expect(parser, "outputformat") &&
        read_text(parser, "a class name", &format->output_format));
    if (!str_ends_with(str_of(name), STR(".TextInputFormat")))
        format->stored_as = name;
    format->stored_as_text = !format->stored_as;
    return true;
}

static bool read_stored_by(Parser *parser, AstFormat *format)
{
    if (parser->next->kind == TOKEN_STRING)
        TRY(read_text(parser, "a class name", &format->handler));
    else
        TRY(read_name(parser, "a class name in quotes", &format->handler));
    return read_serde_properties(parser, format);
}

static bool read_using(Parser *parser, AstFormat *format)
{
    const char *name = NULL;
    TRY(read_name(parser, "a file format", &name));
    if (strcmp(name, "csv") == 0)
        format->serde = "csv";
    else
        choose_file_format(format, name);
    return true;
}

bool read_format_clause(Parser *parser, AstFormat *format, bool *found)
{
    if (!format->serde && !format->stored_as && !format->handler)
        format->where = parser_place(parser);
    *found = true;
    if (accept_phrase(parser, "row format"))
        return read_row_format(parser, format);
    if (accept_phrase(parser, "stored as"))
        return read_stored_as(parser, format);
    if (accept_phrase(parser, "stored by"))
        return read_stored_by(parser, format);
    if (accept_phrase(parser, "using"))
        return read_using(parser, format);
    if (accept_phrase(parser, "options"))
        return read_properties(parser, &format->properties);
    *found = false;
    return true;
}

static bool read_partition_value(Parser *parser, const char **out)
{
    if (peek(parser, "date") || peek(parser, "timestamp"))
        parser->next++;
    const Token *first = parser->next;
    if (first->kind == TOKEN_STRING)
        return read_text(parser, "a partition's value", out);
    accept_phrase(parser, "-");
    if (parser->next->kind != TOKEN_NUMBER && !peek(parser, "true") && !peek(parser, "false"))
        return fail_expected(parser, "a string or a number");
    parser->next++;
    *out = arena_lower(parser->arena, text_since(parser, first));
    return true;
}

static const char *accept_comparison(Parser *parser)
{
    static const char *const comparisons[] = {"<", "<=", ">", ">=", "!="};
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (accept_phrase(parser, comparisons[i]))
            return comparisons[i];
    return accept_phrase(parser, "<>") ? "!=" : NULL;
}

bool read_partition(Parser *parser, bool may_compare, AstPartition *out)
{
    out->where = parser_place(parser);
    TRY(expect(parser, "("));
    do {
        AstPartitionKey key = {.where = parser_place(parser)};
        TRY(read_name(parser, "a partition column", &key.column));
        key.comparison = may_compare ? accept_comparison(parser) : NULL;
        if (key.comparison || accept_phrase(parser, "="))
            TRY(read_partition_value(parser, &key.value));
        ARRAY_PUSH(parser->arena, &out->keys, key);
    } while (accept_phrase(parser, ","));
    return expect(parser, ")");
}
