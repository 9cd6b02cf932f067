/* simd.h: the only place with intrinsics. A file named *_simd.c is compiled once for each level
 * (plain C; SSE2 or NEON; AVX2; AVX-512), and the processor's best is chosen at run time.
 *
 *     header:      SIMD_DECLARE(size_t, count_lines, (Str text));
 *     x_simd.c:    size_t SIMD_NAME(count_lines)(Str text) { ... }
 *     any caller:  SIMD_CALL(count_lines)(text)
 *
 * Lanes take C's operators, byte by byte: `lanes_mask(LANES(bytes == ',') | LANES(bytes > 127))`.
 */
#pragma once

#include <string.h>

#include "base/macros.h"

typedef enum SimdLevel { SIMD_PLAIN, SIMD_BASELINE, SIMD_AVX2, SIMD_AVX512 } SimdLevel;

/* Set at start-up. HIVEFEED_SIMD=plain, baseline or avx2 lowers it, and so may a unit test. */
extern SimdLevel simd_level;

#define SIMD_DECLARE(result, name, parameters)                                                     \
    __typeof__(result) name##_plain parameters, name##_baseline parameters,                        \
        name##_avx2 parameters, name##_avx512 parameters
#define SIMD_CALL_PORTABLE(name) (simd_level == SIMD_PLAIN ? name##_plain : name##_baseline)
#ifdef __x86_64__
#define SIMD_CALL(name)                                                                            \
    (simd_level == SIMD_AVX512 ? name##_avx512                                                     \
     : simd_level == SIMD_AVX2 ? name##_avx2                                                       \
                               : SIMD_CALL_PORTABLE(name))
#else
#define SIMD_CALL(name) SIMD_CALL_PORTABLE(name)
#endif

#if defined(SIMD_BUILD_AVX2)
#include <immintrin.h>
#define LANE_COUNT 32
#ifdef SIMD_BUILD_AVX512 /* Adds to AVX2. Lanes are no wider, since most values are short. */
#define SIMD_NAME(name) name##_avx512
#else
#define SIMD_NAME(name) name##_avx2
#endif
#elif defined(SIMD_BUILD_PLAIN)
#define SIMD_NAME(name) name##_plain
#define LANE_COUNT 16
#else
#define SIMD_NAME(name) name##_baseline
#define LANE_COUNT 16
#if defined(__SSE2__)
#include <emmintrin.h>
#define SIMD_BUILD_SSE2
#elif defined(__aarch64__)
#include <arm_neon.h>
#define SIMD_BUILD_NEON
#endif
#endif

/* For arithmetic on a column, where the widest vector is best. */
#ifdef SIMD_BUILD_AVX512
#define WIDE_BYTES 64
#else
#define WIDE_BYTES LANE_COUNT
#endif

typedef uint8_t Lanes __attribute__((vector_size(LANE_COUNT)));
#define LANES(comparison) ((Lanes)(comparison))

static ALWAYS_INLINE Lanes lanes_load(const void *from)
{
    Lanes lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

static ALWAYS_INLINE void lanes_store(void *to, Lanes lanes)
{
    memcpy(to, &lanes, sizeof lanes);
}

static ALWAYS_INLINE Lanes lanes_of(char byte)
{
    return (Lanes){0} + (uint8_t)byte;
}

/* Bit i is the top bit of lane i. */
static ALWAYS_INLINE uint32_t lanes_mask(Lanes lanes)
{
#if defined(SIMD_BUILD_AVX2)
    return (uint32_t)_mm256_movemask_epi8((__m256i)lanes);
#elif defined(SIMD_BUILD_SSE2)
    return (uint32_t)_mm_movemask_epi8((__m128i)lanes);
#elif defined(SIMD_BUILD_NEON)
    const int8x16_t places = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
    uint8x16_t bits = vshlq_u8(vshrq_n_u8((uint8x16_t)lanes, 7), places);
    return vaddv_u8(vget_low_u8(bits)) | (uint32_t)vaddv_u8(vget_high_u8(bits)) << 8;
#else
    uint32_t mask = 0;
    for (int i = 0; i < LANE_COUNT; i++)
        mask |= (uint32_t)(lanes[i] >> 7) << i;
    return mask;
#endif
}

/* Bit i is set if byte i of the 64 at `block` equals the byte in every lane of `wanted`. */
static ALWAYS_INLINE uint64_t block_match(const char *block, Lanes wanted)
{
#ifdef SIMD_BUILD_AVX512
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8((char)wanted[0]));
#else
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (int at = 0; at < 64; at += LANE_COUNT)
        mask |= (uint64_t)lanes_mask(LANES(lanes_load(block + at) == wanted)) << at;
    return mask;
#endif
}

/* The lowest `count` bits, for a count below 64. */
static ALWAYS_INLINE uint64_t low_bits(size_t count)
{
    return (UINT64_C(1) << count) - 1;
}

/* The index of the lowest bit that is set; if none is, some number up to 64. Has no branch. */
static ALWAYS_INLINE uint32_t lowest_bit(uint64_t bits)
{
#if defined(SIMD_BUILD_AVX2)
    return (uint32_t)_tzcnt_u64(bits);
#else
    return (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
#endif
}

/* Lists `base` plus the index of each bit that is set, and scribbles on up to 16 places after them:
 * a branch for each bit would often be mispredicted. */
static ALWAYS_INLINE void list_bits(uint32_t *list, uint32_t base, uint64_t bits)
{
#ifdef SIMD_BUILD_AVX512
    const __m512i places = _mm512_set_epi64(
        0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
        0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i found = _mm512_mask_compress_epi8(places, bits, places);
    const uint32_t *end = list + __builtin_popcountll(bits);
    do {
        __m512i offsets = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(found));
        _mm512_storeu_si512(list, _mm512_add_epi32(offsets, _mm512_set1_epi32((int)base)));
        found = _mm512_alignr_epi32(found, found, 4);
    } while ((list += 16) < end);
#else
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++, bits &= bits - 1)
        list[i] = base + lowest_bit(bits);
    for (list += 8; bits; list += 6) {
#pragma GCC unroll 6
        for (int i = 0; i < 6; i++, bits &= bits - 1)
            list[i] = base + lowest_bit(bits);
    }
#endif
}

static ALWAYS_INLINE void block_copy(char *to, const char *from)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < 64; at += LANE_COUNT)
        lanes_store(to + at, lanes_load(from + at));
}

/* Both copy 64 bytes and return how many were marked. They may read 64 more from any that is
 * marked, and write 64 more. This one leaves those bytes out... */
static ALWAYS_INLINE size_t block_copy_without(char *to, const char *from, uint64_t marked)
{
#ifdef SIMD_BUILD_AVX512
    __m512i bytes = _mm512_loadu_si512(from);
    _mm512_storeu_si512(to, _mm512_mask_compress_epi8(bytes, ~marked, bytes));
    return (size_t)__builtin_popcountll(marked);
#else
    size_t count = 0;
    for (block_copy(to, from); marked; marked &= marked - 1)
        block_copy(to + lowest_bit(marked) - count++, from + lowest_bit(marked) + 1);
    return count;
#endif
}

/* ...and this one puts `prefix` before each. */
static ALWAYS_INLINE size_t block_copy_prefixing(char *to, const char *from, uint64_t marked,
                                                 char prefix)
{
    size_t count = 0;
#ifdef SIMD_BUILD_AVX512
    const uint64_t prefixes = UINT64_C(0x5555555555555555);
#pragma GCC unroll 2
    for (size_t at = 0; at < 64; at += 32) {
        uint32_t half = (uint32_t)(marked >> at);
        uint64_t places = _pext_u64(~prefixes, _pdep_u64(half, prefixes) | ~prefixes);
        __m512i bytes = _mm512_castsi256_si512((__m256i)lanes_load(from + at));
        _mm512_storeu_si512(to + at + count,
                            _mm512_mask_expand_epi8(_mm512_set1_epi8(prefix), places, bytes));
        count += (size_t)__builtin_popcount(half);
    }
#else
    for (block_copy(to, from); marked; marked &= marked - 1) {
        size_t next = lowest_bit(marked);
        to[next + count++] = prefix;
        block_copy(to + next + count, from + next);
    }
#endif
    return count;
}

/* Bit i is the parity of bits 0 to i. */
static ALWAYS_INLINE uint64_t running_parity(uint64_t bits)
{
#if defined(SIMD_BUILD_AVX2)
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
#else
#pragma GCC unroll 6
    for (int step = 1; step < 64; step *= 2)
        bits ^= bits << step;
    return bits;
#endif
}

#ifdef SIMD_BUILD_AVX2 /* Only these levels have tiles: a short text in each part of a vector. */
#define TILE_BYTES 16
#define TILE_COUNT (WIDE_BYTES / TILE_BYTES)
typedef uint8_t Tiles __attribute__((vector_size(WIDE_BYTES)));
typedef uint64_t TileWords __attribute__((vector_size(WIDE_BYTES)));
#define TILES(comparison) ((Tiles)(comparison))

#ifdef SIMD_BUILD_AVX512
typedef __m512i Widest;
#define WIDEST(name) _mm512_##name
#else
typedef __m256i Widest;
#define WIDEST(name) _mm256_##name
#endif

/* From pointers that lie `stride` bytes apart. */
static ALWAYS_INLINE Tiles tiles_gather(const char *const *pointers, size_t stride)
{
    const __m128i_u *from[TILE_COUNT];
    for (size_t i = 0; i < TILE_COUNT; i++)
        from[i] = (const __m128i_u *)pointers[i * stride / sizeof *pointers];
#ifdef SIMD_BUILD_AVX512
    __m512i low = _mm512_castsi256_si512(_mm256_loadu2_m128i(from[1], from[0]));
    return (Tiles)_mm512_inserti64x4(low, _mm256_loadu2_m128i(from[3], from[2]), 1);
#else
    return (Tiles)_mm256_loadu2_m128i(from[1], from[0]);
#endif
}

/* Each byte becomes that at its place in its own tile, or zero if the place is negative. */
static ALWAYS_INLINE Tiles tiles_shuffle(Tiles tiles, Tiles places)
{
    return (Tiles)WIDEST(shuffle_epi8)((Widest)tiles, (Widest)places);
}

/* Bit i is the top bit of byte i. */
static ALWAYS_INLINE uint64_t tiles_mask(Tiles tiles)
{
#ifdef SIMD_BUILD_AVX512
    return _mm512_movepi8_mask((Widest)tiles);
#else
    return lanes_mask(tiles);
#endif
}

/* Both words of a tile become the number whose digits are its bytes, each 0 to 9. */
static ALWAYS_INLINE TileWords tiles_value(Tiles digits)
{
    Widest twos = WIDEST(maddubs_epi16)((Widest)digits, WIDEST(set1_epi16)(1 << 8 | 10));
    Widest fours = WIDEST(madd_epi16)(twos, WIDEST(set1_epi32)(1 << 16 | 100));
    Widest eights =
        WIDEST(madd_epi16)(WIDEST(packus_epi32)(fours, fours), WIDEST(set1_epi32)(1 << 16 | 10000));
    return (TileWords)WIDEST(mul_epu32)(eights, WIDEST(set1_epi32)(100000000)) +
           ((TileWords)eights >> 32);
}

/* The first word of each. */
static ALWAYS_INLINE void tiles_store_words(int64_t *to, TileWords words)
{
#ifdef SIMD_BUILD_AVX512
    __m512i packed =
        _mm512_permutexvar_epi64(_mm512_set_epi64(0, 0, 0, 0, 6, 4, 2, 0), (Widest)words);
#else
    __m256i packed = _mm256_permute4x64_epi64((Widest)words, 2 << 2);
#endif
    memcpy(to, &packed, TILE_COUNT * sizeof *to);
}
#endif
