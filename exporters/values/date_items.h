/* date_items.h: a compiled date pattern, private to the code that prints and parses with it. */
#pragma once

#include "values/date_pattern.h"

typedef struct DateItem {
    char letter; /* Or a bracket; 0 for a literal. */
    int count;
    Str literal; /* Has STR_SLACK. */
} DateItem;

enum { PLACE_YEAR, PLACE_MONTH, PLACE_DAY, PLACE_HOUR, PLACE_MINUTE, PLACE_SECOND, PLACE_COUNT };
#define DATE_LAYOUT_WORDS 3

/* A pattern such as "dd/MM/yyyy HH:mm", in which every part has a fixed place. */
typedef struct DateLayout {
    size_t size;  /* Of a text; 0 for any other pattern. */
    size_t parts; /* How many it has, from the year on. */
    uint8_t places[PLACE_COUNT];
    /* A byte fits if it differs from `shape` so little that adding `room` leaves it below 128. */
    uint64_t shape[DATE_LAYOUT_WORDS], room[DATE_LAYOUT_WORDS];
} DateLayout;

DateLayout date_layout_of(const DatePattern *pattern);
/* False for all but an ordinary time, which leaves the general parser to decide. */
bool date_layout_read(const DateLayout *layout, Str text, Int128 *out);

struct DatePattern {
    DateLayout layout;
    ARRAY(DateItem) items;
    size_t most_size; /* Of its output. */
    bool joda;
    bool has_zone; /* Has a letter that needs the zone. */
};

/* Whether the item is digits, rather than a word or an offset. */
bool date_item_is_number(const DateItem *item);
/* A month, weekday, quarter, era or half of the day, by its number, in the item's length. */
Str date_item_word(const DateItem *item, int number);

/* Takes the word off the front of the text, in any letter case. */
static inline bool take_word(Str *text, Str word)
{
    TRY(text->size >= word.size && str_equal_fold(str_slice(*text, 0, word.size), word));
    *text = str_skip(*text, word.size);
    return true;
}
