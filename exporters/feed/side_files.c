#include "feed/side_files.h"

#include "base/json.h"
#include "base/path.h"
#include "feed/stored_file.h"
#include "values/instant.h"

static bool write_checksum(const FeedSpec *spec, FeedFile data, Publication *publication,
                           Error *err)
{
    Arena *arena = publication->arena;
    const char *name = arena_printf(arena, "%s.%s", data.name, checksum_names[spec->checksum]);
    const char *line = arena_printf(arena, "%s  %s\n", data.digest, path_name(data.name));
    TRY(check_file_name(name, spec->file.where, err));
    return stored_file_add(publication, spec->access, (FeedFile){name, .role = ROLE_CHECKSUM},
                           str_of(line), err);
}

static const ColumnFormat *format_of(const Design *design, const char *column)
{
    for (size_t i = 0; i < design->format.columns.count; i++)
        if (str_equal_fold(str_of(design->format.columns.items[i].column), str_of(column)))
            return &design->format.columns.items[i];
    return NULL;
}

static json_t *describe_columns(const Design *design)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < design->written_schema.count; i++) {
        Field field = design->written_schema.items[i];
        const ColumnFormat *format = format_of(design, field.name);
        SCOPED_BUFFER type = {0};
        type_append_name(field.type, &type);
        json_t *column =
            json_pack("{s:s,s:s}", "name", format && format->name ? format->name : field.name,
                      "type", buffer_cstr(&type));
        if (format && format->width)
            json_object_set_new(column, "width", json_integer(format->width));
        json_array_append_new(columns, column);
    }
    return columns;
}

/* Enough for a reader that has never seen the job. */
static json_t *describe_format(const Design *design)
{
    const FeedSpec *spec = design->spec;
    const OutputFormat *format = &design->format;
    const char *compression = spec->zip                   ? "zip"
                              : spec->codec == CODEC_NONE ? "none"
                                                          : codec_name(spec->codec);
    return json_pack("{s:s,s:o,s:s,s:o,s:o,s:o,s:s,s:s,s:b,s:b,s:b,s:o,s:s,s:s}", "kind",
                     format_names[format->kind], "delimiter", json_of_str(format->delimiter),
                     "quoting", quoting_names[format->quoting], "quote", json_of_str(format->quote),
                     "escape", json_of_str(format->escape), "null_as", json_of_str(format->null_as),
                     "line_ending", line_ending_names[format->line_ending], "encoding",
                     format->encoding ? format->encoding : "UTF-8", "header", format->header, "bom",
                     format->bom, "trailing_delimiter", format->trailing_delimiter, "end_of_file",
                     json_of_str(spec->end_of_file), "compression", compression, "encryption",
                     spec->keyring ? "pgp" : "none");
}

static json_t *describe_files(const FeedSpec *spec, const FeedFiles *files)
{
    json_t *list = json_array();
    for (size_t i = 0; i < files->count && files->items[i].role == ROLE_DATA; i++) {
        const FeedFile *file = &files->items[i];
        json_array_append_new(
            list, json_pack("{s:o,s:I,s:I,s:I,s:s}", "name", json_of_str(str_of(file->name)),
                            "rows", (json_int_t)file->rows, "lines", (json_int_t)file->lines,
                            "bytes", (json_int_t)file->size, checksum_names[feed_digest_kind(spec)],
                            file->digest));
    }
    return list;
}

static bool write_manifest(const SideFiles *side, const Design *design, Publication *publication,
                           Error *err)
{
    const Run *run = side->run;
    json_t *manifest = json_pack(
        "{s:i,s:o,s:I,s:s,s:I,s:o,s:I,s:I,s:o,s:o,s:o}", "version", 1, "job",
        json_of_str(str_of(run->job)), "run", (json_int_t)run->id, "slot",
        instant_text(run->slot_ms, NULL).text, "sequence", (json_int_t)run->sequence, "params",
        json_parsed(run->params), "rows", (json_int_t)run->rows_written, "bytes",
        (json_int_t)run->bytes, "format", describe_format(design), "columns",
        describe_columns(design), "files", describe_files(design->spec, &publication->files));
    if (side->range)
        json_object_set_new(manifest, "source_range",
                            json_pack("{s:o,s:o}", "from", json_parsed(side->range->from), "to",
                                      json_parsed(side->range->to)));
    OWNED(char) text = json_dumps(manifest, JSON_INDENT(2));
    json_decref(manifest);
    if (!text)
        return fail(err, ERROR_DATA, "cannot write the manifest: a name in it is not UTF-8");
    return stored_file_add(publication, design->spec->access,
                           (FeedFile){side->manifest, .role = ROLE_MANIFEST},
                           str_of(arena_printf(publication->arena, "%s\n", text)), err);
}

bool side_files_write(const SideFiles *side, const Design *design, Publication *publication,
                      Error *err)
{
    const FeedSpec *spec = design->spec;
    size_t data_files = publication->files.count;
    for (size_t i = 0; spec->checksum != CHECKSUM_NONE && i < data_files; i++)
        TRY(write_checksum(spec, publication->files.items[i], publication, err));
    TRY(!side->manifest || write_manifest(side, design, publication, err));
    return !side->done ||
           stored_file_add(publication, spec->access, (FeedFile){side->done, .role = ROLE_DONE},
                           STR_EMPTY, err);
}
