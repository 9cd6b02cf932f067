#include "formats/avro_registry.h"

#include "base/json.h"

#include "base/limits.h"
#include "base/names.h"
#include "storage/http.h"
#include "storage/keystore.h"

#define SCHEMA_NOT_FOUND 40403
#define CONNECT_SECONDS 5
#define SILENCE_SECONDS 15

struct AvroRegistry {
    Str urls; /* With commas between them. */
    HttpClient *http;
    Arena *arena;
};

/* The schemas that one schema refers to, each fetched once. */
typedef struct Imports {
    AvroNames names;
    Names fetched;
} Imports;

static const Property *find_setting(const Properties *properties, const char *name)
{
    static const char *const prefixes[] = {"", "kafka.", "kafka.consumer.", "kafka.producer."};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        OWNED(char) key = memory_printf("%s%s", prefixes[i], name);
        const Property *found = properties_find(properties, key);
        if (found && found->value.size)
            return found;
    }
    return NULL;
}

bool avro_registry_owns(Str key)
{
    return str_starts_with(key, STR("schema.registry.")) ||
           str_starts_with(key, STR("basic.auth."));
}

static bool read_login(const Properties *properties, Arena *arena, HttpOptions *options, Error *err)
{
    const Property *login = find_setting(properties, "basic.auth.user.info");
    if (!login)
        login = find_setting(properties, "schema.registry.basic.auth.user.info");
    if (!login)
        return true;
    size_t colon = str_find(login->value, STR(":"));
    if (colon == STR_NOT_FOUND)
        return fail_at(err, ERROR_USAGE, login->where, "%s must be USER:PASSWORD", login->key);
    options->user = arena_cstr(arena, str_slice(login->value, 0, colon));
    options->password = login->value.data + colon + 1;
    return true;
}

bool avro_registry_open(const Properties *properties, const Properties *settings, Arena *arena,
                        AvroRegistry **out, Error *err)
{
    *out = NULL;
    const Property *url = find_setting(properties, "schema.registry.url");
    if (!url)
        return true;
    HttpOptions options = {.connect_seconds = CONNECT_SECONDS, .silence_seconds = SILENCE_SECONDS};
    TRY(read_login(properties, arena, &options, err));
    const Property *trust = find_setting(properties, "schema.registry.ssl.truststore.location");
    const Property *password = find_setting(properties, "schema.registry.ssl.truststore.password");
    Keystore store = {.location = trust, .password = password ? password->value.data : NULL};
    TRY(!trust || keystore_to_pem(&store, settings, arena, &options.ca_pem, err));
    *out = NEW(AvroRegistry);
    **out = (AvroRegistry){url->value, http_client_new(options), arena};
    return true;
}

void avro_registry_free(AvroRegistry *registry)
{
    if (registry)
        http_client_free(registry->http);
    free(registry);
}

static bool ask_one(AvroRegistry *registry, Str base, const char *path, Str body, json_t **out,
                    Error *err)
{
    static const char *const headers[] = {"Content-Type: application/vnd.schemaregistry.v1+json",
                                          NULL};
    base.size -= str_ends_with(base, STR("/"));
    OWNED(char) url = memory_printf("%.*s%s", STR_ARG(base), path);
    HttpRequest request = {body.size ? "POST" : "GET", url, headers, body, LIMIT_SCRIPT_BYTES};
    SCOPED_HTTP_REPLY reply = {0};
    TRY(http_send(registry->http, &request, &reply, err));
    Str text = buffer_str(&reply.body);
    OWNED(json_t) json = json_loadb(text.data, text.size, 0, NULL);
    if (json_integer_value(json_object_get(json, "error_code")) == SCHEMA_NOT_FOUND)
        return fail(err, ERROR_DATA, "it has no such schema");
    TRY(http_require_success(&request, &reply, err));
    if (!json_is_object(json))
        return fail(err, ERROR_REFUSED, "the reply is not a registry's: \"%s\"",
                    str_show(text).text);
    *out = TAKE(json);
    return true;
}

/* Tries each of the registry's addresses until one answers. */
static bool ask(AvroRegistry *registry, const char *path, Str body, json_t **out, Error *err)
{
    for (Str rest = registry->urls, url; str_split(&rest, ',', &url);) {
        if (ask_one(registry, str_trim(url), path, body, out, err))
            return true;
        if (err->kind != ERROR_TRANSIENT)
            break;
    }
    return false;
}

static const char *subject_path(Arena *arena, const char *subject, const char *rest)
{
    SCOPED_BUFFER escaped = {0};
    http_append_escaped(&escaped, str_of(subject), "");
    return arena_printf(arena, "/subjects/%s/versions%s", buffer_cstr(&escaped), rest);
}

static bool parse_reply(AvroRegistry *registry, const json_t *reply, Imports *imports,
                        const AvroType **out, Error *err);

static bool import(AvroRegistry *registry, const json_t *reference, Imports *imports, Error *err)
{
    const char *subject = json_string_value(json_object_get(reference, "subject"));
    json_int_t version = json_integer_value(json_object_get(reference, "version"));
    if (!subject || imports->fetched.count >= LIMIT_NESTING)
        return fail(err, ERROR_REFUSED, "its references are malformed, or over %d", LIMIT_NESTING);
    const char *path =
        subject_path(registry->arena, subject, arena_printf(registry->arena, "/%lld", version));
    if (names_find(&imports->fetched, path) != STR_NOT_FOUND)
        return true;
    ARRAY_PUSH(registry->arena, &imports->fetched, path);
    OWNED(json_t) reply = NULL;
    const AvroType *imported;
    return ask(registry, path, STR_EMPTY, &reply, err) &&
           parse_reply(registry, reply, imports, &imported, err);
}

static bool parse_reply(AvroRegistry *registry, const json_t *reply, Imports *imports,
                        const AvroType **out, Error *err)
{
    const char *format = json_string_value(json_object_get(reply, "schemaType"));
    const char *schema = json_string_value(json_object_get(reply, "schema"));
    if (format && strcmp(format, "AVRO") != 0)
        return fail(err, ERROR_DATA, "it is %s, not Avro", str_show(str_of(format)).text);
    if (!schema)
        return fail(err, ERROR_REFUSED, "the reply holds no schema");
    const json_t *references = json_object_get(reply, "references");
    for (size_t i = 0; i < json_array_size(references); i++)
        TRY(import(registry, json_array_get(references, i), imports, err));
    return avro_schema_parse(str_of(schema), &imports->names, registry->arena, out, err);
}

static bool id_of(const json_t *reply, uint32_t *id, Error *err)
{
    const json_t *number = json_object_get(reply, "id");
    *id = (uint32_t)json_integer_value(number);
    return json_is_integer(number) || fail(err, ERROR_REFUSED, "the reply holds no schema id");
}

bool avro_registry_schema(AvroRegistry *registry, uint32_t id, const AvroType **out, Error *err)
{
    OWNED(json_t) reply = NULL;
    const char *path = arena_printf(registry->arena, "/schemas/ids/%u", id);
    return (ask(registry, path, STR_EMPTY, &reply, err) &&
            parse_reply(registry, reply, &(Imports){0}, out, err)) ||
           error_context(err, "could not get schema %u from the schema registry", id);
}

bool avro_registry_latest(AvroRegistry *registry, const char *subject, uint32_t *id,
                          const AvroType **out, Error *err)
{
    OWNED(json_t) reply = NULL;
    const char *path = subject_path(registry->arena, subject, "/latest");
    return (ask(registry, path, STR_EMPTY, &reply, err) && id_of(reply, id, err) &&
            parse_reply(registry, reply, &(Imports){0}, out, err)) ||
           error_context(err, "could not get subject \"%s\" from the schema registry", subject);
}

bool avro_registry_register(AvroRegistry *registry, const char *subject, Str schema, uint32_t *id,
                            Error *err)
{
    OWNED(json_t) request = json_pack("{s:s%}", "schema", schema.data, schema.size);
    OWNED(char) body = json_dumps(request, JSON_COMPACT);
    OWNED(json_t) reply = NULL;
    const char *path = subject_path(registry->arena, subject, "");
    return (ask(registry, path, str_of(body), &reply, err) && id_of(reply, id, err)) ||
           error_context(err, "could not add to subject \"%s\" of the schema registry", subject);
}
