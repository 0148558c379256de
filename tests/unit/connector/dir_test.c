#include "base/file.h"
#include "connector/sources/dir/grants.h"
#include "connector/sources/dir/listing.h"
#include "support/arena_fixture.h"
#include "support/test.h"
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdlib.h>
#include <sys/time.h>

static bool matches(Arena *arena, const char *glob, const char *path)
{
    Error err;
    const PathPattern *pattern = path_pattern_compile(arena, str_from(glob), &err);
    assert_ok(pattern, err);
    StrList names = arena_split(arena, str_from(path), '/');
    PatternPlace place = path_pattern_start(pattern);
    for (size_t i = 0; i + 1 < names.len; i++)
        place = path_pattern_enter(pattern, place, arena_copy_str(arena, names.items[i]).ptr);
    return path_pattern_takes(pattern, place, names.items[names.len - 1].ptr);
}

static void patterns_match_by_name(void **state)
{
    static const struct {
        const char *glob, *path;
        bool matches;
    } cases[] = {
        {"**/*.*", "a.txt", true},
        {"**/*.*", "x/y/.hidden", true},
        {"**/*.*", "x.d/README", false},
        {"*.md", "x/a.md", false},
        {"*/*.md", "a.md", false},
        {"./x//*.md", "x/a.md", true},
        {"**", "x/y/README", true},
        {"x/**", "x", false},
        {"x/**/y/**/z", "x/y/z", true},
        {"x/**/y/**/z", "x/y/a/y/b/z", true},
        {"x/**/y/**/z", "x/a/z", false},
        {"**/**/a", "a", true},
        {"caf?.txt", "café.txt", true},
        {"caf??.txt", "cafe.txt", false},
        {"[!a]*", "b", true},
        {"[a-c].txt", "d.txt", false},
        {"*.MD", "a.md", false},
        {"a\\*", "a\\b", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (matches(*state, cases[i].glob, cases[i].path) != cases[i].matches)
            fail_msg("[%s] on [%s]", cases[i].glob, cases[i].path);
    static const char *const refused[] = {"", ".", "/etc/*", "../*", "a/../b", "docs/"};
    Error err;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_null(path_pattern_compile(*state, str_from(refused[i]), &err));
}

enum { IDS = 4, FIRST_ID = 10, MAX_INODES = 4 };

/* Without an ACL, the named entries are absent and the mask is the group's rights. */
typedef struct Inode {
    struct stat status;
    bool has_acl;
    unsigned group_rights;
    int user_rights[IDS], named_group_rights[IDS]; /* -1 for no entry. */
} Inode;

/* Mostly open, or hardly anyone would pass several. */
static unsigned random_rights(Rng *rng)
{
    return rng_below(rng, 2) ? 5 : rng_below(rng, 8);
}

static Inode random_inode(Rng *rng, mode_t type)
{
    Inode inode = {.has_acl = rng_below(rng, 3) == 0, .group_rights = random_rights(rng)};
    inode.status.st_uid = FIRST_ID + rng_below(rng, IDS);
    inode.status.st_gid = FIRST_ID + rng_below(rng, IDS);
    inode.status.st_mode = type | random_rights(rng) << 6 | random_rights(rng) |
                           (inode.has_acl ? random_rights(rng) : inode.group_rights) << 3;
    for (int i = 0; i < IDS; i++) {
        inode.user_rights[i] = rng_below(rng, 4) ? -1 : (int)random_rights(rng);
        inode.named_group_rights[i] = rng_below(rng, 4) ? -1 : (int)random_rights(rng);
    }
    return inode;
}

static void add_entry(Buf *acl, unsigned tag, int rights, unsigned id)
{
    struct posix_acl_xattr_entry entry = {htole16(tag), htole16(rights & 7), htole32(id)};
    if (rights >= 0)
        buf_append(acl, &entry, sizeof entry);
}

static Str acl_of(const Inode *inode, Arena *arena)
{
    if (!inode->has_acl)
        return STR_NONE;
    Buf acl = {0};
    int mode = (int)inode->status.st_mode;
    buf_append(&acl, "\2\0\0\0", 4);
    add_entry(&acl, ACL_USER_OBJ, mode >> 6, 0);
    for (int i = 0; i < IDS; i++)
        add_entry(&acl, ACL_USER, inode->user_rights[i], FIRST_ID + i);
    add_entry(&acl, ACL_GROUP_OBJ, (int)inode->group_rights, 0);
    for (int i = 0; i < IDS; i++)
        add_entry(&acl, ACL_GROUP, inode->named_group_rights[i], FIRST_ID + i);
    add_entry(&acl, ACL_MASK, mode >> 3, 0);
    add_entry(&acl, ACL_OTHER, mode, 0);
    return buf_move_to_arena(&acl, arena);
}

/* The check of acl(5). `groups` has a bit for each. */
static bool model_allows(const Inode *inode, unsigned user, unsigned groups)
{
    unsigned mode = inode->status.st_mode, wanted = S_ISDIR(mode) ? 1 : 4;
    bool uses_acl = inode->has_acl && mode & 070;
    if (inode->status.st_uid == FIRST_ID + user)
        return mode >> 6 & wanted;
    if (uses_acl && user < IDS && inode->user_rights[user] >= 0)
        return inode->user_rights[user] & mode >> 3 & wanted;
    bool is_member = groups >> (inode->status.st_gid - FIRST_ID) & 1;
    unsigned rights = is_member ? inode->group_rights : 0;
    for (int i = 0; uses_acl && i < IDS; i++)
        if (groups >> i & 1 && inode->named_group_rights[i] >= 0) {
            is_member = true;
            rights |= inode->named_group_rights[i];
        }
    return (is_member ? rights & mode >> 3 : mode) & wanted;
}

static Account account_of(unsigned user, unsigned groups, Arena *arena)
{
    Account account = {.uid = FIRST_ID + user, .groups = arena_array(arena, gid_t, IDS)};
    for (int i = 0; i < IDS; i++)
        if (groups >> i & 1)
            account.groups[account.group_count++] = FIRST_ID + i;
    return account;
}

static bool is_granted(Str grants, const Account *account, Arena *arena)
{
    StrList held = grants_of_account(account, arena);
    VEC_FOR_EACH(grant, &held)
        if (strstr(grants.ptr, arena_format(arena, "\"%.*s\"", STR_ARG(*grant)).ptr))
            return true;
    return false;
}

static void check_one_way(Rng *rng, Arena *arena)
{
    Inode inodes[MAX_INODES];
    size_t count = 1 + rng_below(rng, MAX_INODES);
    Gates gates = {0};
    for (size_t i = 0; i < count; i++) {
        inodes[i] = random_inode(rng, i + 1 < count ? S_IFDIR : S_IFREG);
        gates_add(&gates, &inodes[i].status, acl_of(&inodes[i], arena));
    }
    unsigned memberships[IDS + 1];
    Accounts accounts = {0};
    for (unsigned user = 0; user <= IDS; user++) {
        memberships[user] = rng_below(rng, 1 << IDS);
        vec_push(arena, &accounts, account_of(user, memberships[user], arena));
    }
    Str exact = grants_for_gates(&gates, &accounts, arena);
    Str lasting = grants_for_gates(&gates, &(Accounts){0}, arena);
    free(gates.items);
    assert_true(exact.len > 2 && lasting.len > 2);
    for (unsigned user = 0; user <= IDS; user++)
        for (unsigned groups = 0; groups < 1 << IDS; groups++) {
            bool allowed = true;
            for (size_t i = 0; i < count; i++)
                allowed &= model_allows(&inodes[i], user, groups);
            Account account = account_of(user, groups, arena);
            if (groups == memberships[user])
                assert_int_equal(is_granted(exact, &account, arena), allowed);
            assert_true(allowed || !is_granted(lasting, &account, arena));
        }
}

static void grants_are_exact_for_accounts_and_safe_for_anyone(UNUSED void **state)
{
    Rng rng = {8};
    for (int round = 0; round < 1500; round++) {
        Arena *arena = arena_create(NULL);
        check_one_way(&rng, arena);
        arena_free(arena);
    }
}

static void timestamps_settle_after_their_tick(UNUSED void **state)
{
    struct timespec fine = {100, 5000000}, whole = {100, 0};
    assert_int_equal(timestamp_unsettled_for(fine, fine, false), 10000000);
    assert_true(timestamp_unsettled_for(fine, (struct timespec){100, 15000000}, false) <= 0);
    assert_true(timestamp_unsettled_for(fine, (struct timespec){101, 0}, true) > 0);
    assert_true(timestamp_unsettled_for(whole, (struct timespec){101, 999999999}, false) > 0);
    assert_true(timestamp_unsettled_for(whole, (struct timespec){102, 0}, false) <= 0);
    assert_true(timestamp_unsettled_for((struct timespec){INT64_MAX, 1}, fine, false) > 0);
}

/* Lists the folder's one file, lets `change` at it, and reads it. */
static bool reads_after(const char *folder, void (*change)(const char *path), Error *err)
{
    Task task;
    task_begin(&task, NULL, 1 << 30);
    Arena *arena = task.arena;
    const char *path = arena_format(arena, "%s/a.txt", folder).ptr;
    assert_ok(file_replace(path, STR("public"), err), *err);
    Settings settings = {0};
    settings_put(arena, &settings, STR("connectors.allowed_paths"), str_from(folder));
    Str values = arena_format(arena, "{\"directory\":\"%s\",\"pattern\":\"*\"}", folder);
    SourceSetup setup = {json_parse(arena, values, err), .node_settings = &settings, .task = &task};
    const SourceType *type = source_type_find(STR("dir"));
    void *source = type->open(&setup, arena, err);
    SourceBatch batch = {.arena = arena};
    JsonWriter out = {0};
    assert_ok(source && type->list(source, &batch, err), *err);
    assert_true(batch.len == 1 && !batch.items->unsure);
    assert_ok(type->describe(source, batch.items, arena, &out, err), *err);
    change(path);
    bool ok = type->read(source, batch.items, arena, &out, err);
    buf_free(&out.buf);
    task_end(&task);
    return ok;
}

static void touch(const char *path)
{
    assert_int_equal(utimes(path, NULL), 0);
}

static void close_to_others(const char *path)
{
    assert_int_equal(chmod(path, 0400), 0);
}

static void replace(const char *path)
{
    Error err;
    assert_ok(file_replace(path, STR("secret"), &err), err);
}

static void content_never_gets_older_permissions(UNUSED void **state)
{
    char *folder = temp_folder_create();
    Error err;
    assert_ok(reads_after(folder, touch, &err), err);
    assert_false(reads_after(folder, close_to_others, &err));
    assert_non_null(strstr(err.reason, "during the sync"));
    assert_false(reads_after(folder, replace, &err));
    assert_non_null(strstr(err.reason, "during the sync"));
    temp_folder_remove(folder);
}

static void a_foreign_acl_admits_only_the_owner(void **state)
{
    Str plain = STR("\0\0\0\2"
                    "\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\6OWNER@\0\0"
                    "\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\11EVERYONE@\0\0\0");
    assert_true(nfs4_acl_equals_mode(plain));
    for (size_t len = 0; len < plain.len; len++)
        assert_false(nfs4_acl_equals_mode(str_slice(plain, 0, len)));
    assert_false(nfs4_acl_equals_mode(STR("\0\0\0\1"
                                          "\0\0\0\1\0\0\0\0\0\0\0\1\0\0\0\4"
                                          "1000")));
    Gates gates = {0};
    gates_add(&gates, &(struct stat){.st_mode = S_IFREG | 0644, .st_uid = 7}, STR(ACL_FOREIGN));
    assert_str_is(grants_for_gates(&gates, &(Accounts){0}, *state), "[\"user:0\",\"user:7\"]");
    free(gates.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_by_name),
        cmocka_unit_test(grants_are_exact_for_accounts_and_safe_for_anyone),
        cmocka_unit_test(a_foreign_acl_admits_only_the_owner),
        cmocka_unit_test(timestamps_settle_after_their_tick),
        cmocka_unit_test(content_never_gets_older_permissions),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
