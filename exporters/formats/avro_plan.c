#include "formats/avro_plan.h"

#include "base/limits.h"
#include "formats/spelling.h"

typedef struct Planner {
    Arena *arena;
    size_t steps;
    Error *err;
} Planner;

static bool plan_value(Planner *planner, AvroPlan *plan, const AvroType *reader);

static AvroPlan *plan_parts(Planner *planner, AvroPlan *plan)
{
    AvroPlan *parts = ARENA_ARRAY(planner->arena, AvroPlan, plan->writer->fields.count);
    for (size_t i = 0; i < plan->writer->fields.count; i++)
        parts[i].writer = plan->writer->fields.items[i].type;
    planner->steps += plan->writer->fields.count;
    plan->parts = parts;
    return parts;
}

static size_t find_field(const AvroType *record, Str name)
{
    size_t found = STR_NOT_FOUND;
    for (size_t i = 0; i < record->fields.count; i++) {
        Str own = record->fields.items[i].name;
        if (str_equal(own, name))
            return i;
        if (found == STR_NOT_FOUND && str_equal_fold(own, name))
            found = i;
    }
    return found;
}

static size_t find_written(const AvroType *writer, const char *name, const AvroField *declared)
{
    size_t found = find_field(writer, declared ? declared->name : str_of(name));
    for (size_t i = 0; declared && found == STR_NOT_FOUND && i < declared->aliases.count; i++)
        found = find_field(writer, str_of(declared->aliases.items[i]));
    return found;
}

/* With no schema of its own to say that a field is optional, a table may just have misspelt it. */
static void look_for_misspelling(Planner *planner, AvroPlan *plan, const char *name)
{
    for (size_t i = 0; i < plan->writer->fields.count; i++) {
        const char *written = plan->writer->fields.items[i].name.data;
        if (names_are_alike(str_of(name), str_of(written)))
            plan->fault = arena_printf(planner->arena,
                                       "the writer's schema has no field \"%s\", but has \"%s\"",
                                       name, written);
    }
}

static bool plan_filler(Planner *planner, AvroPlan *plan, size_t slot, const AvroField *declared)
{
    const Field *wanted = &plan->type->fields[slot];
    AvroFiller filler = {.slot = slot};
    if (!declared) {
        look_for_misspelling(planner, plan, wanted->name);
    } else if (!declared->fallback.data) {
        plan->fault = arena_printf(planner->arena,
                                   "the writer's schema has no field \"%s\", which has no default",
                                   declared->name.data);
    } else {
        AvroPlan *fallback = ARENA_NEW(planner->arena, AvroPlan);
        *fallback = (AvroPlan){.writer = declared->type, .type = wanted->type};
        TRY(plan_value(planner, fallback, declared->type));
        filler = (AvroFiller){slot, fallback, declared->fallback};
    }
    ARRAY_PUSH(planner->arena, &plan->fillers, filler);
    return true;
}

static bool plan_record(Planner *planner, AvroPlan *plan, const AvroType *reader)
{
    AvroPlan *parts = plan_parts(planner, plan);
    for (size_t slot = 0; slot < plan->type->field_count; slot++) {
        const Field *wanted = &plan->type->fields[slot];
        size_t index = reader ? find_field(reader, str_of(wanted->name)) : STR_NOT_FOUND;
        const AvroField *declared = index == STR_NOT_FOUND ? NULL : &reader->fields.items[index];
        size_t written = find_written(plan->writer, wanted->name, declared);
        if (written == STR_NOT_FOUND || parts[written].type) {
            TRY(plan_filler(planner, plan, slot, declared));
            continue;
        }
        parts[written].type = wanted->type;
        parts[written].slot = slot;
        TRY(plan_value(planner, &parts[written], declared ? declared->type : NULL));
    }
    return true;
}

static TypeKind kind_read_from(const AvroType *writer)
{
    if (writer->scalar)
        return writer->scalar->kind;
    return writer->kind == AVRO_RECORD ? TYPE_STRUCT
                                       : (writer->kind == AVRO_MAP ? TYPE_MAP : TYPE_ARRAY);
}

/* The reader's branch for one of Hive's tags, which do not count null. */
static const AvroType *branch_of(const AvroType *reader, size_t tag)
{
    for (size_t i = 0; reader && reader->kind == AVRO_UNION && i < reader->fields.count; i++)
        if (reader->fields.items[i].type->kind != AVRO_NULL && tag-- == 0)
            return reader->fields.items[i].type;
    return NULL;
}

/* How well a branch suits what was written; 0 if it does not. */
static int suitability(const AvroType *writer, const Type *type, const AvroType *branch)
{
    TypeKind kind = kind_read_from(writer);
    if (branch && strcmp(branch->name, writer->name) == 0)
        return 3;
    if (kind == type->kind)
        return branch && kind == TYPE_STRUCT ? 0 : 2;
    return kind >= TYPE_INT && kind < type->kind && type_is_number(type);
}

static bool plan_tagged(Planner *planner, AvroPlan *plan, const AvroType *reader)
{
    AvroPlan *part = ARENA_NEW(planner->arena, AvroPlan);
    int best = 0;
    for (size_t tag = 0; tag < plan->type->field_count; tag++) {
        const Type *type = plan->type->fields[tag].type;
        int suits = suitability(plan->writer, type, branch_of(reader, tag));
        if (suits > best)
            *part = (AvroPlan){.writer = plan->writer, .type = type, .slot = tag};
        best = MAX(best, suits);
    }
    plan->parts = best ? part : NULL;
    return !best || plan_value(planner, part, branch_of(reader, part->slot));
}

static bool plan_nested(Planner *planner, AvroPlan *plan, const AvroType *reader)
{
    if (reader && reader->kind != plan->writer->kind)
        reader = NULL;
    if (plan->writer->kind == AVRO_RECORD)
        return plan_record(planner, plan, reader);
    AvroPlan *item = plan_parts(planner, plan);
    item->type = plan->type->fields[plan->type->field_count - 1].type;
    return plan_value(planner, item, reader ? reader->fields.items[0].type : NULL);
}

static bool plan_branches(Planner *planner, AvroPlan *plan, const AvroType *reader)
{
    AvroPlan *branches = plan_parts(planner, plan);
    for (size_t i = 0; i < plan->writer->fields.count; i++) {
        branches[i].type = plan->type;
        TRY(plan_value(planner, &branches[i], reader));
    }
    return true;
}

static bool plan_value(Planner *planner, AvroPlan *plan, const AvroType *reader)
{
    const AvroType *writer = plan->writer;
    const Type *type = plan->type;
    if (++planner->steps > LIMIT_AVRO_TYPES)
        return fail(planner->err, ERROR_DATA, "the writer's schema unfolds to over %d types",
                    LIMIT_AVRO_TYPES);
    reader = reader ? avro_without_null(reader) : NULL;
    if (writer->kind == AVRO_UNION)
        return plan_branches(planner, plan, reader);
    bool is_empty = writer->kind == AVRO_RECORD && writer->fields.count == 0;
    if (writer->kind == AVRO_NULL || (is_empty && type->kind == TYPE_VOID))
        return true;
    if (writer->scalar && !type_is_nested(type) && type->kind != TYPE_VOID) {
        plan->converts = !type_equal(writer->scalar, type) || type->length;
        return true;
    }
    if (type->kind == TYPE_UNION)
        TRY(plan_tagged(planner, plan, reader));
    else if (type->kind == kind_read_from(writer))
        TRY(plan_nested(planner, plan, reader));
    if (!plan->parts)
        plan->fault = arena_printf(planner->arena, "Avro type \"%s\" cannot be read as %s",
                                   writer->name, type_show(type).text);
    return true;
}

bool avro_plan_new(const AvroType *writer, const AvroType *reader, const Type *row, Arena *arena,
                   const AvroPlan **out, Error *err)
{
    AvroPlan *plan = ARENA_NEW(arena, AvroPlan);
    *plan = (AvroPlan){.writer = writer, .type = row};
    *out = plan;
    return plan_value(&(Planner){.arena = arena, .err = err}, plan, reader);
}
