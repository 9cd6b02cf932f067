/* parse_select.c: one SELECT, from its list to its QUALIFY. */
#include "base/limits.h"
#include "hiveql/grammar.h"

#define GROUPING_KEYS_MAX 64
#define CUBE_KEYS_MAX 12

static bool read_item(Parser *parser, AstItem *item)
{
    TRY(read_star(parser, &item->expr));
    if (item->expr)
        return true;
    TRY(read_expression(parser, &item->expr));
    if (peek(parser, "as (")) {
        parser->next++;
        return read_name_list(parser, &item->aliases);
    }
    if (peek(parser, "as") && parser->next[1].kind == TOKEN_STRING) {
        parser->next++;
        parser_set_expected(parser, "an alias");
        return error_hint(parser->err, "An alias with spaces or signs goes in backquotes.");
    }
    return read_alias(parser, &item->alias);
}

static bool read_items(Parser *parser, AstSelect *select)
{
    do {
        AstItem item = {0};
        if (select->items.count == LIMIT_COLUMNS)
            return fail_parse(parser, parser_place(parser),
                              "a query cannot have more than %d columns", LIMIT_COLUMNS);
        TRY(read_item(parser, &item));
        ARRAY_PUSH(parser->arena, &select->items, item);
    } while (accept_phrase(parser, ","));
    return true;
}

static bool check_key_count(Parser *parser, size_t count, int most, const char *what)
{
    return count <= (size_t)most ||
           fail_parse(parser, parser_place(parser), "%s cannot have more than %d keys", what, most);
}

static bool spell_out_rollup(Parser *parser, AstSelect *select)
{
    TRY(check_key_count(parser, select->group_by.count, GROUPING_KEYS_MAX, "ROLLUP"));
    uint64_t set = UINT64_MAX >> (GROUPING_KEYS_MAX - select->group_by.count);
    for (size_t i = 0; i <= select->group_by.count; i++, set >>= 1)
        ARRAY_PUSH(parser->arena, &select->grouping_sets, set);
    return true;
}

static bool spell_out_cube(Parser *parser, AstSelect *select)
{
    TRY(check_key_count(parser, select->group_by.count, CUBE_KEYS_MAX, "CUBE"));
    for (uint64_t set = UINT64_C(1) << select->group_by.count; set-- > 0;)
        ARRAY_PUSH(parser->arena, &select->grouping_sets, set);
    return true;
}

/* A key that GROUP BY has not listed joins the list, unless there was one. */
static bool add_to_set(Parser *parser, AstSelect *select, bool listed, AstExpr *key, uint64_t *set)
{
    size_t index = 0;
    while (index < select->group_by.count && !ast_expr_equal(select->group_by.items[index], key))
        index++;
    if (index == select->group_by.count && listed)
        return fail_parse(parser, key->where, "this key of a grouping set is not in GROUP BY");
    if (index == select->group_by.count)
        ARRAY_PUSH(parser->arena, &select->group_by, key);
    TRY(check_key_count(parser, select->group_by.count, GROUPING_KEYS_MAX, "GROUPING SETS"));
    *set |= UINT64_C(1) << index;
    return true;
}

static bool read_grouping_sets(Parser *parser, AstSelect *select)
{
    bool listed = select->group_by.count > 0;
    TRY(check_key_count(parser, select->group_by.count, GROUPING_KEYS_MAX, "GROUPING SETS"));
    TRY(expect(parser, "("));
    do {
        uint64_t set = 0;
        AstExpr *key = NULL;
        if (!accept_phrase(parser, "( )"))
            TRY(read_expression(parser, &key));
        bool is_list = key && ast_is_row(key);
        for (size_t i = 0; key && i < (is_list ? key->args.count : 1); i++)
            TRY(add_to_set(parser, select, listed, is_list ? key->args.items[i] : key, &set));
        ARRAY_PUSH(parser->arena, &select->grouping_sets, set);
    } while (accept_phrase(parser, ","));
    return expect(parser, ")");
}

static bool read_group_by(Parser *parser, AstSelect *select)
{
    if (accept_phrase(parser, "rollup ("))
        return read_expressions(parser, &select->group_by) && expect(parser, ")") &&
               spell_out_rollup(parser, select);
    if (accept_phrase(parser, "cube ("))
        return read_expressions(parser, &select->group_by) && expect(parser, ")") &&
               spell_out_cube(parser, select);
    if (accept_phrase(parser, "( )"))
        return true;
    if (!peek(parser, "grouping sets"))
        TRY(read_keys(parser, &select->group_by));
    if (accept_phrase(parser, "with rollup"))
        return spell_out_rollup(parser, select);
    if (accept_phrase(parser, "with cube"))
        return spell_out_cube(parser, select);
    return !accept_phrase(parser, "grouping sets") || read_grouping_sets(parser, select);
}

bool read_select(Parser *parser, AstFrom *from, AstSelect *out)
{
    static const Refusal refusals[] = {{"transform (", HINT_CLUSTER}, {0}};
    *parser->windows = (WindowScope){0};
    TRY(expect(parser, "select") && refuse_any(parser, refusals));
    out->distinct = !accept_phrase(parser, "all") && accept_phrase(parser, "distinct");
    TRY(read_items(parser, out));
    out->from = from;
    if (from)
        TRY(read_lateral_views(parser, &out->from));
    else if (accept_phrase(parser, "from"))
        TRY(read_from(parser, &out->from));
    if (accept_phrase(parser, "where"))
        TRY(read_expression(parser, &out->filter));
    if (accept_phrase(parser, "group by"))
        TRY(read_group_by(parser, out));
    if (accept_phrase(parser, "having"))
        TRY(read_expression(parser, &out->having));
    if (accept_phrase(parser, "window"))
        TRY(read_window_clause(parser));
    if (accept_phrase(parser, "qualify"))
        TRY(read_expression(parser, &out->qualify));
    return resolve_windows(parser);
}
