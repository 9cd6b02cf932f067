/* library.h: shared libraries that are loaded by their first use. Loading them all at start-up
 * would take several times as long as a small feed does.
 *
 * After such a library's own headers, include "base/on_demand/NAME_symbols.h". The build writes it
 * from what the library exports, and it turns each of those names into LIBRARY_SYMBOL. Without it
 * the program does not link. */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

/* Any thread may call it. A broken installation ends the process with a message, as it would have
 * done at start-up. */
__attribute__((cold, returns_nonnull)) void *library_find(const char *file, const char *symbol);

static inline void *library_remember(_Atomic(void *) *known, const char *file, const char *symbol)
{
    void *address = atomic_load_explicit(known, memory_order_acquire);
    if (UNLIKELY(!address))
        atomic_store_explicit(known, address = library_find(file, symbol), memory_order_release);
    return address;
}

/* The function or variable itself, with the type that the library's header declares. */
#define LIBRARY_SYMBOL(file, symbol)                                                               \
    (*__extension__({                                                                              \
        static _Atomic(void *) found_once;                                                         \
        (__typeof__(&symbol))library_remember(&found_once, file, #symbol);                         \
    }))
