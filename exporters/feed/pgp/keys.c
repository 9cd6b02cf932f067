#include "feed/pgp/keys.h"

#include <time.h>

#include "base/log.h"
#include "values/instant.h"

#define WARNING_SECONDS ((int64_t)30 * 24 * 3600)

bool pgp_succeeded(gpgme_error_t code, const char *verb, Error *err)
{
    char reason[128];
    if (!code)
        return true;
    gpgme_strerror_r(code, reason, sizeof reason);
    return fail(err, ERROR_TRANSIENT, "GnuPG could not %s: %s", verb, reason);
}

static int64_t expiry_of(gpgme_subkey_t key)
{
    return key->expires ? (int64_t)key->expires : INT64_MAX;
}

/* Until when some subkey can serve; 0 if none ever could. */
static int64_t usable_until(gpgme_key_t key, KeyUse use)
{
    int64_t until = 0;
    for (gpgme_subkey_t sub = key->subkeys; sub; sub = sub->next)
        if (!sub->revoked && (use == KEY_SIGNS ? sub->can_sign && sub->secret : sub->can_encrypt))
            until = MAX(until, MIN(expiry_of(sub), expiry_of(key->subkeys)));
    return until;
}

static bool judge(gpgme_key_t key, const char *source, KeyUse use, Error *err)
{
    int64_t until = usable_until(key, use), now = time(NULL);
    InstantText day = instant_text(until == INT64_MAX ? 0 : until * 1000, NULL);
    if (key->revoked)
        fail(err, ERROR_REFUSED, "the PGP key in \"%s\" has been revoked", source);
    else if (!until)
        fail(err, ERROR_USAGE, "the PGP key in \"%s\" cannot %s", source,
             use == KEY_SIGNS ? "sign" : "encrypt");
    else if (until <= now)
        fail(err, ERROR_REFUSED, "the PGP key in \"%s\" expired on %.10s", source, day.text);
    else {
        if (until - now < WARNING_SECONDS)
            log_warning("the PGP key in \"%s\" expires on %.10s", source, day.text);
        return true;
    }
    error_set_detail(err, "Its fingerprint is %s.", key->fpr);
    return error_hint(err, use == KEY_SIGNS ? "Extend or replace the key."
                                            : "Ask the partner for their current public key.");
}

static bool only_key(gpgme_import_result_t result, const char *source, KeyUse use, Error *err)
{
    if (!result || !result->imports || !result->imports->fpr ||
        (use == KEY_SIGNS && !result->secret_read)) {
        fail(err, ERROR_USAGE, "\"%s\" holds no %s PGP key", source,
             use == KEY_SIGNS ? "secret" : "usable");
        return error_hint(err, "Make the file with \"gpg --armor --export%s KEY\".",
                          use == KEY_SIGNS ? "-secret-keys" : "");
    }
    for (gpgme_import_status_t other = result->imports; other; other = other->next)
        if (other->fpr && strcmp(other->fpr, result->imports->fpr) != 0) {
            fail(err, ERROR_USAGE, "\"%s\" holds more than one PGP key", source);
            return error_hint(err, "Put each key in a file of its own. \"recipient\" may be a "
                                   "list, and every key in it can read the feed.");
        }
    return true;
}

bool key_import(gpgme_ctx_t gpg, Str text, const char *source, KeyUse use, gpgme_key_t *out,
                Error *err)
{
    OWNED(PgpData) data = NULL;
    text = str_without_bom(text);
    TRY(pgp_succeeded(gpgme_data_new_from_mem(&data, text.data, text.size, 0), "read a key", err));
    gpgme_error_t code = gpgme_op_import(gpg, data);
    TRY(gpgme_err_code(code) == GPG_ERR_NO_DATA || pgp_succeeded(code, "read a key", err));
    gpgme_import_result_t result = gpgme_op_import_result(gpg);
    TRY(only_key(result, source, use, err));
    return pgp_succeeded(gpgme_get_key(gpg, result->imports->fpr, out, use == KEY_SIGNS),
                         "read a key", err) &&
           judge(*out, source, use, err);
}

bool key_make_without_aead(gpgme_ctx_t gpg, gpgme_key_t *out, Error *err)
{
    static const char recipe[] = "<GnupgKeyParms format=\"internal\">\n"
                                 "%no-protection\n"
                                 "Key-Type: RSA\nKey-Length: 3072\nKey-Usage: encrypt\n"
                                 "Name-Real: nobody\nPreferences: AES256 AES192 AES SHA256\n"
                                 "</GnupgKeyParms>\n";
    TRY(pgp_succeeded(gpgme_op_genkey(gpg, recipe, NULL, NULL), "make a key", err));
    TRY(pgp_succeeded(gpgme_get_key(gpg, gpgme_op_genkey_result(gpg)->fpr, out, 0), "make a key",
                      err));
    OWNED(PgpData) public_half = NULL;
    gpgme_error_t code = gpgme_data_new(&public_half);
    code = code ? code : gpgme_op_export(gpg, (*out)->fpr, 0, public_half);
    code = code ? code
                : gpgme_op_delete_ext(gpg, *out, GPGME_DELETE_ALLOW_SECRET | GPGME_DELETE_FORCE);
    code = code ? code : gpgme_data_rewind(public_half);
    return pgp_succeeded(code ? code : gpgme_op_import(gpg, public_half), "make a key", err);
}
