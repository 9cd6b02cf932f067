#include "feed/hive_names.h"

#include "values/numeral.h"

static size_t take_digits(Str *text)
{
    uint64_t ignored = 0;
    return str_take_digits(text, SIZE_MAX, &ignored).size;
}

static bool take(Str *text, Str prefix)
{
    bool found = str_starts_with(*text, prefix);
    *text = str_skip(*text, found ? prefix.size : 0);
    return found;
}

bool is_named_as_hives(const char *path)
{
    Str name = str_of(path);
    TRY(!take(&name, STR("HIVE_UNION_SUBDIR_")) || (take_digits(&name) && take(&name, STR("/"))));
    if (str_ends_with(name, STR(".crc")) && take(&name, STR(".")))
        name.size -= MIN(name.size, strlen(".crc"));
    TRY(!str_contains(name, STR("/")));
    if (take(&name, STR("part-m-")) || take(&name, STR("part-r-")) || take(&name, STR("part-")))
        return take_digits(&name) == 5;
    if (str_equal(name, STR("_SUCCESS")))
        return true;
    /* A task's number is padded with zeros, which tells it from a date such as 202701_1. */
    TRY(take(&name, STR("0")) && take_digits(&name) == 5);
    TRY(take(&name, STR("_")) && take_digits(&name));
    TRY(!take(&name, STR("_copy_")) || take_digits(&name));
    return !name.size || name.data[0] == '.';
}
