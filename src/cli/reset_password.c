/* `trawl reset-password`: a new password for the administrator, for whoever has a data folder. */
#include "base/wait.h"
#include "cli/config.h"
#include "node/login/administrator.h"
#include "node/login/records.h"
#include "node/settings.h"
#include <grp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_MILLIS = 15000, POLL_MICROS = 20000 };

static const Option options[] = {
    {"data", "DIR", "The data folder of any node, running or not (default: data)"},
    {"config", "FILE", "The node's YAML file of settings, to find that folder"},
    {0},
};

/* What root wrote there, the server could not read. */
static bool become_owner(const char *data_path, Arena *arena, Error *err)
{
    struct stat folder;
    if (stat(data_path, &folder) != 0 ||
        access(arena_format(arena, "%s/node", data_path).ptr, F_OK) != 0)
        return error_from_errno(err, "cannot use [%s] as the data folder of a node", data_path);
    return folder.st_uid == geteuid() ||
           (setgroups(0, NULL) == 0 && setgid(folder.st_gid) == 0 && setuid(folder.st_uid) == 0) ||
           error_from_errno(err, "cannot act as the owner of [%s]", data_path);
}

static bool is_served(const char *data_path)
{
    File lock;
    Error ignored;
    if (!folder_lock(data_path, &lock, &ignored))
        return true;
    file_close(&lock);
    return false;
}

static bool await_node(const char *data_path, Error *err)
{
    bool is_waiting = true;
    for (int64_t until = clock_millis() + PATIENCE_MILLIS; is_waiting && clock_millis() < until;) {
        usleep(POLL_MICROS);
        if (!administrator_reset_is_waiting(data_path, &is_waiting, err))
            return false;
    }
    return !is_waiting || error_set(err, ERR_TIMEOUT,
                                    "the node has not taken this password yet, and will once it "
                                    "can: its login may be off, or etcd out of reach");
}

static bool reset_password(const Arguments *arguments, Error *err)
{
    Arena *arena = arguments->arena;
    Settings settings = {0};
    if (!config_gather(arguments, &settings, err))
        return false;
    const char *data_path = arena_copy_str(arena, setting_str(&setting_path_data, &settings)).ptr;
    Str password;
    if (!become_owner(data_path, arena, err) ||
        !administrator_request_reset(data_path, arena, &password, err))
        return false;
    puts(password.ptr);
    fflush(stdout);
    bool is_running = is_served(data_path);
    if (is_running && !await_node(data_path, err))
        return false;
    command_say("That is the password of the user " ADMINISTRATOR " %s.",
                is_running ? "now" : "once this node has started");
    return true;
}

const Command reset_password_command = {
    .name = "reset-password",
    .operands = "",
    .summary = "Print a new password for the user " ADMINISTRATOR,
    .options = options,
    .run = reset_password,
};
