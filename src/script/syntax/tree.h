/* A compiled script: a tree in which variables are slots and methods are tables. */
#pragma once
#include "base/vec.h"
#include "script/script.h"
#include "script/syntax/classes.h"

enum { SOURCE_MAX_BYTES = 65535, TREE_MAX_DEPTH = 250, SLOTS_MAX = 256, ARGUMENTS_MAX = 16 };

typedef enum Operator {
    OP_NONE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_UNSIGNED,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_SAME,
    OP_NOT_SAME,
    OP_FIND,
    OP_MATCH,
    OP_AND,
    OP_OR,
    OP_NEGATE,
    OP_PLUS,
    OP_NOT,
    OP_COMPLEMENT,
} Operator;

/* The comments name the members that each kind uses. */
typedef enum NodeKind {
    NODE_CONSTANT,    /* value */
    NODE_LOCAL,       /* slot, target */
    NODE_VARIABLE,    /* slot, a ScriptVariable */
    NODE_DOC_VALUES,  /* doc[value], remembered by the run at `slot` */
    NODE_UNARY,       /* op a */
    NODE_BINARY,      /* a op b */
    NODE_LOGICAL,     /* a && b, a || b */
    NODE_CONDITIONAL, /* a ? b : c */
    NODE_ELVIS,       /* a ?: b */
    NODE_CONVERT,     /* a to target, by a cast if `flag` */
    NODE_INSTANCEOF,  /* a, target */
    NODE_ASSIGN,      /* a op= b, giving the old value if `flag` */
    NODE_PROPERTY,    /* a.value, or a?.value if `flag`; methods, setters */
    NODE_INDEX,       /* a[b] */
    NODE_METHOD,      /* a.value(items), or with ?. if `flag`; methods */
    NODE_STATIC,      /* method(items) */
    NODE_CALL,        /* function(items) */
    NODE_LAMBDA,      /* function */
    NODE_LIST,        /* items */
    NODE_MAP,         /* items: key, value, key, ... */
    NODE_ARRAY,       /* Of target, with `slot` dimensions. items: elements if `flag`, else sizes */
    NODE_BLOCK,       /* items, which are declarations if `flag` */
    NODE_EVALUATE,    /* a */
    NODE_IF,          /* a, b, else c */
    NODE_LOOP,        /* while a (if any) do b, then c; `flag` skips the first test */
    NODE_EACH,        /* for (target slot : a) b */
    NODE_TRY,         /* a, items */
    NODE_CATCH,       /* (target slot) a */
    NODE_THROW,       /* a */
    NODE_RETURN,      /* a */
    NODE_BREAK,
    NODE_CONTINUE,
} NodeKind;

typedef struct Method Method;
typedef struct MethodSet MethodSet;
typedef struct Function Function;
typedef struct Node Node;
typedef VEC(Node *) NodeList;

struct Node {
    NodeKind kind;
    Operator op;
    ScriptType type; /* A primitive or a string, if it is sure to be one. Otherwise null. */
    bool flag;
    uint16_t depth;
    uint32_t slot;
    uint32_t weight; /* The nodes in this subtree, which is what running it costs in steps. */
    uint32_t offset; /* In the source. */
    Node *a, *b, *c;
    ScriptValue value;
    const ScriptClass *target;
    const MethodSet *methods, *setters;
    const Method *method;
    const Function *function;
    NodeList items;
};

/* A frame is the captured slots of the enclosing one, then the parameters, then the locals. */
struct Function {
    Str name;
    uint32_t captured, arity, slot_count;
    const ScriptClass *parameters[ARGUMENTS_MAX];
    const ScriptClass *result; /* NULL for any. */
    Node *body;
    /* Of a method reference, which has no body: a lambda for each number of arguments it can take.
     */
    const Function *overloads[3];
};

struct Script {
    _Atomic uint32_t references;
    Arena *arena;
    Str source;
    ScriptContext context;
    unsigned variables_used;
    uint32_t doc_sites;
    size_t pattern_bytes; /* Held outside the arena. */
    Function main;
};

/* The result has one reference, and is freed with its own arena. */
Script *script_parse(Str source, ScriptContext context, Error *err);
/* Makes the present error the cause of a script_exception at that place. */
bool script_blame(const Script *script, uint32_t offset, const char *phase, Error *err);
