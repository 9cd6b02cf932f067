/* loading.h: what most commands begin and end with. */
#pragma once

#include "base/json.h"
#include "config/job_file.h"
#include "daemon/command.h"

#define PARAM_FLAG                                                                                 \
    {                                                                                              \
        "param", 'p', "NAME=VALUE", "Gives a parameter's value. It may be repeated."               \
    }

#define JSON_FLAG                                                                                  \
    {                                                                                              \
        "json", 0, NULL, "Report on standard output as JSON."                                      \
    }

/* It lives in the invocation's arena, and must not be moved. */
typedef struct Loaded {
    Texts texts;
    Settings settings;
    Site site;
    JobFile file;
    const char *params; /* From --param, encoded. */
} Loaded;

const char *invocation_settings_path(const Invocation *invocation); /* Or NULL. */
/* Each loads what the one before it does, and more. The job is the first operand. */
MUST_USE bool load_settings(Invocation *invocation, Loaded *out, Error *err);
MUST_USE bool load_site(Invocation *invocation, Loaded *out, Error *err);
MUST_USE bool load_job(Invocation *invocation, Loaded *out, Error *err);
MUST_USE bool operand_run(const Invocation *invocation, int64_t *run, Error *err);

void print_report(json_t *report); /* On standard output. Takes it over. */
json_t *describe_names(const Names *names);
json_t *describe_failure(const Error *failure); /* null for NULL. */
