#include "storage/remote/namenodes.h"

#include <pwd.h>
#include <unistd.h>

#include "base/address.h"
#include "base/path.h"

#define RPC_KEY "dfs.namenode.rpc-address"

typedef struct Lookup {
    const Properties *settings;
    Arena *arena;
    bool secure;
    Names *found;
} Lookup;

static const char *setting(const Lookup *lookup, const char *key, const char *suffix)
{
    return properties_get(lookup->settings, arena_printf(lookup->arena, "%s%s", key, suffix), NULL);
}

static void add(const Lookup *lookup, Str host, const char *port)
{
    ARRAY_PUSH(lookup->arena, lookup->found,
               arena_printf(lookup->arena, "%s://%.*s%s", lookup->secure ? "https" : "http",
                            STR_ARG(host), port));
}

/* `suffix` is "", ".service" or ".service.namenode". Whatever is not set comes from `rpc`. */
static void add_configured(const Lookup *lookup, const char *suffix, Str rpc)
{
    const char *web =
        setting(lookup, lookup->secure ? "dfs.namenode.https-address" : "dfs.namenode.http-address",
                suffix);
    if (!web)
        web = lookup->secure ? "0.0.0.0:9871" : "0.0.0.0:9870";
    Str host = address_host(str_trim(str_of(web)));
    const char *port = arena_cstr(lookup->arena, str_trim(str_of(host.data + host.size)));
    add(lookup, str_equal(host, STR("0.0.0.0")) ? address_host(rpc) : host, port);
}

static void add_by_suffix(const Lookup *lookup, const char *suffix, Str service)
{
    const char *rpc = setting(lookup, RPC_KEY, suffix);
    add_configured(lookup, suffix, rpc ? str_trim(str_of(rpc)) : service);
}

static bool add_name_service(const Lookup *lookup, Str service)
{
    const char *suffix = arena_printf(lookup->arena, ".%.*s", STR_ARG(service));
    const char *members = setting(lookup, "dfs.ha.namenodes", suffix);
    if (!members &&
        !str_lists(str_of(properties_get(lookup->settings, "dfs.nameservices", "")), service))
        return false;
    if (!members)
        add_by_suffix(lookup, suffix, service);
    for (Str rest = members ? str_of(members) : (Str){0}, id; str_split(&rest, ',', &id);)
        add_by_suffix(lookup, arena_printf(lookup->arena, "%s.%.*s", suffix, STR_ARG(str_trim(id))),
                      service);
    return true;
}

/* An hdfs:// URL's port is the RPC one, never the web's. */
static void add_by_rpc_address(const Lookup *lookup, Str authority)
{
    const Properties *settings = lookup->settings;
    for (size_t i = 0; i < settings->count; i++) {
        const Property *property = &settings->items[i];
        Str rpc = str_trim(property->value);
        if (str_starts_with(str_of(property->key), STR(RPC_KEY)) &&
            (str_equal_fold(rpc, authority) || str_equal_fold(address_host(rpc), authority))) {
            add_configured(lookup, property->key + strlen(RPC_KEY), rpc);
            return;
        }
    }
    /* The bare keys describe the default file system, and no other cluster. */
    Str usual = url_authority(properties_get(settings, "fs.defaultFS", ""));
    if (usual.size == 0 || str_equal_fold(address_host(usual), address_host(authority)))
        add_configured(lookup, "", authority);
    else
        add(lookup, address_host(authority), lookup->secure ? ":9871" : ":9870");
}

bool namenodes_of(const char *url, const Properties *settings, Arena *arena, Names *out, Error *err)
{
    Str scheme = url_scheme(url), authority = url_authority(url);
    const char *usual = properties_get(settings, "fs.defaultFS", "");
    if (authority.size == 0 && str_ends_with(url_scheme(usual), STR("hdfs"))) {
        authority = url_authority(usual);
        scheme = url_scheme(usual);
    }
    if (authority.size == 0) {
        fail(err, ERROR_USAGE, "location \"%s\" names no NameNode, and fs.defaultFS is not HDFS",
             url);
        return error_hint(err, "Set hadoop_conf, or HADOOP_CONF_DIR, to the folder with "
                               "core-site.xml and hdfs-site.xml.");
    }
    bool is_rpc = str_equal_fold(scheme, STR("hdfs"));
    Str policy = str_of(properties_get(settings, "dfs.http.policy", ""));
    Lookup lookup = {settings, arena,
                     is_rpc ? str_equal_fold(str_trim(policy), STR("HTTPS_ONLY"))
                            : str_equal_fold(scheme, STR("swebhdfs")),
                     out};
    if (add_name_service(&lookup, authority))
        return true;
    if (is_rpc)
        add_by_rpc_address(&lookup, authority);
    else if (address_host(authority).size < authority.size)
        add(&lookup, authority, "");
    else
        add(&lookup, authority, lookup.secure ? ":9871" : ":9870");
    return true;
}

const char *hadoop_user(Arena *arena)
{
    const char *chosen = getenv("HADOOP_USER_NAME");
    if (chosen && *chosen)
        return chosen;
    char text[4096];
    struct passwd entry, *found = NULL;
    getpwuid_r(geteuid(), &entry, text, sizeof text, &found);
    return found ? arena_strdup(arena, found->pw_name) : "hivefeed";
}
