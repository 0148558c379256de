/* Every operation on stored data goes through here, so that a test can fail each one. */
#pragma once
#include "base/arena.h"
#include "base/buf.h"

typedef struct File {
    int fd;     /* -1 when closed. */
    char *path; /* Owned; for messages. */
} File;

typedef enum FileMode { FILE_READ, FILE_UPDATE, FILE_CREATE /* or truncate */ } FileMode;

bool file_open(File *file, const char *path, FileMode mode, Error *err);
void file_close(File *file);
bool file_size(const File *file, uint64_t *size, Error *err);
/* All of it, or an error. */
bool file_write_at(const File *file, uint64_t offset, const void *data, size_t len, Error *err);
bool file_read_at(const File *file, uint64_t offset, void *data, size_t len, Error *err);
bool file_truncate(const File *file, uint64_t size, Error *err);
bool file_sync(const File *file, Error *err);
/* Read-only. The mapping outlives the File. */
const void *file_map(const File *file, uint64_t size, Error *err);
void file_unmap(const void *data, uint64_t size);

/* Fails only when it cannot tell. */
bool file_exists(const char *path, bool *exists, Error *err);
bool file_read_whole(const char *path, Buf *content, Error *err);
/* Durable. A crash leaves the old or the new content, whole, and perhaps a file `path`.tmp. */
bool file_replace(const char *path, Str content, Error *err);

/* Not durable until the folder is synced. */
bool file_rename(const char *path, const char *new_path, Error *err);
/* A file that is already absent is no error. */
bool file_remove(const char *path, Error *err);

/* Creates the folder and its parents, durably. */
bool folder_create(const char *path, Error *err);
/* Makes the creations, renames and removals in it durable. */
bool folder_sync(const char *path, Error *err);
/* Sorted, terminated names. */
bool folder_list(const char *path, Arena *arena, StrList *names, Error *err);
bool folder_remove_tree(const char *path, Error *err);
bool folder_space(const char *path, uint64_t *total, uint64_t *available, Error *err);
/* Holds the folder for this process until `lock` is closed. Fails if another process has it. */
bool folder_lock(const char *path, File *lock, Error *err);
