#include "tables/hbase/sasl.h"

#include <sasl/sasl.h>
#include <uv.h>

#include "base/on_demand/sasl2_symbols.h"

#define PACKET_MAX_BYTES 0xffffff /* The most that GSSAPI can agree on. */
#define STRONGEST 256

struct HbaseLogin {
    sasl_conn_t *connection;
    bool started, protects;
};

static int ignore_log(UNUSED void *context, UNUSED int level, UNUSED const char *line)
{
    return SASL_OK;
}

static int act_as_self(UNUSED void *context, UNUSED int id, const char **name, unsigned *size)
{
    *name = "";
    if (size)
        *size = 0;
    return SASL_OK;
}

#define CALLBACK(function) ((int (*)(void))(void (*)(void))(function))

static const sasl_callback_t callbacks[] = {
    {SASL_CB_LOG, CALLBACK(ignore_log), NULL},
    {SASL_CB_USER, CALLBACK(act_as_self), NULL},
    {SASL_CB_LIST_END, NULL, NULL},
};

/* Logins take turns: several at once would each ask the KDC for the same ticket. */
static uv_mutex_t turn;

static void start_library(void)
{
    uv_mutex_init(&turn);
    sasl_client_init(NULL);
}

static bool fail_login(const HbaseLogin *login, int code, Error *err)
{
    fail(err, ERROR_REFUSED, "could not log in with Kerberos: %s",
         login->connection ? sasl_errdetail(login->connection) : sasl_errstring(code, NULL, NULL));
    if (code == SASL_NOMECH)
        return error_hint(err, "Install libsasl2-modules-gssapi-mit.");
    if (code == SASL_TOOWEAK || code == SASL_BADPARAM)
        return error_hint(err, "Set hbase.rpc.protection as it is on the servers.");
    return error_hint(err, "Run kinit or name a keytab in $KRB5_CLIENT_KTNAME, and check the "
                           "servers' principals in hbase-site.xml.");
}

/* From service/host@REALM, where the host may be _HOST. */
static bool name_server(const HbaseCluster *cluster, HbaseService service, const char *host,
                        Arena *arena, const char *names[2], Error *err)
{
    Str rest = str_of(cluster->principals[service] ? cluster->principals[service] : "");
    Str name = {0}, instance = {0};
    if (!str_split(&rest, '/', &name) || !str_split(&rest, '@', &instance))
        return fail(err, ERROR_USAGE, "%s must be set, as in hbase/_HOST@EXAMPLE.COM",
                    hbase_principal_keys[service]);
    names[0] = arena_cstr(arena, name);
    names[1] = arena_lower(arena, str_equal(instance, STR("_HOST")) ? str_of(host) : instance);
    return true;
}

bool login_new(const HbaseCluster *cluster, HbaseService service, const char *host,
               HbaseLogin **out, Error *err)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, start_library);
    OWNED(Arena) arena = arena_new();
    const char *names[2];
    TRY(name_server(cluster, service, host, arena, names, err));
    /* The library's strengths begin as HBase's levels do: none, integrity, some cipher. */
    sasl_security_properties_t wanted = {
        .min_ssf = cluster->least_protection,
        .max_ssf = cluster->most_protection == HBASE_PRIVACY ? STRONGEST : cluster->most_protection,
        .maxbufsize = PACKET_MAX_BYTES};
    HbaseLogin *login = NEW(HbaseLogin);
    uv_mutex_lock(&turn);
    int code = sasl_client_new(names[0], names[1], NULL, NULL, callbacks, 0, &login->connection);
    uv_mutex_unlock(&turn);
    if (code == SASL_OK)
        code = sasl_setprop(login->connection, SASL_SEC_PROPS, &wanted);
    if (code != SASL_OK) {
        fail_login(login, code, err);
        login_free(login);
        return false;
    }
    *out = login;
    return true;
}

void login_free(HbaseLogin *login)
{
    if (login)
        sasl_dispose(&login->connection);
    free(login);
}

bool login_step(HbaseLogin *login, Str challenge, Str *token, bool *done, Error *err)
{
    const char *data = NULL;
    unsigned size = 0;
    uv_mutex_lock(&turn);
    int code = login->started
                   ? sasl_client_step(login->connection, challenge.data, (unsigned)challenge.size,
                                      NULL, &data, &size)
                   : sasl_client_start(login->connection, "GSSAPI", NULL, &data, &size, NULL);
    uv_mutex_unlock(&turn);
    login->started = true;
    if (code != SASL_OK && code != SASL_CONTINUE)
        return fail_login(login, code, err);
    *token = (Str){data, size};
    *done = code == SASL_OK;
    const void *strength = NULL;
    if (*done && sasl_getprop(login->connection, SASL_SSF, &strength) == SASL_OK)
        login->protects = *(const sasl_ssf_t *)strength > 0;
    return true;
}

bool login_protects(const HbaseLogin *login)
{
    return login && login->protects;
}

typedef int Coder(sasl_conn_t *connection, const char *in, unsigned in_size, const char **out,
                  unsigned *out_size);

static bool code_with(Coder *coder, HbaseLogin *login, Str in, Str *out, Error *err)
{
    unsigned size = 0;
    *out = STR_EMPTY;
    if (coder(login->connection, in.data, (unsigned)in.size, &out->data, &size) != SASL_OK)
        return fail(err, ERROR_TRANSIENT, "the Kerberos session broke: %s",
                    sasl_errdetail(login->connection));
    out->size = size;
    return true;
}

bool login_wrap(HbaseLogin *login, Str plain, Str *wrapped, Error *err)
{
    return code_with(sasl_encode, login, plain, wrapped, err);
}

bool login_unwrap(HbaseLogin *login, Str wrapped, Str *plain, Error *err)
{
    return code_with(sasl_decode, login, wrapped, plain, err);
}
