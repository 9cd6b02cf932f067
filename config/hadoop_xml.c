#include "config/hadoop_xml.h"

#include <errno.h>
#include <libxml/parser.h>
#include <pwd.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "base/on_demand/xml2_symbols.h"
#include "base/path.h"
#include "base/secret.h"

#define MOST_INCLUDES 100
#define MOST_SUBSTITUTIONS 20 /* As in Hadoop. */
#define MOST_VALUE_BYTES MIB

DEFINE_OWNED(xmlDoc, xmlFreeDoc)
DEFINE_OWNED(xmlParserCtxt, xmlFreeParserCtxt)

typedef struct Loader {
    Arena *arena;
    Properties *values, finals;
    int includes;
} Loader;

static bool is_element(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

/* Hadoop takes a property's parts as elements or as attributes. */
static const char *part_of(Arena *arena, const xmlNode *node, const char *name)
{
    xmlChar *text = xmlGetProp(node, (const xmlChar *)name);
    for (const xmlNode *child = node->children; child && !text; child = child->next)
        if (is_element(child, name))
            text = xmlNodeGetContent(child);
    const char *copy = text ? arena_cstr(arena, str_trim(str_of((const char *)text))) : NULL;
    xmlFree(text);
    return copy;
}

static void load_property(Loader *loader, const char *path, const xmlNode *node)
{
    const char *name = part_of(loader->arena, node, "name");
    const char *value = part_of(loader->arena, node, "value");
    const char *final = part_of(loader->arena, node, "final");
    if (!name || properties_find(&loader->finals, name))
        return;
    if (value && *value)
        properties_put(loader->values, loader->arena,
                       (Property){name, str_of(value), {path, (uint64_t)xmlGetLineNo(node)}});
    if (final && strcmp(final, "true") == 0)
        properties_set(&loader->finals, loader->arena, name, "");
}

static bool load_file(Loader *loader, const char *path, Error *err);
static bool load_children(Loader *loader, const char *path, const xmlNode *parent, Error *err);

/* Followed here and not by libxml2, which would also fetch URLs. */
static bool load_include(Loader *loader, const char *path, const xmlNode *node, Error *err)
{
    const char *href = part_of(loader->arena, node, "href");
    Location where = {path, (uint64_t)xmlGetLineNo(node)};
    if (!href)
        return fail_at(err, ERROR_USAGE, where, "an include has no href");
    if (++loader->includes > MOST_INCLUDES)
        return fail_at(err, ERROR_USAGE, where, "there are more than %d includes", MOST_INCLUDES);
    const char *target = path_resolve(loader->arena, path_parent(loader->arena, path), href);
    if (access(target, R_OK) != 0)
        for (const xmlNode *child = node->children; child; child = child->next)
            if (is_element(child, "fallback"))
                return load_children(loader, path, child, err);
    return load_file(loader, target, err) || (!err->path[0] && error_place(err, where));
}

static bool load_children(Loader *loader, const char *path, const xmlNode *parent, Error *err)
{
    for (const xmlNode *node = parent->children; node; node = node->next) {
        if (is_element(node, "property"))
            load_property(loader, path, node);
        else if (is_element(node, "include"))
            TRY(load_include(loader, path, node, err));
        else if (is_element(node, "configuration"))
            TRY(load_children(loader, path, node, err));
    }
    return true;
}

static bool load_file(Loader *loader, const char *path, Error *err)
{
    OWNED(Arena) scratch = arena_new();
    Str text;
    TRY(path_read_file(scratch, path, "Hadoop settings file", LIMIT_SCRIPT_BYTES, &text, err));
    OWNED(xmlParserCtxt) parser = xmlNewParserCtxt();
    OWNED(xmlDoc) document =
        xmlCtxtReadMemory(parser, text.data, (int)text.size, path, NULL,
                          XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    if (document)
        return load_children(loader, path, (const xmlNode *)document, err);
    const xmlError *problem = xmlCtxtGetLastError(parser);
    Location where = {path, problem ? (uint64_t)problem->line : 0};
    Str why = str_trim(str_of(problem && problem->message ? problem->message : "it is empty"));
    return fail_at(err, ERROR_USAGE, where, "this is not valid XML: %.*s", STR_ARG(why));
}

/* ${env.NAME}, ${env.NAME:-default} and ${env.NAME-default}. */
static const char *from_environment(Arena *arena, const char *mention)
{
    size_t size = strcspn(mention, ":-");
    const char *value = getenv(arena_cstr(arena, (Str){mention, size})), *rest = mention + size;
    if (rest[0] == ':' && rest[1] == '-')
        return value && *value ? value : rest + 2;
    return value || rest[0] != '-' ? value : rest + 1;
}

static const char *variable(const Loader *loader, const char *name)
{
    if (str_starts_with(str_of(name), STR("env.")))
        return from_environment(loader->arena, name + strlen("env."));
    if (strcmp(name, "user.name") != 0)
        return properties_get(loader->values, name, NULL);
    const struct passwd *user = getpwuid(geteuid());
    return user ? user->pw_name : NULL;
}

/* The innermost ${name} goes first. As in Hadoop, one that is unknown ends the expansion. */
static Str expand(const Loader *loader, Str value)
{
    for (int i = 0; i < MOST_SUBSTITUTIONS && value.size < MOST_VALUE_BYTES; i++) {
        const char *open = strstr(value.data, "${"), *close = open ? strchr(open, '}') : NULL;
        if (!close)
            break;
        for (const char *inner; (inner = strstr(open + 2, "${")) && inner < close;)
            open = inner;
        const char *found = variable(
            loader, arena_cstr(loader->arena, (Str){open + 2, (size_t)(close - open - 2)}));
        if (!found)
            break;
        value = str_of(arena_printf(loader->arena, "%.*s%s%s", (int)(open - value.data), value.data,
                                    found, close + 1));
    }
    return value;
}

static bool is_secret(const char *key)
{
    Str name = str_of(key);
    return str_ends_with(name, STR("assword")) || str_ends_with(name, STR("secret.key")) ||
           str_ends_with(name, STR("session.token"));
}

static bool load_folder(Loader *loader, const char *folder, Error *err)
{
    static const char *const names[] = {"core-site.xml", "hdfs-site.xml", "hbase-site.xml",
                                        "hive-site.xml", "ssl-client.xml"};
    for (size_t i = 0; folder && *folder && i < COUNT_OF(names); i++) {
        const char *path = path_resolve(loader->arena, folder, names[i]);
        if (access(path, F_OK) == 0 || errno != ENOENT)
            TRY(load_file(loader, path, err));
    }
    return true;
}

bool hadoop_xml_load(const char *folder, Arena *arena, Properties *out, Error *err)
{
    static const char *const variables[] = {"HADOOP_CONF_DIR", "HBASE_CONF_DIR", "HIVE_CONF_DIR"};
    *out = (Properties){0};
    Loader loader = {.arena = arena, .values = out};
    if (folder && access(folder, F_OK) != 0)
        return fail(err, ERROR_USAGE, "the hadoop_conf folder \"%s\" does not exist", folder);
    TRY(load_folder(&loader, folder, err));
    for (size_t i = 0; !folder && i < COUNT_OF(variables); i++)
        TRY(load_folder(&loader, getenv(variables[i]), err));
    for (size_t i = 0; i < out->count; i++) {
        Property *property = &out->items[i];
        property->value = expand(&loader, property->value);
        if (is_secret(property->key))
            secret_register(property->value.data);
    }
    return true;
}
