/* Streams the rows of each relation in turn through one link, so from one snapshot. */
#pragma once
#include "connector/sources/sql/relation.h"

typedef struct SqlListing SqlListing;

/* It borrows its arguments, and has a child of `arena` to itself. The `own` of an item that it
 * lists is a SqlRow, unless the item has a problem. */
SqlListing *sql_listing_create(const SourceSetup *setup, SqlLink link,
                               const SqlRelations *relations, Arena *arena);
/* A row of which only the key is listed counts as `unread_bytes` towards the batch's size. */
bool sql_listing_next(SqlListing *listing, size_t unread_bytes, SourceBatch *batch, Error *err);
