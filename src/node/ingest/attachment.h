/* State that a node keeps beside a stored pipeline, and lets go with its definition. */
#pragma once
#include "cluster/definition.h"

/* The definition's one block for `key`, an address of the caller's own; zeroed at the first call.
 * `cleanup` may be NULL. Any thread may call this, but guarding the block is the caller's job. */
void *definition_attachment(const Definition *definition, const void *key, size_t size,
                            void (*cleanup)(void *block));
