#include "job/output.h"

#include "base/path.h"
#include "feed/extension.h"
#include "feed/folders.h"
#include "feed/template.h"
#include "feed/template_syntax.h"
#include "hiveql/parser.h"
#include "job/handover.h"
#include "job/slips.h"

/* The template of the whole path. It is joined before values go in, so that none can make it
 * absolute or a URL. */
static Passage whole_directory(const Job *job, Arena *arena)
{
    Passage passage = job->output.directory;
    if (passage.text[0] == '/' || url_scheme(passage.text).size)
        return passage;
    SCOPED_BUFFER text = {0};
    template_append_literal(&text, path_parent(arena, passage.where.path));
    buffer_append_char(&text, '/');
    passage.where.column -= (uint32_t)text.size; /* Wraps round, and comes back over the prefix. */
    buffer_append_cstr(&text, passage.text);
    passage.text = arena_cstr(arena, buffer_str(&text));
    return passage;
}

/* The folders before the first field. */
static bool fixed_part(Passage directory, Arena *arena, const char **out, bool *is_all, Error *err)
{
    TemplatePieces pieces;
    TRY(template_parse(directory, arena, &pieces, err));
    const char *start = arena_cstr(arena, pieces.items[0].literal);
    *is_all = !pieces.items[0].expression;
    *out = path_resolve(arena, NULL, *is_all ? start : path_parent(arena, start));
    return true;
}

bool job_writes_to(const Job *job, const char *directory, Arena *arena)
{
    const char *fixed;
    bool is_all;
    Error ignored;
    if (!job->output.directory.text ||
        !fixed_part(whole_directory(job, arena), arena, &fixed, &is_all, &ignored))
        return false;
    return is_all &&
           strcmp(directory_identity(arena, fixed), directory_identity(arena, directory)) == 0;
}

/* A value that the caller chose must not move the script's DIRECTORY, any more than a template. */
static bool check_script_directory(const JobContext *context, Error *err)
{
    const char *written = context->final.directory_as_written;
    const Constants *constants = &context->names.constants;
    const Job *job = context->job;
    for (size_t i = 0; written && i < job->params.count; i++) {
        const Param *param = &job->params.items[i];
        const Constant *constant = &constants->items[constants->count - job->params.count + i];
        if (!type_is_string(constant->type) || param->choices.count)
            continue;
        Str value = constant->value.text;
        bool only_dots = value.size && strspn(arena_cstr(context->arena, value), ".") == value.size;
        bool moves = only_dots
                         ? strstr(written, "..") || written[0] == '.'

                         : str_contains(value, STR("/")) && str_contains(str_of(written), value);
        if (!moves || (param->fallback.data && str_equal(value, param->fallback)))
            continue;
        fail_at(err, ERROR_USAGE, context->final.where,
                "parameter \"%s\" is \"%s\", which cannot be in a path", param->name,
                str_show(value).text);
        error_set_detail(err, "A value must not add a folder, leave one or hide a file.");
        return error_hint(err, "List the paths that it may be under its \"choices\".");
    }
    return true;
}

static bool resolve_directory(JobContext *context, Error *err)
{
    const Job *job = context->job;
    Arena *arena = context->arena;
    if (!job->output.directory.text && !context->final.directory) {
        fail_at(err, ERROR_USAGE, job_place(job, "output"), "the job has no \"output.directory\"");
        return error_hint(err, "Add one, or end the script in INSERT OVERWRITE DIRECTORY.");
    }
    if (!job->output.directory.text) {
        context->spec.directory = context->fixed_directory = context->final.directory;
        return check_script_directory(context, err);
    }
    Passage passage = whole_directory(job, arena);
    const char *directory;
    bool is_all;
    TRY(template_expand(passage, &context->names, arena, &directory, err));
    context->spec.directory = path_resolve(arena, NULL, directory);
    return fixed_part(passage, arena, &context->fixed_directory, &is_all, err);
}

static void refine_text(Str *text, Str given)
{
    if (given.data)
        *text = given;
}

static void refine_flag(bool *flag, int given)
{
    if (given != UNSET)
        *flag = given;
}

static void resolve_format(JobContext *context)
{
    const Output *output = &context->job->output;
    OutputFormat *format = &context->spec.format;
    *format = output->format == UNSET ? context->final.format
                                      : output_format_defaults((FormatKind)output->format);
    refine_text(&format->delimiter, output->delimiter);
    refine_text(&format->quote, output->quote);
    refine_text(&format->escape, output->escape);
    refine_text(&format->null_as, output->null_as);
    refine_flag(&format->header, output->header);
    refine_flag(&format->bom, output->bom);
    refine_flag(&format->trailing_delimiter, output->trailing_delimiter);
    if (output->quoting != UNSET)
        format->quoting = (Quoting)output->quoting;
    if (output->line_ending != UNSET)
        format->line_ending = (LineEnding)output->line_ending;
    if (output->encoding)
        format->encoding = output->encoding;
    format->zone = context->runtime.zone;
    format->like_hive = context->runtime.bad_records == BAD_RECORDS_HIVE;
    for (size_t i = 0; i < output->columns.count; i++) {
        const OutputColumn *column = &output->columns.items[i];
        if (column->omit)
            ARRAY_PUSH(context->arena, &context->spec.omit, column->format.column);
        else
            ARRAY_PUSH(context->arena, &format->columns, column->format);
    }
}

/* What says how a file is compressed: "a.csv.gz" of "a.csv.gz.pgp". */
static Str name_inside(const FeedSpec *spec)
{
    const char *file = spec->file.text ? spec->file.text : "";
    return spec->encryption.recipients.count ? decrypted_name(file) : str_of(file);
}

static Codec codec_of(Compression compression)
{
    static const Codec codecs[] = {CODEC_NONE, CODEC_GZIP,    CODEC_ZSTD,   CODEC_BZIP2,
                                   CODEC_GZIP, CODEC_DEFLATE, CODEC_SNAPPY, CODEC_LZ4};
    return codecs[compression];
}

static void resolve_compression(JobContext *context)
{
    const Output *output = &context->job->output;
    FeedSpec *spec = &context->spec;
    const char *file = arena_cstr(context->arena, name_inside(&output->feed));
    spec->zip = output->compression == UNSET ? str_ends_with_fold(str_of(file), STR(".zip"))
                                             : output->compression == COMPRESSION_ZIP;
    if (spec->zip)
        spec->codec = CODEC_GZIP;
    else if (output->compression != UNSET)
        spec->codec = codec_of((Compression)output->compression);
    else
        spec->codec = spec->file.text ? codec_of_name(file) : context->final.codec;
}

static const char *default_name(const JobContext *context)
{
    const FeedSpec *spec = &context->spec;
    SCOPED_BUFFER name = {0};
    for (size_t i = 0; i < spec->split.by.count; i++) {
        template_append_literal(&name, spec->split.by.items[i]);
        buffer_append_cstr(&name, "={");
        hiveql_append_name(&name, spec->split.by.items[i]);
        buffer_append_cstr(&name, "}/");
    }
    if (spec->mode == FEED_ADD)
        buffer_append_cstr(&name, "{run.sequence:000000}_{file.part - 1}");
    else
        buffer_append_cstr(&name,
                           split_is_given(&spec->split) ? "{file.part - 1:000000}_0" : "000000_0");
    template_append_literal(&name, spec->zip ? ".zip"
                                   : context->job->output.compression == UNSET
                                       ? context->final.extension
                                       : codec_extension(spec->codec));
    if (spec->encryption.recipients.count)
        buffer_append_cstr(&name, spec->encryption.armor ? ".asc" : ".gpg");
    return arena_cstr(context->arena, buffer_str(&name));
}

static bool resolve_mode(JobContext *context, Error *err)
{
    const Job *job = context->job;
    FeedSpec *spec = &context->spec;
    TemplatePieces pieces = {0};
    TRY(!spec->file.text || template_parse(spec->file, context->arena, &pieces, err));
    spec->mode = job->incremental.table ? FEED_ADD : FEED_OVERWRITE;
    for (size_t i = 0; i < pieces.count; i++)
        if (pieces.items[i].expression && expression_mentions(pieces.items[i].expression, "run"))
            spec->mode = FEED_ADD;
    if (job->output.mode != UNSET)
        spec->mode = (FeedMode)job->output.mode;
    return true;
}

static bool resolve_insert(JobContext *context, Error *err)
{
    const Job *job = context->job;
    const FinalStatement *final = &context->final;
    const char *key = properties_find(&job->places, "output")                        ? "output"
                      : !final->directory && properties_find(&job->places, "checks") ? "checks"
                                                                                     : NULL;
    if (key)
        return fail_at(err, ERROR_USAGE, job_place(job, key),
                       "a job that inserts into table \"%s\" cannot have \"%s\"",
                       final->table->name, key);
    context->has_feed = final->directory != NULL;
    context->fixed_directory = final->directory;
    if (context->has_feed) {
        DirectoryWrite write = {.directory = final->directory,
                                .mode = final->overwrite ? FEED_TABLE_OVERWRITE : FEED_TABLE_APPEND,
                                .format = final->format,
                                .codec = final->codec,
                                .extension = final->extension,
                                .partition_by = final->partition_by};
        context->spec = directory_spec(&write, context->arena);
    }
    return true;
}

static bool resolve_feed(JobContext *context, Error *err)
{
    FeedSpec *spec = &context->spec;
    context->has_feed = true;
    *spec = context->job->output.feed;
    TRY(resolve_directory(context, err) && resolve_mode(context, err));
    resolve_format(context);
    resolve_compression(context);
    if (!spec->file.text)
        spec->file = (Passage){default_name(context), job_place(context->job, "output")};
    if (!spec->done_file.text && split_is_given(&spec->split))
        spec->done_file.text = "_SUCCESS";
    return true;
}

bool output_resolve(JobContext *context, Error *err)
{
    TRY(context->final.table ? resolve_insert(context, err) : resolve_feed(context, err));
    context->spec.checks = context->job->checks;
    context->spec.places = context->job->places;
    return handover_resolve(context, err);
}

bool output_validate(const Job *job, Error *err)
{
    const Output *output = &job->output;
    TRY(output_refuse_slips(job, err));
    OWNED(char) file = memory_printf("%.*s", STR_ARG(name_inside(&output->feed)));
    bool is_zip = output->compression == COMPRESSION_ZIP;
    if (output->compression != UNSET &&
        (str_ends_with_fold(str_of(file), STR(".zip"))
             ? !is_zip
             : codec_of_name(file) != CODEC_NONE &&
                   (is_zip || codec_of_name(file) != codec_of((Compression)output->compression))))
        return fail_at(err, ERROR_USAGE, job_place(job, "output.compression"),
                       "\"compression\" does not agree with the extension of \"%s\"", file);
    if (job->incremental.table && output->mode == FEED_OVERWRITE) {
        fail_at(err, ERROR_USAGE, job_place(job, "output.mode"),
                "an incremental job cannot overwrite");
        return error_detail(err, "Each run would remove rows that no later run exports again.");
    }
    return true;
}
