/* The terms that fit a pattern, without a walk of the dictionary: only the values of documents that
 * have the rarest trigrams of its literals are tried. */
#pragma once
#include "codec/automaton.h"
#include "query/weight/selection.h"

/* At least the documents that have all of `literals`. NULL where a walk is cheaper. */
Matcher *trigram_candidates(const Field *trigrams, StrList literals, const Selection *selection,
                            Workspace *workspace);
/* Selects the candidates' terms that the automaton accepts. */
bool select_among(Matcher *candidates, const Automaton *automaton, Selection *selection,
                  Error *err);
