/* memory.h: heap allocation that cannot fail. Out of memory ends the process with a message: a run
 * is a process of its own, and publishing survives a kill at any point. Release with free(). */
#pragma once

#include <stdlib.h>

#include "base/macros.h"

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

#define HUGE_PAGE (2 * MIB)
/* A huge page is resident as a whole, which among less than this would be mostly waste. */
#define HUGE_PAGES_FROM (4 * MIB)

_Noreturn void memory_exhausted(void); /* For memory that is got some other way. */
ALLOCATES void *memory_alloc(size_t size);
ALLOCATES void *memory_zeroed(size_t count, size_t size);
ALLOCATES void *memory_resize(void *block, size_t size);
ALLOCATES char *memory_strdup(const char *text);
ALLOCATES char *memory_printf(const char *format, ...) PRINTF(1, 2);
/* Zeroed pages straight from the kernel, which munmap() releases. */
ALLOCATES void *memory_map(size_t size, bool huge);
/* count * size, where an overflow counts as out of memory. */
size_t memory_product(size_t count, size_t size);

#define NEW(T) ((T *)memory_zeroed(1, sizeof(T)))
#define NEW_ARRAY(T, count) ((T *)memory_zeroed(count, sizeof(T)))

DEFINE_OWNED(char, free)
