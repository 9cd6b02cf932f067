#include "job/slips.h"

#include "job/context.h"

/* In YAML only double quotes have escapes, and theirs are not Hive's. */
static bool check_escape(const Job *job, const char *key, Str text, Error *err)
{
    if (text.size < 2)
        return true;
    bool is_escape =
        text.data[0] == '\\' && (ascii_is_digit(text.data[1]) || strchr("tnrxu", text.data[1]));
    if (!is_escape && !(text.data[0] == '\0' && ascii_is_digit(text.data[1])))
        return true;
    fail_at(err, ERROR_USAGE, job_place(job, key),
            "\"%s\" is not read as the escape that it looks like", key);
    error_set_detail(err, "In YAML it is %zu separate characters.", text.size);
    return error_hint(err, "Write a tab as \"\\t\" and Ctrl-A as \"\\x01\", in double quotes.");
}

static bool check_delimiter(const Job *job, Error *err)
{
    static const struct {
        const char *name, *spelling;
    } named[] = {{"tab", "\\t"},   {"<tab>", "\\t"}, {"pipe", "|"},       {"comma", ","},
                 {"space", " "},   {"colon", ":"},   {"semicolon", ";"},  {"tilde", "~"},
                 {"soh", "\\x01"}, {"^a", "\\x01"},  {"ctrl-a", "\\x01"}, {"0x01", "\\x01"}};
    Str text = job->output.delimiter;
    Location where = job_place(job, "output.delimiter");
    if (!text.data)
        return true;
    if (!text.size && job->output.format != FORMAT_FIXED) {
        fail_at(err, ERROR_USAGE, where, "the delimiter is empty");
        return error_hint(err, "Put quotes round it: a bare | or # means something else in YAML.");
    }
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (!str_equal_fold(text, str_of(named[i].name)))
            continue;
        fail_at(err, ERROR_USAGE, where, "the delimiter \"%.*s\" would be written as those letters",
                STR_ARG(text));
        return error_hint(err, "Give the character itself: \"%s\".", named[i].spelling);
    }
    return check_escape(job, "output.delimiter", text, err);
}

static bool check_null_marker(const Job *job, Error *err)
{
    if (!str_equal(job->output.null_as, STR("\xC2\x85")))
        return true;
    fail_at(err, ERROR_USAGE, job_place(job, "output.null_as"),
            "in double quotes, YAML reads \\N as the control character U+0085");
    return error_hint(err, "Write '\\N', in single quotes.");
}

static bool check_path(const char *key, Passage path, Error *err)
{
    const char *text = path.text ? path.text : "";
    bool is_home = text[0] == '~' && (!text[1] || text[1] == '/');
    if (!is_home && !strstr(text, "${") && !strstr(text, "$(") && text[0] != '$')
        return true;
    fail_at(err, ERROR_USAGE, path.where, "no shell expands the \"%c\" in \"%s\"",
            is_home ? '~' : '$', key);
    return error_hint(err, "Spell the path out, or use a field such as {param.NAME} or "
                           "{run.date:yyyyMMdd}, with no \"$\".");
}

static bool check_side_file(const char *key, Passage name, const char *example, Error *err)
{
    static const char *const switches[] = {"true", "false", "yes", "no", "on", "off", "none"};
    for (size_t i = 0; name.text && i < COUNT_OF(switches); i++) {
        if (!str_equal_fold(str_of(name.text), str_of(switches[i])))
            continue;
        fail_at(err, ERROR_USAGE, name.where, "\"%s\" must be a file's name, not \"%s\"", key,
                name.text);
        return error_hint(err, "Give a name such as %s, or leave the key out.", example);
    }
    return check_path(key, name, err);
}

static bool check_extension(Passage file, Error *err)
{
    static const char *const unwritten[] = {".xlsx", ".parquet", ".orc", ".avro", ".xz",
                                            ".7z",   ".rar",     ".tar", ".tgz",  ".tar.gz"};
    Str name = str_of(file.text ? file.text : "");
    for (size_t i = 0; i < COUNT_OF(unwritten); i++) {
        if (!str_ends_with_fold(name, str_of(unwritten[i])))
            continue;
        fail_at(err, ERROR_USAGE, file.where, "cannot write \"%s\" files", unwritten[i]);
        return error_hint(err, "Feeds are text, plain or as .gz, .zst, .bz2 or .zip. For a "
                               "spreadsheet, use \"format: excel\" and .csv.");
    }
    return true;
}

bool output_refuse_slips(const Job *job, Error *err)
{
    const FeedSpec *feed = &job->output.feed;
    return check_delimiter(job, err) && check_null_marker(job, err) &&
           check_escape(job, "output.end_of_file", feed->end_of_file, err) &&
           check_path("output.directory", job->output.directory, err) &&
           check_path("output.file", feed->file, err) && check_extension(feed->file, err) &&
           check_side_file("output.done_file", feed->done_file, "_SUCCESS", err) &&
           check_side_file("output.manifest", feed->manifest, "manifest.json", err);
}
