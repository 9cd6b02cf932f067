/* Counting, case and encodings, against plain loops and the C library. */
#include "unit.h"

#include <iconv.h>

#include "values/encoding.h"
#include "values/unicode.h"

static Str random_text(const char *const *pieces, size_t count, size_t most, uint64_t *seed)
{
    SCOPED_BUFFER text = {0};
    for (size_t left = test_random(seed) % (most + 1); left; left--)
        buffer_append_cstr(&text, pieces[test_random(seed) % count]);
    return arena_copy(test_arena, buffer_str(&text));
}

TEST(characters_are_counted_and_cut_as_a_walk_over_the_bytes_does)
{
    static const char *const pieces[] = {"a", " ", "é", "東", "😀", "\x80", "\xE6"};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        Str text = random_text(pieces, COUNT_OF(pieces), 30, &seed);
        size_t count = 0;
        for (size_t at = 0; at < text.size; at++)
            if (!utf8_continues(text.data[at]))
                assert_int_equal(utf8_prefix(text, count++).size, at);
        assert_int_equal(utf8_count(text), count);
        assert_int_equal(utf8_prefix(text, count).size, text.size);
    }
}

TEST(a_character_changes_case_alike_each_time_but_for_a_final_sigma)
{
    Str text = arena_copy(test_arena, STR("Größe ΟΔΟΣ ΣΟΣ. İz ŉ 東😀𐐀"));
    for (int round = 0; round < 2; round++) {
        assert_str(utf8_lower(text, test_arena), "größe οδος σος. i̇z ŉ 東😀𐐨");
        assert_str(utf8_upper(text, test_arena), "GRÖSSE ΟΔΟΣ ΣΟΣ. İZ ʼN 東😀𐐀");
    }
}

/* Returns how much it took. */
static size_t ask_libc(const char *to, const char *from, Str text, Buffer *out)
{
    iconv_t descriptor = iconv_open(to, from);
    size_t left = text.size, room = 4 * text.size + 16;
    char *next = (char *)text.data, *end = buffer_reserve(out, room);
    iconv(descriptor, &next, &left, &end, &room);
    iconv(descriptor, NULL, NULL, &end, &room);
    iconv_close(descriptor);
    out->size = (size_t)(end - out->data);
    return text.size - left;
}

static void assert_converts_as_libc(const Encoding *encoding, bool to_utf8, Str text, Buffer *out)
{
    OWNED(Converter) converter = (to_utf8 ? converter_to_utf8 : converter_from_utf8)(encoding);
    SCOPED_BUFFER expected = {0};
    const char *name = encoding->iconv_name;
    assert_int_equal(converter_run(converter, text, out),
                     ask_libc(to_utf8 ? "UTF-8" : name, to_utf8 ? name : "UTF-8", text, &expected));
    assert_true(str_equal(buffer_str(out), buffer_str(&expected)));
}

TEST(text_converts_as_one_call_of_iconv_converts_it)
{
    static const struct {
        const char *name, *pieces[6];
    } cases[] = {
        {"ISO-8859-1", {"a", "words and more words ", "é", "ß", "¿", "€"}},
        {"Shift_JIS", {"a", "words and more words ", "東京", "ｱ", "表ソ", "é"}},
        {"EUC-JP", {"a", "東京", "ｱ", "é", "あ", "😀"}},
        {"GB18030", {"a", "中文", "😀", "ß", "€", "\xE4"}},
        {"BIG5-HKSCS", {"a", "中文", "Ê̄", "Ê", "功", "😀"}},
    };
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Encoding *encoding;
        Error err;
        assert_true(encoding_find(cases[i].name, test_arena, &encoding, &err));
        for (int round = 0; round < 300; round++) {
            SCOPED_BUFFER stored = {0};
            SCOPED_BUFFER back = {0};
            /* The last piece does not convert, so long texts go without it. */
            bool is_long = round % 10 == 0;
            Str text = random_text(cases[i].pieces, 6 - is_long, is_long ? 20000 : 12, &seed);
            assert_converts_as_libc(encoding, false, text, &stored);
            stored.size -= stored.size && round % 3 == 0;
            assert_converts_as_libc(encoding, true, buffer_str(&stored), &back);
        }
    }
}
