/* parse_type.c: type names. */
#include "base/limits.h"
#include "base/suggest.h"
#include "hiveql/grammar.h"

#define CHAR_LENGTH_MAX 255
#define VARCHAR_LENGTH_MAX 65535

/* A longer phrase stands before one that it starts with. */
static const struct {
    const char *phrase;
    TypeKind kind;
    bool is_function;
} type_names[] = {
    {"string", TYPE_STRING, true},
    {"int", TYPE_INT, true},
    {"bigint", TYPE_BIGINT, true},
    {"decimal", TYPE_DECIMAL},
    {"double precision", TYPE_DOUBLE},
    {"double", TYPE_DOUBLE, true},
    {"date", TYPE_DATE, true},
    {"timestamp with local time zone", TYPE_TIMESTAMP_TZ},
    {"timestamplocaltz", TYPE_TIMESTAMP_TZ},
    {"timestamp", TYPE_TIMESTAMP, true},
    {"boolean", TYPE_BOOLEAN, true},
    {"tinyint", TYPE_TINYINT, true},
    {"smallint", TYPE_SMALLINT, true},
    {"integer", TYPE_INT},
    {"float", TYPE_FLOAT, true},
    {"real", TYPE_FLOAT},
    {"numeric", TYPE_DECIMAL},
    {"dec", TYPE_DECIMAL},
    {"varchar", TYPE_VARCHAR},
    {"char", TYPE_CHAR},
    {"binary", TYPE_BINARY, true},
    {"void", TYPE_VOID},
    {"interval_year_month", TYPE_INTERVAL_YEAR_MONTH, true},
    {"interval_day_time", TYPE_INTERVAL_DAY_TIME, true},
    {"array", TYPE_ARRAY},
    {"map", TYPE_MAP},
    {"struct", TYPE_STRUCT},
    {"uniontype", TYPE_UNION},
};

static bool read_kind(Parser *parser, TypeKind *out)
{
    for (size_t i = 0; i < COUNT_OF(type_names); i++) {
        *out = type_names[i].kind;
        if (accept_phrase(parser, type_names[i].phrase))
            return true;
    }
    if (parser->next->kind != TOKEN_WORD)
        return fail_expected(parser, "a type");
    Suggestion nearest = suggestion_for(parser->next->text);
    for (size_t i = 0; i < COUNT_OF(type_names); i++)
        suggestion_offer(&nearest, type_names[i].phrase);
    fail_parse(parser, parser_place(parser), "type \"%s\" does not exist",
               str_show(parser->next->text).text);
    return error_suggest(parser->err, &nearest);
}

const Type *type_called(const char *function)
{
    for (size_t i = 0; i < COUNT_OF(type_names); i++)
        if (type_names[i].is_function && strcmp(type_names[i].phrase, function) == 0)
            return type_of(type_names[i].kind);
    return NULL;
}

static bool read_decimal(Parser *parser, const Type **out)
{
    int64_t precision = 10, scale = 0;
    if (accept_phrase(parser, "(")) {
        TRY(read_count(parser, "a decimal's precision", 1, DECIMAL_MAX_PRECISION, &precision));
        if (accept_phrase(parser, ","))
            TRY(read_count(parser, "the decimal's scale", 0, precision, &scale));
        TRY(expect(parser, ")"));
    }
    *out = type_decimal(parser->arena, (int)precision, (int)scale);
    return true;
}

static bool read_sized(Parser *parser, TypeKind kind, const Type **out)
{
    int64_t length = 0;
    if (!accept_phrase(parser, "(")) {
        parser_set_expected(parser, "a length in brackets");
        return error_hint(parser->err, "STRING needs none.");
    }
    TRY(read_count(parser, "the length", 1,
                   kind == TYPE_CHAR ? CHAR_LENGTH_MAX : VARCHAR_LENGTH_MAX, &length));
    *out = type_sized(parser->arena, kind, (uint32_t)length);
    return expect(parser, ")");
}

static bool read_member(Parser *parser, TypeKind kind, Schema *members)
{
    Field member = {0};
    Location where = parser_place(parser);
    if (members->count == LIMIT_COLUMNS)
        return fail_parse(parser, where, "a type cannot have more than %d members", LIMIT_COLUMNS);
    if (kind == TYPE_STRUCT) {
        TRY(read_any_word(parser, "a member's name", &member.name));
        if (fields_find(members->items, members->count, str_of(member.name)) != STR_NOT_FOUND)
            return fail_parse(parser, where, "member \"%s\" is declared twice", member.name);
        accept_phrase(parser, ":");
    }
    TRY(read_type(parser, &member.type));
    ARRAY_PUSH(parser->arena, members, member);
    Str comment;
    return !accept_phrase(parser, "comment") || read_string(parser, "a comment", &comment);
}

static bool read_nested(Parser *parser, TypeKind kind, Location where, const Type **out)
{
    Schema members = {0};
    TRY(parser_descend(parser) && expect(parser, "<"));
    do {
        TRY(read_member(parser, kind, &members));
    } while (kind != TYPE_ARRAY && accept_phrase(parser, ","));
    TRY(expect(parser, ">"));
    parser->depth--;
    if (kind == TYPE_MAP && (members.count != 2 || type_is_nested(members.items[0].type)))
        return fail_parse(parser, where,
                          "a map takes a key type that is not nested, then a "
                          "value type");
    *out = type_nested(parser->arena, kind, members.items, members.count);
    return true;
}

bool read_type(Parser *parser, const Type **out)
{
    Location where = parser_place(parser);
    TypeKind kind = TYPE_VOID;
    TRY(read_kind(parser, &kind));
    if (kind == TYPE_DECIMAL)
        return read_decimal(parser, out);
    if (kind == TYPE_CHAR || kind == TYPE_VARCHAR)
        return read_sized(parser, kind, out);
    if (kind >= TYPE_ARRAY)
        return read_nested(parser, kind, where, out);
    *out = type_of(kind);
    return true;
}
