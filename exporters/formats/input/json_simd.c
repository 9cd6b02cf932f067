#include "formats/input/json.h"

#include "formats/json_token.h"

static ALWAYS_INLINE bool is_written_at(const JsonKey *key, const char *at, const char *end)
{
    Str written = key->written;
    if (UNLIKELY(written.size > (size_t)(end - at)))
        return false;
    if (UNLIKELY(written.size > LANE_COUNT))
        return memcmp(at, written.data, written.size) == 0;
    uint64_t same = lanes_mask(LANES(lanes_load(at) == lanes_load(written.data)));
    return (size_t)__builtin_ctzll(~same) >= written.size;
}

static ALWAYS_INLINE JsonKey *find_key(const Reading *reading, JsonKey *previous, const char *at,
                                       const char *end, Arena *arena)
{
    JsonKey *guess = previous->next;
    if (LIKELY(guess && is_written_at(guess, at, end)))
        return guess;
    /* Most often the guess is only absent from this record, and will be back in the next. */
    if (guess && guess->next && is_written_at(guess->next, at, end))
        return guess->next;
    return previous->next = json_learn_key(reading, at, end, arena);
}

static ALWAYS_INLINE void keep(const Reading *reading, Split *split, size_t row, const JsonKey *key,
                               JsonValue member)
{
    FieldTexts *fields = &split->fields[key->slot];
    if (UNLIKELY(!key->is_direct | member.escaped | (member.kind > JSON_KIND_STRING) |
                 !fields->nulls[row])) {
        json_store(reading, split, row, key->slot,
                   (JsonValue){{member.text.data, member.text.size}, member.kind, member.escaped});
        return;
    }
    bool is_null = member.kind == JSON_KIND_NULL;
    fields->texts[row] = (Str){member.text.data, is_null ? 0 : member.text.size};
    fields->nulls[row] = is_null;
}

/* The same pointer, but the compiler cannot put an equal one in its place. */
static ALWAYS_INLINE const char *opaque(const char *pointer)
{
    __asm__("" : "+r"(pointer));
    return pointer;
}

/* False if the record needs a closer look.
 *
 * Most members end at the next comma. Going on from that comma, and not from where the value was
 * found to end, lets the processor work on the next member before it has finished this one. */
static ALWAYS_INLINE bool split_object(const Reading *reading, const uint32_t *comma, Split *split,
                                       size_t row)
{
    Str record = split_record(reading, split, row);
    const char *text = reading->text.data, *end = record.data + record.size, *fault;
    const char *at = json_skip_space(record.data, end);
    if (at == end || *at != '{')
        return false;
    bool suspect = false;
    for (JsonKey *key = &((JsonKeys *)reading->memo)->start;; at = opaque(text) + *comma++) {
        key = find_key(reading, key, ++at, end, split->bad.arena);
        if (UNLIKELY(!key))
            return false;
        JsonValue member;
        at = json_take_value(json_skip_space(at + key->written.size, end), end, &member, &fault);
        if (UNLIKELY(!at))
            return false;
        if (key->slot != NOT_WANTED)
            keep(reading, split, row, key, member);
        suspect |= key->suspect;
        if (LIKELY(at == text + *comma && at < end))
            continue;
        at = json_skip_space(at, end);
        if (at == end || *at != ',')
            return at < end && *at == '}' && json_skip_space(at + 1, end) == end && !suspect;
        while (text + *comma < at)
            comma++;
    }
}

void SIMD_NAME(json_split_members)(const Reading *reading, const Grid *commas, Split *split)
{
    for (size_t row = 0; row < split->rows; row++)
        if (!split_object(reading, commas->marks + commas->firsts[row], split, row))
            json_judge(reading, split, row);
}
