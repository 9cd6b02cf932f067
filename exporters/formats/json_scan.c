#include "formats/json_scan.h"

#include <utf8proc.h>

#include "base/limits.h"
#include "formats/copy_until.h"
#include "formats/json_token.h"
#include "values/unicode_escape.h"

static const char escape_letters[] = "\"\\/bfnrt", escape_meanings[] = "\"\\/\b\f\n\r\t";

const char *json_skip_escape(const char *at, const char *end)
{
    if (unicode_escape_unit(json_between(at, end)) >= 0)
        return at + UNICODE_ESCAPE_BYTES;
    return end - at >= 2 && at[1] && strchr(escape_letters, at[1]) ? at + 2 : NULL;
}

static const char *skip_digits(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && ascii_is_digit(*at))
        at++;
    return at > start ? at : NULL;
}

const char *json_skip_any_number(const char *at, const char *end)
{
    at += *at == '-';
    at = at < end && *at == '0' ? at + 1 : skip_digits(at, end);
    if (at && at < end && ascii_is_digit(*at))
        return NULL;
    if (at && at < end && *at == '.')
        at = skip_digits(at + 1, end);
    if (at && at < end && ascii_lower(*at) == 'e')
        at = skip_digits(at + 1 + (at + 1 < end && (at[1] == '+' || at[1] == '-')), end);
    return at;
}

bool json_skip_nested(const char *start, const char *end, const char **stop)
{
    char closers[LIMIT_NESTING];
    closers[0] = json_closer_of(*start);
    const char *at = start + 1;
    bool started = false, broken = false;
    for (size_t depth = 1; depth && !broken;) {
        JsonValue item;
        if (!json_find_item(&at, end, closers[depth - 1], started, &item, &broken)) {
            depth--;
            at += !broken;
            started = true;
        } else if (at < end && (*at == '{' || *at == '[')) {
            broken = depth == LIMIT_NESTING;
            if (!broken)
                closers[depth++] = json_closer_of(*at++);
            started = false;
        } else {
            const char *after = at == end    ? NULL
                                : *at == '"' ? json_take_string(at, end, &item)
                                             : json_take_bare(at, end, &item);
            broken = !after;
            at = after ? after : at;
            started = true;
        }
    }
    *stop = at;
    return !broken;
}

bool json_take(Str *rest, JsonValue *out)
{
    const char *end = rest->data + rest->size, *fault;
    const char *after = json_take_value(json_skip_space(rest->data, end), end, out, &fault);
    *rest = json_between(after ? after : fault, end);
    return after != NULL;
}

JsonWalk json_walk(Str text)
{
    return json_walk_inline(text);
}

bool json_next(JsonWalk *walk, JsonValue *key, JsonValue *value)
{
    return json_next_inline(walk, key, value);
}

static const char *unescape_unit(const char *at, const char *end, char **to, bool *lossy)
{
    Str rest = json_between(at, end);
    int32_t character = unicode_escape_take(&rest);
    if (unicode_is_surrogate(character)) {
        character = '?';
        if (lossy)
            *lossy = true;
    }
    *to += utf8proc_encode_char(character, (uint8_t *)*to);
    return rest.data;
}

static Str unescape(Str raw, Arena *arena, bool *lossy)
{
    char *start = arena_reserve(arena, raw.size), *to = start;
    for (size_t at = 0; (at = copy_until(raw, at, '\\', '\\', &to)) < raw.size;) {
        const char *escape = raw.data + at;
        if (escape[1] == 'u') {
            at += (size_t)(unescape_unit(escape, raw.data + raw.size, &to, lossy) - escape);
        } else {
            *to++ = escape_meanings[strchr(escape_letters, escape[1]) - escape_letters];
            at += 2;
        }
    }
    return arena_commit(arena, (size_t)(to - start));
}

static Str compact(Str raw, Arena *arena)
{
    char *text = arena_reserve(arena, raw.size);
    size_t size = 0;
    for (const char *at = raw.data, *end = at + raw.size; at < end;) {
        JsonValue string;
        if (*at != '"') {
            text[size] = *at;
            size += !ascii_is_space(*at++);
            continue;
        }
        const char *after = json_take_string(at, end, &string);
        memcpy(text + size, at, (size_t)(after - at));
        size += (size_t)(after - at);
        at = after;
    }
    return arena_commit(arena, size);
}

Str json_text(JsonValue value, Arena *arena, bool *lossy)
{
    if (value.kind == JSON_KIND_ARRAY || value.kind == JSON_KIND_OBJECT)
        return compact(value.text, arena);
    return value.escaped ? unescape(value.text, arena, lossy) : value.text;
}
