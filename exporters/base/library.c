#include "base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

void *library_find(const char *file, const char *symbol)
{
    void *library = dlopen(file, RTLD_LAZY);
    void *address = library ? dlsym(library, symbol) : NULL;
    if (address)
        return address;
    fprintf(stderr,
            "error: could not load library \"%s\": %s\nhint: Install the package that holds it.\n",
            file, dlerror());
    _exit(1);
}
