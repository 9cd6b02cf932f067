#include "feed/credential.h"

#include "base/path.h"
#include "base/secret.h"

static bool read_from_systemd(const char *name, Arena *arena, Str *out, Error *err)
{
    const char *folder = getenv("CREDENTIALS_DIRECTORY");
    if (!folder) {
        fail(err, ERROR_USAGE, "credential \"%s\" is there only under systemd", name);
        return error_hint(err, "Use \"hivefeed trigger\" or \"hivefeed check --offline\", or see "
                               "installing.md for a command with the service's credentials.");
    }
    return path_read_file(arena, path_join(arena, folder, name), "secret file", MIB, out, err) ||
           error_hint(err, "The file /etc/hivefeed/credentials/NAME is {credential: secret_NAME}, "
                           "once the service has been restarted.");
}

static bool read_raw(const Credential *credential, Arena *arena, Str *out, Error *err)
{
    if (credential->env) {
        const char *value = getenv(credential->env);
        if (!value)
            return fail(err, ERROR_USAGE, "environment variable \"%s\" is not set",
                        credential->env);
        *out = str_of(value);
        return true;
    }
    if (credential->systemd)
        return read_from_systemd(credential->systemd, arena, out, err);
    return path_read_file(arena, credential->file, "secret file", MIB, out, err);
}

bool credential_read_bytes(const Credential *credential, Arena *arena, Str *out, Error *err)
{
    return read_raw(credential, arena, out, err) || error_place(err, credential->where);
}

bool credential_read(const Credential *credential, Arena *arena, Str *out, Error *err)
{
    Str secret;
    TRY(credential_read_bytes(credential, arena, &secret, err));
    secret.size -= str_ends_with(secret, STR("\r\n")) ? 2 : str_ends_with(secret, STR("\n"));
    *out = (Str){arena_cstr(arena, secret), secret.size};
    secret_register(out->data);
    return true;
}
