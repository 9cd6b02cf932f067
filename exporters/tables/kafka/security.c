#include "tables/kafka/security.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/on_demand/gssapi_krb5_symbols.h"
#include "storage/keystore.h"
#include "tables/kafka/jaas.h"
#include "tables/kafka/settings.h"

typedef struct Setup {
    KafkaSecurity *security;
    const Properties *client;
    const Runtime *runtime;
    Arena *arena;
    rd_kafka_conf_t *conf;
    Error *err;
} Setup;

static const Property *setting(const Setup *setup, const char *key)
{
    const Property *found = properties_find(setup->client, key);
    return found && found->value.size ? found : NULL;
}

static const char *setting_text(const Setup *setup, const char *key)
{
    return properties_get(setup->client, key, NULL);
}

/* Given as text, librdkafka would send only the first certificate of a chain. */
static bool set_pem_file(Setup *setup, const char *key, Str pem)
{
    int file = memfd_create("pem", MFD_CLOEXEC);
    if (file >= 0)
        ARRAY_PUSH(setup->arena, &setup->security->files, file);
    if (file < 0 || write(file, pem.data, pem.size) != (ssize_t)pem.size)
        return fail_errno(setup->err, "could not keep %s in memory", key);
    return kafka_set(setup->conf, key, arena_printf(setup->arena, "/proc/self/fd/%d", file),
                     setup->err);
}

/* In a Java properties file, PEM text is written on one line. */
static Str with_line_breaks(Str pem, Arena *arena)
{
    SCOPED_BUFFER text = {0};
    buffer_append_replacing(&text, pem, STR("-----BEGIN"), STR("\n-----BEGIN"));
    Str begun = arena_copy(arena, buffer_str(&text));
    text.size = 0;
    buffer_append_replacing(&text, begun, STR(" -----END"), STR("\n-----END"));
    Str ended = arena_copy(arena, buffer_str(&text));
    text.size = 0;
    buffer_append_replacing(&text, ended, STR("----- "), STR("-----\n"));
    return arena_copy(arena, buffer_str(&text));
}

/* One of librdkafka's three PEM files, from its own setting, from Java's text or from a store. */
static bool set_pem(Setup *setup, const char *key, const char *text_key, Keystore store)
{
    const Property *text = setting(setup, text_key);
    if (text)
        return set_pem_file(setup, key, with_line_breaks(text->value, setup->arena));
    if (setting(setup, key))
        store = (Keystore){.location = setting(setup, key)};
    Str pem;
    return !store.location ||
           (keystore_to_pem(&store, &setup->runtime->settings, setup->arena, &pem, setup->err) &&
            set_pem_file(setup, key, pem));
}

static bool set_up_tls(Setup *setup)
{
    Keystore trust = {.location = setting(setup, "ssl.truststore.location"),
                      .password = setting_text(setup, "ssl.truststore.password")};
    Keystore own = {.location = setting(setup, "ssl.keystore.location"),
                    .password = setting_text(setup, "ssl.keystore.password"),
                    .key_password = setting_text(setup, "ssl.key.password"),
                    .with_key = true};
    TRY(set_pem(setup, "ssl.ca.location", "ssl.truststore.certificates", trust));
    TRY(set_pem(setup, "ssl.certificate.location", "ssl.keystore.certificate.chain", own));
    TRY(set_pem(setup, "ssl.key.location", "ssl.keystore.key", own));
    const char *key = "ssl.endpoint.identification.algorithm";
    const char *algorithm = properties_get(setup->client, key, "https");
    return kafka_set(setup->conf, key, *algorithm ? algorithm : "none", setup->err);
}

static bool fail_kerberos(const char *keytab, const char *principal, OM_uint32 minor, Error *err)
{
    OM_uint32 ignored, more = 0;
    gss_buffer_desc reason = {0};
    gss_display_status(&ignored, minor, GSS_C_MECH_CODE, GSS_C_NO_OID, &more, &reason);
    fail(err, ERROR_REFUSED, "could not log in to Kerberos with keytab \"%s\": %.*s", keytab,
         (int)reason.length, (const char *)reason.value);
    gss_release_buffer(&ignored, &reason);
    return error_hint(
        err, "Check that `klist -k` lists principal \"%s\" in it, and that the KDC answers.",
        principal);
}

/* Into a cache in memory, so that the user's own tickets stay as they are. */
static bool log_in_with_keytab(Setup *setup, const char *keytab, const char *principal)
{
    const char *cache = arena_printf(setup->arena, "MEMORY:%s:%s", keytab, principal);
    gss_key_value_element_desc places[] = {{"client_keytab", keytab}, {"ccache", cache}};
    gss_key_value_set_desc store = {COUNT_OF(places), places};
    gss_OID_set_desc kerberos = {1, gss_mech_krb5};
    gss_buffer_desc text = {strlen(principal), (void *)principal};
    gss_name_t name = GSS_C_NO_NAME;
    gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
    OM_uint32 minor = 0, ignored, lifetime;
    bool logged_in =
        (!*principal ||
         !GSS_ERROR(gss_import_name(&minor, &text, GSS_KRB5_NT_PRINCIPAL_NAME, &name))) &&
        !GSS_ERROR(gss_acquire_cred_from(&minor, name, GSS_C_INDEFINITE, &kerberos, GSS_C_INITIATE,
                                         &store, &credentials, NULL, &lifetime));
    gss_release_cred(&ignored, &credentials);
    gss_release_name(&ignored, &name);
    setup->security->ticket_cache = cache;
    return logged_in || fail_kerberos(keytab, principal, minor, setup->err);
}

/* The choice of cache belongs to a thread, so Hadoop's login in this process is not disturbed. */
static rd_kafka_resp_err_t use_ticket_cache(UNUSED rd_kafka_t *handle,
                                            UNUSED rd_kafka_thread_type_t type,
                                            UNUSED const char *name, void *cache)
{
    OM_uint32 minor;
    gss_krb5_ccache_name(&minor, cache, NULL);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t watch_threads(rd_kafka_t *handle, UNUSED const rd_kafka_conf_t *conf,
                                         void *cache, UNUSED char *reason, UNUSED size_t size)
{
    return rd_kafka_interceptor_add_on_thread_start(handle, "hivefeed", use_ticket_cache, cache);
}

static bool set_up_kerberos(Setup *setup, const Properties *login)
{
    const char *keytab =
        properties_get(login, "keyTab", setting_text(setup, "sasl.kerberos.keytab"));
    const char *principal = properties_get(
        login, "principal", properties_get(setup->client, "sasl.kerberos.principal", ""));
    setup->security->ticket_cache = properties_get(login, "ticketCache", NULL);
    TRY(!keytab || log_in_with_keytab(setup, keytab, principal));
    if (setup->security->ticket_cache)
        rd_kafka_conf_interceptor_add_on_new(setup->conf, "hivefeed", watch_threads,
                                             (void *)setup->security->ticket_cache);
    const char *service = properties_get(login, "serviceName", NULL);
    return !service || kafka_set(setup->conf, "sasl.kerberos.service.name", service, setup->err);
}

static bool set_up_login(Setup *setup)
{
    const Property *config = setting(setup, "sasl.jaas.config");
    JaasLogin login = {.module = "Krb5LoginModule"};
    TRY(!config || jaas_parse(config, setup->arena, &login, setup->err));
    if (!config || strcmp(login.module, "Krb5LoginModule") == 0)
        return set_up_kerberos(setup, &login.options);
    if (strcmp(login.module, "PlainLoginModule") != 0 &&
        strcmp(login.module, "ScramLoginModule") != 0) {
        fail_at(setup->err, ERROR_USAGE, config->where, "login module \"%s\" is not supported",
                login.module);
        return error_hint(setup->err, "Use PlainLoginModule, ScramLoginModule or Krb5LoginModule.");
    }
    const char *user = properties_get(&login.options, "username", NULL);
    const char *password = properties_get(&login.options, "password", NULL);
    if (!user || !password || !setting(setup, "sasl.mechanism"))
        return fail_at(setup->err, ERROR_USAGE, config->where,
                       "%s needs a username, a password and the setting sasl.mechanism",
                       login.module);
    return kafka_set(setup->conf, "sasl.username", user, setup->err) &&
           kafka_set(setup->conf, "sasl.password", password, setup->err);
}

bool kafka_security_apply(KafkaSecurity *security, const Properties *client, const Runtime *runtime,
                          Arena *arena, rd_kafka_conf_t *conf, Error *err)
{
    Setup setup = {security, client, runtime, arena, conf, err};
    return set_up_tls(&setup) && set_up_login(&setup);
}

void kafka_security_release(KafkaSecurity *security)
{
    for (size_t i = 0; i < security->files.count; i++)
        close(security->files.items[i]);
}
