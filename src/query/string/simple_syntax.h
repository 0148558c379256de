/* The syntax of `simple_query_string`, in which nothing is an error: what cannot be paired is left
 * out. Only a limit refuses a string. */
#pragma once
#include "base/vec.h"

typedef enum SimpleFlag {
    SIMPLE_AND = 1,
    SIMPLE_NOT = 2,
    SIMPLE_OR = 4,
    SIMPLE_PREFIX = 8,
    SIMPLE_PHRASE = 16,
    SIMPLE_PRECEDENCE = 32,
    SIMPLE_ESCAPE = 64,
    SIMPLE_WHITESPACE = 128,
    SIMPLE_FUZZY = 256,
    SIMPLE_NEAR = 512,
    SIMPLE_ALL = 1023,
} SimpleFlag;

typedef enum PieceKind {
    PIECE_GROUP,
    PIECE_WORD,
    PIECE_FUZZY,
    PIECE_PREFIX,
    PIECE_PHRASE,
    /* Whether an operator counts depends on which words the analyzer leaves, so they stay. */
    PIECE_AND,
    PIECE_OR,
    PIECE_EMPTY, /* `()` or `""`, which uses up an operator. */
} PieceKind;

typedef struct Piece {
    PieceKind kind;
    bool negated;
    Str text;
    int distance; /* The edits, or the slop. */
    VEC(struct Piece) pieces;
} Piece;

bool simple_read_flags(Str names, unsigned *flags, Error *err);
/* Fills in a group, and adds its leaves to `leaf_count`. */
bool simple_parse(Arena *arena, Str text, unsigned flags, size_t *leaf_count, Piece *root,
                  Error *err);
