#include "node/backup/repository/repository.h"
#include "security/seal.h"
#include "json/settings.h"
#include <stdio.h>
#include <stdlib.h>

enum { DEFINITION_MAX_BYTES = 256 << 10 };

static const BlobStoreType *const store_types[] = {&fs_store_type, &s3_store_type};

static const Setting readonly = {.name = "readonly", .type = SETTING_BOOL, .fallback = "false"};
static const Setting upload_rate = {
    .name = "max_snapshot_bytes_per_sec", .type = SETTING_BYTES, .fallback = "0b", .min = -1};
static const Setting download_rate = {
    .name = "max_restore_bytes_per_sec", .type = SETTING_BYTES, .fallback = "0b", .min = -1};
/* Segments are compressed already. */
static const Setting compress = {.name = "compress", .type = SETTING_BOOL, .flags = SETTING_HINT};
static const Setting *const common_settings[] = {&readonly, &upload_rate, &download_rate,
                                                 &compress};

static bool is_secret(const BlobStoreType *type, Str name)
{
    for (const char *const *secret = type->secrets; *secret; secret++)
        if (str_is(name, *secret))
            return true;
    return false;
}

static Str purpose_of(Str repository, Str setting, Arena *arena)
{
    return arena_format(arena, "repository/%.*s/%.*s", STR_ARG(repository), STR_ARG(setting));
}

static const BlobStoreType *find_type(const Json *name, Error *err)
{
    for (size_t i = 0; name && i < COUNT_OF(store_types); i++)
        if (str_is(name->text, store_types[i]->name))
            return store_types[i];
    Str given = name ? name->text : STR_NONE;
    error_set(err, ERR_ILLEGAL_ARGUMENT,
              "repository [type] [%.*s] is not supported; it must be [fs] or [s3]", STR_ARG(given));
    return NULL;
}

static const BlobStoreType *read_definition(const Json *body, Arena *arena, Settings *settings,
                                            Error *err)
{
    const BlobStoreType *type = find_type(json_get(body, "type"), err);
    const Json *given = json_get(body, "settings");
    if (!type || (given && !(json_expect(given, JSON_OBJECT, err) &&
                             json_read_settings(given, arena, settings, err))))
        return NULL;
    VEC_FOR_EACH(entry, settings) {
        SettingTable table = setting_table_find(type->settings, entry->name)
                                 ? type->settings
                                 : (SettingTable){common_settings, COUNT_OF(common_settings)};
        if (!setting_table_find(table, entry->name)) {
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "the setting [%.*s] of an [%s] repository is not supported",
                      STR_ARG(entry->name), type->name);
            return NULL;
        }
        if (!settings_validate(&(Settings){entry, 1, 1}, table, err))
            return NULL;
    }
    return type;
}

bool repository_define(Node *node, Str name, const Json *body, Arena *arena, Str *definition,
                       Error *err)
{
    JSON_FOR_EACH(member, body)
        if (!json_key_is(member, "type") && !json_key_is(member, "settings"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "a repository has no option [%.*s]",
                             STR_ARG(member->key));
    if (body->text.len > DEFINITION_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a repository's settings may take %d bytes",
                         DEFINITION_MAX_BYTES);
    Settings settings = {0}, shown = {0}, hidden = {0};
    const BlobStoreType *type = read_definition(body, arena, &settings, err);
    if (!type)
        return false;
    VEC_FOR_EACH(entry, &settings) {
        Str sealed;
        if (entry->is_null)
            continue;
        if (!is_secret(type, entry->name))
            settings_put_entry(arena, &shown, entry);
        else if (seal(node->keys, purpose_of(name, entry->name, arena), entry->value, arena,
                      &sealed, err))
            settings_put(arena, &hidden, entry->name, sealed);
        else
            return false;
    }
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_text(&out, "type", type->name);
    json_key(&out, "settings");
    json_settings(&out, &shown, true);
    json_key(&out, "sealed");
    json_settings(&out, &hidden, true);
    json_end_object(&out);
    *definition = buf_move_to_arena(&out.buf, arena);
    return true;
}

static bool unseal_into(const Repository *repository, const Json *sealed, Settings *settings,
                        Error *err)
{
    Arena *arena = repository->task->arena;
    if (!sealed)
        return true;
    JSON_FOR_EACH(member, sealed) {
        Str secret;
        if (!unseal(repository->node->keys, purpose_of(repository->name, member->key, arena),
                    member->text, arena, &secret, err))
            return error_wrap(err, ERR_REPOSITORY,
                              "[%.*s] this node cannot open the repository's keys; register it "
                              "again",
                              STR_ARG(repository->name));
        settings_put(arena, settings, member->key, secret);
    }
    return true;
}

bool repository_connect(Repository *repository, Node *node, Task *task, Error *err)
{
    repository->node = node;
    repository->task = task;
    Settings *settings = arena_new(task->arena, Settings);
    const Json *body = json_parse(task->arena, repository->definition, err);
    const BlobStoreType *type = body ? read_definition(body, task->arena, settings, err) : NULL;
    if (!type || !unseal_into(repository, json_get(body, "sealed"), settings, err))
        return false;
    repository->readonly = setting_bool(&readonly, settings);
    repository->upload_rate = setting_int(&upload_rate, settings);
    repository->download_rate = setting_int(&download_rate, settings);
    repository->store = type->open(node, settings, repository->readonly, task, err);
    return repository->store != NULL;
}

bool repository_open(Repository *repository, Node *node, Str name, Task *task, Error *err)
{
    const ClusterState *state = cluster_state(node->cluster, task->arena);
    const Definition *found = definitions_find(state->definitions[DEFINITION_REPOSITORY], name);
    if (!found)
        return error_repository_missing(err, name);
    *repository = (Repository){found->name, .definition = found->body->text};
    return repository_connect(repository, node, task, err);
}

void transfer_repository(Transfer *t, Repository *repository)
{
    transfer_str(t, &repository->name);
    transfer_str(t, &repository->definition);
}

bool repository_check_writable(const Repository *repository, Error *err)
{
    return !repository->readonly ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] repository is readonly",
                     STR_ARG(repository->name));
}

bool error_repository_missing(Error *err, Str name)
{
    return error_set(err, ERR_REPOSITORY_MISSING, "[%.*s] missing", STR_ARG(name));
}

bool repository_list(const Repository *repository, BlobFolder folder, Arena *arena, Blobs *blobs,
                     Error *err)
{
    *blobs = (Blobs){0};
    if (!repository->store->type->list(repository->store, folder, arena, blobs, err))
        return false;
    if (blobs->len)
        qsort(blobs->items, blobs->len, sizeof(Blob), str_compare_indirect);
    return task_check(repository->task, err);
}

const Blob *listing_find(const Blobs *listing, Str name)
{
    size_t at = str_lower_bound(listing->items, listing->len, sizeof(Blob), name);
    return at < listing->len && str_equals(listing->items[at].name, name) ? &listing->items[at]
                                                                          : NULL;
}

bool repository_get(const Repository *repository, BlobFolder folder, Str name, BlobSink sink,
                    void *context, Error *err)
{
    return task_check(repository->task, err) &&
           repository->store->type->get(repository->store, folder, name, sink, context, err);
}

static bool stop_at_once(void *exists, Str data UNUSED, Error *err)
{
    *(bool *)exists = true;
    return error_set(err, ERR_CANCELLED, "the rest is not needed");
}

bool repository_has(const Repository *repository, BlobFolder folder, Str name, bool *exists,
                    Error *err)
{
    *exists = false;
    return repository_get(repository, folder, name, stop_at_once, exists, err) || *exists ||
           err->kind == ERR_NOT_FOUND;
}

bool repository_put(const Repository *repository, BlobFolder folder, Str name, Str content,
                    Error *err)
{
    return repository_check_writable(repository, err) && task_check(repository->task, err) &&
           repository->store->type->put(repository->store, folder, name, content, err);
}

bool repository_remove(const Repository *repository, BlobFolder folder, Str name, Error *err)
{
    return repository_check_writable(repository, err) && task_check(repository->task, err) &&
           repository->store->type->remove(repository->store, folder, name, err);
}

bool error_blob_damaged(const Repository *repository, BlobFolder folder, Str name,
                        const char *fault, Error *err)
{
    char copy[ERROR_TEXT_MAX];
    snprintf(copy, sizeof copy, "%s", fault);
    return error_set(err, ERR_CORRUPT, "[%s/%.*s] in repository [%.*s] %s",
                     blob_folder_name(folder), STR_ARG(name), STR_ARG(repository->name), copy);
}
