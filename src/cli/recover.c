/* `trawl recover`: rebuilds etcd's contents from the data folders of stopped nodes. */
#include "cluster/store/etcd/recover.h"
#include "base/file.h"
#include "cli/config.h"
#include "node/settings.h"
#include <signal.h>

static const Option options[] = {
    {"etcd", "URL[,URL]", "The endpoints of etcd"},
    {"cluster-name", "NAME", "The cluster's name"},
    {"force", NULL, "Discard what etcd holds under that name and these folders do not"},
    {"config", "FILE", "A node's YAML file of settings, which flags override"},
    {"E", "SETTING=VALUE", "Any setting, such as etcd.username; may be repeated"},
    {0},
};

static void unlock(void *lock)
{
    file_close(lock);
}

static bool claim_mirror(const char *data, Arena *arena, Str *folder, Error *err)
{
    *folder = arena_format(arena, "%s/meta", data);
    bool exists;
    if (!file_exists(folder->ptr, &exists, err))
        return false;
    if (!exists)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] is not a node's data folder", data);
    File *lock = arena_new(arena, File);
    if (!folder_lock(data, lock, err))
        return false;
    arena_defer(arena, unlock, lock);
    return true;
}

static bool recover(const Arguments *arguments, Error *err)
{
    Arena *arena = arguments->arena;
    Settings settings = {0};
    if (!config_gather(arguments, &settings, err) ||
        !settings_validate(&settings, node_setting_table(), err))
        return false;
    size_t count = arguments->operands.len;
    Recovery recovery = {.settings = &settings,
                         .cluster_name = setting_str(&setting_cluster_name, &settings),
                         .mirror_folders = {arena_array(arena, Str, count), count},
                         .may_discard = arguments_get(arguments, "force") != NULL};
    for (size_t i = 0; i < count; i++)
        if (!claim_mirror(arguments->operands.items[i], arena, &recovery.mirror_folders.items[i],
                          err))
            return false;
    signal(SIGPIPE, SIG_IGN);
    Str report;
    if (!etcd_recover(&recovery, arena, &report, err))
        return false;
    command_say("%s", report.ptr);
    command_say("Start the nodes once this has run on the folders of all of them.");
    return true;
}

const Command recover_command = {
    .name = "recover",
    .operands = "DIR...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Rebuild a cluster's keys in etcd from the folders of its stopped nodes",
    .options = options,
    .run = recover,
};
