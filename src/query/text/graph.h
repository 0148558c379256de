/* The tokens of a query's text, read as a graph: several may stand at one position, and a synonym
 * of several words is a path beside the others. */
#pragma once
#include "query/weight/weight.h"

/* Tokens between two places that every path passes. */
typedef struct Section {
    TokenList tokens;
    uint32_t hole; /* Positions of removed words before it. */
    bool branches; /* Otherwise its tokens are alternatives at one position. */
} Section;

typedef VEC(Section) SectionList;
typedef VEC(TokenList) PathList;

SectionList graph_sections(Arena *arena, const TokenList *tokens);
bool graph_branches(const SectionList *sections);
/* Every way through the tokens, as plain text with positions from 0. Refuses too many. */
bool graph_paths(Binding binding, const TokenList *tokens, PathList *paths, Error *err);
