/* set.c: SET and RESET. A setting that would change a result is honoured or refused, never passed
 * over; all others are kept, for ${hiveconf:...} and for the drivers that read them. */
#include "base/log.h"
#include "base/quantity.h"
#include "base/secret.h"
#include "base/suggest.h"
#include "catalog/partition.h"
#include "script/state.h"
#include "values/zone.h"

#define MEMORY_LEAST (64 * KIB)
#define CODEC_KEY "mapreduce.output.fileoutputformat.compress.codec"

typedef enum Treatment {
    SETTING_TEXT, /* Honoured by whoever reads it, as are the next five. */
    SETTING_FLAG,
    SETTING_ZONE,
    SETTING_CODEC,
    SETTING_MEMORY,
    SETTING_QUOTING,
    SETTING_FIXED,  /* Not implemented: it may only be set to `only`. */
    SETTING_TUNING, /* Cannot change a result. */
} Treatment;

typedef struct Setting {
    const char *key; /* One that ends in a dot stands for all that start with it. */
    Treatment treatment;
    const char *only;
} Setting;

/* The first match counts. */
static const Setting settings[] = {
    {"hive.cli.print.header", SETTING_FLAG},
    {"hive.cli.print.escape.crlf", SETTING_FLAG},
    {"hive.resultset.use.unique.column.names", SETTING_FLAG},
    {"hive.exec.compress.output", SETTING_FLAG},
    {CODEC_KEY, SETTING_CODEC},
    {"mapred.output.compression.codec", SETTING_CODEC},
    {"hive.output.file.extension", SETTING_TEXT},
    {"hive.local.time.zone", SETTING_ZONE},
    {"spark.sql.session.timeZone", SETTING_ZONE},
    {"hive.default.nulls.last", SETTING_FLAG},
    {"hive.orderby.position.alias", SETTING_FLAG},
    {"hive.groupby.position.alias", SETTING_FLAG},
    {"hive.groupby.orderby.position.alias", SETTING_FLAG},
    {"hive.lazysimple.extended_boolean_literal", SETTING_FLAG},
    {"hive.variable.substitute", SETTING_FLAG},
    {"hive.metastore.warehouse.dir", SETTING_TEXT},
    {"hive.support.quoted.identifiers", SETTING_QUOTING},
    {"hivefeed.memory", SETTING_MEMORY},
    {"hivefeed.hbase.scanners", SETTING_TEXT},
    {"hivefeed.hbase.settle.ms", SETTING_TEXT},

    {"hive.cli.errors.ignore", SETTING_FIXED, "false"},
    {"hive.compat", SETTING_FIXED, "0.12"},
    {"hive.datetime.formatter", SETTING_FIXED, "DATETIME"},
    {"hive.datetime.formatter.resolver.style", SETTING_FIXED, "SMART"},
    {"hive.default.fileformat", SETTING_FIXED, "TextFile"},
    {"hive.default.fileformat.managed", SETTING_FIXED, "none"},
    {"hive.default.serde", SETTING_FIXED, SERDE_LAZY_SIMPLE_CLASS},
    {"hive.exec.default.partition.name", SETTING_FIXED, DEFAULT_PARTITION_NAME},
    {"hive.fetch.output.serde", SETTING_FIXED, "org.apache.hadoop.hive.serde2.DelimitedJSONSerDe"},
    {"hive.int.timestamp.conversion.in.seconds", SETTING_FIXED, "false"},
    {"hive.io.exception.handlers", SETTING_FIXED, ""},
    {"hive.mapred.supports.subdirectories", SETTING_FIXED, "true"},
    {"hive.masking.algo", SETTING_FIXED, "sha256"},

    {"hive.test.currenttimestamp", SETTING_FIXED, ""},
    {"hive.test.mode", SETTING_FIXED, "false"},
    {"hive.use.googleregex.engine", SETTING_FIXED, "false"},
    {"mapred.input.dir.recursive", SETTING_FIXED, "true"},
    {"mapreduce.input.fileinputformat.input.dir.recursive", SETTING_FIXED, "true"},
    {"mapreduce.input.linerecordreader.line.maxlength", SETTING_FIXED, "2147483647"},
    {"mapreduce.input.pathFilter.class", SETTING_FIXED, ""},
    {"serialization.null.format", SETTING_FIXED, "\\N"},
    {"spark.sql.ansi.enabled", SETTING_FIXED, "false"},
    {"spark.sql.caseSensitive", SETTING_FIXED, "false"},
    {"spark.sql.legacy.timeParserPolicy", SETTING_FIXED, "CORRECTED"},
    {"textinputformat.record.delimiter", SETTING_FIXED, ""},

    {"hive.auto.", SETTING_TUNING},
    {"hive.cbo.", SETTING_TUNING},
    {"hive.cli.", SETTING_TUNING},
    {"hive.compute.", SETTING_TUNING},
    {"hive.enforce.", SETTING_TUNING},
    {"hive.exec.", SETTING_TUNING},
    {"hive.execution.", SETTING_TUNING},
    {"hive.explain.", SETTING_TUNING},
    {"hive.fetch.", SETTING_TUNING},
    {"hive.groupby.", SETTING_TUNING},
    {"hive.hbase.", SETTING_TUNING},
    {"hive.input.", SETTING_TUNING},
    {"hive.intermediate.", SETTING_TUNING},
    {"hive.join.", SETTING_TUNING},
    {"hive.limit.", SETTING_TUNING},
    {"hive.llap.", SETTING_TUNING},
    {"hive.log.", SETTING_TUNING},
    {"hive.map.", SETTING_TUNING},
    {"hive.mapjoin.", SETTING_TUNING},
    {"hive.mapred.", SETTING_TUNING},
    {"hive.merge.", SETTING_TUNING},
    {"hive.metastore.", SETTING_TUNING},
    {"hive.msck.", SETTING_TUNING},
    {"hive.optimize.", SETTING_TUNING},
    {"hive.prewarm.", SETTING_TUNING},
    {"hive.query.", SETTING_TUNING},
    {"hive.root.", SETTING_TUNING},
    {"hive.server2.", SETTING_TUNING},
    {"hive.session.", SETTING_TUNING},
    {"hive.skewjoin.", SETTING_TUNING},
    {"hive.spark.", SETTING_TUNING},
    {"hive.stats.", SETTING_TUNING},
    {"hive.strict.", SETTING_TUNING},
    {"hive.support.", SETTING_TUNING},
    {"hive.tez.", SETTING_TUNING},
    {"hive.txn.", SETTING_TUNING},
    {"hive.vectorized.", SETTING_TUNING},
};

static const Setting *find_setting(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Str known = str_of(settings[i].key);
        if (str_ends_with(known, STR(".")) ? str_starts_with(str_of(key), known)
                                           : str_equal(str_of(key), known))
            return &settings[i];
    }
    return NULL;
}

/* A slip in the name of a setting that matters would otherwise pass for tuning. */
static bool check_other(Property given, const Setting *setting, Error *err)
{
    Suggestion nearest = suggestion_for(str_of(given.key));
    for (size_t i = 0; settings[i].treatment != SETTING_TUNING; i++)
        suggestion_offer(&nearest, settings[i].key);
    if ((nearest.best && nearest.distance <= 2) ||
        str_starts_with(str_of(given.key), STR("hivefeed."))) {
        fail(err, ERROR_USAGE, "setting \"%s\" does not exist", given.key);
        return error_suggest(err, &nearest);
    }
    if (!setting && str_starts_with(str_of(given.key), STR("hive.")))
        log_warning("setting \"%s\" has no effect in hivefeed", given.key);
    return true;
}

static bool fail_value(Property given, const char *wanted, Error *err)
{
    return fail(err, ERROR_USAGE, "setting \"%s\" must be %s, not \"%s\"", given.key, wanted,
                str_show(given.value).text);
}

static bool fail_fixed(Property given, const Setting *setting, Error *err)
{
    fail(err, ERROR_USAGE, "setting \"%s\" to \"%s\" is not supported", given.key,
         str_show(given.value).text);
    return error_detail(err,
                        "It could change the result, and hivefeed always behaves as with "
                        "\"%s\".",
                        setting->only);
}

static bool set_zone(Session *session, Str name, Error *err)
{
    if (!str_equal_fold(name, STR("local")))
        return zone_find(name, ZONE_MODERN, &session->runtime->zone, err);
    session->runtime->zone = session->initial_zone;
    return true;
}

static bool find_codec(Property given, Codec *out, Error *err)
{
    if (codec_of_class(given.value.data, out))
        return true;
    fail_at(err, ERROR_USAGE, given.where, "codec \"%s\" is not supported",
            str_show(given.value).text);
    return error_hint(err, "Use org.apache.hadoop.io.compress.GzipCodec, DefaultCodec, BZip2Codec, "
                           "ZStandardCodec, SnappyCodec or Lz4Codec.");
}

static bool apply(Session *session, Property given, Error *err)
{
    const Setting *setting = find_setting(given.key);
    Str rest = given.value;
    Codec codec;
    switch (setting ? setting->treatment : SETTING_TUNING) {
    case SETTING_TEXT:
        return true;
    case SETTING_FLAG:
        return str_equal_fold(rest, STR("true")) || str_equal_fold(rest, STR("false")) ||
               fail_value(given, "true or false", err);
    case SETTING_ZONE:
        return set_zone(session, given.value, err);
    case SETTING_CODEC: /* The old name and the new are one setting. */
        properties_put(&session->runtime->settings, session->arena,
                       (Property){CODEC_KEY, given.value, given.where});
        return !setting_is_true(session, "hive.exec.compress.output") ||
               find_codec(given, &codec, err);
    case SETTING_MEMORY:
        return (quantity_take(&rest, size_units, &session->runtime->memory) && !rest.size &&
                session->runtime->memory >= MEMORY_LEAST) ||
               fail_value(given, "a size of at least 64KiB", err);
    case SETTING_QUOTING:
        return str_equal_fold(rest, STR("column")) || str_equal_fold(rest, STR("none")) ||
               fail_value(given, "column or none", err);
    case SETTING_FIXED:
        return str_equal_fold(rest, str_of(setting->only)) || fail_fixed(given, setting, err);
    default:
        return check_other(given, setting, err);
    }
}

/* Takes "hivevar:" or "hiveconf:" off the key, and says whether it was the first. */
static bool take_namespace(const char **key)
{
    bool is_variable = str_starts_with(str_of(*key), STR("hivevar:"));
    if (is_variable || str_starts_with(str_of(*key), STR("hiveconf:")))
        *key = strchr(*key, ':') + 1;
    return is_variable;
}

void session_remember(Session *session, Property setting, Str as_written)
{
    bool is_variable = take_namespace(&setting.key);
    bool is_constant = str_find(as_written, STR("${")) == STR_NOT_FOUND;
    if (names_a_secret(str_of(setting.key)))
        secret_register(setting.value.data);
    properties_put(is_variable ? &session->hivevars : &session->runtime->settings, session->arena,
                   setting);
    properties_set(
        &session->trusted, session->arena,
        arena_printf(session->arena, is_variable ? "hivevar:%s" : "hiveconf:%s", setting.key),
        is_constant ? "true" : "false");
}

static bool assign(Session *session, Property setting, Str as_written, Error *err)
{
    Property bare = setting;
    bool is_variable = take_namespace(&bare.key);
    if (!*bare.key || strpbrk(bare.key, " \t\n") || str_starts_with(str_of(bare.key), STR("env:")))
        return fail_at(err, ERROR_USAGE, setting.where, "cannot set \"%s\"",
                       str_show(str_of(setting.key)).text);
    if (!is_variable && !apply(session, bare, err))
        return error_place(err, setting.where);
    session_remember(session, setting, as_written);
    return true;
}

bool session_set(Session *session, const char *key, const char *value, Location where, Error *err)
{
    return assign(session, (Property){key, str_of(value), where}, STR_EMPTY, err);
}

static void append_settings(const Properties *from, const char *prefix, const char *wanted,
                            Buffer *out)
{
    for (size_t i = 0; i < from->count; i++) {
        const Property *setting = &from->items[i];
        if (!wanted || strcmp(setting->key, wanted) == 0)
            buffer_printf(out, "%s%s=%s\n", prefix, setting->key,
                          names_a_secret(str_of(setting->key)) ? "***" : setting->value.data);
    }
}

static bool show_settings(Session *session, const char *name, Error *err)
{
    SCOPED_BUFFER lines = {0};
    const char *key = *name && strcmp(name, "-v") != 0 ? name : NULL;
    bool is_variable = key && take_namespace(&key);
    if (!is_variable)
        append_settings(&session->runtime->settings, "", key, &lines);
    if (is_variable || !lines.size || !key)
        append_settings(&session->hivevars, is_variable || !key ? "hivevar:" : "", key, &lines);
    if (key && !lines.size)
        buffer_printf(&lines, "%s is undefined\n", name);
    return print_text(session, &lines, err);
}

static bool set_time_zone(Session *session, Str words, Location where, Error *err)
{
    AstExpr *zone = NULL;
    TRY(parse_expression(words, where, session->arena, &zone, err));
    bool is_text = zone->kind == AST_LITERAL && zone->type->kind == TYPE_STRING;
    return session_set(session, "hive.local.time.zone",
                       arena_cstr(session->arena, is_text ? zone->value.text : words), where, err);
}

bool run_set(Session *session, const Statement *statement, Str as_written, Error *err)
{
    Str name = str_of(statement->name), zone = STR("time zone ");
    if (statement->value)
        return assign(session, (Property){name.data, str_of(statement->value), statement->where},
                      as_written, err);
    if (str_equal_fold(str_clip(name, zone.size), zone))
        return set_time_zone(session, str_skip(name, zone.size), statement->where, err);
    if (!strpbrk(name.data, " \t\n"))
        return show_settings(session, name.data, err);
    return fail_at(err, ERROR_USAGE, statement->where, "expected SET key=value");
}

static bool is_named(Str names, const char *key)
{
    bool named = names.size == 0;
    for (Str name; !named && str_split(&names, ' ', &name);)
        named = str_equal(name, str_of(key));
    return named;
}

/* For the settings that the runtime holds in a form of its own. */
static void undo(Session *session, const char *key)
{
    const Setting *setting = find_setting(key);
    if (setting && setting->treatment == SETTING_ZONE)
        session->runtime->zone = session->initial_zone;
    if (setting && setting->treatment == SETTING_MEMORY)
        session->runtime->memory = session->initial_memory;
}

void run_reset(Session *session, const Statement *statement)
{
    Properties *current = &session->runtime->settings, kept = {0};
    Str names = str_of(statement->name);
    properties_merge(&kept, session->arena, &session->initial_settings);
    for (size_t i = 0; i < current->count; i++)
        if (is_named(names, current->items[i].key))
            undo(session, current->items[i].key);
        else
            properties_put(&kept, session->arena, current->items[i]);
    *current = kept;
}

bool setting_is_true(const Session *session, const char *key)
{
    return str_equal_fold(str_of(properties_get(&session->runtime->settings, key, "")),
                          STR("true"));
}

bool session_compression(const Session *session, Codec *codec, const char **extension, Error *err)
{
    const Properties *current = &session->runtime->settings;
    const Property *chosen = properties_find(current, CODEC_KEY);
    if (!chosen)
        chosen = properties_find(current, "mapred.output.compression.codec");
    *codec = setting_is_true(session, "hive.exec.compress.output") ? CODEC_DEFLATE : CODEC_NONE;
    if (chosen && *codec != CODEC_NONE)
        TRY(find_codec(*chosen, codec, err));
    const char *given = properties_get(current, "hive.output.file.extension", "");
    *extension = *given ? given : codec_extension(*codec);
    return !strchr(given, '/') ||
           fail(err, ERROR_USAGE, "hive.output.file.extension cannot hold a slash");
}
