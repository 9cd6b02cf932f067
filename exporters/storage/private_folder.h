/* private_folder.h: a local folder that only this user can enter, and that lasts no longer than
 * this process, however that ends. A janitor process removes it. If the janitor dies too, as in a
 * power cut, the next process to make a folder of the same kind does. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* A zeroed one is closed. */
typedef struct PrivateFolder {
    char *path;
    int lock; /* Tells other processes that it is in use. */
    pid_t janitor;
    int lifeline; /* The janitor waits for this to close. */
} PrivateFolder;

/* Its name starts with `kind`. `farewell` is a shell command for the janitor to run first, with the
 * path as $0; or NULL. */
MUST_USE bool private_folder_open(PrivateFolder *folder, const char *parent, const char *kind,
                                  const char *farewell, Error *err);
void private_folder_close(PrivateFolder *folder); /* Returns when it is gone. */
