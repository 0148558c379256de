#pragma once
#include "base/str.h"

/* The character of an HTML 4 reference, given without its `&` and `;`. -1 if there is none. */
int32_t html_entity(Str name);
