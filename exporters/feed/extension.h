/* extension.h: what the end of a file's name says, in any letter case. */
#pragma once

#include "base/str.h"

/* A name that is nothing but the extension keeps it. */
static inline Str without_extension(Str name, const char *extension)
{
    bool cuts = name.size > strlen(extension) && str_ends_with_fold(name, str_of(extension));
    return cuts ? str_slice(name, 0, name.size - strlen(extension)) : name;
}

/* ".asc" does not count, since it also stands for plain ASCII. */
static inline bool is_named_as_encrypted(Str name)
{
    return str_ends_with_fold(name, STR(".gpg")) || str_ends_with_fold(name, STR(".pgp"));
}

/* The name of what a file holds once it is decrypted. */
static inline Str decrypted_name(const char *file)
{
    Str name = str_of(file);
    return without_extension(name, str_ends_with_fold(name, STR(".gpg"))   ? ".gpg"
                                   : str_ends_with_fold(name, STR(".pgp")) ? ".pgp"
                                                                           : ".asc");
}
