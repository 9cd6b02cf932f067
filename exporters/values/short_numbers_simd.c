/* short_numbers_simd.c: integers and decimals of up to 16 bytes, several rows to a vector. Each is
 * moved to the end of its tile, where the point and each digit's worth are alike in all rows. */
#include "values/text_column.h"

#ifdef TILE_COUNT

typedef int8_t SignedTiles __attribute__((vector_size(WIDE_BYTES)));

typedef struct Form {
    Tiles places;  /* 0 to 15 in each tile. */
    Tiles point;   /* What the point becomes when '0' is taken from it. */
    Tiles most;    /* For each place, once that is made zero. */
    Tiles closing; /* The shuffle that closes its gap. */
    TileWords sizes;
    uint8_t tail, most_whole; /* The point and decimals, and the digits before them. */
} Form;

static ALWAYS_INLINE Form form_of(size_t scale, size_t most_whole)
{
    Form form = {.tail = (uint8_t)(scale ? scale + 1 : 0), .most_whole = (uint8_t)most_whole};
    for (size_t i = 0; i < WIDE_BYTES; i++) {
        form.places[i] = i % TILE_BYTES;
        form.sizes[i / 8] = i % TILE_BYTES < offsetof(Str, size) ? UINT64_MAX : TILE_BYTES;
    }
    uint8_t point = (uint8_t)(TILE_BYTES - form.tail);
    Tiles is_point = TILES(form.places == point);
    form.point = is_point & (uint8_t)('.' - '0');
    form.most = ~is_point & 9;
    form.closing = scale ? form.places + TILES(form.places <= point) : form.places;
    return form;
}

static ALWAYS_INLINE Tiles each_byte_at(Tiles tiles, uint8_t place)
{
    return tiles_shuffle(tiles, (Tiles){0} + place);
}

/* Bits 16i to 16i + 15 of the result are clear if field i is as Hive prints it. */
static ALWAYS_INLINE uint64_t read_tiles(const Form *form, const Str *fields, TileWords *values,
                                         TileWords *signs)
{
    Tiles strs, text = tiles_gather(&fields->data, sizeof *fields);
    memcpy(&strs, fields, sizeof strs);
    Tiles size = each_byte_at(strs, offsetof(Str, size));
    Tiles negative = TILES(each_byte_at(text, 0) == '-'), count = size + negative;
    Tiles inside = TILES((SignedTiles)(form->places + count) >= TILE_BYTES);
    Tiles digits =
        (tiles_shuffle(text - '0', form->places + size - TILE_BYTES) & inside) ^ form->point;
    Tiles leading_zero =
        TILES(tiles_shuffle(text, negative & 1) == '0') & TILES(size != (uint8_t)(form->tail + 1));
    *signs = (TileWords)negative;
    *values = (tiles_value(tiles_shuffle(digits, form->closing)) ^ *signs) - *signs;
    return tiles_mask(TILES(digits > form->most) | leading_zero |
                      TILES(count - (uint8_t)(form->tail + 1) >= form->most_whole) |
                      TILES((TileWords)strs > form->sizes));
}

static ALWAYS_INLINE size_t read_rows(const Form *form, const Str *fields, size_t rows,
                                      Layout layout, void *slots, uint32_t *left)
{
    size_t count = 0, row = 0;
    for (; row + TILE_COUNT <= rows; row += TILE_COUNT) {
        TileWords values, signs;
        uint64_t faults = read_tiles(form, fields + row, &values, &signs);
        if (layout == LAYOUT_INTEGER)
            tiles_store_words((int64_t *)slots + row, values);
        if (layout == LAYOUT_WIDE) { /* The high word of each is its sign. */
            TileWords low = (TileWords)(form->sizes == UINT64_MAX);
            values = (values & low) | (signs & ~low);
            memcpy((Int128 *)slots + row, &values, sizeof values);
        }
        for (size_t i = 0; UNLIKELY(faults) && i < TILE_COUNT; i++) {
            left[count] = (uint32_t)(row + i);
            count += (uint16_t)(faults >> TILE_BYTES * i) != 0;
        }
    }
    for (; row < rows; row++)
        left[count++] = (uint32_t)row;
    return count;
}

bool SIMD_NAME(short_numbers_read)(const Str *fields, size_t rows, size_t most_whole, Vector out,
                                   Selection *left)
{
    size_t scale = (size_t)out.type->scale;
    TRY(scale + 2 <= TILE_BYTES);
    Form form = form_of(scale, most_whole);
    if (out.printed)
        left->count = read_rows(&form, fields, rows, LAYOUT_TEXT, NULL, left->rows);
    else if (type_layout(out.type) == LAYOUT_WIDE)
        left->count = read_rows(&form, fields, rows, LAYOUT_WIDE, out.slots, left->rows);
    else
        left->count = read_rows(&form, fields, rows, LAYOUT_INTEGER, out.slots, left->rows);
    return true;
}

#else

bool SIMD_NAME(short_numbers_read)(UNUSED const Str *fields, UNUSED size_t rows,
                                   UNUSED size_t most_whole, UNUSED Vector out,
                                   UNUSED Selection *left)
{
    return false;
}

#endif
