#include "base/arena.h"

#include <stdalign.h>
#include <sys/mman.h>

#include "base/buffer.h"

#define SMALLEST_BLOCK (4 * KIB)
#define LARGEST_BLOCK MIB
#define SPARE_BLOCKS 16
#define ALIGNMENT alignof(max_align_t)

struct ArenaBlock {
    ArenaBlock *older;
    size_t capacity;
    bool is_huge_page;
    alignas(max_align_t) char bytes[];
};

Arena *arena_new(void)
{
    return NEW(Arena);
}

static void free_blocks(ArenaBlock *block)
{
    while (block) {
        ArenaBlock *older = block->older;
        if (block->is_huge_page)
            munmap(block, HUGE_PAGE);
        else
            free(block);
        block = older;
    }
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    free_blocks(arena->used);
    free_blocks(arena->spare);
    free(arena);
}

ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->used, arena->next};
}

static void trim_spares(Arena *arena)
{
    ArenaBlock **link = &arena->spare;
    for (size_t kept = 0; *link && kept < SPARE_BLOCKS; kept++)
        link = &(*link)->older;
    free_blocks(TAKE(*link));
}

void arena_release(Arena *arena, ArenaMark mark)
{
    if (arena->used != mark.block) {
        while (arena->used != mark.block) {
            ArenaBlock *block = arena->used;
            arena->used = block->older;
            arena->size -= block->capacity;
            block->older = arena->spare;
            arena->spare = block;
        }
        trim_spares(arena);
    }
    arena->next = mark.next;
    arena->end = mark.block ? mark.block->bytes + mark.block->capacity : NULL;
}

void arena_reset(Arena *arena)
{
    arena_release(arena, (ArenaMark){0});
}

static ArenaBlock *take_spare(Arena *arena, size_t size)
{
    for (ArenaBlock **link = &arena->spare; *link; link = &(*link)->older) {
        ArenaBlock *block = *link;
        if (block->capacity > size) {
            *link = block->older;
            return block;
        }
    }
    return NULL;
}

static ArenaBlock *new_block(const Arena *arena, size_t size)
{
    /* The headroom lets the next, slightly larger batch reuse the block. */
    size_t needed = memory_product(size, 1) + MIN(size / 4, LARGEST_BLOCK) + 1;
    size_t overhead = sizeof(ArenaBlock) + STR_SLACK;
    /* Many small things are visited at random, which on small pages takes far longer. */
    bool huge = arena->size >= HUGE_PAGES_FROM && needed <= HUGE_PAGE / 16;
    size_t capacity = huge ? HUGE_PAGE - overhead
                           : MAX(needed, MIN(MAX(arena->size, SMALLEST_BLOCK), LARGEST_BLOCK));
    ArenaBlock *block = huge ? memory_map(HUGE_PAGE, true) : memory_alloc(overhead + capacity);
    block->capacity = capacity;
    block->is_huge_page = huge;
    return block;
}

void arena_grow(Arena *arena, size_t size)
{
    ArenaBlock *block = take_spare(arena, size);
    if (!block)
        block = new_block(arena, size);
    block->older = arena->used;
    arena->used = block;
    arena->size += block->capacity;
    arena->next = block->bytes;
    arena->end = block->bytes + block->capacity;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t total = memory_product(count, size);
    uintptr_t start = (uintptr_t)arena_reserve(arena, total + ALIGNMENT);
    arena->next += -start % ALIGNMENT;
    return arena_bytes(arena, total);
}

void *arena_zeroed(Arena *arena, size_t count, size_t size)
{
    return memset(arena_alloc(arena, count, size), 0, count * size);
}

char *arena_cstr(Arena *arena, Str text)
{
    char *copy = arena_bytes(arena, text.size + 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_cstr(arena, str_of(text));
}

char *arena_lower(Arena *arena, Str text)
{
    char *copy = arena_cstr(arena, text);
    for (size_t i = 0; i < text.size; i++)
        copy[i] = ascii_lower(copy[i]);
    return copy;
}

char *arena_upper(Arena *arena, Str text)
{
    char *copy = arena_cstr(arena, text);
    for (size_t i = 0; i < text.size; i++)
        copy[i] = (char)(ascii_is_letter(copy[i]) ? copy[i] & ~('a' - 'A') : copy[i]);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    SCOPED_BUFFER text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    return arena_cstr(arena, buffer_str(&text));
}

void *arena_extend(Arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = MAX(count * 2, 4);
    void *moved = arena_alloc(arena, *capacity, size);
    return count ? memcpy(moved, items, count * size) : moved;
}
