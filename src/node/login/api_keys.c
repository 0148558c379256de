#include "node/login/api_keys.h"
#include "base/clock.h"
#include "base/warrant.h"
#include "node/login/identity.h"
#include "node/login/users.h"
#include "security/password.h"
#include <stdlib.h>

enum { ENDED_KEPT_MILLIS = 7 * 86400 * 1000, ENDED_KEPT_COUNT = 2000, ENDED_KEPT_BYTES = 16 << 20 };
enum { OWNER_MAX_KEYS = 1000, OWNER_MAX_BYTES = 6 << 20 };

bool api_key_is_cross_cluster(const Json *key)
{
    return str_is(json_get_text(key, "type"), "cross_cluster");
}

bool api_key_has_expired(const Json *key)
{
    int64_t expiration = login_record_int(key, "expiration");
    return expiration && expiration <= clock_epoch_millis();
}

bool api_key_is_active(const Json *key)
{
    return !login_record_int(key, "invalidation") && !api_key_has_expired(key);
}

static int64_t ended_millis(const Definition *key)
{
    int64_t invalidation = login_record_int(key->body, "invalidation");
    return invalidation ? invalidation : login_record_int(key->body, "expiration");
}

static int compare_latest_ended(const void *a, const void *b)
{
    return COMPARE(ended_millis(*(const Definition *const *)b),
                   ended_millis(*(const Definition *const *)a));
}

static bool forget_ended(Change *change, Error *err)
{
    KeyList ended = {0};
    VEC_FOR_EACH(key, change->state->definitions[DEFINITION_API_KEY])
        if (!api_key_is_active((*key)->body))
            vec_push(change->scratch, &ended, *key);
    if (ended.len)
        qsort(ended.items, ended.len, sizeof(Definition *), compare_latest_ended);
    DefinitionEdits removals = {0};
    int64_t earliest = clock_epoch_millis() - ENDED_KEPT_MILLIS;
    for (size_t i = 0, bytes = 0; i < ended.len; i++) {
        bytes += ended.items[i]->body->text.len;
        if (i >= ENDED_KEPT_COUNT || bytes > ENDED_KEPT_BYTES ||
            ended_millis(ended.items[i]) < earliest)
            vec_push(change->scratch, &removals,
                     (DefinitionEdit){DEFINITION_API_KEY, ended.items[i]->name, STR_NONE});
    }
    return login_records_commit(change, removals, err);
}

/* So that no ordinary user can take the room that the cluster has for everyone's keys. */
static bool check_share(const Change *change, Str owner, Str id, Str text, Error *err)
{
    if (authorize_cluster(warrant_now().caller, NEED_MANAGE_KEYS, NULL))
        return true;
    size_t count = 1, bytes = text.len;
    VEC_FOR_EACH(key, change->state->definitions[DEFINITION_API_KEY]) {
        const Json *body = (*key)->body;
        if (!str_equals(json_get_text(body, "username"), owner) || !api_key_is_active(body) ||
            str_equals((*key)->name, id))
            continue;
        count++;
        bytes += body->text.len;
    }
    return (count <= OWNER_MAX_KEYS && bytes <= OWNER_MAX_BYTES) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "without [manage_api_key] a user may have at most [%d] active API keys, in at "
                     "most [%d] bytes; invalidate some",
                     OWNER_MAX_KEYS, OWNER_MAX_BYTES);
}

static void put_draft(JsonWriter *out, const KeyDraft *draft, const ClusterState *state)
{
    if (draft->expiration_millis)
        json_put_int(out, "expiration", draft->expiration_millis);
    json_put_value(out, "metadata", draft->metadata);
    json_put_value(out, "role_descriptors", draft->role_descriptors);
    json_put_value(out, "access", draft->access);
    if (draft->is_cross_cluster)
        return;
    json_key(out, "limited_by");
    identity_write_roles(state, login_record(state, DEFINITION_USER, draft->owner), out);
}

static bool store_new(Change *change, const KeyDraft *draft, Login login, Error *err)
{
    if (!login_record(change->state, DEFINITION_USER, draft->owner))
        return error_set(err, ERR_UNAUTHORIZED, "the user [%.*s] has been deleted",
                         STR_ARG(draft->owner));
    JsonWriter members = {0};
    json_put_string(&members, "name", draft->name);
    json_put_text(&members, "type", draft->is_cross_cluster ? "cross_cluster" : "rest");
    json_put_int(&members, "creation", clock_epoch_millis());
    json_put_string(&members, "username", draft->owner);
    json_put_string(&members, "secret_hash", random_secret_hash(login.secret, change->scratch));
    put_draft(&members, draft, change->state);
    const Json *blank =
        json_parse(change->scratch, STR("{\"metadata\":{},\"role_descriptors\":{}}"), err);
    Str text;
    return login_record_merge(blank, &members, change->scratch, &text, err) &&
           check_share(change, draft->owner, login.name, text, err) && forget_ended(change, err) &&
           login_record_commit(change, DEFINITION_API_KEY, login.name, text, err);
}

static Str random_text(Arena *arena)
{
    char *text = arena_alloc(arena, UUID_LEN + 1);
    random_uuid(text);
    return (Str){text, UUID_LEN};
}

bool api_key_create(Node *node, const KeyDraft *draft, Arena *arena, Login *made, Error *err)
{
    *made = (Login){random_text(arena), random_text(arena)};
    Change change = change_begin(node);
    bool ok = store_new(&change, draft, *made, err);
    change_end(&change);
    return ok;
}

static bool store_update(Change *change, Str id, const KeyDraft *draft, bool *has_changed,
                         Error *err)
{
    const Json *key = login_record(change->state, DEFINITION_API_KEY, id);
    if (!key || !str_equals(json_get_text(key, "username"), draft->owner))
        return error_set(err, ERR_NOT_FOUND,
                         "no API key owned by requesting user found for ID [%.*s]", STR_ARG(id));
    if (!api_key_is_active(key))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot update %s API key [%.*s]",
                         api_key_has_expired(key) ? "expired" : "invalidated", STR_ARG(id));
    if (api_key_is_cross_cluster(key) != draft->is_cross_cluster)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "cannot update API key of type [%.*s] with this call",
                         STR_ARG(json_get_text(key, "type")));
    JsonWriter members = {0};
    put_draft(&members, draft, change->state);
    Str text;
    if (!login_record_merge(key, &members, change->scratch, &text, err))
        return false;
    *has_changed = !str_equals(text, key->text);
    return !*has_changed || (check_share(change, draft->owner, id, text, err) &&
                             login_record_commit(change, DEFINITION_API_KEY, id, text, err));
}

bool api_key_update(Node *node, Str id, const KeyDraft *draft, bool *has_changed, Error *err)
{
    Change change = change_begin(node);
    bool ok = store_update(&change, id, draft, has_changed, err);
    change_end(&change);
    return ok;
}

static bool fits_name(Str name, Str wanted)
{
    return str_ends_with(wanted, STR("*"))
               ? str_starts_with(name, str_slice(wanted, 0, wanted.len - 1))
               : wanted.len == 0 || str_equals(name, wanted);
}

static bool fits(const Json *key, const KeyFilter *filter)
{
    Str owner = json_get_text(key, "username");
    return fits_name(json_get_text(key, "name"), filter->name) &&
           (!filter->owner.len || str_equals(owner, filter->owner)) &&
           (!filter->realm.len || str_is(filter->realm, user_realm(owner).name)) &&
           (!filter->only_active || api_key_is_active(key)) &&
           !(filter->no_cross_cluster && api_key_is_cross_cluster(key));
}

static int compare_creations(const void *a, const void *b)
{
    const Definition *left = *(const Definition *const *)a, *right = *(const Definition *const *)b;
    int order = COMPARE(login_record_int(left->body, "creation"),
                        login_record_int(right->body, "creation"));
    return order ? order : str_compare(left->name, right->name);
}

KeyList api_keys_find(const ClusterState *state, const KeyFilter *filter, Arena *arena)
{
    StrMap ids = {0};
    VEC_FOR_EACH(id, &filter->ids)
        str_map_put(arena, &ids, *id, id);
    KeyList found = {0};
    VEC_FOR_EACH(key, state->definitions[DEFINITION_API_KEY])
        if ((!ids.len || str_map_get(&ids, (*key)->name)) && fits((*key)->body, filter))
            vec_push(arena, &found, *key);
    if (found.len)
        qsort(found.items, found.len, sizeof(Definition *), compare_creations);
    return found;
}

bool api_keys_invalidate(Change *change, const KeyFilter *filter, Arena *arena, KeyList *found,
                         Error *err)
{
    *found = api_keys_find(cluster_state(change->node->cluster, arena), filter, arena);
    DefinitionEdits edits = {0};
    VEC_FOR_EACH(key, found) {
        if (login_record_int((*key)->body, "invalidation"))
            continue;
        DefinitionEdit edit = {.kind = DEFINITION_API_KEY, .name = (*key)->name};
        JsonWriter members = {0};
        json_put_int(&members, "invalidation", clock_epoch_millis());
        if (!login_record_merge((*key)->body, &members, change->scratch, &edit.body, err))
            return false;
        vec_push(change->scratch, &edits, edit);
    }
    /* A node that is cut off must not answer that there was nothing to do. */
    return edits.len ? login_records_commit(change, edits, err)
                     : cluster_commit_edits(change->node->cluster, &(MetadataEdits){0}, err);
}
