#include "cluster/store/etcd/protocol/reply.h"
#include "cluster/store/etcd/protocol/value.h"
#include "codec/base64.h"

enum {
    GRPC_INVALID_ARGUMENT = 3,
    GRPC_NOT_FOUND = 5,
    GRPC_PERMISSION_DENIED = 7,
    GRPC_UNAUTHENTICATED = 16,
};

/* Far above any real revision, and safe to add to. */
static const int64_t REVISION_MAX = INT64_MAX / 2;

/* etcd has no codes of its own, so its clients tell some failures apart by their words. */
static EtcdFault classify(int64_t code, Str words, Error *err)
{
    ErrorKind kind = ERR_NO_LEADER;
    EtcdFault fault = ETCD_REFUSED;
    bool is_full = str_contains(words, STR("space exceeded"));
    if (code == GRPC_UNAUTHENTICATED || str_contains(words, STR("user name is empty")) ||
        str_contains(words, STR("auth store is old")) ||
        str_contains(words, STR("invalid auth token")))
        fault = ETCD_NEEDS_LOGIN;
    else if (str_contains(words, STR("authentication is not enabled")))
        fault = ETCD_NEEDS_NO_LOGIN;
    else if (code == GRPC_PERMISSION_DENIED || str_contains(words, STR("authentication failed")))
        kind = ERR_FORBIDDEN;
    else if (str_contains(words, STR("request is too large")) ||
             str_contains(words, STR("larger than max")))
        kind = ERR_TOO_LARGE;
    else if (code == GRPC_NOT_FOUND)
        kind = ERR_NOT_FOUND;
    else if (code == GRPC_INVALID_ARGUMENT)
        kind = ERR_INTERNAL;
    else if (!is_full) /* That stays an unknown outcome: the request that fills it is applied. */
        fault = ETCD_UNAVAILABLE;
    error_set(err, kind, "etcd says: %.*s%s", STR_ARG(words),
              is_full ? "; compact and defragment it, and disarm its alarm" : "");
    return fault;
}

EtcdFault etcd_read_message(Str text, Arena *arena, const Json **message, Error *err)
{
    enum { SHOWN_MAX = 200 };
    const Json *root = json_parse(arena, text, err), *result = json_get(root, "result");
    *message = result ? result : root;
    if (json_get(*message, "header"))
        return ETCD_FINE;
    /* A stream wraps its error in an object. */
    const Json *failure = json_get(root, "message") ? root : json_get(root, "error");
    const Json *words = json_get(failure, "message");
    if (words)
        return classify(MAX(etcd_integer(failure, "code"), etcd_integer(failure, "grpc_code")),
                        words->text, err);
    error_set(err, ERR_NO_LEADER, "the reply is not from etcd's gateway: [%.*s]",
              STR_ARG(str_trim(str_slice(text, 0, MIN(text.len, SHOWN_MAX)))));
    return ETCD_UNAVAILABLE;
}

int64_t etcd_integer(const Json *object, const char *key)
{
    const Json *member = json_get(object, key);
    int64_t value;
    return member && str_to_int64(member->text, &value) ? value : 0;
}

int64_t etcd_revision(const Json *message)
{
    int64_t revision = etcd_integer(json_get(message, "header"), "revision");
    return MIN(revision, REVISION_MAX);
}

const Json *etcd_response(const Json *transaction, size_t index, const char *kind)
{
    const Json *responses = json_get(transaction, "responses");
    if (responses)
        JSON_FOR_EACH(response, responses)
            if (index-- == 0)
                return json_get(response, kind);
    return NULL;
}

static bool read_record(const Json *pair, Str prefix, Arena *arena, EtcdRecord *record, Error *err)
{
    const Json *key = json_get(pair, "key"), *value = json_get(pair, "value");
    *record = (EtcdRecord){.value = STR(""),
                           .revision = etcd_integer(pair, "mod_revision"),
                           .is_new = etcd_integer(pair, "version") == 1,
                           .is_leased = etcd_integer(pair, "lease") != 0};
    if (!key || record->revision <= 0 || record->revision > REVISION_MAX ||
        !base64_parse(key->text, arena, &record->key, err) ||
        !str_starts_with(record->key, prefix) ||
        (value && !base64_parse(value->text, arena, &record->value, err)))
        return error_set(err, ERR_CORRUPT, "etcd sent a malformed key");
    if (!etcd_value_unpack(&record->value, arena))
        return error_set(err, ERR_CORRUPT, "the value of [%.*s] in etcd is damaged",
                         STR_ARG(record->key));
    record->key = str_skip(record->key, prefix.len);
    return true;
}

bool etcd_read_range(const Json *range, Str prefix, Arena *arena, EtcdRecords *records, Error *err)
{
    if (!range)
        return error_set(err, ERR_CORRUPT, "etcd's reply lacks the keys that were asked for");
    const Json *pairs = json_get(range, "kvs");
    if (!pairs)
        return true;
    JSON_FOR_EACH(pair, pairs) {
        EtcdRecord record;
        if (!read_record(pair, prefix, arena, &record, err))
            return false;
        vec_push(arena, records, record);
    }
    return true;
}

bool etcd_read_events(const Json *message, Str prefix, Arena *arena, EtcdRecords *records,
                      Error *err)
{
    const Json *events = json_get(message, "events");
    if (!events)
        return true;
    JSON_FOR_EACH(event, events) {
        EtcdRecord record;
        if (!read_record(json_get(event, "kv"), prefix, arena, &record, err))
            return false;
        const Json *type = json_get(event, "type");
        if (type && str_is(type->text, "DELETE"))
            record.value = STR_NONE;
        vec_push(arena, records, record);
    }
    return true;
}
