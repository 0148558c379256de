#pragma once
#include "cluster/store/store.h"

/* The store of a single node: a journal in `folder`. Its lease lasts until it is closed, and its
 * watcher hears of a commit before the commit returns. */
Store *file_store_open(const char *folder, Error *err);
