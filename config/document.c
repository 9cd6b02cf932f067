#include "config/document.h"

#include <inttypes.h>
#include <yaml.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "hiveql/span.h"

#define NO_BREAK_SPACE "\xC2\xA0"
#define NO_BREAK_HINT "Replace each no-break space (U+00A0) with an ordinary one."

typedef struct Anchor {
    const char *name;
    const Node *node;
} Anchor;

typedef struct Parser {
    Arena *arena;
    const char *path;
    Str text;
    yaml_parser_t yaml;
    yaml_event_t event; /* The one in hand. */
    ARRAY(Anchor) anchors;
    size_t weight; /* Of all that has been read. */
    size_t line;   /* A cursor for line_of(): this line, from 0, starts at `line_start`. */
    size_t line_start;
} Parser;

static Location place_of(const Parser *parser, yaml_mark_t mark)
{
    return (Location){parser->path, mark.line + 1, (uint32_t)mark.column + 1};
}

/* Lines are asked for in order, so all calls together read the text once. */
static Str line_of(Parser *parser, size_t line)
{
    for (;; parser->line++) {
        Str rest = str_skip(parser->text, parser->line_start);
        size_t end = str_find(rest, STR("\n"));
        if (parser->line >= line || end == STR_NOT_FOUND)
            return str_slice(rest, 0, MIN(end, rest.size));
        parser->line_start += end + 1;
    }
}

static size_t leading_spaces(Str text)
{
    size_t count = 0;
    while (count < text.size && text.data[count] == ' ')
        count++;
    return count;
}

static bool syntax_error(Parser *parser, Error *err)
{
    const yaml_parser_t *yaml = &parser->yaml;
    if (yaml->error == YAML_READER_ERROR) {
        Location where = {parser->path, 1};
        for (size_t i = 0; i < MIN(yaml->problem_offset, parser->text.size); i++)
            where.line += parser->text.data[i] == '\n';
        fail_at(err, ERROR_USAGE, where, "this is not valid YAML: %s", yaml->problem);
        return error_hint(err, "Save the file as UTF-8, and write a control character as an "
                               "escape in double quotes, such as \"\\x01\".");
    }
    fail_at(err, ERROR_USAGE, place_of(parser, yaml->problem_mark), "this is not valid YAML: %s",
            yaml->problem ? yaml->problem : "out of memory");
    if (yaml->context)
        error_set_detail(err, "It was noticed %s that starts on line %zu.", yaml->context,
                         yaml->context_mark.line + 1);
    Str line = line_of(parser, yaml->problem_mark.line);
    if (str_starts_with(str_skip(line, leading_spaces(line)), STR("\t")))
        return error_hint(err, "Indent with spaces, not tabs.");
    if (str_starts_with(line, STR("```")))
        return error_hint(err, "Remove the ``` lines that came with the text.");
    if (str_contains(parser->text, STR(NO_BREAK_SPACE)))
        return error_hint(err, NO_BREAK_HINT);
    return error_hint(err, "Check the indentation, and put quotes round a value that starts with "
                           "punctuation or holds \": \".");
}

static bool advance(Parser *parser, Error *err)
{
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || syntax_error(parser, err);
}

static void read_scalar(Parser *parser, Node *node)
{
    const yaml_event_t *event = &parser->event;
    Str text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    node->kind = NODE_SCALAR;
    node->text = (Str){arena_cstr(parser->arena, text), text.size};
    bool folds = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE ||
                 event->data.scalar.style == YAML_FOLDED_SCALAR_STYLE;
    if (folds && event->end_mark.line > event->start_mark.line)
        node->folded_from = parser->text;
    switch (event->data.scalar.style) {
    case YAML_PLAIN_SCALAR_STYLE:
        if (!text.size || str_equal(text, STR("~")) || str_equal_fold(text, STR("null")))
            node->kind = NODE_NULL;
        break;
    case YAML_LITERAL_SCALAR_STYLE:
    case YAML_FOLDED_SCALAR_STYLE: {
        if (!text.size)
            break;
        size_t blank = strspn(node->text.data, "\n");
        size_t in_file = leading_spaces(line_of(parser, event->start_mark.line + 1 + blank));
        size_t kept = leading_spaces(str_skip(text, blank));
        node->indent = (uint32_t)(in_file - MIN(kept, in_file));
        node->where.line++;
        node->where.column = 1;
        break;
    }
    default:
        node->where.column++;
    }
}

/* To YAML, what a word processor or a web page makes of quotes and spaces is just text. */
static bool check_pasted(const Node *node, Error *err)
{
    if (node->text.size && curly_quote_at(node->text)) {
        fail_at(err, ERROR_USAGE, node->where, "a curly quote is not a quote in YAML");
        return error_hint(err, "Type straight quotes: \" or '.");
    }
    if (!str_starts_with(node->text, STR(NO_BREAK_SPACE)) &&
        !str_contains(node->text, STR(":" NO_BREAK_SPACE)))
        return true;
    fail_at(err, ERROR_USAGE, node->where, "a no-break space is not a space in YAML");
    return error_hint(err, NO_BREAK_HINT);
}

/* In `trailer: TRL #{count(*)}`, the count is a comment. */
static bool check_cut_short(Parser *parser, const Node *node, Error *err)
{
    /* Further along it is a JSON file of one line, which must not be searched for each value. */
    if (parser->event.start_mark.column > 200)
        return true;
    Str line = line_of(parser, parser->event.start_mark.line);
    SCOPED_BUFFER cut = {0};
    buffer_printf(&cut, ": %s #{", node->text.data);
    if (!str_contains(line, buffer_str(&cut)))
        return true;
    fail_at(err, ERROR_USAGE, node->where, "YAML takes \" #{\" as the start of a comment");
    return error_hint(err, "Put the whole value in quotes.");
}

static bool add_weight(Parser *parser, size_t weight, size_t depth, Error *err)
{
    Location where = place_of(parser, parser->event.start_mark);
    parser->weight += weight;
    if (parser->weight > LIMIT_YAML_NODES)
        return fail_at(err, ERROR_USAGE, where,
                       "the file has more than the limit of %d values, counting those of aliases",
                       LIMIT_YAML_NODES);
    return depth <= LIMIT_NESTING ||
           fail_at(err, ERROR_USAGE, where, "values are nested more deeply than the limit of %d",
                   LIMIT_NESTING);
}

static bool read_alias(Parser *parser, size_t depth, const Node **out, Error *err)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    for (size_t i = parser->anchors.count; i-- > 0;) {
        *out = parser->anchors.items[i].node;
        if (strcmp(parser->anchors.items[i].name, name) == 0)
            return add_weight(parser, (*out)->weight, depth + (*out)->depth, err);
    }
    fail_at(err, ERROR_USAGE, place_of(parser, parser->event.start_mark),
            "alias \"*%s\" has no anchor before it", name);
    return error_hint(err, "Put quotes round a value that starts with \"*\".");
}

static const NodeEntry *find_entry(const Node *map, Str key)
{
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->entries.count; i++)
        if (str_equal(map->entries.items[i].key->text, key))
            return &map->entries.items[i];
    return NULL;
}

const Node *node_find(const Node *map, const char *key)
{
    const NodeEntry *entry = find_entry(map, str_of(key));
    return entry ? entry->value : NULL;
}

static bool check_key(const Node *map, const Node *key, Error *err)
{
    if (key->kind == NODE_LIST || key->kind == NODE_MAP) {
        fail_at(err, ERROR_USAGE, key->where, "a key must be plain text");
        return error_hint(err, "Put quotes round a value that starts with \"{\".");
    }
    if (map->entries.count >= LIMIT_COLUMNS)
        return fail_at(err, ERROR_USAGE, key->where, "a map has more than the limit of %d keys",
                       LIMIT_COLUMNS);
    const NodeEntry *earlier = find_entry(map, key->text);
    if (!earlier)
        return true;
    fail_at(err, ERROR_USAGE, key->where, "key \"%s\" is given twice", str_show(key->text).text);
    return error_detail(err, "It is also on line %" PRIu64 ".", earlier->key->where.line);
}

/* What `<<` brings in gives way to what the map already has. */
static bool merge_into(Arena *arena, Node *map, const Node *from, Error *err)
{
    if (from->kind != NODE_LIST && from->kind != NODE_MAP)
        return fail_at(err, ERROR_USAGE, from->where, "\"<<\" takes a map or a list of maps");
    for (size_t i = 0; i < from->entries.count; i++) {
        NodeEntry entry = from->entries.items[i];
        if (!entry.key) {
            TRY(merge_into(arena, map, entry.value, err));
        } else if (!find_entry(map, entry.key->text)) {
            TRY(check_key(map, entry.key, err));
            ARRAY_PUSH(arena, &map->entries, entry);
        }
    }
    return true;
}

static bool read_node(Parser *parser, size_t depth, const Node **out, Error *err);

static bool read_entries(Parser *parser, size_t depth, Node *node, Error *err)
{
    const Node *merged = NULL;
    for (;;) {
        TRY(advance(parser, err));
        if (parser->event.type == YAML_SEQUENCE_END_EVENT ||
            parser->event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge_into(parser->arena, node, merged, err);
        NodeEntry entry = {0};
        if (node->kind == NODE_MAP) {
            TRY(read_node(parser, depth + 1, &entry.key, err));
            TRY(check_key(node, entry.key, err) && advance(parser, err));
        }
        TRY(read_node(parser, depth + 1, &entry.value, err));
        node->depth = MAX(node->depth, entry.value->depth + 1);
        if (entry.key && !merged && str_equal(entry.key->text, STR("<<")))
            merged = entry.value;
        else
            ARRAY_PUSH(parser->arena, &node->entries, entry);
    }
}

static bool read_node(Parser *parser, size_t depth, const Node **out, Error *err)
{
    const yaml_event_t *event = &parser->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(parser, depth, out, err);
    size_t before = parser->weight;
    TRY(add_weight(parser, 1, depth, err));
    Node *node = ARENA_NEW(parser->arena, Node);
    *node = (Node){.where = place_of(parser, event->start_mark), .text = STR_EMPTY};
    /* Scalars, lists and maps all have the anchor and the tag as their first members. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    anchor = anchor ? arena_strdup(parser->arena, anchor) : NULL;
    if (event->data.scalar.tag && event->data.scalar.tag[0] == '!') {
        fail_at(err, ERROR_USAGE, node->where, "YAML tags are not supported");
        return error_hint(err, "Put quotes round a value that starts with \"!\".");
    }
    if (event->type == YAML_SCALAR_EVENT) {
        read_scalar(parser, node);
        TRY(event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
            (check_pasted(node, err) && check_cut_short(parser, node, err)));
    } else {
        node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
        TRY(read_entries(parser, depth, node, err));
    }
    node->weight = parser->weight - before;
    if (anchor && parser->anchors.count == LIMIT_YAML_ANCHORS)
        return fail_at(err, ERROR_USAGE, node->where,
                       "the file has more than the limit of %d anchors", LIMIT_YAML_ANCHORS);
    if (anchor)
        ARRAY_PUSH(parser->arena, &parser->anchors, (Anchor){anchor, node});
    *out = node;
    return true;
}

static bool read_stream(Parser *parser, const Node **out, Error *err)
{
    Node *empty = ARENA_NEW(parser->arena, Node);
    *empty = (Node){.where = {parser->path, 1, 1}, .text = STR_EMPTY};
    *out = empty;
    TRY(advance(parser, err));
    for (;;) {
        TRY(advance(parser, err));
        if (parser->event.type == YAML_STREAM_END_EVENT)
            return true;
        const Node *root = NULL;
        TRY(advance(parser, err) && read_node(parser, 0, &root, err) && advance(parser, err));
        if (root->kind != NODE_NULL && *out != empty)
            return fail_at(err, ERROR_USAGE, root->where, "the file holds a second YAML document");
        if (root->kind != NODE_NULL)
            *out = root;
    }
}

bool document_parse(Arena *arena, const char *path, Str text, const Node **out, Error *err)
{
    Parser parser = {.arena = arena, .path = path, .text = text};
    if (!yaml_parser_initialize(&parser.yaml))
        return fail(err, ERROR_TRANSIENT, "could not start the YAML parser");
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text.data, text.size);
    bool ok = read_stream(&parser, out, err);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return ok;
}

const Node *node_merge(Arena *arena, const Node *base, const Node *over)
{
    if (!base || base->kind != NODE_MAP || over->kind != NODE_MAP)
        return over;
    Node *merged = ARENA_NEW(arena, Node);
    *merged = (Node){.kind = NODE_MAP, .where = over->where, .text = STR_EMPTY};
    for (size_t i = 0; i < base->entries.count; i++) {
        NodeEntry entry = base->entries.items[i];
        const NodeEntry *newer = find_entry(over, entry.key->text);
        if (newer)
            entry = (NodeEntry){newer->key, node_merge(arena, entry.value, newer->value)};
        ARRAY_PUSH(arena, &merged->entries, entry);
    }
    for (size_t i = 0; i < over->entries.count; i++)
        if (!find_entry(base, over->entries.items[i].key->text))
            ARRAY_PUSH(arena, &merged->entries, over->entries.items[i]);
    return merged;
}
