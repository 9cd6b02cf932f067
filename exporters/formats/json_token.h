/* json_token.h: steps over one JSON token. Inline, for json_scan.c and for the reader's hot loop.
 * Each takes the token's first byte and the text's end, and gives what follows, or NULL. */
#pragma once

#include "base/simd.h"
#include "formats/json_scan.h"

static ALWAYS_INLINE const char *json_skip_space(const char *at, const char *end)
{
    while (at < end && (uint8_t)*at <= ' ' &&
           (*at == ' ' || *at == '\t' || *at == '\n' || *at == '\r'))
        at++;
    return at;
}

const char *json_skip_escape(const char *at, const char *end);

static ALWAYS_INLINE const char *json_take_string(const char *at, const char *end, JsonValue *out)
{
    const char *start = ++at;
    bool escaped = false;
    while (LIKELY(at < end)) {
        Lanes bytes = lanes_load(at);
        uint32_t stops = lanes_mask(LANES(bytes == '"') | LANES(bytes == '\\'));
        if (!stops) {
            at += LANE_COUNT;
            continue;
        }
        at += __builtin_ctz(stops);
        if (UNLIKELY(at >= end))
            break;
        if (LIKELY(*at == '"')) {
            *out = (JsonValue){{start, (size_t)(at - start)}, JSON_KIND_STRING, escaped};
            return at + 1;
        }
        escaped = true;
        at = json_skip_escape(at, end);
        if (!at)
            break;
    }
    return NULL;
}

const char *json_skip_any_number(const char *at, const char *end);

/* The usual number, digits with at most a sign and a point, is measured without a loop. */
static ALWAYS_INLINE const char *json_skip_number(const char *at, const char *end)
{
    const char *digits = at + (*at == '-');
    Lanes bytes = lanes_load(digits);
    uint64_t is_digit = lanes_mask(LANES((Lanes)(bytes - '0') <= 9));
    uint64_t is_point = lanes_mask(LANES(bytes == '.'));
    uint64_t after_whole = ~is_digit & (is_digit + 1);
    uint64_t point = is_point & after_whole & (is_digit >> 1);
    size_t size = (size_t)__builtin_ctzll(~(is_digit | point));
    bool padded = (*digits == '0') & (after_whole > 2);
    bool usual = (is_digit & 1) & !padded & (size < LANE_COUNT - 1) & (digits + size <= end) &
                 ((digits[size] | 0x20) != 'e') & (digits[size] != '.');
    return LIKELY(usual) ? digits + size : json_skip_any_number(at, end);
}

static ALWAYS_INLINE const char *json_take_bare(const char *at, const char *end, JsonValue *out)
{
    const char *after;
    JsonKind kind = JSON_KIND_NUMBER;
    if (*at < 'a') {
        after = json_skip_number(at, end);
    } else {
        bool is_null = memcmp(at, "null", 4) == 0, is_true = memcmp(at, "true", 4) == 0;
        bool is_false = (*at == 'f') & (memcmp(at + 1, "alse", 4) == 0);
        kind = is_null ? JSON_KIND_NULL : JSON_KIND_BOOLEAN;
        after = at + 4 + is_false;
        if (UNLIKELY(!(is_null | is_true | is_false) || after > end))
            return NULL;
    }
    if (after)
        *out = (JsonValue){{at, (size_t)(after - at)}, kind, false};
    return after;
}

/* An array or object. *stop is what follows it, or where it goes wrong. */
bool json_skip_nested(const char *start, const char *end, const char **stop);

/* Any value, with no white space before it. */
static ALWAYS_INLINE const char *json_take_value(const char *at, const char *end, JsonValue *out,
                                                 const char **fault)
{
    *fault = at;
    if (UNLIKELY(at >= end))
        return NULL;
    if (*at == '"')
        return json_take_string(at, end, out);
    if ((*at | 0x20) != '{') /* Nor '['. */
        return json_take_bare(at, end, out);
    /* No address of the caller's is passed on, so that its variables can stay in registers. */
    const char *stop;
    bool sound = json_skip_nested(at, end, &stop);
    *fault = stop;
    *out = (JsonValue){{at, (size_t)(stop - at)}, *at == '{' ? JSON_KIND_OBJECT : JSON_KIND_ARRAY};
    return sound ? stop : NULL;
}

/* Moves *at to the next member's or element's value. False at the closing bracket, or a fault. */
static ALWAYS_INLINE bool json_find_item(const char **at, const char *end, char closer,
                                         bool started, JsonValue *key, bool *broken)
{
    *at = json_skip_space(*at, end);
    *broken = *at == end;
    if (*broken || **at == closer)
        return false;
    *broken = started && **at != ',';
    if (*broken)
        return false;
    *at = json_skip_space(*at + started, end);
    if (closer == ']')
        return true;
    const char *after = *at < end && **at == '"' ? json_take_string(*at, end, key) : NULL;
    if (after)
        *at = json_skip_space(after, end);
    *broken = !after || *at == end || **at != ':';
    if (!*broken)
        *at = json_skip_space(*at + 1, end);
    return !*broken;
}

static ALWAYS_INLINE char json_closer_of(char opener)
{
    return opener == '{' ? '}' : ']';
}

static ALWAYS_INLINE Str json_between(const char *at, const char *end)
{
    return (Str){at, (size_t)(end - at)};
}

/* json_walk() and json_next(), for a loop that should keep the walk in registers. */

static ALWAYS_INLINE JsonWalk json_walk_inline(Str text)
{
    const char *end = text.data + text.size, *at = json_skip_space(text.data, end);
    if (at == end || (*at != '{' && *at != '['))
        return (JsonWalk){.rest = json_between(at, end), .broken = true};
    return (JsonWalk){.rest = json_between(at + 1, end), .closer = json_closer_of(*at)};
}

static ALWAYS_INLINE bool json_next_inline(JsonWalk *walk, JsonValue *key, JsonValue *value)
{
    if (!walk->closer || walk->broken)
        return false;
    const char *at = walk->rest.data, *end = at + walk->rest.size, *fault;
    if (!json_find_item(&at, end, walk->closer, walk->started, key, &walk->broken)) {
        walk->rest = json_between(at + !walk->broken, end);
        if (!walk->broken)
            walk->closer = '\0';
        return false;
    }
    const char *after = json_take_value(at, end, value, &fault);
    walk->rest = json_between(after ? after : fault, end);
    walk->started = true;
    walk->broken = !after;
    return after != NULL;
}
