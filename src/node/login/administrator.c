#include "node/login/administrator.h"
#include "base/log.h"
#include "base/wait.h"
#include "node/login/policy.h"
#include "node/login/private_files.h"
#include "node/login/users.h"
#include "security/password.h"
#include "security/secret_file.h"
#include <sodium.h>
#include <stdlib.h>

#define FIRST_FILE ADMINISTRATOR ".password"
#define RESET_FILE "reset"
#define FIRST_VARIABLE "ELASTIC_PASSWORD"

enum { MADE_UP_LEN = 22, WATCH_MILLIS = 200, RETRY_MILLIS = 5000 };

/* Letters and digits, which no shell or URL takes for anything else. */
static Str make_up_password(Arena *arena)
{
    static const char letters[] = "abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789";
    char *text = arena_alloc(arena, MADE_UP_LEN + 1);
    for (size_t i = 0; i < MADE_UP_LEN; i++)
        text[i] = letters[randombytes_uniform(sizeof letters - 1)];
    return (Str){text, MADE_UP_LEN};
}

static bool read_given_password(Node *node, Arena *arena, Str *password, Error *err)
{
    Str path = setting_str(&setting_first_password_file, &node->settings);
    *password = str_from(getenv(FIRST_VARIABLE));
    if (path.len && !secret_file_read(path, arena, password, err))
        return false;
    while (path.len && (str_ends_with(*password, STR("\n")) || str_ends_with(*password, STR("\r"))))
        password->len--;
    return (!path.len && !password->len) || password_check_form(*password, err) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "the password of [%s] must have %d to %d bytes",
                     path.len ? setting_first_password_file.name : FIRST_VARIABLE,
                     PASSWORD_MIN_BYTES, PASSWORD_MAX_BYTES);
}

/* The file is written first, so that no crash leaves a password that nobody knows. */
static bool make_first(Change *change, bool can_show, Arena *arena, FirstPassword *first,
                       Error *err)
{
    const char *data_path = change->node->data_path;
    Str password, hash;
    if (!read_given_password(change->node, arena, &password, err))
        return false;
    if (!password.len)
        password = first->password = make_up_password(arena);
    if (first->password.len && !can_show) {
        first->path = str_from(private_file_path(data_path, FIRST_FILE, arena));
        if (!private_file_write(data_path, FIRST_FILE, arena_format(arena, "%s\n", password.ptr),
                                err))
            return false;
    }
    return password_hash(password, arena, &hash, err) &&
           user_commit_administrator(change, hash, err);
}

static bool has_administrator(const ClusterState *state)
{
    return login_record(state, DEFINITION_USER, STR(ADMINISTRATOR));
}

bool administrator_ensure(Node *node, bool can_show, Arena *arena, FirstPassword *first, Error *err)
{
    *first = (FirstPassword){0};
    Arena *scratch = arena_create(NULL);
    bool exists = has_administrator(cluster_state(node->cluster, scratch));
    arena_free(scratch);
    if (exists)
        return true;
    Change change = change_begin(node);
    bool ok = has_administrator(change.state) || make_first(&change, can_show, arena, first, err);
    change_end(&change);
    return ok;
}

struct ResetWatch {
    Node *node;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool is_stopped;
};

/* The removal is durable, or a crash could bring back a password that was changed since. */
static bool take_reset(Node *node, Arena *scratch, Error *err)
{
    const char *data_path = node->data_path;
    Str hash;
    if (!private_file_read(data_path, RESET_FILE, scratch, &hash, err))
        return false;
    if (!hash.ptr)
        return true;
    Change change = change_begin(node);
    bool ok = user_commit_administrator(&change, hash, err);
    change_end(&change);
    if (!ok)
        return false;
    log_warn("the password of [" ADMINISTRATOR "] was reset from this machine");
    return file_remove(private_file_path(data_path, FIRST_FILE, scratch), err) &&
           file_remove(private_file_path(data_path, RESET_FILE, scratch), err) &&
           folder_sync(private_file_path(data_path, "", scratch), err);
}

/* Returns when to look again. */
static int64_t look_for_reset(Node *node)
{
    Arena *scratch = arena_create(NULL);
    Error err;
    bool ok = take_reset(node, scratch, &err);
    if (!ok)
        log_warn("cannot reset the password of [" ADMINISTRATOR "]: %s", err.reason);
    arena_free(scratch);
    return clock_millis() + (ok ? WATCH_MILLIS : RETRY_MILLIS);
}

static bool sleep_until(ResetWatch *watch, int64_t until_millis)
{
    pthread_mutex_lock(&watch->lock);
    while (!watch->is_stopped && clock_millis() < until_millis)
        timed_condition_wait(&watch->stop, &watch->lock, until_millis);
    bool goes_on = !watch->is_stopped;
    pthread_mutex_unlock(&watch->lock);
    return goes_on;
}

static void *watch_for_resets(void *context)
{
    ResetWatch *watch = context;
    for (int64_t due = clock_millis() + WATCH_MILLIS; sleep_until(watch, due);)
        due = look_for_reset(watch->node);
    return NULL;
}

ResetWatch *reset_watch_start(Node *node)
{
    ResetWatch *watch = arena_new(node->arena, ResetWatch);
    watch->node = node;
    pthread_mutex_init(&watch->lock, NULL);
    timed_condition_init(&watch->stop);
    look_for_reset(node);
    if (pthread_create(&watch->thread, NULL, watch_for_resets, watch) != 0)
        abort();
    return watch;
}

void reset_watch_stop(ResetWatch *watch)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    watch->is_stopped = true;
    pthread_cond_signal(&watch->stop);
    pthread_mutex_unlock(&watch->lock);
    pthread_join(watch->thread, NULL);
}

bool administrator_request_reset(const char *data_path, Arena *arena, Str *password, Error *err)
{
    Str hash;
    *password = make_up_password(arena);
    return password_hash(*password, arena, &hash, err) &&
           private_file_write(data_path, RESET_FILE, hash, err);
}

bool administrator_reset_is_waiting(const char *data_path, bool *is_waiting, Error *err)
{
    Arena *scratch = arena_create(NULL);
    bool ok = file_exists(private_file_path(data_path, RESET_FILE, scratch), is_waiting, err);
    arena_free(scratch);
    return ok;
}
