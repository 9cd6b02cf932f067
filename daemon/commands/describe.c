/* describe.c: the hidden command that prints what `meson install` and bash completion need. */
#include "daemon/describe/describe.h"

#include <stdio.h>

#include "config/job_file.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/loading.h"

static void describe_job_schema(Buffer *out)
{
    options_write_schema(&job_file_table, "hivefeed job", out);
}

static void describe_settings_schema(Buffer *out)
{
    options_write_schema(&settings_table, "hivefeed settings", out);
}

static const struct {
    const char *name;
    void (*write)(Buffer *out);
} documents[] = {
    {"hivefeed.1", describe_commands_page},      {"hivefeed-job.5", describe_job_page},
    {"hivefeed.yaml.5", describe_settings_page}, {"hivefeed", describe_bash_completion},
    {"job.schema.json", describe_job_schema},    {"settings.schema.json", describe_settings_schema},
};

static bool print_job_names(Invocation *invocation, Error *err)
{
    Loaded loaded;
    Names paths;
    TRY(load_settings(invocation, &loaded, err));
    TRY(job_files_list(&loaded.texts, &loaded.settings, &paths, err));
    for (size_t i = 0; i < paths.count; i++)
        puts(job_file_name(invocation->arena, paths.items[i]));
    return true;
}

static bool run_describe(Invocation *invocation, Error *err)
{
    const char *name = invocation->operands.items[0];
    if (strcmp(name, "jobs") == 0)
        return print_job_names(invocation, err);
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        if (strcmp(name, documents[i].name) != 0)
            continue;
        SCOPED_BUFFER text = {0};
        documents[i].write(&text);
        fwrite(text.data, 1, text.size, stdout);
        return true;
    }
    return fail(err, ERROR_USAGE, "there is no document \"%s\"", name);
}

const Command describe_command = {"describe", "FILE|jobs", 1, 1, .run = run_describe};
