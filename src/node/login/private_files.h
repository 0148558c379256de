/* The files of DATA/security, which only the server's own user can reach. */
#pragma once
#include "base/arena.h"

const char *private_file_path(const char *data_path, const char *name, Arena *arena);
/* Durable, and whole. */
bool private_file_write(const char *data_path, const char *name, Str content, Error *err);
/* Without a byte order mark. The `ptr` of `content` is NULL if there is no such file. */
bool private_file_read(const char *data_path, const char *name, Arena *arena, Str *content,
                       Error *err);
