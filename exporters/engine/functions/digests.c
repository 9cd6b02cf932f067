/* digests.c: checksums and hashes. */
/* OpenSSL's newer interface costs more for each call than hashing a short value does. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <isa-l/crc.h>
#include <openssl/md5.h>
#include <openssl/sha.h>

#include "base/on_demand/crypto_symbols.h"
#include "engine/functions/kernel.h"
#include "values/base64.h"
#include "values/decimal.h"

enum { DIGEST_MD5 = -1, DIGEST_SHA1 = 1 };

#define SHA1_DIGEST_LENGTH SHA_DIGEST_LENGTH
#define DIGEST(Context, name)                                                                      \
    do {                                                                                           \
        Context context;                                                                           \
        name##_Init(&context);                                                                     \
        name##_Update(&context, text.data, text.size);                                             \
        name##_Final(bytes, &context);                                                             \
        size = name##_DIGEST_LENGTH;                                                               \
    } while (0)

static bool digest(Str text, int64_t method, Arena *arena, Str *out)
{
    unsigned char bytes[SHA512_DIGEST_LENGTH];
    size_t size = 0;
    if (method == DIGEST_MD5)
        DIGEST(MD5_CTX, MD5);
    else if (method == DIGEST_SHA1)
        DIGEST(SHA_CTX, SHA1);
    else if (method == 224)
        DIGEST(SHA256_CTX, SHA224);
    else if (method == 256 || method == 0)
        DIGEST(SHA256_CTX, SHA256);
    else if (method == 384)
        DIGEST(SHA512_CTX, SHA384);
    else if (method == 512)
        DIGEST(SHA512_CTX, SHA512);
    *out = hex_encode((Str){(const char *)bytes, size}, HEX_LOWER, arena);
    return size > 0;
}

PARTIAL_KERNEL(kernel_digest, digest(TEXT_ARG(0), VARIANT, call->arena, &out->texts[row]))
PARTIAL_KERNEL(kernel_sha2, BIGINT_ARG(1) >= 0 &&
                                digest(TEXT_ARG(0), BIGINT_ARG(1), call->arena, &out->texts[row]))
KERNEL(kernel_crc32, integers,
       crc32_gzip_refl(0, (const unsigned char *)TEXT_ARG(0).data, TEXT_ARG(0).size))

static uint32_t fold_long(uint64_t bits)
{
    return (uint32_t)(bits ^ bits >> 32);
}

static uint32_t hash_bytes(uint32_t hash, Str text)
{
    for (size_t i = 0; i < text.size; i++)
        hash = hash * 31 + (uint32_t)(int8_t)text.data[i];
    return hash;
}

static uint32_t hash_real(double value, TypeKind kind)
{
    float narrow = (float)value;
    uint64_t bits = 0;
    if (kind == TYPE_FLOAT)
        memcpy(&bits, &narrow, sizeof narrow);
    else
        memcpy(&bits, &value, sizeof value);
    return fold_long(bits);
}

/* That of Java's BigDecimal, without the zeros that end the fraction. */
static uint32_t hash_decimal(Decimal value)
{
    value = decimal_trim(value);
    UInt128 magnitude = (UInt128)(value.digits < 0 ? -value.digits : value.digits);
    uint32_t hash = 0;
    for (int shift = 96; shift >= 0; shift -= 32)
        hash = hash * 31 + (uint32_t)(magnitude >> shift);
    return (value.digits < 0 ? -hash : hash) * 31 + (uint32_t)value.scale;
}

static uint32_t hash_value(const Type *type, Value value);

static uint32_t hash_items(const Type *type, List list)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < list.count; i++) {
        uint32_t item = hash_value(value_item_type(type, list, i), list.items[i]);
        if (type->kind == TYPE_MAP) {
            i++;
            hash += item ^ hash_value(type_of_item(type, i), list.items[i]);
        } else {
            hash = type->kind == TYPE_UNION ? item : hash * 31 + item;
        }
    }
    return hash;
}

static uint32_t hash_value(const Type *type, Value value)
{
    if (value.is_null)
        return 0;
    switch (type_layout(type)) {
    case LAYOUT_FLAG:
        return value.flag;
    case LAYOUT_INTEGER:
        return type->kind == TYPE_BIGINT ? fold_long((uint64_t)value.integer)
                                         : (uint32_t)value.integer;
    case LAYOUT_REAL:
        return hash_real(value.real, type->kind);
    case LAYOUT_WIDE:
        if (type->kind == TYPE_DECIMAL)
            return hash_decimal((Decimal){value.wide, type->scale});
        return fold_long((uint64_t)timestamp_seconds(value.wide) << 30 |
                         timestamp_nanos(value.wide));
    case LAYOUT_TEXT:
        return hash_bytes(type->kind != TYPE_STRING, value.text);
    default:
        return hash_items(type, value.list);
    }
}

static uint32_t murmur_scramble(uint32_t word)
{
    word *= 0xCC9E2D51;
    return (word << 15 | word >> 17) * 0x1B873593;
}

/* MurmurHash3 with Hive's seed, and with its slip of taking the last bytes as signed. */
static uint32_t murmur_bytes(Str text)
{
    uint32_t hash = 104729, tail = 0;
    size_t at = 0;
    for (uint32_t word; at + sizeof word <= text.size; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        hash ^= murmur_scramble(word);
        hash = (hash << 13 | hash >> 19) * 5 + 0xE6546B64;
    }
    for (int shift = 0; at < text.size; at++, shift += 8)
        tail ^= (uint32_t)(int8_t)text.data[at] << shift;
    hash ^= murmur_scramble(tail) ^ (uint32_t)text.size;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
}

static uint32_t murmur_value(const Type *type, Value value)
{
    if (value.is_null || type->kind == TYPE_BOOLEAN || type->kind == TYPE_TINYINT)
        return hash_value(type, value);
    if (type_layout(type) == LAYOUT_TEXT)
        return murmur_bytes(value.text);
    size_t size = type->kind == TYPE_BIGINT ? 8 : type->kind == TYPE_SMALLINT ? 2 : 4;
    uint64_t bytes = __builtin_bswap64((uint64_t)value.integer);
    return murmur_bytes(str_skip((Str){(const char *)&bytes, sizeof bytes}, sizeof bytes - size));
}

/* For other types Hive hashes the way that Java happens to store them. */
static bool prepare_murmur(BoundFunction *bound, UNUSED Arena *arena, Error *err)
{
    for (size_t i = 0; i < bound->arg_count; i++) {
        const Type *type = bound->args[i].type;
        if (!type_is_string(type) && !type_is_integer(type) && type->kind != TYPE_BOOLEAN &&
            type->kind != TYPE_DATE && type->kind != TYPE_VOID)
            return fail(err, ERROR_USAGE, "function \"murmur_hash\" does not support %s",
                        type_show(type).text);
    }
    return true;
}

static bool kernel_hash(const Call *call, Vector *out)
{
    uint32_t (*hash_one)(const Type *, Value) = VARIANT ? murmur_value : hash_value;
    EACH_ROW {
        uint32_t hash = 0;
        for (size_t i = 0; i < call->arg_count; i++)
            hash = hash * 31 + hash_one(call->args[i].type, VALUE_ARG(i));
        out->integers[row] = (int32_t)hash;
    }
    return true;
}

/* clang-format off */
static const Function functions[] = {
    {"md5", "(string) -> string", kernel_digest, NULL_IF_ANY,
     "The MD5 digest, in hexadecimal.", {"md5('abc')", "900150983cd24fb0d6963f7d28e17f72"},
     .variant = DIGEST_MD5},
    {"sha1", "(string) -> string", kernel_digest, NULL_IF_ANY,
     "The SHA-1 digest.", {"substr(sha1('abc'), 1, 16)", "a9993e364706816a"},
     .aliases = "sha", .variant = DIGEST_SHA1},
    {"sha2", "(string, int) -> string", kernel_sha2, NULL_IF_ANY,
     "The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits. 1 gives SHA-1, and others NULL.",
     {"substr(sha2('abc', 256), 1, 16)", "ba7816bf8f01cfea"}},
    {"crc32", "(string) -> bigint", kernel_crc32, NULL_IF_ANY,
     "The CRC-32 checksum.", {"crc32('abc')", "891568578"}},
    {"hash", "([any...]) -> int", kernel_hash, NULL_CUSTOM,
     "Hive's own hash of the values, in which NULL counts as 0.", {"hash('abc', 1)", "2986975"}},
    {"murmur_hash", "([any...]) -> int", kernel_hash, NULL_CUSTOM,
     "The hash by which Hive 3 and 4 bucket: of strings, integers, booleans and dates.",
     {"murmur_hash('abc')", "-885266671"}, prepare_murmur, .variant = true},
};
/* clang-format on */

FAMILY(digest_functions, "Hashes");
