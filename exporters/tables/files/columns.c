#include "tables/files/columns.h"

#include "formats/survey.h"
#include "values/text.h"

ScanColumns scan_columns_new(const Listing *listing, const Scan *scan)
{
    WantedColumn *wanted = ARENA_ARRAY(listing->arena, WantedColumn, scan->column_count);
    size_t *slots = ARENA_ARRAY(listing->arena, size_t, scan->column_count), count = 0;
    for (size_t i = 0; i < scan->column_count; i++) {
        ScanColumn column = scan->columns[i];
        if (column.index >= table_data_columns(listing->table))
            continue;
        while (slots[i] < count && wanted[slots[i]].index != column.index)
            slots[i]++;
        count += slots[i] == count;
        wanted[slots[i]].index = column.index;
        wanted[slots[i]].computed |= column.computed;
    }
    return (ScanColumns){listing, scan, wanted, count, slots};
}

/* Counts on from the last bad row, since a whole chunk may be rejected. */
typedef struct LineCounter {
    TableFile file;
    const char *at;
    uint64_t line;
    Arena *scratch;
} LineCounter;

static void name_line(void *context, UNUSED size_t record, Str text, Error *err)
{
    LineCounter *counter = context;
    counter->line +=
        SIMD_CALL(count_line_ends)((Str){counter->at, (size_t)(text.data - counter->at)});
    counter->at = text.data;
    error_set_place(err,
                    (Location){table_file_path(counter->file, counter->scratch), counter->line});
}

static bool can_stay_printed(const Type *type)
{
    return type_is_number(type) || type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP;
}

static bool repeat_constant(const ScanColumns *columns, TableFile file, ScanColumn column,
                            size_t rows, Arena *arena, Vector *out, Error *err)
{
    const TableDef *table = columns->listing->table;
    const Type *type = table->columns.items[column.index].type;
    size_t level = column.index - table_data_columns(table);
    Value value = {0};
    if (level < table->partition_columns)
        TRY(partition_value(columns->listing, file.folder->partition, level, arena, &value, err));
    else
        value.text = str_of(table_file_path(file, arena));
    bool printed = !column.computed && !value.is_null && can_stay_printed(type);
    if (printed)
        value.text = text_print(type, value, arena);
    *out = vector_repeat(printed ? type_of(TYPE_STRING) : type, value, rows, arena);
    out->type = type;
    out->printed = printed;
    return true;
}

static bool emit_batch(const ScanColumns *columns, TableFile file, const Batch *read,
                       Worker *worker, Consumer consumer, Error *err)
{
    const Scan *scan = columns->scan;
    size_t own = table_data_columns(columns->listing->table);
    Batch batch = batch_new(scan->column_count, read->rows, worker->scratch);
    for (size_t i = 0; i < scan->column_count; i++) {
        if (scan->columns[i].index < own)
            batch.columns[i] = read->columns[columns->slots[i]];
        else
            TRY(repeat_constant(columns, file, scan->columns[i], batch.rows, worker->scratch,
                                &batch.columns[i], err));
    }
    worker->runtime->counters.rows_read += batch.rows;
    return consumer_emit(consumer, worker, &batch, err);
}

bool scan_columns_emit(const ScanColumns *columns, TableFile file, const Reader *reader,
                       const Records *records, Worker *worker, Consumer consumer, Error *err)
{
    if (records->lines.size == 0)
        return true;
    Arena *scratch = worker->scratch;
    LineCounter counter = {file, records->anchor, records->line, scratch};
    Reading *reading = reading_of_lines(reader, records->lines, records->survey, records->shape,
                                        (Place){name_line, &counter}, scratch);
    for (ArenaMark mark = arena_mark(scratch); !reading_done(reading);
         arena_release(scratch, mark)) {
        Batch read;
        TRY(reading_next(reading, scratch, &read, NULL, err));
        TRY(read.rows == 0 || emit_batch(columns, file, &read, worker, consumer, err));
    }
    return true;
}
