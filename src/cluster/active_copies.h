/* `wait_for_active_shards`: how many copies of a shard must be active before a write starts. */
#pragma once
#include "base/settings.h"

enum { ALL_COPIES = -1 };

/* A number, or ALL_COPIES. An absent `text` stands for 1. */
bool read_required_copies(Str text, int *copies, Error *err);

extern const Setting setting_required_copies;
