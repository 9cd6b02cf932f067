#include "storage/remote/ssh.h"

#include <unistd.h>
#include <uv.h>

#include "base/address.h"
#include "base/buffer.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/tcp.h"

#define SSH_PORT 22
#define CONNECT_SECONDS 10
#define SILENCE_MS 120000
#define FAREWELL_MS 2000

typedef struct Login {
    const char *user;
    Address server;
    const char *known_hosts;
    Str known_text;
} Login;

DEFINE_OWNED(LIBSSH2_KNOWNHOSTS, libssh2_knownhost_free)

const char *ssh_last_error(const Ssh *ssh)
{
    char *message = NULL;
    libssh2_session_last_error(ssh->session, &message, NULL, 0);
    return message;
}

static bool parse_authority(Str authority, Arena *arena, Login *out, Error *err)
{
    const char *at = memrchr(authority.data, '@', authority.size);
    if (!at || memchr(authority.data, ':', (size_t)(at - authority.data)))
        return fail(
            err, ERROR_USAGE,
            "an SFTP location must look like sftp://user@host:port/folder, with no password in it");
    out->user = arena_cstr(arena, (Str){authority.data, (size_t)(at - authority.data)});
    Str server = str_skip(authority, (size_t)(at + 1 - authority.data));
    return address_parse(server, SSH_PORT, &out->server) ||
           fail(err, ERROR_USAGE, "\"%s\" is not a host and a port", str_show(server).text);
}

/* One line at a time, since libssh2 gives up on a whole file at a kind of key that it lacks. */
static void read_known_hosts(LIBSSH2_KNOWNHOSTS *known, Str text, Arena *arena)
{
    for (Str line; str_split(&text, '\n', &line);) {
        line = str_trim(line);
        if (line.size && line.data[0] != '@')
            libssh2_knownhost_readline(known, arena_cstr(arena, line), line.size,
                                       LIBSSH2_KNOWNHOST_FILE_OPENSSH);
    }
}

static bool is_revoked(Str text, const char *key)
{
    for (Str line; str_split(&text, '\n', &line);)
        if (str_starts_with(str_trim(line), STR("@revoked")) && str_contains(line, str_of(key)))
            return true;
    return false;
}

static const char *algorithms_of(int typemask)
{
    switch (typemask & LIBSSH2_KNOWNHOST_KEY_MASK) {
    case LIBSSH2_KNOWNHOST_KEY_ED25519:
        return "ssh-ed25519,";
    case LIBSSH2_KNOWNHOST_KEY_ECDSA_256:
        return "ecdsa-sha2-nistp256,";
    case LIBSSH2_KNOWNHOST_KEY_ECDSA_384:
        return "ecdsa-sha2-nistp384,";
    case LIBSSH2_KNOWNHOST_KEY_ECDSA_521:
        return "ecdsa-sha2-nistp521,";
    case LIBSSH2_KNOWNHOST_KEY_SSHRSA:
        return "rsa-sha2-512,rsa-sha2-256,ssh-rsa,";
    default:
        return "";
    }
}

/* A server has several keys, and must be asked for one that the file lists. */
static bool ask_for_known_key(Ssh *ssh, LIBSSH2_KNOWNHOSTS *known, const Login *login, Error *err)
{
    SCOPED_BUFFER algorithms = {0};
    struct libssh2_knownhost *entry = NULL;
    while (libssh2_knownhost_get(known, &entry, entry) == 0)
        if (libssh2_knownhost_checkp(known, login->server.host, login->server.port, entry->key, 0,
                                     LIBSSH2_KNOWNHOST_TYPE_PLAIN | LIBSSH2_KNOWNHOST_KEYENC_BASE64,
                                     NULL) == LIBSSH2_KNOWNHOST_CHECK_MATCH)
            buffer_append_cstr(&algorithms, algorithms_of(entry->typemask));
    if (algorithms.size) {
        algorithms.size--;
        if (libssh2_session_method_pref(ssh->session, LIBSSH2_METHOD_HOSTKEY,
                                        buffer_cstr(&algorithms)) == 0)
            return true;
    }
    fail(err, ERROR_REFUSED, "\"%s\" has no usable key for host %s, port %u", login->known_hosts,
         login->server.host, login->server.port);
    return error_hint(
        err, "Add it with \"ssh-keyscan -p %u %s\", and have the partner confirm its fingerprint.",
        login->server.port, login->server.host);
}

static bool check_host_key(Ssh *ssh, LIBSSH2_KNOWNHOSTS *known, const Login *login, Error *err)
{
    size_t size = 0;
    const char *key = libssh2_session_hostkey(ssh->session, &size, &(int){0});
    struct libssh2_knownhost *entry = NULL;
    if (key &&
        libssh2_knownhost_checkp(known, login->server.host, login->server.port, key, size,
                                 LIBSSH2_KNOWNHOST_TYPE_PLAIN | LIBSSH2_KNOWNHOST_KEYENC_RAW,
                                 &entry) == LIBSSH2_KNOWNHOST_CHECK_MATCH &&
        !is_revoked(login->known_text, entry->key))
        return true;
    fail(err, ERROR_REFUSED, "the host key of %s is not the one in \"%s\"", login->server.host,
         login->known_hosts);
    error_set_detail(err,
                     "Nothing was sent. The server was replaced, or somebody is posing as it.");
    return error_hint(err,
                      "Ask the partner for the new key's fingerprint before you change the file.");
}

static bool authenticate(Ssh *ssh, const Login *login, const Properties *settings, Error *err)
{
    const Property *key = properties_find(settings, "sftp.key");
    const char *password = properties_get(settings, "sftp.password", NULL);
    if (!key && !password)
        return fail(err, ERROR_USAGE, "SFTP server %s needs a key or a password",
                    login->server.host);
    int result = LIBSSH2_ERROR_AUTHENTICATION_FAILED;
    if (key)
        result = libssh2_userauth_publickey_frommemory(
            ssh->session, login->user, strlen(login->user), NULL, 0, key->value.data,
            key->value.size, properties_get(settings, "sftp.passphrase", ""));
    if (result != 0 && password)
        result =
            libssh2_userauth_password_ex(ssh->session, login->user, (unsigned)strlen(login->user),
                                         password, (unsigned)strlen(password), NULL);
    if (result == 0)
        return true;
    bool cut_off = result == LIBSSH2_ERROR_TIMEOUT || result == LIBSSH2_ERROR_SOCKET_DISCONNECT ||
                   result == LIBSSH2_ERROR_SOCKET_RECV || result == LIBSSH2_ERROR_SOCKET_SEND;
    fail(err, cut_off ? ERROR_TRANSIENT : ERROR_REFUSED, "could not log in to %s as \"%s\": %s",
         login->server.host, login->user, ssh_last_error(ssh));
    return key && !cut_off &&
           error_hint(
               err,
               "Check that the partner has this key's public half. libssh2 before 1.11 signs with "
               "RSA keys in a way that newer servers refuse; an Ed25519 key works with both.");
}

static void start_libssh2(void)
{
    libssh2_init(0);
}

bool ssh_connect(Ssh *ssh, Str authority, const Properties *settings, Error *err)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, start_libssh2);
    OWNED(Arena) arena = arena_new();
    Login login = {.known_hosts = properties_get(settings, "sftp.known_hosts", NULL)};
    TRY(parse_authority(authority, arena, &login, err));
    if (!login.known_hosts)
        return fail(err, ERROR_USAGE,
                    "SFTP server %s needs known_hosts, since its key is always verified",
                    login.server.host);
    TRY(path_read_file(arena, login.known_hosts, "known hosts file", LIMIT_SCRIPT_BYTES,
                       &login.known_text, err));
    ssh->socket = -1;
    ssh->session = libssh2_session_init();
    OWNED(LIBSSH2_KNOWNHOSTS) known = ssh->session ? libssh2_knownhost_init(ssh->session) : NULL;
    if (!known)
        return fail(err, ERROR_TRANSIENT, "could not start libssh2");
    read_known_hosts(known, login.known_text, arena);
    TRY(ask_for_known_key(ssh, known, &login, err));
    TRY(tcp_connect(login.server.host, login.server.port, CONNECT_SECONDS, &ssh->socket, err));
    libssh2_session_set_timeout(ssh->session, SILENCE_MS);
    if (libssh2_session_handshake(ssh->session, ssh->socket) != 0)
        return fail(err, ERROR_TRANSIENT, "could not start SSH with %s: %s", login.server.host,
                    ssh_last_error(ssh));
    TRY(check_host_key(ssh, known, &login, err) && authenticate(ssh, &login, settings, err));
    ssh->sftp = libssh2_sftp_init(ssh->session);
    return ssh->sftp || fail(err, ERROR_TRANSIENT, "could not start SFTP on %s: %s",
                             login.server.host, ssh_last_error(ssh));
}

void ssh_disconnect(Ssh *ssh)
{
    if (!ssh->session)
        return;
    libssh2_session_set_timeout(ssh->session, FAREWELL_MS);
    if (ssh->sftp) {
        libssh2_sftp_shutdown(ssh->sftp);
        libssh2_session_disconnect(ssh->session, "done");
    }
    libssh2_session_free(ssh->session);
    if (ssh->socket >= 0)
        close(ssh->socket);
    *ssh = (Ssh){0};
}
