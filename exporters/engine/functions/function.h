/* function.h: every function and operator is one entry in a family's table. The binder reads its
 * signature, the manual prints it, and the tests run its example.
 *
 *     name -> function_find -> function_bind (once) -> function_call (each batch, on any thread)
 *
 * Operators go by these names:
 *     + - * / % div & | ^ ~ negative positive    = <> < <= > >= <=> not
 *     isnull isnotnull istrue isnottrue isfalse isnotfalse    like rlike concat
 *     in(x, item...)   between(x, low, high)   index(array or map, key)
 *     .(struct or array of structs, constant name)
 *     interval(value, constant unit: 'year' ... 'second', 'year to month', 'day to second')
 *     extract(constant unit, value)   trim, ltrim and rtrim(text[, characters]) */
#pragma once

#include "base/error.h"
#include "base/runtime.h"
#include "base/vector.h"

typedef struct Function Function;
typedef struct BoundFunction BoundFunction;

typedef struct Call {
    const BoundFunction *bound;
    const Vector *args; /* Decoded, and of the types in bound->args. */
    size_t arg_count, rows;
    Arena *arena;
    Error *err;
} Call;

/* *out arrives with the result's type and slots to fill; see kernel.h for the rest. */
typedef bool (*Kernel)(const Call *call, Vector *out);

typedef enum NullPolicy {
    NULL_IF_ANY, /* The caller merges the arguments' NULLs into *out before the kernel runs. */
    NULL_CUSTOM,
} NullPolicy;

typedef enum FunctionKind {
    FUNCTION_SCALAR,
    FUNCTION_LAZY, /* Has no kernel: the evaluator runs it, as with `if`, or it is rewritten. */
    FUNCTION_AGGREGATE,
    FUNCTION_WINDOW,
    FUNCTION_TABLE,
} FunctionKind;

typedef enum FunctionFlag {
    FUNCTION_RANDOM = 1,        /* Never folded, shared or moved. */
    FUNCTION_CURRENT_TIME = 2,  /* Reads Runtime.now. */
    FUNCTION_CAN_FAIL = 4,      /* Some values stop the run, so mind which rows reach it. */
    FUNCTION_TAKES_PRINTED = 8, /* Its kernel gets printed vectors as they are. */
} FunctionFlag;

typedef struct Example {
    const char *expression, *result; /* The result as `hivefeed sql` prints it. */
} Example;

/* Overloads are neighbouring entries of one name; the first whose signature fits is taken.
 *
 * A signature is "(string, int[, int]) -> string"; "..." repeats the parameter before it.
 *     boolean int bigint double string binary date timestamp     converted as Hive would
 *     text integer number decimal interval array map struct any  kept as they are
 *     T                                                          all converted to their common type
 * `prepare` must set a result that is not one of the first row, T, or an array or map of those. */
struct Function { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order of reading. */
    const char *name;
    const char *signature;
    Kernel kernel;
    NullPolicy nulls;
    const char *doc;
    Example example;
    /* Optional. Runs once the signature fits, and may change anything in *bound. */
    bool (*prepare)(BoundFunction *bound, Arena *arena, Error *err);
    const char *aliases; /* Other names, separated by spaces. */
    unsigned flags;      /* A sum of FunctionFlag. */
    FunctionKind kind;
    int variant;                /* Tells apart entries that share a kernel. */
    const void *implementation; /* The same for a pointer, such as to an aggregate. */
};

typedef struct FunctionFamily {
    const char *title; /* Its heading in the manual. */
    const Function *functions;
    size_t count;
} FunctionFamily;

extern const FunctionFamily *const function_families[]; /* Ends with NULL. */

/* The first entry with this name or alias, in any letter case, or NULL. */
const Function *function_find(Str name);
/* Starts the ERROR_USAGE for a name that is not there, with the nearest one. Always false. */
bool function_fail_unknown(Str name, Error *err);
Names function_names(Arena *arena); /* Sorted, with aliases: for SHOW FUNCTIONS. */
/* Lines for DESCRIBE FUNCTION: each overload's signature and doc, and if `extended` its example. */
Names function_describe(const Function *function, bool extended, Arena *arena);
void functions_append_manual(Buffer *out); /* The whole of docs/functions.md. */

typedef struct Argument {
    const Type *type;
    const Value *constant; /* NULL unless the value is the same in every row. */
    bool computed;         /* A constant that is more than a literal, its sign and casts. */
} Argument;

struct BoundFunction {
    const Function *function; /* The overload that fits. */
    const Argument *given;    /* As they were written; only while `prepare` runs. */
    Argument *args;           /* After conversion, constants included. */
    size_t arg_count;
    const Type *result;
    const Runtime *runtime;
    Kernel kernel;
    const void *prepared;    /* For the kernel; shared by threads. */
    size_t folded_args;      /* So many last constants are in `prepared`, and not in the Call. */
    const Vector *constants; /* Private to function_call(). */
};

/* `function` is from function_find(). A misfit is an ERROR_USAGE, to which the caller adds the
 * place. The result lives in `arena`, and borrows `runtime` and what the constants point to. */
MUST_USE bool function_bind(const Function *function, const Argument *args, size_t count,
                            const Runtime *runtime, Arena *arena, const BoundFunction **out,
                            Error *err);

/* `args` have the types that were given to function_bind(), or those in bound->args: the call
 * converts and decodes what it must, and a printed vector is the cheapest way to pass a string
 * parameter. It never reads the vector of a constant, which may be zeroed. *out is never printed,
 * and borrows from the arguments, `arena` and `bound`. */
MUST_USE bool function_call(const BoundFunction *bound, const Vector *args, size_t rows,
                            Arena *arena, Vector *out, Error *err);
