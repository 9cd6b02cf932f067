/* search.c: finding and replacing plain text, and telling how alike two texts are. */
#include "engine/functions/kernel.h"
#include "values/unicode.h"

#define MOST_EDIT_STEPS 1000000000 /* About a second's work. */

static ALWAYS_INLINE int64_t position_of(Str text, Str needle, int64_t from)
{
    if (from < 1 || (uint64_t)from > text.size + 1)
        return 0;
    if (!needle.size)
        return 1;
    size_t skipped = from == 1 ? 0 : utf8_prefix(text, (size_t)from - 1).size;
    size_t found = text_find(str_skip(text, skipped), needle);
    return found == STR_NOT_FOUND ? 0
                                  : (int64_t)utf8_length(str_slice(text, 0, skipped + found)) + 1;
}

KERNEL(kernel_instr, integers, TEXT_ARG(0).size ? position_of(TEXT_ARG(0), TEXT_ARG(1), 1) : 0)

static bool kernel_locate(const Call *call, Vector *out)
{
    result_merge_nulls(call, out, &call->args[0]);
    result_merge_nulls(call, out, &call->args[1]);
    EACH_ROW {
        int64_t from = call->arg_count < 3                   ? 1
                       : vector_is_null(&call->args[2], row) ? 0
                                                             : BIGINT_ARG(2);
        out->integers[row] = position_of(TEXT_ARG(1), TEXT_ARG(0), from);
    }
    return true;
}

/* Java finds an empty text before, between and after the characters. */
static ALWAYS_INLINE bool next_piece(Str *rest, Str separator, Str *piece)
{
    if (separator.size)
        return text_split(rest, separator, piece);
    TRY(rest->data);
    *piece = utf8_prefix(*rest, 1);
    *rest = rest->size ? str_skip(*rest, piece->size) : (Str){NULL, 0};
    return true;
}

static bool kernel_replace(const Call *call, Vector *out)
{
    SCOPED_BUFFER text = {0};
    EACH_PRESENT_ROW {
        Str rest = out->texts[row] = TEXT_ARG(0), from = TEXT_ARG(1), to = TEXT_ARG(2),
            piece = STR_EMPTY;
        if (from.size && (!text_split(&rest, from, &piece) || !rest.data))
            continue;
        text.size = 0;
        do {
            TRY(call_check_size(call, text.size));
            text_put(text_put(buffer_reserve(&text, piece.size + to.size), piece), to);
            text.size += piece.size + to.size;
        } while (next_piece(&rest, from, &piece));
        text.size -= to.size;
        text_put(arena_reserve(call->arena, text.size), buffer_str(&text));
        out->texts[row] = arena_commit(call->arena, text.size);
    }
    return true;
}

#define DELETED (-1)

static int32_t translated(int32_t character, Str from, Str to)
{
    while (from.size) {
        int32_t replacement = to.size ? utf8_take(&to) : DELETED;
        if (utf8_take(&from) == character)
            return replacement;
    }
    return character;
}

/* A table for ASCII text, if the lists are constant and keep it ASCII. */
static bool prepare_translate(BoundFunction *bound, Arena *arena, UNUSED Error *err)
{
    const Value *from = bound_constant(bound, 1), *to = bound_constant(bound, 2);
    if (!from || !to || !str_is_ascii(to->text))
        return true;
    int8_t *table = ARENA_ARRAY(arena, int8_t, 128);
    for (int32_t character = 0; character < 128; character++)
        table[character] = (int8_t)translated(character, from->text, to->text);
    bound->prepared = table;
    return true;
}

static Str translate(Str text, Str from, Str to, const int8_t *table, Arena *arena)
{
    char *start = arena_reserve(arena, text.size * UTF8_MAX), *at = start;
    while (text.size) {
        uint8_t byte = (uint8_t)text.data[0];
        if (table && byte < 128) {
            *at = (char)table[byte];
            at += table[byte] != DELETED;
            text = str_skip(text, 1);
            continue;
        }
        int32_t character = translated(utf8_take(&text), from, to);
        at = character == DELETED ? at : utf8_put(at, character);
    }
    return arena_commit(arena, (size_t)(at - start));
}

KERNEL(kernel_translate, texts,
       translate(TEXT_ARG(0), TEXT_ARG(1), TEXT_ARG(2), call->bound->prepared, call->arena))

static Str up_to_delimiter(Str text, Str delimiter, int64_t count)
{
    if (!delimiter.size || !count)
        return STR_EMPTY;
    if (count > 0) {
        size_t at = 0;
        for (; count; count--, at++) {
            size_t found = text_find(str_skip(text, at), delimiter);
            if (found == STR_NOT_FOUND)
                return text;
            at += found;
        }
        return str_slice(text, 0, at - 1);
    }
    for (size_t end = text.size; end >= delimiter.size; end--)
        if (text.data[end - 1] == delimiter.data[delimiter.size - 1] &&
            text_starts_alike(text.data + end - delimiter.size, delimiter.data, delimiter.size) &&
            !++count) {
            Str rest = str_skip(text, end - delimiter.size);
            utf8_take(&rest); /* Hive drops one character of the delimiter, however long it is. */
            return rest;
        }
    return text;
}

/* Hive takes the arguments in turn, and an empty text answers before a later NULL is seen. */
static bool substring_index(const Call *call, size_t row, Str *out)
{
    *out = STR_EMPTY;
    for (size_t i = 0; i < call->arg_count; i++) {
        TRY(!vector_is_null(&call->args[i], row));
        if (i < 2 && TEXT_ARG(i).size == 0)
            return true;
    }
    *out = up_to_delimiter(TEXT_ARG(0), TEXT_ARG(1), BIGINT_ARG(2));
    return true;
}

PARTIAL_KERNEL(kernel_substring_index, substring_index(call, row, &out->texts[row]))

static int64_t place_in_list(Str wanted, Str list)
{
    int64_t place = 1;
    for (Str item; str_split(&list, ',', &item); place++)
        if (text_equal(item, wanted))
            return place;
    return 0;
}

KERNEL(kernel_find_in_set, integers, place_in_list(TEXT_ARG(0), TEXT_ARG(1)))

static bool kernel_field(const Call *call, Vector *out)
{
    EACH_ROW {
        out->integers[row] = 0;
        for (size_t i = call->arg_count - 1; i && !vector_is_null(&call->args[0], row); i--)
            if (value_compare(call->args[0].type, VALUE_ARG(0), VALUE_ARG(i)) == 0)
                out->integers[row] = (int64_t)i;
    }
    return true;
}

/* Myers' method, in which a word holds a whole column of the table. `a` is 1 to 64 bytes. */
static int64_t short_edit_distance(Str a, Str b, uint64_t places[static 128])
{
    for (size_t i = 0; i < a.size; i++)
        places[(int)a.data[i]] |= UINT64_C(1) << i;
    uint64_t rises = UINT64_MAX, falls = 0;
    int64_t distance = (int64_t)a.size;
    for (size_t j = 0; j < b.size; j++) {
        uint64_t same = places[(int)b.data[j]] | falls;
        uint64_t diagonal = (((same & rises) + rises) ^ rises) | same;
        uint64_t gains = falls | ~(diagonal | rises), losses = diagonal & rises;
        distance += (int64_t)(gains >> (a.size - 1) & 1) - (int64_t)(losses >> (a.size - 1) & 1);
        gains = gains << 1 | 1;
        rises = losses << 1 | ~(diagonal | gains);
        falls = gains & diagonal;
    }
    for (size_t i = 0; i < a.size; i++)
        places[(int)a.data[i]] = 0;
    return distance;
}

static int64_t edit_distance(Str a, Str b, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    int32_t *characters = ARENA_UNINIT(arena, int32_t, a.size);
    int64_t *costs = ARENA_ARRAY(arena, int64_t, a.size + 1);
    size_t count = 0;
    for (; a.size; count++) {
        characters[count] = utf8_take(&a);
        costs[count + 1] = costs[count] + 1;
    }
    while (b.size) {
        int32_t character = utf8_take(&b);
        int64_t diagonal = costs[0]++;
        for (size_t i = 0; i < count; i++) {
            int64_t changed = diagonal + (characters[i] != character);
            diagonal = costs[i + 1];
            costs[i + 1] = MIN(changed, MIN(costs[i], diagonal) + 1);
        }
    }
    int64_t distance = costs[count];
    arena_release(arena, mark);
    return distance;
}

static bool kernel_levenshtein(const Call *call, Vector *out)
{
    uint64_t places[128] = {0};
    EACH_PRESENT_ROW {
        Str a = TEXT_ARG(0), b = TEXT_ARG(1);
        if (a.size * b.size > MOST_EDIT_STEPS)
            return fail(call->err, ERROR_DATA,
                        "levenshtein cannot compare texts as long as %zu and %zu bytes", a.size,
                        b.size);
        bool simple = a.size - 1 < 64 && str_is_ascii(a) && str_is_ascii(b);
        out->integers[row] =
            simple ? short_edit_distance(a, b, places) : edit_distance(a, b, call->arena);
    }
    return true;
}

static bool soundex(Str text, Arena *arena, Str *out)
{
    static const char codes[] =
        "0123012-02245501262301-202"; /* H and W do not part two consonants. */
    char *code = memset(arena_reserve(arena, 4), '0', 4), previous = 0;
    size_t size = 0;
    while (text.size && size < 4) {
        int32_t character = utf8_take(&text);
        TRY(character < 0x80);
        if (!ascii_is_letter((char)character))
            continue;
        char digit = codes[ascii_lower((char)character) - 'a'];
        if (!size)
            code[size++] = (char)(character & ~('a' - 'A'));
        else if (digit > '0' && digit != previous)
            code[size++] = digit;
        previous = (char)(digit == '-' ? previous : digit);
    }
    *out = arena_commit(arena, size ? 4 : 0);
    return true;
}

PARTIAL_KERNEL(kernel_soundex, soundex(TEXT_ARG(0), call->arena, &out->texts[row]))

/* clang-format off */
static const Function functions[] = {
    {"instr", "(string, string) -> int", kernel_instr, NULL_IF_ANY,
     "The position of the second in the first, from 1; 0 if it is not there.",
     {"instr('añejo', 'jo')", "4"}},
    {"locate", "(string, string[, int]) -> int", kernel_locate, NULL_CUSTOM,
     "The position of the first in the second, from a given one on.",
     {"locate('a', 'banana', 3)", "4"}, .aliases = "position"},
    {"replace", "(string, string, string) -> string", kernel_replace, NULL_IF_ANY,
     "Replaces every occurrence.", {"replace('a-b-c', '-', '')", "abc"},
     .flags = FUNCTION_CAN_FAIL},
    {"translate", "(string, string, string) -> string", kernel_translate, NULL_IF_ANY,
     "Replaces each character of one list by its partner in another, or removes it if it has none.",
     {"translate('1.234,5', ',.', '.')", "1234.5"}, prepare_translate},
    {"substring_index", "(string, string, int) -> string", kernel_substring_index, NULL_CUSTOM,
     "What comes before the nth delimiter, or for a negative n, after the nth from the end. "
     "As in Hive, the latter keeps all but the first character of a longer delimiter.",
     {"substring_index('a.b.c', '.', -2)", "b.c"}},
    {"find_in_set", "(string, string) -> int", kernel_find_in_set, NULL_IF_ANY,
     "Its place in a list with commas, or 0.", {"find_in_set('b', 'a,b,c')", "2"}},
    {"field", "(T, T...) -> int", kernel_field, NULL_CUSTOM,
     "The place of the first argument among the others, or 0.", {"field('b', 'a', 'b')", "2"}},
    {"levenshtein", "(string, string) -> int", kernel_levenshtein, NULL_IF_ANY,
     "How many characters must be added, removed or changed.",
     {"levenshtein('kitten', 'sitting')", "3"}, .flags = FUNCTION_CAN_FAIL},
    {"soundex", "(string) -> string", kernel_soundex, NULL_IF_ANY,
     "The code for how an English name sounds.", {"soundex('Ashcraft')", "A261"}},
};
/* clang-format on */

FAMILY(search_functions, "Searching");
