#include "cluster/store/etcd/contents.h"
#include "base/wait.h"
#include "cluster/keys.h"
#include "cluster/store/etcd/protocol/request.h"

enum { WRITE_MILLIS = 10000, BATCH_KEYS = 400, BATCH_BYTES = 512 << 10 };

static const char *const state_names[] = {"absent", "filling", "open", "rewound", NULL};

static Str epoch_value(const Epoch *epoch, EpochState state, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_int(&out, "format", METADATA_FORMAT);
    epoch_write(epoch, &out);
    json_put_text(&out, "state", state_names[state]);
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

static bool read_epoch(Str value, Arena *arena, Contents *contents, Error *err)
{
    const Json *object = json_parse(arena, value, err), *name = json_get(object, "state");
    int state;
    if (!name || !json_read_choice(name, state_names, &state, err))
        return false;
    contents->state = (EpochState)state;
    contents->epoch_value = value;
    return epoch_read(object, &contents->position.epoch);
}

static bool check_format(const EtcdRecord *epoch, Str prefix, Arena *arena, Error *err)
{
    const Json *format = json_get(json_parse(arena, epoch->value, err), "format");
    return !format || format->type != JSON_INT || format->integer <= METADATA_FORMAT ||
           error_newer_format(err, (uint64_t)format->integer, METADATA_FORMAT,
                              "the metadata under [%.*s] in etcd", STR_ARG(prefix));
}

static bool read_origin(Str value, Arena *arena, Contents *contents, Error *err)
{
    const Json *list = json_parse(arena, value, err);
    if (!list)
        return false;
    JSON_FOR_EACH(object, list) {
        Position position;
        if (!position_read(object, arena, &position))
            return false;
        vec_push(arena, &contents->origin, position);
    }
    return true;
}

bool contents_parse(const Json *reply, Str prefix, Arena *arena, Contents *contents, Error *err)
{
    *contents = (Contents){.position.revision = etcd_revision(reply)};
    const Json *whole = etcd_response(reply, 1, "response_range");
    contents->key_count = etcd_integer(whole, "count");
    EtcdRecords control = {0};
    const Json *keys = etcd_response(reply, 2, "response_range");
    Str keys_prefix = arena_format(arena, "%.*s%s", STR_ARG(prefix), KEYS_FOLDER.ptr);
    if (!etcd_read_range(etcd_response(reply, 0, "response_range"), prefix, arena, &control, err) ||
        (keys && !etcd_read_range(keys, keys_prefix, arena, &contents->keys, err)))
        return false;
    VEC_FOR_EACH(record, &control)
        if (str_equals(record->key, EPOCH_KEY) && !check_format(record, prefix, arena, err))
            return false;
    VEC_FOR_EACH(record, &control) {
        if (str_starts_with(record->key, RECEIPTS_FOLDER))
            position_note_receipt(&contents->position, str_skip(record->key, RECEIPTS_FOLDER.len),
                                  record->revision, arena);
        if ((str_equals(record->key, EPOCH_KEY) &&
             !read_epoch(record->value, arena, contents, err)) ||
            (str_equals(record->key, ORIGIN_KEY) &&
             !read_origin(record->value, arena, contents, err)))
            return error_set(err, ERR_CORRUPT, "the value of [%.*s%.*s] in etcd is damaged",
                             STR_ARG(prefix), STR_ARG(record->key));
    }
    return true;
}

bool contents_read(EtcdLink *link, EtcdCall call, bool with_keys, Arena *arena, Contents *contents,
                   Error *err)
{
    EtcdRequest request = request_begin(link->prefix, arena);
    json_put_array(&request.out, "success");
    request_get(&request, keys_under(CONTROL_FOLDER), RANGE_VALUES);
    request_get(&request, keys_under(STR("")), RANGE_COUNT);
    if (with_keys)
        request_get(&request, keys_under(KEYS_FOLDER), RANGE_VALUES);
    json_end_array(&request.out);
    call.path = "kv/txn";
    call.body = request_end(&request);
    call.is_heavy = with_keys;
    const Json *reply = link_call(link, &call, arena, err);
    return reply && contents_parse(reply, link->prefix, arena, contents, err);
}

Str contents_cluster_id(const Contents *contents)
{
    VEC_FOR_EACH(record, &contents->keys)
        if (str_equals(record->key, CLUSTER_KEY))
            return record->value;
    return STR_NONE;
}

bool contents_admit(const Contents *contents, const Position *seen)
{
    VEC_FOR_EACH(position, &contents->origin)
        if (position_follows(position, seen))
            return true;
    return position_follows(&contents->position, seen) ||
           (contents->origin.len && position_supersedes(contents->origin.items, seen));
}

/* Opens a transaction, up to its "success" list, that holds while the epoch has this value. */
static EtcdRequest begin_write(const EtcdLink *link, Str epoch, Arena *arena)
{
    EtcdRequest request = request_begin(link->prefix, arena);
    json_put_array(&request.out, "compare");
    request_if_value(&request, EPOCH_KEY, epoch);
    json_end_array(&request.out);
    json_put_array(&request.out, "failure");
    request_get(&request, one_key(EPOCH_KEY), RANGE_VALUES);
    json_end_array(&request.out);
    json_put_array(&request.out, "success");
    return request;
}

/* Finding the epoch that the write `leaves` means that an earlier delivery has made it. */
static bool end_write(EtcdLink *link, EtcdRequest *request, Str leaves, Error *err)
{
    json_end_array(&request->out);
    EtcdCall call = {"kv/txn", request_end(request), clock_millis() + WRITE_MILLIS,
                     .is_heavy = true};
    const Json *reply = link_call(link, &call, request->arena, err);
    if (!reply || json_get_flag(reply, "succeeded"))
        return reply != NULL;
    EtcdRecords found = {0};
    return etcd_read_range(etcd_response(reply, 0, "response_range"), link->prefix, request->arena,
                           &found, err) &&
           ((found.len && str_equals(found.items[0].value, leaves)) ||
            error_set(err, ERR_VERSION_CONFLICT,
                      "another node or command is changing the keys under [%s] in etcd",
                      link->prefix.ptr));
}

static bool swap_epoch(EtcdLink *link, Str from, Str to, Arena *arena, Error *err)
{
    EtcdRequest request = begin_write(link, from, arena);
    request_put(&request, EPOCH_KEY, to);
    return end_write(link, &request, to, err);
}

static bool clear(EtcdLink *link, Str from, Str to, Positions origin, Arena *arena, Error *err)
{
    JsonWriter list = {0};
    json_begin_array(&list);
    VEC_FOR_EACH(position, &origin)
        position_write(position, &list);
    json_end_array(&list);
    EtcdRequest request = begin_write(link, from, arena);
    request_remove(&request, keys_under(KEYS_FOLDER));
    request_remove(&request, keys_under(RECEIPTS_FOLDER));
    request_put(&request, ORIGIN_KEY, buf_move_to_arena(&list.buf, arena));
    request_put(&request, EPOCH_KEY, to);
    return end_write(link, &request, to, err);
}

static bool upload(EtcdLink *link, Str epoch, StoreEntries entries, Arena *arena, Error *err)
{
    for (size_t first = 0, end = 0; first < entries.len; first = end) {
        for (size_t bytes = 0; end < entries.len && end - first < BATCH_KEYS; end++) {
            bytes += entries.items[end].key.len + entries.items[end].value.len;
            if (bytes > BATCH_BYTES && end > first)
                break;
        }
        EtcdRequest request = begin_write(link, epoch, arena);
        request_changes(&request, KEYS_FOLDER, entries.items + first, end - first, 0);
        if (!end_write(link, &request, epoch, err))
            return false;
    }
    return true;
}

bool contents_replace(EtcdLink *link, const Contents *old, const Refill *refill, Error *err)
{
    Arena *arena = arena_create(NULL);
    Str open = epoch_value(&refill->epoch, EPOCH_OPEN, arena);
    Str first = refill->entries.len ? epoch_value(&refill->epoch, EPOCH_FILLING, arena) : open;
    /* An upload that is taken up again clears nothing: a late delivery could undo its keys. */
    bool ok = str_equals(old->epoch_value, first) ||
              clear(link, old->epoch_value, first, refill->origin, arena, err);
    if (ok && refill->entries.len)
        ok = upload(link, first, refill->entries, arena, err) &&
             swap_epoch(link, first, open, arena, err);
    arena_free(arena);
    return ok;
}

bool contents_mark_rewound(EtcdLink *link, const Contents *contents, Error *err)
{
    Arena *arena = arena_create(NULL);
    Str rewound = epoch_value(&contents->position.epoch, EPOCH_REWOUND, arena);
    bool ok = swap_epoch(link, contents->epoch_value, rewound, arena, err);
    arena_free(arena);
    return ok;
}
