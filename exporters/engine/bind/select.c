/* The clauses of a SELECT, in the order in which they act:
 *     FROM, WHERE, GROUP BY, HAVING, windows, QUALIFY, the select list, then ordering.c */
#include "base/limits.h"
#include "engine/bind/binder.h"
#include "values/regex.h"

static bool holds_subquery(const AstExpr *ast)
{
    for (size_t i = 0; i < ast->args.count; i++)
        if (holds_subquery(ast->args.items[i]))
            return true;
    return ast->query != NULL;
}

static void split_ast(Binder *binder, const AstExpr *ast, AstExprs *conjuncts)
{
    if (ast->kind != AST_AND)
        ARRAY_PUSH(binder->planner->arena, conjuncts, (AstExpr *)ast);
    else
        for (size_t i = 0; i < ast->args.count; i++)
            split_ast(binder, ast->args.items[i], conjuncts);
}

static bool bind_conjunct(Binder *binder, Scope *scope, const AstExpr *ast, Exprs *conditions)
{
    const Expr *condition;
    TRY(bind_condition(binder, scope, ast, &condition));
    note_condition(binder, condition, ast->where);
    expr_split(binder->planner, condition, conditions);
    return true;
}

static void apply_conditions(Binder *binder, Scope *scope, Exprs *conditions)
{
    Planner *planner = binder->planner;
    scope->plan = plan_filter(planner, scope->plan, expr_conjoin(planner, *conditions));
    *conditions = (Exprs){0};
}

/* The plain conditions come first, so that subqueries meet fewer rows. */
bool bind_filter(Binder *binder, Scope *scope, const AstExpr *ast)
{
    if (!ast)
        return true;
    AstExprs conjuncts = {0};
    split_ast(binder, ast, &conjuncts);
    Exprs conditions = {0};
    for (size_t i = 0; i < conjuncts.count; i++)
        if (!holds_subquery(conjuncts.items[i]))
            TRY(bind_conjunct(binder, scope, conjuncts.items[i], &conditions));
    apply_conditions(binder, scope, &conditions);
    for (size_t i = 0; i < conjuncts.count; i++) {
        const AstExpr *part = conjuncts.items[i];
        if (part->kind == AST_EXISTS || part->kind == AST_IN_QUERY)
            TRY(bind_subquery_filter(binder, scope, part, false));
        else if (part->kind == AST_NOT && part->args.items[0]->kind == AST_EXISTS)
            TRY(bind_subquery_filter(binder, scope, part->args.items[0], true));
        else if (holds_subquery(part))
            TRY(bind_conjunct(binder, scope, part, &conditions));
        apply_conditions(binder, scope, &conditions);
    }
    return true;
}

static const char *item_name(Binder *binder, const AstItem *item, size_t position)
{
    if (item->alias)
        return item->alias;
    if (item->expr->kind == AST_NAME || item->expr->kind == AST_FIELD)
        return item->expr->name;
    return arena_printf(binder->planner->arena, "_c%zu", position);
}

static const char *item_table(const Scope *scope, const AstItem *item)
{
    const AstExpr *ast = item->expr;
    if (item->alias || ast->kind != AST_FIELD || ast->args.items[0]->kind != AST_NAME)
        return NULL;
    return scope_has_table(scope, ast->args.items[0]->name) ? ast->args.items[0]->name : NULL;
}

/* After SET hive.support.quoted.identifiers=none, a name in backquotes is a regular expression. */
static bool is_column_pattern(const Binder *binder, const AstItem *item)
{
    const AstExpr *ast = item->expr;
    const char *quoting =
        properties_get(&binder->planner->runtime->settings, "hive.support.quoted.identifiers", "");
    bool is_name =
        ast->kind == AST_NAME || (ast->kind == AST_FIELD && ast->args.items[0]->kind == AST_NAME);
    return is_name && !item->alias && str_equal_fold(str_of(quoting), STR("none")) &&
           strpbrk(ast->name, "\\^$.|?*+()[]{}");
}

static bool expand_column_pattern(Binder *binder, Scope *scope, const AstExpr *ast)
{
    AstExpr star = {AST_STAR, ast->where, ast->args.count ? ast->args.items[0]->name : NULL};
    Items all = {0};
    const Regex *regex;
    /* Names are kept in lower case, so \D could not be told from \d. */
    if (strchr(ast->name, '\\'))
        return refuse(binder, ast->where, "a pattern of columns cannot hold a backslash");
    TRY(regex_shared(str_of(ast->name), REGEX_WHOLE, &regex, binder->err) ||
        error_place(binder->err, ast->where));
    TRY(expand_star(binder, scope, &star, &all));
    size_t before = scope->items.count;
    for (size_t i = 0; i < all.count; i++) {
        RegexMatch match;
        Str name = arena_copy(binder->planner->arena, str_of(all.items[i].name));
        TRY(regex_find(regex, name, 0, &match, binder->err));
        if (match.found)
            ARRAY_PUSH(binder->planner->arena, &scope->items, all.items[i]);
    }
    return scope->items.count > before ||
           refuse(binder, ast->where, "no column matches \"%s\"", ast->name);
}

/* Lists the items without binding them. A table function's place is held by one item. */
static bool list_items(Binder *binder, Scope *scope, const AstSelect *select,
                       const AstItem **generator)
{
    for (size_t i = 0; i < select->items.count; i++) {
        const AstItem *item = &select->items.items[i];
        Location where = item->expr->where;
        if (is_call_of_kind(item->expr, FUNCTION_TABLE)) {
            if (*generator) {
                refuse(binder, where, "a select list can have only one table function");
                return error_hint(binder->err, "Give each a LATERAL VIEW.");
            }
            *generator = item;
        } else if (item->aliases.count) {
            const Function *function;
            if (item->expr->kind == AST_CALL)
                TRY(find_function(binder, item->expr->name, where, &function));
            return refuse(binder, where, "only a table function can have a list of names");
        }
        const char *name = item_name(binder, item, scope->items.count);
        if (item->expr->kind == AST_STAR)
            TRY(expand_star(binder, scope, item->expr, &scope->items));
        else if (is_column_pattern(binder, item))
            TRY(expand_column_pattern(binder, scope, item->expr));
        else
            ARRAY_PUSH(binder->planner->arena, &scope->items,
                       (Item){.name = name, .table = item_table(scope, item), .ast = item->expr});
        if (scope->items.count > LIMIT_COLUMNS)
            return refuse(binder, where, "a query can have at most %d columns", LIMIT_COLUMNS);
    }
    return true;
}

/* Hive heads a window column that has no alias with its function and its place among the windows.
 */
static void head_windows(Binder *binder, Scope *scope, const AstSelect *select, AstExprs windows)
{
    size_t column = 0, place = 0;
    for (size_t i = 0; i < select->items.count; i++) {
        const AstExpr *ast = select->items.items[i].expr;
        if (!ast->window || select->items.items[i].alias)
            continue;
        while (scope->items.items[column].ast != ast)
            column++;
        while (windows.items[place] != ast)
            place++;
        scope->items.items[column].heading =
            arena_printf(binder->planner->arena, "%s_window_%zu", ast->name, place);
    }
}

static AstExprs calls_of(Binder *binder, const AstQuery *ast, bool windows)
{
    AstExprs calls = {0};
    for (size_t i = 0; i < ast->select.items.count; i++)
        collect_calls(binder, ast->select.items.items[i].expr, windows, &calls);
    if (!windows)
        collect_calls(binder, ast->select.having, windows, &calls);
    collect_calls(binder, ast->select.qualify, windows, &calls);
    for (size_t i = 0; i < ast->order_by.count; i++)
        collect_calls(binder, ast->order_by.items[i].expr, windows, &calls);
    for (size_t i = 0; i < ast->sort_by.count; i++)
        collect_calls(binder, ast->sort_by.items[i].expr, windows, &calls);
    return calls;
}

static bool bind_generator(Binder *binder, Scope *scope, const AstItem *generator, Items *items)
{
    Planner *planner = binder->planner;
    Names names = generator->aliases;
    if (generator->alias)
        ARRAY_PUSH(planner->arena, &names, generator->alias);
    TRY(bind_generate(binder, scope, generator->expr, names, false));
    for (size_t i = 0; i < scope->plan->added.count; i++) {
        PlanColumn column = scope->plan->added.items[i];
        ARRAY_PUSH(planner->arena, items,
                   (Item){.name = column.name, .expr = expr_column(planner, column)});
    }
    return true;
}

static bool bind_items(Binder *binder, Scope *scope, const AstItem *generator)
{
    Items items = {0};
    for (size_t i = 0; i < scope->items.count; i++) {
        Item item = scope->items.items[i];
        if (generator && item.ast == generator->expr) {
            TRY(bind_generator(binder, scope, generator, &items));
            continue;
        }
        if (item.ast)
            TRY(bind_expr(binder, scope, item.ast, &item.expr));
        else
            TRY(regroup(binder, scope, &item.expr));
        ARRAY_PUSH(binder->planner->arena, &items, item);
    }
    scope->items = items;
    return true;
}

static Scope *in_clause(Scope *scope, const char *clause, AliasUse aliases)
{
    scope->clause = clause;
    scope->aliases = aliases;
    return scope;
}

static Plan *one_empty_row(Planner *planner)
{
    Plan *plan = plan_new(planner, PLAN_VALUES, NULL);
    ARRAY_PUSH(planner->arena, &plan->rows, (Exprs){0});
    return plan;
}

bool bind_select(Binder *binder, const AstQuery *ast, Scope *outer, Bound *out)
{
    const AstSelect *select = &ast->select;
    size_t first_id = binder->planner->column_count;
    Scope scope = {.outer = outer};
    if (select->from)
        TRY(bind_from(binder, select->from, outer, &scope));
    else
        scope.plan = one_empty_row(binder->planner);
    scope.first_id = first_id;
    const AstItem *generator = NULL;
    TRY(list_items(binder, &scope, select, &generator));
    TRY(bind_filter(binder, in_clause(&scope, "WHERE", ALIASES_NONE), select->filter));

    AstExprs aggregates = calls_of(binder, ast, false);
    if (aggregates.count || select->group_by.count || select->grouping_sets.count)
        TRY(bind_grouping(binder, &scope, select, aggregates));
    else if (select->having)
        return refuse(binder, select->having->where, "HAVING needs a GROUP BY or an aggregate");
    TRY(bind_filter(binder, in_clause(&scope, "HAVING", ALIASES_LAST), select->having));

    AstExprs windows = calls_of(binder, ast, true);
    head_windows(binder, &scope, select, windows);
    TRY(bind_windows(binder, in_clause(&scope, "a window", ALIASES_NONE), windows));
    TRY(bind_filter(binder, in_clause(&scope, "QUALIFY", ALIASES_LAST), select->qualify));
    TRY(bind_items(binder, in_clause(&scope, "an expression", ALIASES_NONE), generator));
    return bind_result(binder, &scope, ast, out);
}
