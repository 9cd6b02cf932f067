/* reading.h: reads fuzzed bytes as a table, and aborts if the vector levels disagree. */
#pragma once

#include <stdlib.h>

#include "base/simd.h"
#include "formats/reader.h"
#include "values/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct FuzzTable {
    const char *serde;
    const char *properties[7]; /* Keys and values. */
} FuzzTable;

typedef struct Transcript {
    Rejects rejects;
    Buffer text;
} Transcript;

static bool note_reject(Rejects *self, const Error *reason, Str record, UNUSED Error *err)
{
    Buffer *text = &((Transcript *)self)->text;
    buffer_append_cstr(text, reason->message);
    buffer_append(text, record);
    return true;
}

static void name_nothing(UNUSED void *context, UNUSED size_t record, UNUSED Str text,
                         UNUSED Error *err)
{
}

static void transcribe(Reading *reading, Arena *arena, Buffer *out)
{
    Error err;
    Batch batch;
    while (!reading_done(reading) && reading_next(reading, arena, &batch, NULL, &err)) {
        for (size_t i = 0; i < batch.column_count; i++) {
            Vector values = vector_decode(&batch.columns[i], batch.rows, arena);
            for (size_t row = 0; row < batch.rows; row++) {
                Value value = value_copy(values.type, vector_get(&values, row), arena);
                if (!value.is_null && !type_is_nested(values.type))
                    text_append(values.type, value, out);
                buffer_append_char(out, value.is_null ? '?' : ';');
            }
        }
    }
}

static void read_both_ways(const Reader *reader, Str bytes, Arena *arena, Buffer *out)
{
    Place place = {name_nothing};
    Str halves[] = {{bytes.data, bytes.size / 2}, str_skip(bytes, bytes.size / 2)};
    transcribe(reading_of_records(reader, halves, 2, place, arena), arena, out);
    char *copy = memory_zeroed(bytes.size + 1 + LINES_SLACK, 1);
    memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\n';
    Str lines = {copy, bytes.size + 1};
    Inspection seen = {0};
    Error err;
    bool fits = reader_inspect(reader, lines, arena, &seen, &err);
    buffer_printf(out, "%d %zu %zu", fits, seen.shape.width, reader_whole_records(reader, lines));
    transcribe(reading_of_lines(reader, lines, SIMD_CALL(survey_text)(lines),
                                (FileShape){4, seen.shape.header}, place, arena),
               arena, out);
    free(copy);
}

static void fuzz_table(const FuzzTable *table, bool like_hive, Str bytes)
{
    OWNED(Arena) arena = arena_new();
    const Type *number = type_of(TYPE_INT), *text = type_of(TYPE_STRING);
    Field members[] = {{"x", number}, {"y_z", type_array(arena, text)}};
    Field columns[] = {{"a", text},
                       {"b_c", number},
                       {"m", type_map(arena, text, type_of(TYPE_DOUBLE))},
                       {"s", type_nested(arena, TYPE_STRUCT, members, 2)}};
    static const WantedColumn wanted[] = {{3}, {0}, {1}, {2}};
    Properties properties = {0};
    for (const char *const *pair = table->properties; *pair; pair += 2)
        properties_set(&properties, arena, pair[0], pair[1]);
    Transcript transcript = {{note_reject}};
    Runtime runtime = {.bad_records = like_hive ? BAD_RECORDS_HIVE : BAD_RECORDS_REJECT,
                       .rejects = like_hive ? NULL : &transcript.rejects};
    ReadRequest request = {table->serde, &properties, columns, 4, wanted, 4, &runtime};
    OWNED(Reader) reader = NULL;
    Error err;
    if (!reader_new(&request, &reader, &err))
        abort();
    SimdLevel best = simd_level;
    read_both_ways(reader, bytes, arena, &transcript.text);
    size_t size = transcript.text.size;
    simd_level = SIMD_PLAIN;
    read_both_ways(reader, bytes, arena, &transcript.text);
    simd_level = best;
    Str both = buffer_str(&transcript.text);
    if (!str_equal((Str){both.data, size}, str_skip(both, size)))
        abort();
    buffer_free(&transcript.text);
}
