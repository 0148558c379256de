#include "connector/sources/dir/gates.h"
#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { USUAL_ACL_BYTES = 512, MAX_ACL_BYTES = 64 << 10, MAX_LINKS = 40 };

/* False with `errno` set. */
static bool read_attribute(int fd, const char *path, const char *name, Buf *value)
{
    value->len = 0;
    for (size_t room = USUAL_ACL_BYTES;; room = MAX_ACL_BYTES) {
        char *into = buf_reserve(value, room);
        ssize_t len = fd < 0 ? getxattr(path, name, into, room) : fgetxattr(fd, name, into, room);
        if (len >= 0)
            value->len = (size_t)len;
        if (len >= 0 || errno != ERANGE || room == MAX_ACL_BYTES)
            return len >= 0;
    }
}

static bool take_word(Str *rest, uint32_t *word)
{
    if (rest->len < sizeof *word)
        return false;
    memcpy(word, rest->ptr, sizeof *word);
    *word = be32toh(*word);
    *rest = str_skip(*rest, sizeof *word);
    return true;
}

/*   acl = u32 count, entry*      entry = u32 type, flags, mask, length, name[length], padding  */
bool nfs4_acl_equals_mode(Str acl)
{
    uint32_t count, word = 0;
    if (!take_word(&acl, &count))
        return false;
    for (; count > 0; count--) {
        for (int i = 0; i < 4; i++)
            if (!take_word(&acl, &word))
                return false;
        size_t padded = ((size_t)word + 3) / 4 * 4;
        if (padded > acl.len)
            return false;
        Str name = str_slice(acl, 0, word);
        if (!str_is(name, "OWNER@") && !str_is(name, "GROUP@") && !str_is(name, "EVERYONE@"))
            return false;
        acl = str_skip(acl, padded);
    }
    return true;
}

static bool is_absent(void)
{
    return errno == ENODATA || errno == ENOTSUP;
}

static bool has_foreign_acl(int fd, const char *path, Buf *scratch)
{
    static const char *const unread[] = {"system.cifs_acl", "system.nfs4_acl_xdr"};
    if (read_attribute(fd, path, "system.nfs4_acl", scratch))
        return !nfs4_acl_equals_mode(buf_str(scratch));
    bool found = !is_absent();
    for (size_t i = 0; !found && i < COUNT_OF(unread); i++)
        found = read_attribute(fd, path, unread[i], scratch) || !is_absent();
    return found;
}

bool acl_read(int fd, const char *path, Buf *acl, Error *err)
{
    if (read_attribute(fd, path, "system.posix_acl_access", acl) || errno == ENODATA)
        return true;
    if (errno != ENOTSUP)
        return error_from_errno(err, "cannot read the permissions of [%s]", path);
    bool is_foreign = has_foreign_acl(fd, path, acl);
    acl->len = 0;
    if (is_foreign)
        buf_append_str(acl, STR(ACL_FOREIGN));
    return true;
}

void gates_assign(Gates *gates, const GateRule *rules, size_t len)
{
    vec_reserve(NULL, gates, len);
    if (len)
        memcpy(gates->items, rules, len * sizeof *rules);
    gates->len = len;
}

static void add_rule(Gates *gates, RuleKind kind, uint32_t id, unsigned granted)
{
    vec_push(NULL, gates, (GateRule){id, kind, granted != 0});
}

/* The kernel gives the entries in the order of a gate's rules. The mask is the mode's group bits,
 * unless one of the two is out of date, so both apply. */
static void add_acl_rules(Gates *gates, const struct stat *status, Str acl, unsigned wanted)
{
    size_t first = gates->len;
    struct posix_acl_xattr_entry entry;
    for (size_t at = sizeof(struct posix_acl_xattr_header); at + sizeof entry <= acl.len;
         at += sizeof entry) {
        memcpy(&entry, acl.ptr + at, sizeof entry);
        unsigned tag = le16toh(entry.e_tag), granted = le16toh(entry.e_perm) & wanted;
        unsigned masked = granted & status->st_mode >> 3;
        if (tag == ACL_USER || tag == ACL_GROUP)
            add_rule(gates, tag == ACL_USER ? RULE_USER : RULE_GROUP, le32toh(entry.e_id), masked);
        if (tag == ACL_GROUP_OBJ)
            add_rule(gates, RULE_GROUP, status->st_gid, masked);
        if (tag == ACL_MASK && !granted)
            for (size_t i = first; i < gates->len; i++)
                gates->items[i].allows = false;
    }
}

void gates_add(Gates *gates, const struct stat *status, Str acl)
{
    unsigned wanted = S_ISDIR(status->st_mode) ? ACL_EXECUTE : ACL_READ;
    size_t start = gates->len;
    struct stat closed;
    if (str_is(acl, ACL_FOREIGN)) {
        closed = *status;
        closed.st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
        status = &closed;
    }
    add_rule(gates, RULE_USER, status->st_uid, status->st_mode >> 6 & wanted);
    /* The kernel ignores an ACL whose mask is empty. */
    if (acl.len && status->st_mode & S_IRWXG)
        add_acl_rules(gates, status, acl, wanted);
    else
        add_rule(gates, RULE_GROUP, status->st_gid, status->st_mode >> 3 & wanted);
    add_rule(gates, RULE_OTHERS, 0, status->st_mode & wanted);

    const GateRule *gate = gates->items + start;
    size_t len = gates->len - start;
    bool stops_someone = false;
    for (size_t i = 0; i < len; i++)
        stops_someone |= !gate[i].allows;
    bool repeats = start >= len && (start == len || (gate - len - 1)->kind == RULE_OTHERS) &&
                   memcmp(gate - len, gate, len * sizeof *gate) == 0;
    if (!stops_someone || repeats)
        gates->len = start;
}

typedef struct Way {
    Arena *arena;
    Str here; /* Terminated and without links. Empty at the root. */
    Str rest;
    int links;
    Buf acl;
} Way;

static bool look_at(const char *path, struct stat *status, Error *err)
{
    return lstat(*path ? path : "/", status) == 0 ||
           error_from_errno(err, "cannot look at [%s]", path);
}

static bool follow_link(Way *way, const char *link, Error *err)
{
    char target[PATH_MAX];
    errno = ELOOP;
    ssize_t len = ++way->links > MAX_LINKS ? -1 : readlink(link, target, sizeof target);
    if (len <= 0)
        return error_from_errno(err, "cannot follow the link [%s]", link);
    way->rest = arena_format(way->arena, "%.*s/%.*s", (int)len, target, STR_ARG(way->rest));
    if (target[0] == '/')
        way->here = STR("");
    return true;
}

static bool step(Way *way, Str name, Gates *gates, Error *err)
{
    struct stat status;
    if (!look_at(way->here.ptr, &status, err) ||
        !acl_read(-1, way->here.len ? way->here.ptr : "/", &way->acl, err))
        return false;
    gates_add(gates, &status, buf_str(&way->acl));
    if (str_is(name, "..") && way->here.len)
        way->here =
            arena_copy_str(way->arena, str_slice(way->here, 0, str_find_last(way->here, '/')));
    if (str_is(name, ".") || str_is(name, ".."))
        return true;
    Str next = arena_format(way->arena, "%s/%.*s", way->here.ptr, STR_ARG(name));
    if (!look_at(next.ptr, &status, err))
        return false;
    if (S_ISLNK(status.st_mode))
        return follow_link(way, next.ptr, err);
    way->here = next;
    return true;
}

bool gates_add_way(Gates *gates, const char *path, const struct stat *end, Error *err)
{
    Way way = {.arena = arena_create(NULL), .here = STR(""), .rest = str_from(path)};
    bool ok = true;
    for (Str name; ok && str_split_next(&way.rest, '/', &name);)
        ok = !name.len || step(&way, name, gates, err);
    struct stat reached;
    ok = ok && look_at(way.here.ptr, &reached, err) &&
         ((reached.st_dev == end->st_dev && reached.st_ino == end->st_ino) ||
          error_set(err, ERR_IO, "[%s] moved while it was being listed", path));
    buf_free(&way.acl);
    arena_free(way.arena);
    return ok;
}
