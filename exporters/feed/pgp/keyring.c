#include "feed/pgp/keyring.h"

#include <errno.h>

#include "base/buffer.h"
#include "base/descriptor.h"
#include "base/path.h"
#include "feed/pgp/home.h"
#include "feed/pgp/keys.h"

#define MOST_KEY_BYTES (16 * MIB)
#define TAG_SESSION_KEY 1
#define TAG_PROTECTED_DATA 18 /* RFC 4880's, as opposed to AEAD. */

struct Keyring {
    Arena *arena;
    PrivateFolder home;
    gpgme_ctx_t gpg;
    gpgme_key_t *recipients; /* Ends with NULL. */
    size_t recipient_count;
    gpgme_key_t signer;
    Str passphrase;
    bool armor;
    uint64_t overhead; /* The most that a message adds, whatever its length. */
};

typedef struct Outlet {
    PgpOutput *output;
    void *context;
    Error *err;
    bool has_failed;
} Outlet;

static ssize_t pass_on(void *handle, const void *bytes, size_t size)
{
    Outlet *outlet = handle;
    if (!outlet->has_failed && outlet->output(outlet->context, (Str){bytes, size}, outlet->err))
        return (ssize_t)size;
    outlet->has_failed = true;
    errno = EIO;
    return -1;
}

static gpgme_error_t give_passphrase(void *handle, UNUSED const char *hint, UNUSED const char *info,
                                     int was_wrong, int descriptor)
{
    const Keyring *self = handle;
    bool given = self->passphrase.size && !was_wrong &&
                 descriptor_write(descriptor, self->passphrase) &&
                 descriptor_write(descriptor, STR("\n"));
    return given ? 0 : gpgme_error(GPG_ERR_BAD_PASSPHRASE);
}

/* GnuPG does not compress: that is done already if wanted, and the size could not be foreseen. */
static bool encrypt(Keyring *self, gpgme_data_t plain, Outlet outlet)
{
    static struct gpgme_data_cbs callbacks = {.write = pass_on};
    const gpgme_encrypt_flags_t flags = GPGME_ENCRYPT_ALWAYS_TRUST | GPGME_ENCRYPT_NO_COMPRESS;
    OWNED(PgpData) cipher = NULL;
    gpgme_error_t code = gpgme_data_new_from_cbs(&cipher, &callbacks, &outlet);
    if (!code)
        code = (self->signer ? gpgme_op_encrypt_sign
                             : gpgme_op_encrypt)(self->gpg, self->recipients, flags, plain, cipher);
    if (outlet.has_failed)
        return false;
    if (gpgme_err_code(code) != GPG_ERR_BAD_PASSPHRASE)
        return pgp_succeeded(code, "encrypt the feed", outlet.err);
    fail(outlet.err, ERROR_USAGE,
         self->passphrase.size ? "the passphrase of the signing key is wrong"
                               : "the signing key needs a passphrase");
    return error_hint(outlet.err, "Give it as \"encrypt.passphrase\".");
}

bool keyring_encrypt(Keyring *self, int input, const char *name, PgpOutput *output, void *context,
                     Error *err)
{
    OWNED(PgpData) plain = NULL;
    gpgme_error_t code = gpgme_data_new_from_fd(&plain, input);
    TRY(pgp_succeeded(code ? code : gpgme_data_set_file_name(plain, name), "encrypt the feed",
                      err));
    return encrypt(self, plain, (Outlet){output, context, err});
}

static bool gather(void *buffer, Str bytes, UNUSED Error *err)
{
    buffer_append(buffer, bytes);
    return true;
}

/* The tag of the first packet after the session keys, which are shorter than 8384 bytes each. */
static int data_tag(Str message)
{
    while (message.size > 3) {
        const unsigned char *at = (const unsigned char *)message.data;
        bool is_new = at[0] & 0x40, is_long = is_new ? at[1] >= 192 : at[0] & 1;
        int tag = is_new ? at[0] & 0x3F : (at[0] >> 2) & 0x0F;
        if (tag != TAG_SESSION_KEY)
            return tag;
        size_t size = !is_long ? 2U + at[1]
                      : is_new ? 3U + ((at[1] - 192U) << 8) + at[2] + 192U
                               : 3U + ((unsigned)at[1] << 8) + at[2];
        message = str_skip(message, MIN(size, message.size));
    }
    return 0;
}

static bool try_keys(Keyring *self, bool *uses_aead, Error *err)
{
    OWNED(PgpData) plain = NULL;
    SCOPED_BUFFER message = {0};
    TRY(pgp_succeeded(gpgme_data_new_from_mem(&plain, "x", 1, 0), "encrypt the feed", err));
    TRY(encrypt(self, plain, (Outlet){gather, &message, err}));
    *uses_aead = data_tag(buffer_str(&message)) != TAG_PROTECTED_DATA;
    /* The file's name, longer length fields, and numbers that had leading zeros this time. */
    self->overhead = message.size + 255 + 32 + 8 * self->recipient_count;
    return true;
}

/* GnuPG 2.3 and later have no switch against AEAD: they use it if every recipient advertises it.
 * So one that does not is added, whose secret key no longer exists. */
static bool avoid_aead(Keyring *self, Error *err)
{
    bool uses_aead;
    TRY(try_keys(self, &uses_aead, err));
    if (!uses_aead)
        return true;
    TRY(key_make_without_aead(self->gpg, &self->recipients[self->recipient_count++], err));
    TRY(try_keys(self, &uses_aead, err));
    return !uses_aead ||
           fail(err, ERROR_REFUSED, "this GnuPG writes messages that older readers cannot open");
}

static bool start_gpg(Keyring *self, Error *err)
{
    gpgme_check_version(NULL);
    if (gpgme_engine_check_version(GPGME_PROTOCOL_OpenPGP)) {
        fail(err, ERROR_REFUSED, "cannot encrypt the feed: GnuPG is not installed");
        return error_hint(err, "Install the packages gpg and gpg-agent.");
    }
    TRY(pgp_home_open(&self->home, err));
    gpgme_error_t code = gpgme_new(&self->gpg);
    if (!code)
        code = gpgme_ctx_set_engine_info(self->gpg, GPGME_PROTOCOL_OpenPGP, NULL, self->home.path);
    TRY(pgp_succeeded(code, "start", err));
    gpgme_set_passphrase_cb(self->gpg, give_passphrase, self);
    return pgp_succeeded(gpgme_set_pinentry_mode(self->gpg, GPGME_PINENTRY_MODE_LOOPBACK), "start",
                         err);
}

static bool add_signer(Keyring *self, const Encryption *encryption, Error *err)
{
    const Credential *signer = &encryption->signer;
    const char *source = signer->file ? signer->file : signer->env ? signer->env : signer->systemd;
    Str text;
    TRY(credential_read_bytes(signer, self->arena, &text, err));
    TRY(!credential_is_given(&encryption->passphrase) ||
        credential_read(&encryption->passphrase, self->arena, &self->passphrase, err));
    return key_import(self->gpg, text, source, KEY_SIGNS, &self->signer, err) &&
           pgp_succeeded(gpgme_signers_add(self->gpg, self->signer), "use the signing key", err);
}

bool keyring_open(const Encryption *encryption, Keyring **out, Error *err)
{
    OWNED(Keyring) self = NEW(Keyring);
    self->arena = arena_new();
    self->recipients = ARENA_ARRAY(self->arena, gpgme_key_t, encryption->recipients.count + 2);
    TRY(start_gpg(self, err));
    for (size_t i = 0; i < encryption->recipients.count; i++) {
        const char *path = encryption->recipients.items[i].file;
        Str text;
        TRY(path_read_file(self->arena, path, "PGP key", MOST_KEY_BYTES, &text, err));
        TRY(key_import(self->gpg, text, path, KEY_ENCRYPTS,
                       &self->recipients[self->recipient_count++], err));
    }
    TRY(!credential_is_given(&encryption->signer) || add_signer(self, encryption, err));
    TRY(avoid_aead(self, err));
    self->armor = encryption->armor;
    gpgme_set_armor(self->gpg, self->armor);
    *out = TAKE(self);
    return true;
}

void keyring_free(Keyring *self)
{
    for (size_t i = 0; i < self->recipient_count; i++)
        gpgme_key_unref(self->recipients[i]);
    gpgme_key_unref(self->signer);
    gpgme_release(self->gpg);
    private_folder_close(&self->home);
    arena_free(self->arena);
    free(self);
}

uint64_t keyring_bound(const Keyring *self, uint64_t plain_size)
{
    if (!self)
        return plain_size;
    /* Two packets, one inside the other, each have a length byte for every 512 bytes or more. */
    uint64_t size = plain_size + plain_size / 255 + self->overhead;
    /* Armour makes a line of 65 bytes from every 48, between lines of its own. */
    return self->armor ? (size / 48 + 1) * 65 + 128 : size;
}
