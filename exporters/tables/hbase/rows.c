#include "tables/hbase/rows.h"

#include "formats/map_keys.h"
#include "tables/hbase/page.h"

/* A column of the scan that is one cell. */
typedef struct Slot {
    Str family, qualifier;
    size_t column;
    bool same_as_next; /* Two columns may map one cell. */
} Slot;

struct HbaseDecoder {
    const TableDef *table;
    const HbaseMapping *mapping;
    const FieldRules *rules;
    const Scan *scan;
    ARRAY(Slot) slots; /* In the order in which HBase sends cells. */
};

/* What one call of hbase_decoder_read() works with. */
typedef struct Decoding {
    const HbaseDecoder *decoder;
    const Str *rows;
    BadRows bad;
} Decoding;

static int compare_slots(const void *left, const void *right)
{
    const Slot *a = left, *b = right;
    int order = str_compare(a->family, b->family);
    return order ? order : str_compare(a->qualifier, b->qualifier);
}

const HbaseDecoder *hbase_decoder_new(const TableDef *table, const HbaseMapping *mapping,
                                      const FieldRules *rules, const Scan *scan, Arena *arena)
{
    HbaseDecoder *decoder = ARENA_NEW(arena, HbaseDecoder);
    *decoder = (HbaseDecoder){table, mapping, rules, scan};
    for (size_t i = 0; i < scan->column_count; i++) {
        const HbaseColumn *column = &mapping->columns[scan->columns[i].index];
        if (column->target != TARGET_CELL)
            continue;
        /* Joined as in a cell, so that one comparison tells whether a cell is this one. */
        SCOPED_BUFFER joined = {0};
        buffer_append(&joined, column->family);
        buffer_append(&joined, column->qualifier);
        Str name = arena_copy(arena, buffer_str(&joined));
        Str family = str_slice(name, 0, column->family.size),
            qualifier = str_skip(name, family.size);
        ARRAY_PUSH(arena, &decoder->slots, (Slot){family, qualifier, i});
    }
    Slot *slots = decoder->slots.items;
    if (slots)
        qsort(slots, decoder->slots.count, sizeof(Slot), compare_slots);
    for (size_t i = 1; slots && i < decoder->slots.count; i++)
        slots[i - 1].same_as_next = compare_slots(&slots[i - 1], &slots[i]) == 0;
    return decoder;
}

static inline bool slot_is(const Slot *slot, const HbaseCell *cell)
{
    return slot->family.size == cell->family.size && slot->qualifier.size == cell->qualifier.size &&
           memcmp(slot->family.data, cell->family.data, cell->family.size + cell->qualifier.size) ==
               0;
}

static const Slot *find_slot(const HbaseDecoder *decoder, const HbaseCell *cell)
{
    const Slot *slots = decoder->slots.items;
    const Slot *slot = bsearch(&(Slot){cell->family, cell->qualifier}, slots, decoder->slots.count,
                               sizeof(Slot), compare_slots);
    while (slot && slot > slots && slot[-1].same_as_next)
        slot--;
    return slot;
}

/* In a row that has every column, each cell belongs to the slot after the last one's. */
static void spread_cells(const HbaseDecoder *decoder, Str cells, size_t row, FieldTexts *columns)
{
    const Slot *expected = decoder->slots.items, *end = expected + decoder->slots.count;
    while (cells.size) {
        HbaseCell cell = hbase_take_cell(&cells);
        const Slot *slot = LIKELY(expected < end && slot_is(expected, &cell))
                               ? expected
                               : find_slot(decoder, &cell);
        if (!slot)
            continue;
        do {
            columns[slot->column].texts[row] = cell.value;
            columns[slot->column].nulls[row] = false;
        } while (slot++->same_as_next);
        expected = slot;
    }
}

static Value number_of_bytes(const Type *type, const char *bytes, size_t size)
{
    uint64_t bits = big_endian(bytes, size);
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    Value value = {.integer = (int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size)};
    if (type->kind == TYPE_BOOLEAN)
        value = (Value){.flag = bits != 0};
    if (type->kind == TYPE_FLOAT)
        value.real = narrow.real;
    return value; /* A double's bits are already in place. */
}

static bool read_binary(const FieldRules *rules, const Type *type, Str bytes, Value *out,
                        Error *err)
{
    size_t size = mapping_binary_size(type);
    /* Hive takes even the smallint whose bytes spell the marker for NULL. */
    bool is_marker = str_equal(bytes, rules->lazy.null_marker);
    *out = VALUE_NULL;
    if (rules->like_hive && is_marker)
        return true;
    if (!size) /* BINARY */
        *out = (Value){.text = bytes};
    else if (rules->like_hive ? bytes.size >= size : bytes.size == size)
        *out = number_of_bytes(type, bytes.data, size);
    if (!out->is_null || rules->like_hive || is_marker || !bytes.size)
        return true;
    fail(err, ERROR_DATA, "\"%s\" has %zu bytes, and a binary %s has %zu", str_show(bytes).text,
         bytes.size, type_show(type).text, size);
    return error_hint(err, "Declare the type that wrote it, or map it with #s if it is text.");
}

static bool read_item(const FieldRules *rules, const Type *type, bool binary, Str bytes,
                      Arena *arena, Value *out, Error *err)
{
    if (binary)
        return read_binary(rules, type, bytes, out, err);
    TRY(field_of_lazy(rules, type, bytes, arena, out, err));
    return out->is_null || field_to_value(rules, type, out->text, HBASE_MAP_LEVEL, arena, out, err);
}

static bool read_map(const HbaseDecoder *decoder, const HbaseColumn *column, Str cells,
                     Arena *arena, Value *out, Error *err)
{
    const FieldRules *rules = decoder->rules;
    const Type *type = column->field->type;
    ARRAY(Value) items = {0};
    while (cells.size) {
        HbaseCell cell = hbase_take_cell(&cells);
        if (!str_equal(cell.family, column->family) ||
            !str_starts_with(cell.qualifier, column->qualifier) ||
            (rules->like_hive && !cell.value.size))
            continue;
        Str name =
            str_skip(cell.qualifier, decoder->mapping->hides_prefixes ? column->qualifier.size : 0);
        Value key, value;
        if (!read_item(rules, type->fields[0].type, column->binary_keys, name, arena, &key, err) ||
            !read_item(rules, type->fields[1].type, column->binary, cell.value, arena, &value, err))
            return error_context(err, "qualifier \"%s\"", str_show(cell.qualifier).text);
        ARRAY_PUSH(arena, &items, key);
        ARRAY_PUSH(arena, &items, value);
    }
    TRY(map_keys_settle(type, column->family, rules->like_hive ? MAP_LAST_WINS : MAP_REFUSE,
                        items.items, &items.count, arena, err));
    *out = (Value){.list = {items.items, items.count}};
    return true;
}

static bool read_time(const Type *type, Str cells, Value *out, Error *err)
{
    const int64_t year_10000 = 253402300800000;
    int64_t newest = 0;
    while (cells.size) {
        int64_t time = hbase_take_cell(&cells).time;
        newest = MAX(newest, time);
    }
    *out = (Value){.integer = newest};
    if (type->kind == TYPE_BIGINT)
        return true;
    out->wide = timestamp_make(newest / 1000, (uint32_t)(newest % 1000) * 1000000);
    if (newest < year_10000)
        return true;
    fail(err, ERROR_DATA, "the cell's time, as milliseconds, is after the year 9999");
    return error_hint(err, "Declare the column BIGINT.");
}

static bool read_value(const Decoding *decoding, const HbaseColumn *column, FieldTexts fields,
                       size_t row, Value *out, Error *err)
{
    const Type *type = column->field->type;
    *out = VALUE_NULL;
    if (column->target == TARGET_MAP)
        return read_map(decoding->decoder, column, decoding->rows[row], decoding->bad.arena, out,
                        err);
    if (column->target == TARGET_TIMESTAMP)
        return read_time(type, decoding->rows[row], out, err);
    return fields.nulls[row] ||
           read_binary(decoding->decoder->rules, type, fields.texts[row], out, err);
}

static Vector read_values(Decoding *decoding, const HbaseColumn *column, FieldTexts fields)
{
    BadRows *bad = &decoding->bad;
    Vector vector = vector_new_nullable(column->field->type, bad->rows, bad->arena);
    for (size_t row = 0; row < bad->rows; row++) {
        Value value;
        Error err;
        if (!read_value(decoding, column, fields, row, &value, &err)) {
            bad_rows_add_value(bad, row, column->field->name, &err);
            value = VALUE_NULL;
        }
        vector_set(&vector, row, value);
    }
    return vector;
}

static void unescape_texts(Decoding *decoding, const Field *field, FieldTexts *fields)
{
    for (size_t row = 0; row < decoding->bad.rows; row++) {
        Value value;
        Error err;
        if (fields->nulls[row])
            continue;
        if (!field_of_lazy(decoding->decoder->rules, field->type, fields->texts[row],
                           decoding->bad.arena, &value, &err)) {
            bad_rows_add_value(&decoding->bad, row, field->name, &err);
            value = (Value){.text = STR_EMPTY, .is_null = true};
        }
        fields->texts[row] = value.text;
        fields->nulls[row] = value.is_null;
    }
    fields->marked = false;
}

static Vector read_column(Decoding *decoding, const ScanColumn *wanted, FieldTexts fields)
{
    const FieldRules *rules = decoding->decoder->rules;
    const HbaseColumn *column = &decoding->decoder->mapping->columns[wanted->index];
    for (size_t row = 0; column->target == TARGET_KEY && row < decoding->bad.rows; row++) {
        fields.texts[row] = hbase_row_key(decoding->rows[row]);
        fields.nulls[row] = false;
    }
    if (column->binary || column->target == TARGET_MAP || column->target == TARGET_TIMESTAMP)
        return read_values(decoding, column, fields);
    if (rules->lazy.escaped)
        unescape_texts(decoding, column->field, &fields);
    if (!memchr(fields.nulls, true, decoding->bad.rows))
        fields.nulls = NULL;
    return fields_to_vector(rules, column->field, wanted->computed, fields, &decoding->bad);
}

/* Hints about files would mislead here: bytes that are no text were most likely never meant as one.
 */
static Str describe_row(void *context, size_t row, Error *reason)
{
    const Decoding *decoding = context;
    const TableDef *table = decoding->decoder->table;
    Str key = hbase_row_key(decoding->rows[row]);
    if (strstr(reason->message, "not valid UTF-8"))
        error_set_hint(reason, "For raw bytes, declare the column BINARY and map it with #b.");
    else if (!strstr(reason->hint, "#") && strstr(reason->message, "\\x"))
        error_set_hint(reason, "If the value is stored as bytes, map it with #b.");
    error_set_context(reason, "table \"%s.%s\": row \"%s\"", table->database, table->name,
                      str_show(key).text);
    return key;
}

static FieldTexts absent_fields(size_t rows, Arena *arena)
{
    FieldTexts fields = {ARENA_UNINIT(arena, Str, rows), ARENA_UNINIT(arena, bool, rows),
                         .marked = true};
    for (size_t row = 0; row < rows; row++)
        fields.texts[row] = STR_EMPTY;
    memset(fields.nulls, true, rows);
    return fields;
}

bool hbase_decoder_read(const HbaseDecoder *decoder, const Str *rows, size_t count,
                        Runtime *runtime, Arena *scratch, Batch *out, Error *err)
{
    const Scan *scan = decoder->scan;
    Decoding decoding = {decoder, rows, bad_rows_new(count, scratch)};
    FieldTexts *columns = ARENA_UNINIT(scratch, FieldTexts, scan->column_count);
    for (size_t i = 0; i < scan->column_count; i++)
        columns[i] = absent_fields(count, scratch);
    for (size_t row = 0; decoder->slots.count && row < count; row++)
        spread_cells(decoder, rows[row], row, columns);
    *out = batch_new(scan->column_count, count, scratch);
    for (size_t i = 0; i < scan->column_count; i++)
        out->columns[i] = read_column(&decoding, &scan->columns[i], columns[i]);
    const uint32_t *kept;
    return bad_rows_settle(&decoding.bad, describe_row, &decoding, runtime, out, &kept, err);
}
