/* A shard's folder holds `manifest`, and files named `log-N` and `segment-N`. */
#pragma once
#include "base/str.h"

#define MANIFEST_NAME "manifest"
#define LOG_PREFIX "log-"
#define SEGMENT_PREFIX "segment-"

/* The caller frees the result. */
char *numbered_file_path(const char *folder, const char *prefix, uint64_t number);
bool numbered_file_parse(Str name, const char *prefix, uint64_t *number);
/* For a file that nothing refers to. If it stays, the next open removes it. */
void unused_file_remove(const char *path);
