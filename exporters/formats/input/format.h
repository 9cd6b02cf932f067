/* format.h: what an input format implements. It only finds each wanted column's text; reader.c
 * turns the texts into values and settles the bad rows. */
#pragma once

#include "formats/fields.h"
#include "formats/reader.h"
#include "formats/survey.h"

#define NOT_WANTED UINT32_MAX

/* Few enough that a batch's text, its fields and what is made of them stay near the first cache. */
#define SPLIT_ROWS 512

typedef struct InputFormat InputFormat;
typedef struct Dialect Dialect;

/* What a line of nothing but separators is. */
#define EMPTY_ROWS_PROPERTY "hivefeed.empty.rows"
typedef enum EmptyRows { EMPTY_ROWS_ASK, EMPTY_ROWS_SKIP, EMPTY_ROWS_KEEP } EmptyRows;
MUST_USE bool empty_rows_of(const Properties *properties, EmptyRows *out, Error *err);

struct Reader {
    ReadRequest request;
    const InputFormat *format;
    Arena *arena;
    FieldRules rules;
    FileLayout layout;
    EmptyRows empty_rows;
    const uint32_t *slots;  /* For each column, its place among the wanted ones, or NOT_WANTED. */
    const Dialect *dialect; /* Set by a format whose records are fields between separators. */
    const void *settings;   /* Any other format's own. */
};

struct Reading {
    const Reader *reader;
    Str text;
    Survey survey;
    bool utf8;
    /* A bit for each byte, set where a record ends. NULL if line breaks end the records. */
    const uint8_t *frames;
    size_t width;
    HeaderLine header;
    size_t at;      /* Where the next record starts. */
    size_t records; /* How many came before it. */
    void *memo;     /* What the format remembers from batch to batch. */
    Place place;
    Error *stop; /* Its kind is set once a bad row has ended the reading. */
};

/* The next records of a reading, cut up. */
typedef struct Split {
    size_t rows;
    const uint32_t *starts; /* Of each record, and of the one after the last. */
    FieldTexts *fields;     /* One for each wanted column... */
    Vector *values;         /* ...unless the format has made that column's values itself. */
    BadRows bad;
} Split;

struct InputFormat {
    bool (*open)(Reader *reader, Error *err);
    void *(*new_memo)(const Reader *reader, Arena *arena); /* Optional. */
    /* Takes at least one record. `fields` and `values` arrive zeroed. */
    void (*split)(Reading *reading, Arena *arena, Split *split);
};

extern const InputFormat delimited_format, csv_format, hive_opencsv_format, regex_format,
    json_format;

static inline Str split_record(const Reading *reading, const Split *split, size_t row)
{
    Str record = str_slice(reading->text, split->starts[row], split->starts[row + 1]);
    return reading->frames ? (Str){record.data, record.size - 1} : without_line_break(record);
}

static inline void split_set(Split *split, size_t slot, size_t row, Str text)
{
    split->fields[slot].texts[row] = text;
    split->fields[slot].nulls[row] = false;
}

static inline const Field *wanted_field(const Reader *reader, size_t slot)
{
    return &reader->request.columns[reader->request.wanted[slot].index];
}
