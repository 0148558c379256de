/* The machine's users, as the C library's name service lists them. */
#pragma once
#include "base/task.h"
#include "base/vec.h"
#include <sys/types.h>

typedef struct Account {
    Str name;
    uid_t uid;
    gid_t *groups;
    size_t group_count;
} Account;

typedef VEC(Account) Accounts;

bool accounts_load(Accounts *accounts, Task *task, Arena *arena, Error *err);
