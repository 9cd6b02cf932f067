/* date_layout.c: most stored dates have every digit in a fixed place, and are read by place. */
#include "values/calendar.h"
#include "values/date_items.h"
#include "values/digits.h"

#define WORD sizeof(uint64_t)
#define NOWHERE UINT8_MAX

static const char part_letters[PLACE_COUNT + 1] = "yMdHms";

static size_t word_offset(const DateLayout *layout, size_t word)
{
    return MIN(word * WORD, layout->size - WORD);
}

/* Spells the layout in `shape`, with a zero for each digit. */
static bool place_item(const DateItem *item, DateLayout *layout, char *shape, char *room)
{
    const char *letter = item->letter ? strchr(part_letters, item->letter) : NULL;
    size_t size = item->letter ? (size_t)item->count : item->literal.size;
    TRY(layout->size + size <= DATE_LAYOUT_WORDS * WORD);
    if (item->letter) {
        TRY(letter && layout->places[letter - part_letters] == NOWHERE);
        TRY(size == (item->letter == 'y' ? 4 : 2));
        layout->places[letter - part_letters] = (uint8_t)layout->size;
    }
    for (size_t i = 0; i < size; i++, layout->size++) {
        shape[layout->size] = (char)(item->letter ? '0' : item->literal.data[i]);
        room[layout->size] = (char)(item->letter ? 0x7F - 9 : 0x7F);
    }
    return true;
}

DateLayout date_layout_of(const DatePattern *pattern)
{
    DateLayout layout = {0};
    char shape[DATE_LAYOUT_WORDS * WORD], room[sizeof shape];
    memset(layout.places, NOWHERE, sizeof layout.places);
    for (size_t i = 0; i < pattern->items.count; i++)
        if (!place_item(&pattern->items.items[i], &layout, shape, room))
            return (DateLayout){0};
    while (layout.parts < PLACE_COUNT && layout.places[layout.parts] != NOWHERE)
        layout.parts++;
    bool usual = layout.parts > PLACE_DAY;
    for (size_t part = layout.parts; part < PLACE_COUNT; part++)
        usual &= layout.places[part] == NOWHERE;
    if (!usual)
        return (DateLayout){0};
    for (size_t word = 0; word < DATE_LAYOUT_WORDS; word++) {
        layout.shape[word] = word_load(shape + word_offset(&layout, word));
        layout.room[word] = word_load(room + word_offset(&layout, word));
    }
    return layout;
}

bool date_layout_read(const DateLayout *layout, Str text, Int128 *out)
{
    TRY(layout->size && text.size == layout->size);
    uint64_t overflows = 0;
#pragma GCC unroll 4
    for (size_t word = 0; word < DATE_LAYOUT_WORDS; word++) {
        uint64_t excess = word_load(text.data + word_offset(layout, word)) ^ layout->shape[word];
        overflows |= excess | (excess + layout->room[word]);
    }
    TRY(!(overflows & EACH_BYTE(0x80)));
    int parts[PLACE_COUNT] = {0};
#pragma GCC unroll 6
    for (size_t part = 0; part < PLACE_COUNT; part++)
        if (part < layout->parts)
            parts[part] = two_digits_value(text.data + layout->places[part]);
    int year =
        parts[PLACE_YEAR] * 100 + two_digits_value(text.data + layout->places[PLACE_YEAR] + 2);
    CivilDate date = {year, parts[PLACE_MONTH], parts[PLACE_DAY]};
    TRY(year > 0 && date_is_valid(date));
    TRY(parts[PLACE_HOUR] < 24 && parts[PLACE_MINUTE] < 60 && parts[PLACE_SECOND] < 60);
    int clock = parts[PLACE_HOUR] * 3600 + parts[PLACE_MINUTE] * 60 + parts[PLACE_SECOND];
    *out = timestamp_make(days_from_date(date) * SECONDS_PER_DAY + clock, 0);
    return true;
}
