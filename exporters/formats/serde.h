/* serde.h: what a table's SerDe and its properties say about separators, for reading and writing.
 * With `like_hive`, a spelling that Hive misreads is misread in the same way, and not refused. */
#pragma once

#include "base/properties.h"
#include "base/type.h"

typedef enum SerdeKind {
    SERDE_LAZY_SIMPLE,
    SERDE_MULTI_DELIMIT,
    SERDE_OPENCSV,
    SERDE_REGEX,
    SERDE_JSON,
    SERDE_CSV, /* USING csv */
    SERDE_UNKNOWN,
} SerdeKind;

SerdeKind serde_kind(const char *serde); /* Of a TableStorage's `serde`; NULL is the default. */

#define LAZY_LEVELS 24
#define DELIMITER_MAX_BYTES 32

/* LazySimpleSerDe and MultiDelimitSerDe. Texts live in the arena given, or in the properties'. */
typedef struct LazyFormat {
    Str delimiter;                /* Between fields: one byte, but for MultiDelimitSerDe. */
    char separators[LAZY_LEVELS]; /* By level: 0 fields, 1 collection items, 2 map keys... */
    size_t separator_count;       /* 8, or 24 with extended nesting. */
    Str null_marker;
    bool escaped;
    char escape;
    bool escape_line_breaks; /* serialization.escape.crlf */
    bool last_takes_rest;
} LazyFormat;

MUST_USE bool serde_lazy_format(SerdeKind kind, const Properties *properties, bool like_hive,
                                Arena *arena, LazyFormat *out, Error *err);

/* How many levels of separators a column's text takes, counting the one between fields. */
size_t lazy_levels(const Type *type);

/* OpenCSVSerde and USING csv. */
typedef struct CsvFormat {
    Str delimiter;
    char quote;
    /* If not set, quotes are written doubled. (OpenCSVSerde then still reads a backslash as one.)
     */
    bool escaped;
    char escape;
    bool has_null; /* Only USING csv has: an unquoted field that equals the marker. */
    Str null_marker;
    bool header; /* USING csv's option. */
} CsvFormat;

MUST_USE bool serde_csv_format(SerdeKind kind, const Properties *properties, bool like_hive,
                               Arena *arena, CsvFormat *out, Error *err);

/* The property that names the encoding, or NULL if it is UTF-8. */
const Property *serde_encoding(const Properties *properties);

/* An option of USING csv, whose keys may be in any letter case. */
const Property *serde_option(const Properties *properties, const char *key);
