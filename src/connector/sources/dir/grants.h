/* Names those who pass some gates, as `user:UID`, `group:GID` or `group:everyone`. Holding any one
 * of a file's grants is enough, so a group is named only if every possible member passes. Those who
 * pass by a combination of groups are named one by one. */
#pragma once
#include "connector/sources/dir/accounts.h"
#include "connector/sources/dir/gates.h"

/* A JSON array, which is never empty: root passes every gate. With no accounts, it holds whoever is
 * in whichever group. */
Str grants_for_gates(const Gates *gates, const Accounts *accounts, Arena *arena);
StrList grants_of_account(const Account *account, Arena *arena);
