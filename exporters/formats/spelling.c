#include "formats/spelling.h"

bool names_are_alike(Str a, Str b)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a.size && !is_name_character(a.data[i]))
            i++;
        while (j < b.size && !is_name_character(b.data[j]))
            j++;
        if (i == a.size || j == b.size)
            return i == a.size && j == b.size;
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[j]))
            return false;
    }
}
