#include "formats/avro_schema.h"

#include <jansson.h>

#include "base/limits.h"
#include "formats/avro_encode.h"

static const char *const kind_names[] = {"null",   "boolean", "int",    "long",  "float",
                                         "double", "bytes",   "string", "fixed", "enum",
                                         "array",  "map",     "record", "union"};

static const TypeKind scalar_kinds[] = {TYPE_VOID,   TYPE_BOOLEAN, TYPE_INT,    TYPE_BIGINT,
                                        TYPE_FLOAT,  TYPE_DOUBLE,  TYPE_BINARY, TYPE_STRING,
                                        TYPE_BINARY, TYPE_STRING};

typedef struct Parser {
    AvroNames *names;
    Arena *arena;
    size_t depth;
    Error *err;
} Parser;

static bool parse_type(Parser *parser, const json_t *json, Str space, const AvroType **out);

static const char *text_member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Hive's own schemas write these numbers as strings. */
static int64_t number_member(const json_t *object, const char *key, int64_t absent)
{
    const json_t *member = json_object_get(object, key);
    int64_t number;
    if (json_is_string(member) && str_to_int64(str_of(json_string_value(member)), &number))
        return number;
    return json_is_integer(member) ? json_integer_value(member) : absent;
}

static AvroType *type_new(Parser *parser, AvroKind kind)
{
    AvroType *type = ARENA_NEW(parser->arena, AvroType);
    type->kind = kind;
    type->name = kind_names[kind];
    type->scalar = kind < COUNT_OF(scalar_kinds) ? type_of(scalar_kinds[kind]) : NULL;
    return type;
}

static const char *full_name(Arena *arena, Str space, const char *name)
{
    bool whole = space.size == 0 || strchr(name, '.');
    return whole ? arena_strdup(arena, name) : arena_printf(arena, "%.*s.%s", STR_ARG(space), name);
}

static const AvroType *find_named(const Parser *parser, const char *name)
{
    for (size_t i = 0; i < parser->names->count; i++)
        if (strcmp(parser->names->items[i]->name, name) == 0)
            return parser->names->items[i];
    return NULL;
}

static void apply_timestamp(AvroType *type, Str logical)
{
    static const struct {
        const char *name;
        int64_t per_second;
    } units[] = {{"timestamp-millis", 1000},
                 {"timestamp-micros", 1000000},
                 {"timestamp-nanos", NANOS_PER_SECOND}};
    bool local = str_starts_with(logical, STR("local-"));
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (str_equal(local ? str_skip(logical, strlen("local-")) : logical,
                      str_of(units[i].name))) {
            type->scalar = type_of(TYPE_TIMESTAMP);
            type->per_second = units[i].per_second;
            type->is_instant = !local;
        }
    }
}

/* As the specification asks, a logical type that is unknown or invalid leaves the plain type. */
static void apply_logical_type(Parser *parser, const json_t *json, AvroType *type)
{
    const char *logical = text_member(json, "logicalType");
    if (!logical)
        return;
    int64_t precision = number_member(json, "precision", 0);
    int64_t scale = number_member(json, "scale", 0), length = number_member(json, "maxLength", 0);
    bool binary = type->kind == AVRO_BYTES || type->kind == AVRO_FIXED;
    TypeKind sized = strcmp(logical, "char") == 0 ? TYPE_CHAR : TYPE_VARCHAR;
    if (binary && strcmp(logical, "decimal") == 0 && scale >= 0 && scale <= precision &&
        precision >= 1 && scale <= DECIMAL_MAX_PRECISION)
        type->scalar =
            type_decimal(parser->arena, (int)MIN(precision, DECIMAL_MAX_PRECISION), (int)scale);
    else if (type->kind == AVRO_INT && strcmp(logical, "date") == 0)
        type->scalar = type_of(TYPE_DATE);
    else if (type->kind == AVRO_LONG)
        apply_timestamp(type, str_of(logical));
    else if (type->kind == AVRO_STRING && strcmp(logical, type_kind_name(sized)) == 0 &&
             length >= 1 && length <= type_of(sized)->length)
        type->scalar = type_sized(parser->arena, sized, (uint32_t)length);
}

static bool add_part(Parser *parser, AvroType *type, const json_t *json, Str space)
{
    AvroField part = {.name = STR_EMPTY};
    TRY(parse_type(parser, json, space, &part.type));
    ARRAY_PUSH(parser->arena, &type->fields, part);
    return true;
}

static bool parse_field(Parser *parser, const json_t *json, Str space, AvroField *out)
{
    const char *name = text_member(json, "name");
    if (!name)
        return fail(parser->err, ERROR_USAGE, "a field has no name");
    *out = (AvroField){.name = str_of(arena_strdup(parser->arena, name))};
    TRY(parse_type(parser, json_object_get(json, "type"), space, &out->type));
    const json_t *aliases = json_object_get(json, "aliases");
    for (size_t i = 0; i < json_array_size(aliases); i++) {
        const char *alias = json_string_value(json_array_get(aliases, i));
        if (alias)
            ARRAY_PUSH(parser->arena, &out->aliases, arena_strdup(parser->arena, alias));
    }
    /* Registries hold many schemas with a default of the wrong type. It counts as none. */
    const json_t *fallback = json_object_get(json, "default");
    SCOPED_BUFFER encoded = {0};
    bool has_fallback = fallback && avro_encode_json(out->type, fallback, &encoded);
    if (encoded.size > LIMIT_AVRO_DEFAULT_BYTES)
        return fail(parser->err, ERROR_USAGE,
                    "the default of field \"%s\" is larger than the limit of %zu KiB", name,
                    LIMIT_AVRO_DEFAULT_BYTES / KIB);
    if (has_fallback)
        out->fallback = arena_copy(parser->arena, buffer_str(&encoded));
    return true;
}

static bool parse_members(Parser *parser, const json_t *json, AvroType *type)
{
    const char *key = type->kind == AVRO_ENUM ? "symbols" : "fields";
    const json_t *members = json_object_get(json, key);
    if (!json_is_array(members) || json_array_size(members) > LIMIT_COLUMNS)
        return fail(parser->err, ERROR_USAGE, "type \"%s\" needs a list of at most %d %s",
                    type->name, LIMIT_COLUMNS, key);
    const char *dot = strrchr(type->name, '.');
    Str space = {type->name, dot ? (size_t)(dot - type->name) : 0};
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        AvroField field = {0};
        if (type->kind == AVRO_RECORD)
            TRY(parse_field(parser, member, space, &field));
        else if (json_is_string(member))
            field.name = str_of(arena_strdup(parser->arena, json_string_value(member)));
        else
            return fail(parser->err, ERROR_USAGE, "a symbol of \"%s\" is not text", type->name);
        ARRAY_PUSH(parser->arena, &type->fields, field);
    }
    return true;
}

static bool parse_named(Parser *parser, const json_t *json, Str space, AvroType *type)
{
    const char *name = text_member(json, "name"), *own_space = text_member(json, "namespace");
    if (!name)
        return fail(parser->err, ERROR_USAGE, "a type of kind %s has no name", type->name);
    if (parser->names->count >= LIMIT_COLUMNS)
        return fail(parser->err, ERROR_USAGE, "it names over %d types", LIMIT_COLUMNS);
    type->name = full_name(parser->arena, own_space ? str_of(own_space) : space, name);
    ARRAY_PUSH(parser->arena, parser->names, type);
    if (type->kind != AVRO_FIXED)
        return parse_members(parser, json, type);
    int64_t size = number_member(json, "size", -1);
    type->size = (size_t)size;
    return (size >= 0 && size <= (int64_t)LIMIT_LINE_BYTES) ||
           fail(parser->err, ERROR_USAGE, "type \"%s\" has no valid size", type->name);
}

static bool parse_reference(Parser *parser, const char *name, Str space, const AvroType **out)
{
    *out = find_named(parser, full_name(parser->arena, space, name));
    if (!*out)
        *out = find_named(parser, name);
    return *out || fail(parser->err, ERROR_USAGE, "type \"%s\" is not defined",
                        str_show(str_of(name)).text);
}

static bool parse_union(Parser *parser, const json_t *json, Str space, const AvroType **out)
{
    AvroType *type = type_new(parser, AVRO_UNION);
    if (json_array_size(json) == 0)
        return fail(parser->err, ERROR_USAGE, "a union has no branches");
    for (size_t i = 0; i < json_array_size(json); i++) {
        TRY(add_part(parser, type, json_array_get(json, i), space));
        if (type->fields.items[i].type->kind == AVRO_UNION)
            return fail(parser->err, ERROR_USAGE, "a union holds another union");
    }
    *out = type;
    return true;
}

static bool parse_single(Parser *parser, const json_t *json, Str space, const AvroType **out)
{
    const char *name = json_is_string(json) ? json_string_value(json) : text_member(json, "type");
    if (!name)
        return fail(parser->err, ERROR_USAGE, "a type is missing");
    AvroKind kind = AVRO_NULL;
    while (kind < AVRO_UNION && strcmp(name, kind_names[kind]) != 0)
        kind++;
    if (kind == AVRO_UNION || (kind > AVRO_STRING && json_is_string(json)))
        return parse_reference(parser, name, space, out);
    AvroType *type = type_new(parser, kind);
    if (kind == AVRO_ARRAY || kind == AVRO_MAP)
        TRY(add_part(parser, type, json_object_get(json, kind == AVRO_MAP ? "values" : "items"),
                     space));
    else if (kind > AVRO_STRING)
        TRY(parse_named(parser, json, space, type));
    apply_logical_type(parser, json, type);
    *out = type;
    return true;
}

static bool parse_type(Parser *parser, const json_t *json, Str space, const AvroType **out)
{
    if (++parser->depth > LIMIT_NESTING)
        return fail(parser->err, ERROR_USAGE, "it is nested over %d deep", LIMIT_NESTING);
    TRY((json_is_array(json) ? parse_union : parse_single)(parser, json, space, out));
    parser->depth--;
    return true;
}

bool avro_schema_parse(Str json, AvroNames *names, Arena *arena, const AvroType **out, Error *err)
{
    json_error_t fault;
    json_t *root = json_loadb(json.data, json.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (!root)
        return fail(err, ERROR_USAGE, "the Avro schema is not JSON: %s, on its line %d", fault.text,
                    fault.line);
    Parser parser = {.names = names, .arena = arena, .err = err};
    bool parsed = parse_type(&parser, root, STR_EMPTY, out);
    json_decref(root);
    return parsed || error_context(err, "the Avro schema is not valid");
}

const AvroType *avro_without_null(const AvroType *type)
{
    if (type->kind != AVRO_UNION || type->fields.count > 2)
        return type;
    const AvroType *first = type->fields.items[0].type;
    const AvroType *last = type->fields.items[type->fields.count - 1].type;
    if (first->kind == AVRO_NULL || type->fields.count == 1)
        return last;
    return last->kind == AVRO_NULL ? first : type;
}
