#include "cli/check/audit.h"
#include "cli/command.h"

void audit_damage(Site site, const char *path, const char *what)
{
    site.audit->damages++;
    command_print("DAMAGED: %s, file %s: %s", site.name, path, what);
    command_print("  %s", site.remedy);
}

void audit_failure(Site site, const char *path, const Error *err)
{
    if (err->kind == ERR_NEWER_FORMAT)
        site.remedy = "Change nothing. Check it with the newest version that has used this folder.";
    audit_damage(site, path, err->reason);
}

void audit_note(Site site, const char *path, const char *what)
{
    command_print("note: %s, %s: %s", site.name, path, what);
}

void audit_log_ends(Site site, const char *path, uint64_t torn_bytes, bool has_bad_mark)
{
    if (torn_bytes)
        audit_note(site, path,
                   "a crash cut its last write short, which was never acknowledged; the next start "
                   "drops it");
    site.remedy = "Nothing is lost, and the next write mends it. Have the disk examined.";
    if (has_bad_mark)
        audit_damage(site, path, "one of the two marks in its header fails its checksum");
}
