/* The nested documents of one document, as its walk enters and leaves their objects. The walk has
 * one sink at hand, and those of the documents around it wait in their scopes. */
#pragma once
#include "mapping/definition/tree.h"

typedef struct NestedScope {
    const NestedObject *object;
    struct NestedScope *outer; /* NULL under the root. */
    ValueSink outer_sink;
    size_t index; /* Among the nested documents. */
} NestedScope;

/* Starts zeroed. */
typedef struct Nesting {
    NestedScope *scope; /* NULL in the root. */
    VEC(NestedDocument) documents;
    bool unlimited;
} Nesting;

/* Puts a new document's sink in place of `sink`, and back. `scope` must last in between. */
bool nesting_enter(Nesting *nesting, NestedScope *scope, const Mapping *mapping,
                   const NestedObject *object, const Json *value, ValueSink *sink, Error *err);
bool nesting_leave(Nesting *nesting, ValueSink *sink, Error *err);
/* Swaps `sink` with that of the open document of `object` (NULL for the root). A second call
 * undoes it. */
void nesting_swap(Nesting *nesting, const NestedObject *object, ValueSink *sink);
