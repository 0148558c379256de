#pragma once
#include "base/compiler.h"

/* Whether this processor has what all of the program may use. If not, says so. Call it first. */
bool processor_check(void);
