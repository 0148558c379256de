/* The console's files, which console/build.mjs writes as C. */
#pragma once
#include "base/str.h"

typedef struct ConsoleFile {
    const char *name, *type;
    Str gzipped;
} ConsoleFile;

/* Ends with a zeroed row, which is all that a build without the console has. */
extern const ConsoleFile console_files[];
