/* The sum of some clauses, for documents that match as many of them as they themselves ask for. */
#pragma once
#include "query/script/doc_script.h"
#include "query/weight/compound.h"

typedef struct Quorum {
    ClauseList clauses;
    /* One of the two gives the number. A document without a value in the field does not match. */
    const Field *field;
    const DocScript *script;
} Quorum;

Weight *weight_of_quorum(Binding binding, Quorum quorum);
