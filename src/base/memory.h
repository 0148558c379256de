/* The heap, for what outlives a request. These abort rather than return NULL. Release with free. */
#pragma once
#include "base/str.h"
#include <stdlib.h>

void *memory_alloc(size_t size);
void *memory_zeroed(size_t size);
void *memory_resize(void *block, size_t size);
/* A terminated copy. */
char *memory_copy_str(Str s);
char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void memory_exhausted(size_t wanted);
/* The memory of the machine, or of the container if that is less. */
size_t memory_available(void);

#define memory_new(Type) ((Type *)memory_zeroed(sizeof(Type)))
#define memory_array(Type, count) ((Type *)memory_zeroed(sizeof(Type) * (size_t)(count)))
