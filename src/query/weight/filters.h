/* Weights that select documents by a field's values, at a constant score. */
#pragma once
#include "query/weight/selection.h"
#include "query/weight/term_walk.h"

typedef VEC(TermRange) TermRangeList;

static inline TermRange term_range_of(Str term)
{
    term.ptr = term.ptr ? term.ptr : "";
    return (TermRange){term, term, true, true};
}

/* These two take over the list, which may be in any order. */
Weight *weight_of_keys(Binding binding, const Field *field, KeyRangeList ranges);
Weight *weight_of_term_ranges(Binding binding, const Field *field, TermRangeList ranges);
Weight *weight_of_terms_shaped(Binding binding, const Field *field, TermShape shape);
Weight *weight_of_prefix(Binding binding, const Field *field, Str prefix);
Weight *weight_of_automaton(Binding binding, const Field *field, const Automaton *automaton);
/* Tries every term of the field. */
Weight *weight_of_tested_terms(Binding binding, const Field *field,
                               bool (*accepts)(const void *context, Str term), const void *context);
Weight *weight_of_presence(Binding binding, const Field *field);
