/* What stands between a user and a file's content: the right to search each folder on the way, and
 * to read the file. Each of these gates is a run of rules, which the kernel tries in this order:
 *
 *   gate = user+ group+ others      (the first user is the owner)
 *
 * The first user rule that fits decides. Else, if any group rule fits, one of those must allow.
 * Else the last rule decides. Gates that stop no one are left out. */
#pragma once
#include "base/buf.h"
#include "base/vec.h"
#include <sys/stat.h>

typedef enum RuleKind { RULE_USER, RULE_GROUP, RULE_OTHERS } RuleKind;

/* Has no padding, so that rules can be compared as bytes. */
typedef struct GateRule {
    uint32_t id;
    uint16_t kind, allows;
} GateRule;

/* On the heap. Starts zeroed. */
typedef VEC(GateRule) Gates;

/* Replaces what `gates` holds. */
void gates_assign(Gates *gates, const GateRule *rules, size_t len);
/* Adds a file or folder. `acl` is from acl_read. */
void gates_add(Gates *gates, const struct stat *status, Str acl);
/* Adds each folder that is searched to resolve `path`, which is absolute, those behind its links
 * too. Fails unless that leads to `end`, which is itself not added. */
bool gates_add_way(Gates *gates, const char *path, const struct stat *end, Error *err);

/* Stands for an NFSv4 or SMB ACL, whose names are not this machine's. Only the owner passes it. */
#define ACL_FOREIGN "?"

/* Whether it names no one but the owner, the group and everyone, which the mode then tells of. */
bool nfs4_acl_equals_mode(Str acl);
/* Replaces `acl` with the POSIX access ACL of `fd`, or of `path` if `fd` is -1. It may be empty, or
 * ACL_FOREIGN. */
bool acl_read(int fd, const char *path, Buf *acl, Error *err);
