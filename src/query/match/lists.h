/* Filters on the lists of one window. They keep the order. */
#pragma once
#include "query/matcher.h"

/* Keeps the entries whose value is above `limit`, and returns their number. */
uint32_t list_keep_above(uint16_t offsets[WINDOW_OFFSETS_MAX], uint32_t values[WINDOW_OFFSETS_MAX],
                         uint32_t count, uint32_t limit);

void scored_docs_keep_above(ScoredDocs *list, float floor);
void scored_docs_keep_among(ScoredDocs *list, const WindowBits *docs);
void scored_docs_to_bits(const ScoredDocs *list, WindowBits *docs);
