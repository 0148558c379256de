/* Files that hold keys and passwords. */
#pragma once
#include "base/arena.h"

/* Like file_replace, but only this user can read the file, or enter `folder`, which holds it. */
bool secret_file_replace(const char *folder, const char *path, Str content, Error *err);
/* Terminated, and without a byte order mark. */
bool secret_file_read(Str path, Arena *arena, Str *text, Error *err);
