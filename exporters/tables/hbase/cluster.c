#include "tables/hbase/cluster.h"

#include <inttypes.h>
#include <stdio.h>

#define MOST_SCANNERS 64
#define DAY_MS (SECONDS_PER_DAY * 1000)

const char *const hbase_principal_keys[HBASE_SERVICE_COUNT] = {
    [HBASE_REGION_SERVER] = "hbase.regionserver.kerberos.principal",
    [HBASE_MASTER] = "hbase.master.kerberos.principal",
};

static bool is_table_name(Str name)
{
    size_t colons = 0;
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        colons += c == ':';
        if (!ascii_is_letter(c) && !ascii_is_digit(c) && (uint8_t)c < 0x80 &&
            !(c && strchr("_-.:", c)))
            return false;
    }
    return name.size && colons <= 1 && name.data[0] != ':' && name.data[name.size - 1] != ':';
}

bool hbase_table_name(const TableDef *table, Arena *arena, const char **out, Error *err)
{
    const Property *given = properties_find(&table->storage.properties, "hbase.table.name");
    Str name = str_of(table->name), usual = STR("default:");
    if (given)
        name = str_trim(given->value);
    else if (strcmp(table->database, "default") != 0)
        name = str_of(arena_printf(arena, "%s.%s", table->database, table->name));
    if (!is_table_name(name)) {
        fail_at(err, ERROR_USAGE, given ? given->where : table->defined_at,
                "\"%s\" is not the name of an HBase table", str_show(name).text);
        return error_hint(err, "Set 'hbase.table.name' to NAME or NAMESPACE:NAME, in letters, "
                               "digits and \"._-\".");
    }
    *out = arena_cstr(arena, str_skip(name, str_starts_with(name, usual) ? usual.size : 0));
    return true;
}

bool hbase_parse_address(const char *address, Address *out, Error *err)
{
    return address_parse(str_of(address), 0, out) ||
           fail(err, ERROR_USAGE, "\"%s\" is not a host and a port",
                str_show(str_of(address)).text);
}

static bool read_quorum(const Properties *settings, Arena *arena, Names *out, Error *err)
{
    static const char key[] = "hbase.zookeeper.quorum";
    int64_t port = 2181;
    TRY(properties_get_int(settings, "hbase.zookeeper.property.clientPort", 1, UINT16_MAX, &port,
                           err));
    Str rest = str_of(properties_get(settings, key, ""));
    for (Str member; str_split(&rest, ',', &member);) {
        member = str_trim(member);
        if (!member.size)
            continue;
        bool has_port = address_host(member).size < member.size;
        const char *address = has_port
                                  ? arena_cstr(arena, member)
                                  : arena_printf(arena, "%.*s:%" PRId64, STR_ARG(member), port);
        TRY(hbase_parse_address(address, &(Address){0}, err) || error_context(err, "%s", key));
        ARRAY_PUSH(arena, out, address);
    }
    if (out->count)
        return true;
    fail(err, ERROR_USAGE, "%s is not set", key);
    return error_hint(err,
                      "Point $HBASE_CONF_DIR or `hadoop_conf` at the folder of hbase-site.xml, "
                      "or begin with SET hbase.zookeeper.quorum=HOST:PORT.");
}

/* A list names every level that is acceptable. */
static bool read_protection(const Properties *settings, HbaseCluster *out, Error *err)
{
    static const char *const levels[] = {"authentication", "integrity", "privacy"};
    Str rest = str_of(properties_get(settings, "hbase.rpc.protection", levels[0]));
    out->least_protection = HBASE_PRIVACY;
    for (Str name; str_split(&rest, ',', &name);) {
        HbaseProtection level = HBASE_AUTHENTICATION;
        while (level <= HBASE_PRIVACY && !str_equal_fold(str_trim(name), str_of(levels[level])))
            level++;
        if (level > HBASE_PRIVACY)
            return fail(err, ERROR_USAGE,
                        "hbase.rpc.protection is authentication, integrity or privacy, not \"%s\"",
                        str_show(name).text);
        out->least_protection = MIN(out->least_protection, level);
        out->most_protection = MAX(out->most_protection, level);
    }
    return true;
}

static bool read_security(const Properties *settings, HbaseCluster *out, Error *err)
{
    bool tls = false;
    TRY(properties_get_bool(settings, "hbase.client.netty.tls.enabled", &tls, err));
    if (tls) {
        fail(err, ERROR_USAGE, "cannot use TLS, which hbase.client.netty.tls.enabled asks for");
        return error_hint(err, "Kerberos encrypts too, with hbase.rpc.protection=privacy.");
    }
    Str method = str_of(properties_get(settings, "hbase.security.authentication", "simple"));
    out->kerberos = str_equal_fold(method, STR("kerberos"));
    if (!out->kerberos)
        return str_equal_fold(method, STR("simple")) ||
               fail(err, ERROR_USAGE,
                    "hbase.security.authentication is simple or kerberos, not \"%s\"",
                    str_show(method).text);
    for (size_t i = 0; i < HBASE_SERVICE_COUNT; i++)
        out->principals[i] = properties_get(settings, hbase_principal_keys[i], NULL);
    return read_protection(settings, out, err);
}

bool hbase_cluster_read(const TableDef *table, const Runtime *runtime, Arena *arena,
                        HbaseCluster *out, Error *err)
{
    const Properties *sources[] = {&runtime->settings, &table->storage.properties};
    Properties settings = {0};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        for (size_t at = 0; at < sources[i]->count; at++) {
            Property setting = sources[i]->items[at];
            setting.value = str_trim(setting.value);
            if (strstr(setting.key, "hbase.") || strstr(setting.key, "zookeeper."))
                properties_put(&settings, arena, setting);
        }
    *out =
        (HbaseCluster){.root_node = properties_get(&settings, "zookeeper.znode.parent", "/hbase"),
                       .silence_ms = 60000,
                       .patience_ms = 120000,
                       .scanners = 4,
                       .settle_ms = 2000};
    return hbase_table_name(table, arena, &out->table, err) &&
           read_quorum(&settings, arena, &out->quorum, err) && read_security(&settings, out, err) &&
           properties_get_int(&settings, "hbase.rpc.timeout", 0, INT32_MAX, &out->silence_ms,
                              err) &&
           properties_get_int(&settings, "hbase.client.operation.timeout", 0, INT64_MAX,
                              &out->patience_ms, err) &&
           properties_get_int(&settings, "hivefeed.hbase.scanners", 1, MOST_SCANNERS,
                              &out->scanners, err) &&
           properties_get_int(&settings, "hivefeed.hbase.settle.ms", 0, DAY_MS, &out->settle_ms,
                              err);
}
