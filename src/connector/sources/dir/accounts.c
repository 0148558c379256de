#include "connector/sources/dir/accounts.h"
#include "base/map.h"
#include <grp.h>
#include <pthread.h>
#include <pwd.h>

enum { USUAL_GROUP_COUNT = 16 };

static void load_groups(Account *account, gid_t primary, Arena *arena)
{
    int count = USUAL_GROUP_COUNT;
    do
        account->groups = arena_array(arena, gid_t, count);
    while (getgrouplist(account->name.ptr, primary, account->groups, &count) < 0);
    account->group_count = (size_t)count;
}

bool accounts_load(Accounts *accounts, Task *task, Arena *arena, Error *err)
{
    /* A process has one position in the list of users. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    VEC(gid_t) primaries = {0};
    StrMap seen = {0};
    pthread_mutex_lock(&lock);
    setpwent();
    for (const struct passwd *user; (user = getpwent());) {
        Str name = arena_copy_str(arena, str_from(user->pw_name));
        if (str_map_get(&seen, name))
            continue;
        str_map_put(arena, &seen, name, accounts);
        vec_push(arena, accounts, (Account){.name = name, .uid = user->pw_uid});
        vec_push(arena, &primaries, user->pw_gid);
    }
    endpwent();
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < primaries.len; i++) {
        if (!task_check(task, err))
            return false;
        load_groups(&accounts->items[i], primaries.items[i], arena);
    }
    return true;
}
