/* A definition cut into pieces that can be left out one by one: settings, fields, their parameters,
 * aliases, processors. */
#pragma once
#include "base/vec.h"
#include "json/writer.h"

typedef enum PieceState {
    PIECE_OUT,
    PIECE_IN,
    PIECE_UNINDEXED, /* A field whose values are only kept in the source. */
} PieceState;

typedef struct Piece {
    Str label;
    size_t end; /* The pieces within it follow it, up to here. */
    bool is_field;
    PieceState state;
    Str refusal;
} Piece;

typedef struct Outline {
    const Json *root;
    VEC(Piece) pieces; /* The first is the whole. */
    size_t *piece_of;  /* For each token; 0 if it goes wherever its parent goes. */
} Outline;

/* Of an index, a template or a pipeline, whose settings are flat. Every piece starts out. */
Outline outline_of(const Json *definition, Arena *arena);
/* The definition with the pieces that are in. */
void outline_write(const Outline *outline, JsonWriter *out);
