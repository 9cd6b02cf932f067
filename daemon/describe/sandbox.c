#include "daemon/describe/sandbox.h"

#include "base/names.h"
#include "base/path.h"

/* Each line becomes a mount, and no file can be renamed from one mount to another. */
void sandbox_add_job(Names *folders, const JobFacts *facts, Arena *arena)
{
    for (size_t i = 0; i < facts->writable.count; i++) {
        const char *folder = facts->writable.items[i];
        while (i == 0 && facts->one_mount && !path_is_within(facts->writable.items[1], folder))
            folder = path_parent(arena, folder);
        ARRAY_PUSH(arena, folders, folder);
    }
}

Names sandbox_outermost(const Names *folders, Arena *arena)
{
    Names sorted = {0}, outermost = {0};
    for (size_t i = 0; i < folders->count; i++)
        ARRAY_PUSH(arena, &sorted, folders->items[i]);
    names_sort(&sorted);
    for (size_t i = 0; i < sorted.count; i++) {
        bool is_inside = false;
        for (size_t j = 0; j < outermost.count && !is_inside; j++)
            is_inside = path_is_within(sorted.items[i], outermost.items[j]);
        if (!is_inside)
            ARRAY_PUSH(arena, &outermost, sorted.items[i]);
    }
    return outermost;
}

/* With the "-", a missing folder fails its own job. Without it the service would not start. */
static void append_line(Buffer *out, const char *path)
{
    const char *quote = strpbrk(path, " \t'\"\\") ? "\"" : "";
    buffer_printf(out, "ReadWritePaths=%s-", quote);
    for (; *path; path++) {
        if (*path == '%' || *path == '"' || *path == '\\')
            buffer_append_char(out, *path == '%' ? '%' : '\\');
        buffer_append_char(out, (char)(*path == '\n' ? '?' : *path));
    }
    buffer_printf(out, "%s\n", quote);
}

void sandbox_append_drop_in(const Names *folders, Buffer *out)
{
    if (folders->count)
        buffer_append_cstr(out, "# For \"systemctl edit hivefeed\". Each folder must exist.\n"
                                "[Service]\n");
    for (size_t i = 0; i < folders->count; i++)
        append_line(out, folders->items[i]);
}
