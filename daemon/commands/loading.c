#include "daemon/commands/loading.h"

const char *invocation_settings_path(const Invocation *invocation)
{
    return settings_path(invocation->arena, flag_value(invocation, "config"));
}

bool load_settings(Invocation *invocation, Loaded *out, Error *err)
{
    *out = (Loaded){{invocation->arena}};
    return settings_load(&out->texts, invocation_settings_path(invocation), &out->settings, err);
}

bool load_site(Invocation *invocation, Loaded *out, Error *err)
{
    return load_settings(invocation, out, err) &&
           settings_load_site(&out->texts, &out->settings, &out->site, err);
}

bool load_job(Invocation *invocation, Loaded *out, Error *err)
{
    Arena *arena = invocation->arena;
    Names assignments = flag_values(invocation, "param");
    const char *path;
    TRY(load_site(invocation, out, err));
    TRY(job_file_find(arena, &out->settings, invocation->operands.items[0], &path, err));
    TRY(job_file_load(&out->texts, &out->settings, path, &out->file, err));
    return job_params_encode(&out->file.job, &assignments, arena, &out->params, err);
}

bool operand_run(const Invocation *invocation, int64_t *run, Error *err)
{
    const char *operand = invocation->operands.items[0];
    return str_to_int64(str_of(operand), run) ||
           fail(err, ERROR_USAGE, "\"%s\" is not the number of a run", operand);
}

void print_report(json_t *report)
{
    json_dumpf(report, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(report);
}

json_t *describe_names(const Names *names)
{
    json_t *list = json_array();
    for (size_t i = 0; i < names->count; i++)
        json_array_append_new(list, json_of_text(names->items[i]));
    return list;
}

static json_t *text_if_any(const char *text)
{
    return json_of_text(*text ? text : NULL);
}

json_t *describe_failure(const Error *failure)
{
    if (!failure)
        return json_null();
    return json_pack("{s:o,s:o,s:o,s:o,s:I,s:I}", "message", json_of_text(failure->message),
                     "detail", text_if_any(failure->detail), "hint", text_if_any(failure->hint),
                     "path", text_if_any(failure->path), "line", (json_int_t)failure->line,
                     "column", (json_int_t)failure->column);
}
