/* keys.h: brings a key into a keyring, and judges whether it can do its job. */
#pragma once

#include <gpgme.h>

#include "base/error.h"
#include "base/on_demand/gpgme_symbols.h"
#include "base/str.h"

typedef struct gpgme_data PgpData;
DEFINE_OWNED(PgpData, gpgme_data_release)

typedef enum KeyUse { KEY_ENCRYPTS, KEY_SIGNS } KeyUse;

/* `text` must hold just one key; `source` names it in messages. The caller releases *out if it is
 * set, even on failure. */
MUST_USE bool key_import(gpgme_ctx_t gpg, Str text, const char *source, KeyUse use,
                         gpgme_key_t *out, Error *err);
/* Makes a public key that does not advertise AEAD, and destroys its secret half. */
MUST_USE bool key_make_without_aead(gpgme_ctx_t gpg, gpgme_key_t *out, Error *err);

/* True if `code` is no error. */
MUST_USE bool pgp_succeeded(gpgme_error_t code, const char *verb, Error *err);
