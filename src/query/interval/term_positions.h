/* The merged positions of some terms, gathered for a window's documents at once. */
#pragma once
#include "query/weight/shard_terms.h"
#include "segment/terms/postings.h"

typedef struct TermPositions TermPositions;

TermPositions *term_positions_create(Arena *arena, const ShardTermList *terms, size_t segment);
/* Returns how many positions it read ahead. */
size_t term_positions_gather(TermPositions *positions, uint32_t window, const WindowBits *docs);
/* Narrows `docs` to those of the gathered ones that have any of the terms. */
void term_positions_narrow(const TermPositions *positions, WindowBits *docs);
/* Ascending and distinct. Documents are asked for in order. */
const uint32_t *term_positions_of(TermPositions *positions, uint32_t offset, uint32_t *count);
/* NULL unless exactly one of the terms is in the segment. */
Postings *term_positions_only_postings(const TermPositions *positions);
