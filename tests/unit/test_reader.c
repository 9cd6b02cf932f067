#include "unit.h"

#include <csv.h>

#include "formats/reader.h"
#include "formats/survey.h"

#define LAZY "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
#define MULTI "org.apache.hadoop.hive.serde2.MultiDelimitSerDe"
#define OPENCSV "org.apache.hadoop.hive.serde2.OpenCSVSerde"
#define JSON "org.apache.hadoop.hive.serde2.JsonSerDe"

#define WIDTH 3
#define ROUNDS 400

static SimdLevel best_level;

__attribute__((constructor(1000))) static void note_level(void)
{
    best_level = simd_level;
}

#define FOR_EACH_LEVEL                                                                             \
    for (int level = 0; simd_level = MIN(level, (int)best_level), level <= (int)best_level; level++)

/* Three STRING columns; `pairs` are keys and values, ending in NULL. */
static Reader *open_reader(const char *serde, BadRecords mode, const char *const *pairs)
{
    static const WantedColumn wanted[WIDTH] = {{0}, {1}, {2}};
    Field *columns = ARENA_ARRAY(test_arena, Field, WIDTH);
    for (size_t i = 0; i < WIDTH; i++)
        columns[i] = (Field){arena_printf(test_arena, "c%zu", i), type_of(TYPE_STRING)};
    Properties *properties = ARENA_NEW(test_arena, Properties);
    for (; *pairs; pairs += 2)
        properties_set(properties, test_arena, pairs[0], pairs[1]);
    Runtime *runtime = ARENA_NEW(test_arena, Runtime);
    runtime->bad_records = mode;
    ReadRequest request = {serde, properties, columns, WIDTH, wanted, WIDTH, runtime};
    Reader *reader = NULL;
    assert_ok(reader_new(&request, &reader, &test_error));
    return reader;
}

#define PAIRS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void name_record(UNUSED void *context, size_t record, UNUSED Str text, Error *err)
{
    error_set_context(err, "record %zu", record);
}

static const Place place = {name_record};

static void show_field(Buffer *out, Value value)
{
    buffer_printf(out, value.is_null ? "NULL" : "<%.*s>", STR_ARG(value.text));
}

/* Each row as "<a><b>NULL;", and then any error. */
static const char *show_reading(Reading *reading)
{
    SCOPED_BUFFER out = {0};
    while (!reading_done(reading)) {
        Batch batch;
        if (!reading_next(reading, test_arena, &batch, NULL, &test_error)) {
            buffer_append_cstr(&out, test_error.message);
            break;
        }
        for (size_t row = 0; row < batch.rows; row++) {
            for (size_t i = 0; i < batch.column_count; i++)
                show_field(&out, vector_get(&batch.columns[i], row));
            buffer_append_char(&out, ';');
        }
    }
    return arena_cstr(test_arena, buffer_str(&out));
}

/* What lies past the end must not count, so it is made to look as if it did. */
static Str with_slack(Str text)
{
    char *copy = arena_bytes(test_arena, text.size + LINES_SLACK);
    memcpy(copy, text.data, text.size);
    for (size_t i = 0; i < LINES_SLACK; i++)
        copy[text.size + i] = "\n,\"|\\\x80"[i % 6];
    return (Str){copy, text.size};
}

static const char *show_lines(const Reader *reader, Str lines)
{
    return show_reading(reading_of_lines(reader, with_slack(lines), SIMD_CALL(survey_text)(lines),
                                         (FileShape){WIDTH}, place, test_arena));
}

static void append_random(Buffer *out, const char *alphabet, size_t most, uint64_t *seed)
{
    for (size_t count = test_random(seed) % (most + 1); count; count--)
        buffer_append_char(out, alphabet[test_random(seed) % strlen(alphabet)]);
}

TEST(survey_agrees_with_the_scalar_checks_at_every_level)
{
    static const char *const parts[] = {"a",
                                        "é",
                                        "€",
                                        "😀",
                                        "\r",
                                        "\n",
                                        "abcdefghijklmnopqrstuvwxyz",
                                        "\xED\x9F\xBF",
                                        "\xF4\x8F\xBF\xBF",
                                        "\x80",
                                        "\xC3",
                                        "\xC0\xAF",
                                        "\xE0\x9F\xBF",
                                        "\xED\xA0\x80",
                                        "\xF0\x8F\xBF\xBF",
                                        "\xF4\x90\x80\x80",
                                        "\xF0\x9F\x98",
                                        "\xF5\x80\x80\x80"};
    uint64_t seed = 1;
    for (int round = 0; round < 20 * ROUNDS; round++) {
        SCOPED_BUFFER text = {0};
        size_t count = test_random(&seed) % 80, odd_one = test_random(&seed) % (count + 1),
               ends = 0;
        for (size_t i = 0; i <= count; i++)
            buffer_append_cstr(&text,
                               parts[test_random(&seed) % (i == odd_one ? COUNT_OF(parts) : 9)]);
        Str bytes = with_slack(buffer_str(&text));
        for (size_t i = 0; i < bytes.size; i++)
            ends += bytes.data[i] == '\r' ||
                    (bytes.data[i] == '\n' && (i == 0 || bytes.data[i - 1] != '\r'));
        FOR_EACH_LEVEL
        {
            Survey survey = SIMD_CALL(survey_text)(bytes);
            assert_int_equal(SIMD_CALL(is_utf8)(bytes), str_valid_utf8(bytes) == bytes.size);
            assert_int_equal(survey.ascii, ascii_prefix(bytes) == bytes.size);
            assert_int_equal(survey.has_cr, memchr(bytes.data, '\r', bytes.size) != NULL);
            assert_int_equal(SIMD_CALL(count_line_ends)(bytes), ends);
            assert_int_equal(survey.line_ends, ends);
        }
    }
}

/* LazySimpleSerDe's rules, a byte at a time. */
static void show_lazy_line(Str line, Str delimiter, bool escaped, Buffer *out)
{
    size_t at = 0;
    for (size_t column = 0; column < WIDTH; column++) {
        SCOPED_BUFFER text = {0};
        size_t start = at;
        for (; at < line.size && !str_starts_with(str_skip(line, at), delimiter); at++) {
            bool escape = escaped && line.data[at] == '\\' && at + 1 < line.size;
            at += escape;
            buffer_append_char(&text,
                               (char)(escape && line.data[at] == 'n' ? '\n' : line.data[at]));
        }
        bool is_null = start > line.size || str_equal(str_slice(line, start, at), STR("\\N"));
        show_field(out, (Value){.text = buffer_str(&text), .is_null = is_null});
        at += delimiter.size;
    }
    buffer_append_char(out, ';');
}

static void check_lazy(const Reader *reader, Str delimiter, bool escaped, const char *alphabet)
{
    static const char *const endings[] = {"\n", "\n", "\r\n", "\r"};
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        SCOPED_BUFFER text = {0}, expected = {0};
        for (size_t lines = round % 50 ? 1 + test_random(&seed) % 30 : 1500; lines; lines--) {
            size_t start = text.size;
            append_random(&text, alphabet, round % 3 ? 12 : 200, &seed);
            if (text.size == start && start && text.data[start - 1] == '\r')
                buffer_append_char(&text, 'x');
            show_lazy_line(str_skip(buffer_str(&text), start), delimiter, escaped, &expected);
            buffer_append_cstr(&text, endings[round % 2 ? 0 : test_random(&seed) % 4]);
        }
        FOR_EACH_LEVEL
        assert_string_equal(show_lines(reader, buffer_str(&text)), buffer_cstr(&expected));
    }
}

TEST(delimited_text_splits_as_byte_by_byte_at_every_level)
{
    OWNED(Reader) reader = open_reader(LAZY, BAD_RECORDS_HIVE, PAIRS("field.delim", "|"));
    check_lazy(reader, STR("|"), false, "ab||\\N");
}

TEST(escaped_text_splits_as_byte_by_byte_at_every_level)
{
    OWNED(Reader) reader =
        open_reader(LAZY, BAD_RECORDS_HIVE, PAIRS("field.delim", "|", "escape.delim", "\\"));
    check_lazy(reader, STR("|"), true, "an|\\\\\\N");
}

TEST(a_long_delimiter_matches_from_the_left_with_no_overlap)
{
    static const char *const delimiters[] = {"||", "|a|", "a|", "|||||"};
    for (size_t i = 0; i < COUNT_OF(delimiters); i++) {
        OWNED(Reader) reader =
            open_reader(MULTI, BAD_RECORDS_HIVE, PAIRS("field.delim", delimiters[i]));
        check_lazy(reader, str_of(delimiters[i]), false, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaabbb|||||");
        check_lazy(reader, str_of(delimiters[i]), false, "a|||");
    }
}

static void libcsv_field(void *data, size_t size, void *out)
{
    show_field(out, (Value){.text = {data ? data : "", size}, .is_null = !data});
}

static void libcsv_row(UNUSED int ending, void *out)
{
    buffer_append_char(out, ';');
}

static int no_spaces(UNUSED unsigned char c)
{
    return 0;
}

static const char *show_by_libcsv(Str text)
{
    SCOPED_BUFFER out = {0};
    struct csv_parser parser;
    assert_int_equal(csv_init(&parser, CSV_EMPTY_IS_NULL), 0);
    csv_set_space_func(&parser, no_spaces);
    assert_int_equal(csv_parse(&parser, text.data, text.size, libcsv_field, libcsv_row, &out),
                     text.size);
    csv_free(&parser);
    return arena_cstr(test_arena, buffer_str(&out));
}

/* Notes in `ends` where each record ends. */
static Str random_csv(uint64_t *seed, size_t rows, size_t *ends)
{
    SCOPED_BUFFER text = {0};
    size_t most = test_random(seed) % 2 ? 6 : 90;
    for (size_t field = 0; field < rows * WIDTH; field++) {
        SCOPED_BUFFER value = {0};
        size_t style = test_random(seed) % 16;
        append_random(&value, style < 8 ? "ab ,\"\n\r" : style == 8 ? "a\"" : "ab", most, seed);
        buffer_append_cstr(&text, style < 8 ? "\"" : style == 8 ? "x" : "");
        buffer_append_replacing(&text, buffer_str(&value), STR("\""),
                                style < 8 ? STR("\"\"") : STR("\""));
        buffer_append_cstr(&text, style < 8 ? "\"" : "");
        buffer_append_cstr(&text, field % WIDTH < WIDTH - 1 ? ","
                                  : test_random(seed) % 2   ? "\n"
                                                            : "\r\n");
        ends[field / WIDTH] = text.size;
    }
    return with_slack(buffer_str(&text));
}

TEST(csv_gives_what_libcsv_gives_at_every_level)
{
    OWNED(Reader) reader = open_reader("csv", BAD_RECORDS_FAIL, PAIRS(NULL));
    uint64_t seed = 3;
    static size_t ends[1500];
    for (int round = 0; round < ROUNDS; round++) {
        Str text = random_csv(&seed, round % 50 ? 20 : COUNT_OF(ends), ends);
        FOR_EACH_LEVEL
        assert_string_equal(show_lines(reader, text), show_by_libcsv(text));
    }
}

TEST(csv_is_cut_between_records_wherever_a_piece_ends)
{
    OWNED(Reader) reader = open_reader("csv", BAD_RECORDS_FAIL, PAIRS(NULL));
    uint64_t seed = 4;
    for (int round = 0; round < ROUNDS / 4; round++) {
        size_t ends[8], whole = 0, next = 0;
        Str text = random_csv(&seed, COUNT_OF(ends), ends);
        for (size_t size = 1; size <= text.size; size++) {
            whole = size == ends[next] ? ends[next++] : whole;
            if (text.data[size - 1] != '\n')
                continue;
            FOR_EACH_LEVEL
            assert_int_equal(reader_whole_records(reader, with_slack((Str){text.data, size})),
                             whole);
        }
    }
}

TEST(opencsv_escapes_are_read_alike_wherever_they_fall_in_a_block)
{
    OWNED(Reader) reader = open_reader(OPENCSV, BAD_RECORDS_FAIL, PAIRS(NULL));
    for (int pad = 0; pad < 140; pad++) {
        Str line =
            str_of(arena_printf(test_arena, "%0*d,\"a\\\\\\\",\\t\",\"\\\\\"\n", pad + 1, 0));
        FOR_EACH_LEVEL
        assert_string_equal(show_lines(reader, line),
                            arena_printf(test_arena, "<%0*d><a\\\",\\t><\\>;", pad + 1, 0));
    }
}

TEST(opencsv_has_hives_oddities_when_hive_is_imitated)
{
    OWNED(Reader) reader = open_reader(OPENCSV, BAD_RECORDS_HIVE, PAIRS(NULL));
    assert_string_equal(
        show_lines(reader,
                   STR("a, \"b\",c\na,\"b\" ,x\n\"a\"b\nab\"cd\"ef\n1,\"open\n\n\\N,\"C:\\t\"\n")),
        "<a><b><c>;<a><b\" ><x>;<ab>NULLNULL;<abcd\"ef>NULLNULL;<1>NULLNULL;NULLNULLNULL;"
        "<N><C:t>NULL;");
}

static const char *show_records(const Reader *reader, const char *const *texts)
{
    ARRAY(Str) records = {0};
    for (; *texts; texts++)
        ARRAY_PUSH(test_arena, &records, str_of(*texts));
    return show_reading(
        reading_of_records(reader, records.items, records.count, place, test_arena));
}

TEST(a_framed_record_is_one_row_even_if_it_holds_line_breaks)
{
    OWNED(Reader) lazy = open_reader(LAZY, BAD_RECORDS_FAIL, PAIRS("field.delim", ","));
    OWNED(Reader) csv = open_reader(OPENCSV, BAD_RECORDS_FAIL, PAIRS(NULL));
    OWNED(Reader) json = open_reader(JSON, BAD_RECORDS_FAIL, PAIRS(NULL));
    FOR_EACH_LEVEL
    {
        assert_string_equal(show_records(lazy, PAIRS("a\n,b,c\r", "\n,\\N,", "1,2")),
                            "<a\n><b><c\r>;<\n>NULL<>;"
                            "record 2: the record has 2 fields, but the table has 3");
        assert_string_equal(show_records(csv, PAIRS("a\n,\"b\n\",c", "1,2,\"3", "4\",5,6")),
                            "<a\n><b\n><c>;record 1: the field \"3 has no closing quote");
        assert_string_equal(show_records(json, PAIRS("{\n \"c1\": 1\n}\n", "{}", "")),
                            "NULL<1>NULL;NULLNULLNULL;record 2: \"\" is not a JSON object");
    }
}

static bool accept_reject(UNUSED Rejects *self, UNUSED const Error *reason, UNUSED Str record,
                          UNUSED Error *err)
{
    return true;
}

TEST(each_row_says_which_record_it_came_from)
{
    Runtime runtime = {.bad_records = BAD_RECORDS_REJECT, .rejects = &(Rejects){accept_reject}};
    Field column = {"n", type_of(TYPE_INT)};
    ReadRequest request = {LAZY, &(Properties){0}, &column, 1, &(WantedColumn){0, true},
                           1,    &runtime};
    OWNED(Reader) reader = NULL;
    assert_ok(reader_new(&request, &reader, &test_error));
    Str records[2000];
    for (size_t i = 0; i < COUNT_OF(records); i++)
        records[i] = str_of(arena_printf(test_arena, i % 4 ? "%zu" : "x%zu", i));
    Reading *reading = reading_of_records(reader, records, COUNT_OF(records), place, test_arena);
    size_t rows = 0;
    for (Batch batch; !reading_done(reading); rows += batch.rows) {
        const uint32_t *origins;
        assert_ok(reading_next(reading, test_arena, &batch, &origins, &test_error));
        for (size_t row = 0; row < batch.rows; row++)
            assert_int_equal(batch.columns[0].integers[row], origins[row]);
    }
    assert_int_equal(rows, 1500);
    assert_int_equal(runtime.counters.rows_rejected, 500);
}

TEST(json_keys_are_found_in_any_order_and_spacing_at_every_level)
{
    static const char *const spellings[] = {
        "\"c%d\":", " \"C%d\" : ", "\"\\u0063%d\":", "\"_col%d\":"};
    OWNED(Reader) reader = open_reader(JSON, BAD_RECORDS_FAIL, PAIRS(NULL));
    SCOPED_BUFFER text = {0}, expected = {0};
    uint64_t seed = 5;
    for (int row = 0; row < 3000; row++) {
        int first = (int)(test_random(&seed) % WIDTH),
            count = (int)(test_random(&seed) % (WIDTH + 1));
        buffer_printf(&text, "{\"stray%d\":[{\"c0\":1}]", (int)(test_random(&seed) % 300));
        for (int i = 0; i < count; i++) {
            const char *spelling = spellings[test_random(&seed) % 16 ? 0 : 1 + row % 3];
            char digit[] = {(char)('0' + (first + i) % WIDTH), '\0'};
            buffer_append_char(&text, ',');
            buffer_append_replacing(&text, str_of(spelling), STR("%d"), str_of(digit));
            buffer_printf(&text, "%d.%s", row, digit);
        }
        buffer_append_cstr(&text, "}\n");
        for (int column = 0; column < WIDTH; column++)
            buffer_printf(&expected, (column - first + WIDTH) % WIDTH < count ? "<%d.%d>" : "NULL",
                          row, column);
        buffer_append_char(&expected, ';');
    }
    FOR_EACH_LEVEL
    assert_string_equal(show_lines(reader, buffer_str(&text)), buffer_cstr(&expected));
}
