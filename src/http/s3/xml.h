/* The XML of S3's replies, as a stream of elements. */
#pragma once
#include "base/error.h"

/* Called as an element ends. `path` is its place below the root, such as `Contents/Owner/ID`. Both
 * texts last only for the call. */
typedef bool (*S3XmlVisit)(void *context, Str path, Str text, Error *err);

/* Fails with ERR_IO unless `xml` is whole, has that root, and declares no entities. */
bool s3_xml_read(Str xml, const char *root, S3XmlVisit visit, void *context, Error *err);

typedef struct Arena Arena;

/* The text of the last element at `path`. Empty if there is none. */
bool s3_xml_find(Str xml, const char *root, const char *path, Arena *arena, Str *text, Error *err);
