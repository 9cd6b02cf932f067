#include "storage/keystore.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <openssl/sha.h>

#include "base/big_endian.h"
#include "base/on_demand/crypto_symbols.h"
#include "storage/fetch.h"

#define JKS_KEY_ENTRY 1

DEFINE_OWNED(BIO, BIO_free)
DEFINE_OWNED(EVP_PKEY, EVP_PKEY_free)
DEFINE_OWNED(PKCS12, PKCS12_free)
DEFINE_OWNED(X509, X509_free)
DEFINE_OWNED(X509_SIG, X509_SIG_free)

static bool take_number(Str *rest, size_t width, size_t *out)
{
    TRY(rest->size >= width);
    *out = big_endian(rest->data, width);
    *rest = str_skip(*rest, width);
    return true;
}

static bool take_counted(Str *rest, size_t width, Str *out)
{
    size_t size;
    TRY(take_number(rest, width, &size) && size <= rest->size);
    *out = str_slice(*rest, 0, size);
    *rest = str_skip(*rest, size);
    return true;
}

/* SHA-1 of the password, in UTF-16 with the high byte first, and then of `bytes`. */
static void jks_digest(const char *password, Str bytes, unsigned char out[SHA_DIGEST_LENGTH])
{
    unsigned char *wide = NULL;
    int size = 0;
    SCOPED_BUFFER input = {0};
    if (OPENSSL_utf82uni(password, -1, &wide, &size))
        buffer_append(&input, (Str){(char *)wide, (size_t)size - 2});
    OPENSSL_free(wide);
    buffer_append(&input, bytes);
    SHA1((unsigned char *)input.data, input.size, out);
}

/* A JKS key is a salt, the key XORed with a chain of digests that starts there, and a digest. */
static bool write_jks_key(Str wrapped, const char *password, BIO *pem)
{
    const unsigned char *next = (const unsigned char *)wrapped.data;
    OWNED(X509_SIG) envelope = d2i_X509_SIG(NULL, &next, (long)wrapped.size);
    const ASN1_OCTET_STRING *sealed = NULL;
    TRY(envelope);
    X509_SIG_get0(envelope, NULL, &sealed);
    TRY(sealed->length > 2 * SHA_DIGEST_LENGTH);
    unsigned char digest[SHA_DIGEST_LENGTH];
    memcpy(digest, sealed->data, sizeof digest);
    SCOPED_BUFFER plain = {0};
    for (size_t i = 0; i < (size_t)sealed->length - 2 * sizeof digest; i++) {
        if (i % sizeof digest == 0)
            jks_digest(password, (Str){(char *)digest, sizeof digest}, digest);
        buffer_append_char(&plain,
                           (char)(sealed->data[sizeof digest + i] ^ digest[i % sizeof digest]));
    }
    jks_digest(password, buffer_str(&plain), digest);
    TRY(memcmp(digest, sealed->data + sizeof digest + plain.size, sizeof digest) == 0);
    return PEM_write_bio(pem, PEM_STRING_PKCS8INF, "", (unsigned char *)plain.data,
                         (long)plain.size);
}

static bool write_jks_entry(Str *rest, const Keystore *store, bool *has_key, BIO *pem)
{
    size_t tag, date, certificates = 1;
    Str alias, key = STR_EMPTY, type, certificate;
    TRY(take_number(rest, 4, &tag) && take_counted(rest, 2, &alias) && take_number(rest, 8, &date));
    if (tag == JKS_KEY_ENTRY)
        TRY(take_counted(rest, 4, &key) && take_number(rest, 4, &certificates));
    *has_key = store->with_key && tag == JKS_KEY_ENTRY;
    while (certificates--) {
        TRY(take_counted(rest, 2, &type) && take_counted(rest, 4, &certificate));
        if (*has_key || !store->with_key)
            TRY(PEM_write_bio(pem, PEM_STRING_X509, "", (const unsigned char *)certificate.data,
                              (long)certificate.size));
    }
    const char *password = store->key_password ? store->key_password : store->password;
    return !*has_key || write_jks_key(key, password ? password : "", pem);
}

static bool write_jks(Str rest, const Keystore *store, BIO *pem)
{
    size_t magic_and_version, entries;
    TRY(take_number(&rest, 8, &magic_and_version) && take_number(&rest, 4, &entries));
    bool has_key = false;
    while (entries-- && !has_key)
        TRY(write_jks_entry(&rest, store, &has_key, pem));
    return has_key == store->with_key;
}

DEFINE_OWNED(OSSL_PROVIDER, OSSL_PROVIDER_unload)

static bool write_pkcs12(Str bytes, const Keystore *store, BIO *pem)
{
    /* Java 8 sealed these files with RC2. */
    OWNED(OSSL_PROVIDER) legacy = OSSL_PROVIDER_try_load(NULL, "legacy", 1);
    const unsigned char *next = (const unsigned char *)bytes.data;
    OWNED(PKCS12) file = d2i_PKCS12(NULL, &next, (long)bytes.size);
    OWNED(EVP_PKEY) key = NULL;
    OWNED(X509) own = NULL;
    STACK_OF(X509) *others = NULL;
    TRY(file && PKCS12_parse(file, store->password, &key, &own, &others));
    bool written = !own || PEM_write_bio_X509(pem, own);
    for (int i = 0; i < sk_X509_num(others); i++)
        written = written && PEM_write_bio_X509(pem, sk_X509_value(others, i));
    sk_X509_pop_free(others, X509_free);
    return written && (!store->with_key ||
                       (key && PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL)));
}

bool keystore_to_pem(const Keystore *store, const Properties *settings, Arena *arena, Str *out,
                     Error *err)
{
    SCOPED_BUFFER file = {0};
    TRY(fetch_named_file(store->location, settings, &file, err));
    Str bytes = buffer_str(&file);
    if (str_contains(bytes, STR("-----BEGIN "))) {
        *out = arena_copy(arena, bytes);
        return true;
    }
    OWNED(BIO) pem = BIO_new(BIO_s_mem());
    bool is_jks = str_starts_with(bytes, STR("\xFE\xED\xFE\xED"));
    char *text = NULL;
    long size =
        (is_jks ? write_jks : write_pkcs12)(bytes, store, pem) ? BIO_get_mem_data(pem, &text) : 0;
    ERR_clear_error();
    if (size <= 0) {
        fail_at(err, ERROR_USAGE, store->location->where, "cannot read %s from \"%s\"",
                store->with_key ? "a private key" : "certificates", store->location->value.data);
        return error_hint(err, "Check its password, and that it is a JKS, PKCS #12 or PEM file.");
    }
    *out = arena_copy(arena, (Str){text, (size_t)size});
    return true;
}
