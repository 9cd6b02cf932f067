#include "catalog/catalog.h"
#include "engine/bind/binder.h"
#include "hiveql/parser.h"

static bool check_names(Binder *binder, Names names, size_t count, const char *what, Location where)
{
    if (names.count == 0 || names.count == count)
        return true;
    return refuse(binder, where, "\"%s\" has %zu column%s, but %zu %s named", what, count,
                  count == 1 ? "" : "s", names.count, names.count == 1 ? "is" : "are");
}

static bool rename_columns(Binder *binder, Scope *scope, Names names, const char *what,
                           Location where)
{
    TRY(check_names(binder, names, scope->columns.count, what, where));
    for (size_t i = 0; i < names.count; i++)
        scope->columns.items[i].name = names.items[i];
    return true;
}

static bool bind_derived(Binder *binder, const AstQuery *query, Scope *outer, Scope *out)
{
    Bound bound;
    TRY(bind_query(binder, query, outer, &bound));
    out->plan = bound.plan;
    for (size_t i = 0; i < bound.items.count; i++) {
        const Item *item = &bound.items.items[i];
        ARRAY_PUSH(binder->planner->arena, &out->columns,
                   (NamedColumn){.name = item->name, .expr = item->expr});
    }
    return true;
}

static bool bind_with_name(Binder *binder, const WithName *name, Scope *out)
{
    const WithName *withs = binder->withs;
    binder->withs = name->earlier;
    TRY(bind_derived(binder, name->with->query, name->outer, out));
    binder->withs = withs;
    return rename_columns(binder, out, name->with->columns, name->with->name, name->with->where);
}

static bool bind_view(Binder *binder, const TableDef *view, Location where, Scope *out)
{
    Arena *arena = binder->planner->arena;
    Location start = {arena_printf(arena, "view %s.%s", view->database, view->name), 1, 1};
    AstQuery *query;
    TRY(parse_query(str_of(view->view_query), start, arena, &query, binder->err));
    const WithName *withs = binder->withs;
    const char *database = binder->database;
    binder->withs = NULL;
    binder->database = view->view_database;
    TRY(bind_derived(binder, query, NULL, out));
    binder->withs = withs;
    binder->database = database;
    Names names = {0};
    for (size_t i = 0; i < view->columns.count; i++)
        ARRAY_PUSH(arena, &names, view->columns.items[i].name);
    return rename_columns(binder, out, names, view->name, where);
}

static bool bind_scan(Binder *binder, TableDef *table, Location where, Scope *out)
{
    Planner *planner = binder->planner;
    Plan *plan = plan_new(planner, PLAN_SCAN, NULL);
    plan->scan = (ScanPlan){.table = table, .request.limit = NO_LIMIT, .runtime = planner->runtime};
    if (!table_ready(table, planner->runtime, catalog_arena(binder->context->catalog),
                     &plan->scan.driver, binder->err))
        return error_place_if_none(binder->err, where);
    for (size_t i = 0; i < table->columns.count; i++) {
        Field field = table->columns.items[i];
        PlanColumn column = column_new(planner, field.name, field.type);
        ARRAY_PUSH(planner->arena, &plan->columns, column);
        bool hidden = i >= table->columns.count - table->hidden_columns;
        ARRAY_PUSH(planner->arena, &out->columns,
                   (NamedColumn){.name = field.name,
                                 .expr = expr_column(planner, column),
                                 .visibility = hidden ? VISIBLE_BY_NAME : VISIBLE});
    }
    out->plan = plan;
    return true;
}

static bool bind_table(Binder *binder, const AstFrom *ast, const char **database, Scope *out)
{
    const AstTableName *name = &ast->table;
    for (const WithName *with = binder->withs; with && !name->database; with = with->earlier)
        if (strcmp(with->with->name, name->name) == 0)
            return bind_with_name(binder, with, out);
    TableDef *table;
    TRY(catalog_find(binder->context->catalog, binder->database, name, &table, binder->err));
    *database = ast->alias ? NULL : table->database;
    return table->kind == TABLE_VIEW ? bind_view(binder, table, name->where, out)
                                     : bind_scan(binder, table, name->where, out);
}

static bool bind_relation(Binder *binder, const AstFrom *ast, Scope *outer, Scope *out)
{
    const char *database = NULL, *name = ast->alias ? ast->alias : ast->table.name;
    TRY(ast->kind == AST_FROM_TABLE ? bind_table(binder, ast, &database, out)
                                    : bind_derived(binder, ast->query, outer, out));
    for (size_t i = 0; i < out->columns.count; i++) {
        out->columns.items[i].database = database;
        out->columns.items[i].table = name;
    }
    return rename_columns(binder, out, ast->columns, name ? name : "(subquery)", ast->where);
}

static bool check_table_is_new(Binder *binder, const Scope *scope, const NamedColumn *added,
                               Location where)
{
    for (size_t i = 0; i < scope->columns.count && added->table; i++) {
        const NamedColumn *column = &scope->columns.items[i];
        if (!column->table || strcmp(column->table, added->table) != 0 ||
            (column->database && added->database && strcmp(column->database, added->database) != 0))
            continue;
        refuse(binder, where, "two tables are named \"%s\"", added->table);
        return error_hint(binder->err, "Give one of them an alias.");
    }
    return true;
}

static bool add_columns(Binder *binder, Scope *scope, NamedColumns added, Location where)
{
    for (size_t i = 0; i < added.count; i++)
        if (i == 0 || added.items[i].table != added.items[i - 1].table)
            TRY(check_table_is_new(binder, scope, &added.items[i], where));
    for (size_t i = 0; i < added.count; i++)
        ARRAY_PUSH(binder->planner->arena, &scope->columns, added.items[i]);
    return true;
}

static bool is_in_star(const NamedColumn *column)
{
    return column->visibility == VISIBLE || column->visibility == VISIBLE_BARE;
}

static Names shared_names(Binder *binder, const Scope *left, const Scope *right)
{
    Names names = {0};
    for (size_t i = 0; i < left->columns.count; i++) {
        const NamedColumn *a = &left->columns.items[i];
        for (size_t j = 0; j < right->columns.count && is_in_star(a); j++)
            if (is_in_star(&right->columns.items[j]) &&
                strcmp(a->name, right->columns.items[j].name) == 0)
                ARRAY_PUSH(binder->planner->arena, &names, a->name);
    }
    return names;
}

/* From here on, the column's name alone means the one that both sides share. */
static bool take_shared_column(Binder *binder, Scope *side, const char *name, Location where,
                               NamedColumn *out)
{
    size_t at;
    TRY(find_column(binder, &side->columns, name, where, &at));
    NamedColumn *column = &side->columns.items[at];
    *out = *column; /* NOLINT(clang-analyzer-core.NullDereference): it was just found. */
    if (column->visibility == VISIBLE_BARE)
        memmove(column, column + 1, (--side->columns.count - at) * sizeof *column);
    else
        column->visibility = VISIBLE_QUALIFIED;
    return true;
}

static bool bind_using(Binder *binder, const AstFrom *ast, Scope *left, Scope *right,
                       NamedColumns *shared, const Expr **condition)
{
    Planner *planner = binder->planner;
    Names names = ast->natural ? shared_names(binder, left, right) : ast->columns;
    Exprs lefts = {0}, rights = {0};
    for (size_t i = 0; i < names.count; i++) {
        NamedColumn a, b;
        TRY(take_shared_column(binder, left, names.items[i], ast->where, &a));
        TRY(take_shared_column(binder, right, names.items[i], ast->where, &b));
        ARRAY_PUSH(planner->arena, &lefts, a.expr);
        ARRAY_PUSH(planner->arena, &rights, b.expr);
        NamedColumn column = ast->join == AST_JOIN_RIGHT ? b : a;
        /* Hive takes the left side's, and so loses the key of a row that only the right has. */
        if (ast->join == AST_JOIN_FULL && planner->runtime->bad_records != BAD_RECORDS_HIVE)
            TRY(bind_function(binder, "coalesce", EXPRS(planner, a.expr, b.expr), ast->where,
                              &column.expr));
        column.visibility = VISIBLE_BARE;
        ARRAY_PUSH(planner->arena, shared, column);
    }
    return bind_equal_lists(binder, "=", lefts, rights, ast->where, condition);
}

static bool bind_join(Binder *binder, const AstFrom *ast, Scope *outer, Scope *out)
{
    static const JoinKind kinds[] = {
        [AST_JOIN_INNER] = JOIN_INNER, [AST_JOIN_LEFT] = JOIN_LEFT, [AST_JOIN_RIGHT] = JOIN_RIGHT,
        [AST_JOIN_FULL] = JOIN_FULL,   [AST_JOIN_SEMI] = JOIN_SEMI, [AST_JOIN_ANTI] = JOIN_ANTI,
    };
    JoinKind kind = kinds[ast->join];
    Scope left, right;
    TRY(bind_from(binder, ast->left, outer, &left));
    TRY(bind_from(binder, ast->right, outer, &right));
    const Expr *condition = NULL;
    if (ast->natural || ast->columns.count)
        TRY(bind_using(binder, ast, &left, &right, &out->columns, &condition));
    for (size_t i = 0; i < left.columns.count; i++)
        ARRAY_PUSH(binder->planner->arena, &out->columns, left.columns.items[i]);
    size_t left_count = out->columns.count;
    TRY(add_columns(binder, out, right.columns, ast->right->where));
    out->clause = kind == JOIN_INNER ? "ON" : "the ON of an outer or semi join";
    if (ast->condition && kind != JOIN_INNER) {
        out->bars_subqueries = true;
        TRY(bind_condition(binder, out, ast->condition, &condition));
        out->bars_subqueries = false;
    }
    if (condition)
        note_condition(binder, condition, ast->where);
    out->plan = plan_join(binder->planner, kind, left.plan, right.plan, condition);
    if (!join_gives_pairs(kind))
        out->columns.count = left_count;
    return kind != JOIN_INNER || bind_filter(binder, out, ast->condition);
}

bool bind_generate(Binder *binder, Scope *scope, const AstExpr *ast, Names names, bool outer)
{
    Planner *planner = binder->planner;
    Extension arguments = {0};
    SetCall call;
    TRY(bind_set_call(binder, scope, ast, &arguments, &call));
    TRY(check_names(binder, names, call.generated.count, ast->name, ast->where));
    Plan *plan = plan_new(planner, PLAN_GENERATE, extension_apply(planner, &arguments));
    plan->generate = (GeneratePlan){call, outer};
    plan->where = ast->where;
    for (size_t i = 0; i < call.generated.count; i++) {
        Field field = call.generated.items[i];
        PlanColumn column =
            column_new(planner, names.count ? names.items[i] : field.name, field.type);
        column.timely = call.timely;
        ARRAY_PUSH(planner->arena, &plan->added, column);
    }
    scope->plan = plan_refresh(planner, plan);
    return true;
}

static bool bind_lateral_view(Binder *binder, const AstFrom *ast, Scope *outer, Scope *out)
{
    TRY(bind_from(binder, ast->left, outer, out));
    if (ast->call->kind != AST_CALL ||
        (function_find(str_of(ast->call->name)) && !is_call_of_kind(ast->call, FUNCTION_TABLE)))
        return refuse(binder, ast->call->where,
                      "LATERAL VIEW needs a table function, such as explode");
    out->clause = "LATERAL VIEW";
    TRY(bind_generate(binder, out, ast->call, ast->columns, ast->outer));
    NamedColumns added = {0};
    for (size_t i = 0; i < out->plan->added.count; i++) {
        PlanColumn column = out->plan->added.items[i];
        ARRAY_PUSH(binder->planner->arena, &added,
                   (NamedColumn){.table = ast->alias,
                                 .name = column.name,
                                 .expr = expr_column(binder->planner, column)});
    }
    return add_columns(binder, out, added, ast->where);
}

bool bind_from(Binder *binder, const AstFrom *ast, Scope *outer, Scope *out)
{
    TRY(binder_enter(binder, ast->where));
    *out = (Scope){.outer = outer, .first_id = binder->planner->column_count};
    if (ast->kind == AST_FROM_JOIN)
        TRY(bind_join(binder, ast, outer, out));
    else if (ast->kind == AST_FROM_LATERAL)
        TRY(bind_lateral_view(binder, ast, outer, out));
    else
        TRY(bind_relation(binder, ast, outer, out));
    out->plan->from = ast;
    binder->depth--;
    return true;
}
