#include "job/params.h"

#include "base/json.h"
#include "base/suggest.h"
#include "hiveql/parser.h"
#include "values/calendar.h"
#include "values/instant.h"
#include "values/text.h"
#include "values/zone.h"

bool job_zone(const Job *job, const TimeZone **out, Error *err)
{
    return zone_find(str_of(job->timezone), ZONE_MODERN, out, err) ||
           error_place(err, job_place(job, "timezone"));
}

static bool param_type(const Param *param, Arena *arena, const Type **out, Error *err)
{
    TRY(parse_type(str_of(param->type), (Location){0}, arena, out, err) ||
        error_place(err, param->where));
    return (!type_is_nested(*out) && (*out)->kind != TYPE_VOID) ||
           fail_at(err, ERROR_USAGE, param->where, "parameter \"%s\" cannot be of type %s",
                   param->name, type_show(*out).text);
}

/* Whether the text has a digit that a DECIMAL of this type would round away. */
static bool has_more_decimals(const Type *type, Str text)
{
    size_t point = str_find(text, STR("."));
    if (type->kind != TYPE_DECIMAL || point == STR_NOT_FOUND)
        return false;
    for (size_t at = point + 1; at < text.size && ascii_is_digit(text.data[at]); at++)
        if (at - point > (size_t)type->scale && text.data[at] != '0')
            return true;
    return false;
}

static bool parse_value(const Param *param, const Type *type, Str text, Arena *arena, Value *out,
                        Error *err)
{
    if (str_valid_utf8(text) != text.size || memchr(text.data, 0, text.size))
        return fail(err, ERROR_USAGE, "the value of parameter \"%s\" is not UTF-8 text",
                    param->name);
    const TextFault *fault =
        text_parse(type, arena_copy(arena, text), &(TextOptions){0}, arena, out);
    if (!fault && has_more_decimals(type, text)) {
        fail(err, ERROR_USAGE, "parameter \"%s\" is of type %s, which would round \"%s\"",
             param->name, type_show(type).text, str_show(text).text);
        return error_hint(err, "Declare it with more decimals, as in \"decimal(18,4)\".");
    }
    return (!fault && !out->is_null) ||
           fail(err, ERROR_USAGE, "parameter \"%s\" must be of type %s, and \"%s\" is not",
                param->name, type_show(type).text, str_show(text).text);
}

static bool read_value(const Param *param, Str text, Arena *arena, Constant *out, Error *err)
{
    *out = (Constant){arena_lower(arena, str_of(arena_printf(arena, "param.%s", param->name)))};
    TRY(param_type(param, arena, &out->type, err));
    TRY(parse_value(param, out->type, text, arena, &out->value, err));
    SCOPED_BUFFER allowed = {0};
    for (size_t i = 0; i < param->choices.count; i++) {
        Value choice;
        TRY(parse_value(param, out->type, str_of(param->choices.items[i]), arena, &choice, err));
        if (value_compare(out->type, out->value, choice) == 0)
            return true;
        buffer_printf(&allowed, "%s\"%s\"", i ? ", " : "", param->choices.items[i]);
    }
    if (!allowed.size)
        return true;
    fail(err, ERROR_USAGE, "parameter \"%s\" cannot be \"%s\"", param->name, str_show(text).text);
    return error_detail(err, "Its choices are %s.", buffer_cstr(&allowed));
}

static const Param *find_param(const Job *job, Str name, Suggestion *nearest)
{
    for (size_t i = 0; i < job->params.count; i++) {
        if (str_equal_fold(name, str_of(job->params.items[i].name)))
            return &job->params.items[i];
        if (nearest)
            suggestion_offer(nearest, job->params.items[i].name);
    }
    return NULL;
}

bool params_validate(const Job *job, Error *err)
{
    OWNED(Arena) arena = arena_new();
    for (size_t i = 0; i < job->params.count; i++) {
        const Param *param = &job->params.items[i];
        bool is_word = *param->name && !ascii_is_digit(*param->name);
        for (const char *c = param->name; *c; c++)
            is_word &= ascii_is_letter(*c) || ascii_is_digit(*c) || *c == '_';
        if (!is_word)
            return fail_at(err, ERROR_USAGE, param->where,
                           "a parameter's name must be letters, digits and \"_\", not \"%s\"",
                           param->name);
        if (find_param(job, str_of(param->name), NULL) != param)
            return fail_at(err, ERROR_USAGE, param->where, "parameter \"%s\" is given twice",
                           param->name);
        Constant constant;
        bool ok = param_type(param, arena, &constant.type, err);
        for (size_t c = 0; ok && c < param->choices.count; c++)
            ok = parse_value(param, constant.type, str_of(param->choices.items[c]), arena,
                             &constant.value, err);
        if (!ok ||
            (param->fallback.data && !read_value(param, param->fallback, arena, &constant, err)))
            return error_place(err, param->where);
    }
    return true;
}

static Str name_in(const char *assignment)
{
    return (Str){assignment, strcspn(assignment, "=")};
}

/* The last assignment wins. The result has no data if there is no value. */
static Str value_for(const Param *param, const Names *assignments)
{
    for (size_t i = assignments ? assignments->count : 0; i-- > 0;) {
        Str name = name_in(assignments->items[i]);
        if (name.data[name.size] && str_equal_fold(name, str_of(param->name)))
            return str_of(name.data + name.size + 1);
    }
    return param->fallback;
}

static bool check_assignment(const Job *job, const char *assignment, Error *err)
{
    Str name = name_in(assignment);
    Suggestion nearest = suggestion_for(name);
    if (!name.data[name.size])
        return fail(err, ERROR_USAGE, "parameter \"%s\" must be given as NAME=VALUE",
                    str_show(name).text);
    if (find_param(job, name, &nearest))
        return true;
    fail(err, ERROR_USAGE, "job \"%s\" has no parameter \"%s\"", job->name, str_show(name).text);
    error_set_hint(err, "Declare it under \"params\" in the job.");
    return error_suggest(err, &nearest);
}

static bool missing_value(const Param *param, Error *err)
{
    fail_at(err, ERROR_USAGE, param->where, "parameter \"%s\" needs a value", param->name);
    return error_hint(err, "Give it with \"--param %s=VALUE\", or give it a default.", param->name);
}

bool job_params_encode(const Job *job, const Names *assignments, Arena *arena, const char **out,
                       Error *err)
{
    for (size_t i = 0; assignments && i < assignments->count; i++)
        TRY(check_assignment(job, assignments->items[i], err));
    OWNED(json_t) values = json_object();
    for (size_t i = 0; i < job->params.count; i++) {
        const Param *param = &job->params.items[i];
        Str text = value_for(param, assignments);
        Constant constant;
        TRY(text.data ? read_value(param, text, arena, &constant, err) : missing_value(param, err));
        text = text_print(constant.type, constant.value, arena);
        json_object_set_new(values, constant.name + strlen("param."),
                            json_stringn(text.data, text.size));
    }
    OWNED(char) text = json_dumps(values, JSON_COMPACT | JSON_SORT_KEYS);
    *out = arena_strdup(arena, text);
    return true;
}

bool params_make_up(const Job *job, Names *assignments, Arena *arena, Error *err)
{
    for (size_t i = 0; i < job->params.count; i++) {
        const Param *param = &job->params.items[i];
        const Type *type;
        if (value_for(param, assignments).data)
            continue;
        TRY(param_type(param, arena, &type, err));
        const char *text = param->choices.count         ? param->choices.items[0]
                           : type->kind == TYPE_BOOLEAN ? "true"
                           : type->kind == TYPE_DECIMAL ? "0"
                           : type_is_number(type)       ? "1"
                           : type->kind >= TYPE_DATE    ? "2000-01-01"
                                                        : "x";
        ARRAY_PUSH(arena, assignments, arena_printf(arena, "%s=%s", param->name, text));
    }
    return true;
}

bool run_constants(const Job *job, const Run *run, Arena *arena, Constants *out, Error *err)
{
    const TimeZone *zone;
    TRY(job_zone(job, &zone, err));
    Int128 instant = timestamp_from_units(run->slot_ms, 1000);
    int64_t local = zone_to_local(zone, timestamp_seconds(instant));
    const Constant own[] = {
        {"run.slot",
         type_of(TYPE_TIMESTAMP),
         {.wide = timestamp_make(local, timestamp_nanos(instant))}},
        {"run.date", type_of(TYPE_DATE), {.integer = days_from_seconds(local)}},
        {"run.sequence", type_of(TYPE_BIGINT), {.integer = run->sequence}},
        {"run.id", type_of(TYPE_BIGINT), {.integer = run->id}},
    };
    *out = (Constants){0};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        ARRAY_PUSH(arena, out, own[i]);
    OWNED(json_t) values = json_loads(run->params, 0, NULL);
    for (size_t i = 0; i < job->params.count; i++) {
        const Param *param = &job->params.items[i];
        const char *given =
            json_string_value(json_object_get(values, arena_lower(arena, str_of(param->name))));
        Str text = given ? str_of(given) : param->fallback;
        Constant constant;
        TRY(text.data ? read_value(param, text, arena, &constant, err) : missing_value(param, err));
        ARRAY_PUSH(arena, out, constant);
    }
    return true;
}

bool job_parse_slot(const Job *job, const char *text, int64_t *slot_ms, Error *err)
{
    const TimeZone *zone;
    TRY(job_zone(job, &zone, err));
    if (instant_read(str_of(text), zone, slot_ms))
        return true;
    fail(err, ERROR_USAGE, "\"%s\" is not a time", str_show(str_of(text)).text);
    return error_hint(err, "Write it as 2027-01-31, \"2027-01-31 02:30\" or 2027-01-31T02:30:00Z.");
}
