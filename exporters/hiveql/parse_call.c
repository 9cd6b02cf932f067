/* parse_call.c: function calls, and the calls that have a syntax of their own. */
#include "hiveql/grammar.h"

bool read_star(Parser *parser, AstExpr **out)
{
    const Token *star = parser->next;
    while ((star->kind == TOKEN_WORD || star->kind == TOKEN_NAME) && token_is(star + 1, "."))
        star += 2;
    *out = token_is(star, "*") ? expr_new(parser, AST_STAR, parser_place(parser)) : NULL;
    while (*out && !accept_phrase(parser, "*"))
        TRY(read_any_word(parser, "a table name", &(*out)->name) && expect(parser, "."));
    return true;
}

static bool read_time_unit(Parser *parser, const char **out)
{
    static const char *const units[] = {"year", "quarter", "month",  "week",
                                        "day",  "hour",    "minute", "second"};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        *out = units[i];
        if (accept_phrase(parser, units[i]) ||
            accept_phrase(parser, arena_printf(parser->arena, "%ss", units[i])))
            return true;
    }
    return fail_expected(parser, "a unit of time, such as YEAR or DAY");
}

static bool read_extract(Parser *parser, AstExpr *call)
{
    if (accept_phrase(parser, "dayofweek"))
        call->name = "dayofweek";
    else
        TRY(read_time_unit(parser, &call->name));
    if (strcmp(call->name, "week") == 0)
        call->name = "weekofyear";
    return expect(parser, "from") && read_argument(parser, call);
}

/* TRIM([LEADING | TRAILING | BOTH] [characters] FROM text), or plain arguments. */
static bool read_trim(Parser *parser, AstExpr *call)
{
    if (accept_phrase(parser, "leading"))
        call->name = "ltrim";
    else if (accept_phrase(parser, "trailing"))
        call->name = "rtrim";
    else
        accept_phrase(parser, "both");
    AstExpr *first = NULL;
    if (!peek(parser, "from"))
        TRY(read_expression(parser, &first));
    if (accept_phrase(parser, "from"))
        TRY(read_argument(parser, call));
    TRY(!first || expr_add(parser, call, first));
    return !accept_phrase(parser, ",") || read_argument(parser, call);
}

static bool accept_separator(Parser *parser, const AstExpr *call)
{
    bool is_substring = strcmp(call->name, "substring") == 0;
    return accept_phrase(parser, ",") ||
           (is_substring && accept_phrase(parser, call->args.count == 1 ? "from" : "for"));
}

static bool read_arguments(Parser *parser, AstExpr *call)
{
    if (strcmp(call->name, "extract") == 0)
        return read_extract(parser, call);
    if (strcmp(call->name, "trim") == 0)
        return read_trim(parser, call);
    call->distinct = !accept_phrase(parser, "all") && accept_phrase(parser, "distinct");
    do {
        AstExpr *star = NULL;
        TRY(read_star(parser, &star));
        TRY(star ? expr_add(parser, call, star) : read_argument(parser, call));
    } while (accept_separator(parser, call));
    if (strcmp(call->name, "floor") == 0 && accept_phrase(parser, "to")) {
        const char *unit = NULL;
        TRY(read_time_unit(parser, &unit));
        call->name = arena_printf(parser->arena, "floor_%s", unit);
    }
    return true;
}

static void accept_null_treatment(Parser *parser, AstExpr *call)
{
    if (!accept_phrase(parser, "respect nulls"))
        call->ignore_nulls |= accept_phrase(parser, "ignore nulls");
}

/* int(x) is CAST(x AS INT), and so for each type that has no size. */
static bool make_cast_if_type(Parser *parser, AstExpr *call)
{
    const Type *type = type_called(call->name);
    if (!type)
        return true;
    if (call->args.count != 1 || call->args.items[0]->kind == AST_STAR || call->distinct ||
        call->ignore_nulls)
        return fail_parse(parser, call->where, "function \"%s\" takes one value, to cast",
                          call->name);
    call->kind = AST_CAST;
    call->type = type;
    return true;
}

bool read_call(Parser *parser, AstExpr **out)
{
    static const Refusal refusals[] = {
        {"within group", HINT_CLUSTER},
        {"filter (", "Put the condition inside the aggregate: sum(if(condition, x, NULL))."},
        {0},
    };
    AstExpr *call = expr_new(parser, AST_CALL, parser_place(parser));
    *out = call;
    TRY(read_any_word(parser, "a function", &call->name));
    if (!accept_phrase(parser, "("))
        return true;
    if (!peek(parser, ")"))
        TRY(read_arguments(parser, call));
    accept_null_treatment(parser, call);
    TRY(expect(parser, ")") && refuse_any(parser, refusals));
    accept_null_treatment(parser, call);
    return accept_phrase(parser, "over") ? read_over(parser, call)
                                         : make_cast_if_type(parser, call);
}
