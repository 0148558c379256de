/* Nested documents by what is true of their roots. */
#pragma once
#include "query/weight/weight.h"

/* `roots` was bound to the root of the binding's level. The score is constant. */
Weight *weight_of_descendants(Binding binding, const Weight *roots);
