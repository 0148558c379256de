#include "cluster/store/etcd/protocol/request.h"
#include "cluster/store/etcd/protocol/value.h"
#include "codec/base64.h"
#include <inttypes.h>

enum { FAN_OUT = 20 };

KeyRange keys_under(Str folder)
{
    return (KeyRange){folder,
                      folder}; /* As a range it would be empty, so it is free to mean this. */
}

EtcdRequest request_begin(Str prefix, Arena *arena)
{
    EtcdRequest request = {.arena = arena, .prefix = prefix};
    json_begin_object(&request.out);
    return request;
}

Str request_end(EtcdRequest *request)
{
    json_end_object(&request->out);
    return buf_move_to_arena(&request->out.buf, request->arena);
}

static void put_bytes(EtcdRequest *request, const char *name, Str bytes)
{
    Buf text = {0};
    base64_print(bytes, &text);
    json_put_string(&request->out, name, buf_str(&text));
    buf_free(&text);
}

static void put_key(EtcdRequest *request, const char *name, Str folder, Str key, bool past_slash)
{
    Buf whole = {0};
    buf_append_str(&whole, request->prefix);
    buf_append_str(&whole, folder);
    buf_append_str(&whole, key);
    if (past_slash)
        whole.data[whole.len - 1]++;
    put_bytes(request, name, buf_str(&whole));
    buf_free(&whole);
}

void request_keys(EtcdRequest *request, KeyRange keys)
{
    put_key(request, "key", STR_NONE, keys.first, false);
    if (keys.end.ptr)
        put_key(request, "range_end", STR_NONE, keys.end, str_equals(keys.first, keys.end));
}

void request_integer(EtcdRequest *request, const char *name, int64_t value)
{
    json_put_string(&request->out, name, arena_format(request->arena, "%" PRId64, value));
}

void request_if_revision(EtcdRequest *request, KeyRange keys, const char *relation,
                         int64_t revision)
{
    json_begin_object(&request->out);
    request_keys(request, keys);
    json_put_text(&request->out, "target", "MOD");
    json_put_text(&request->out, "result", relation);
    request_integer(request, "mod_revision", revision);
    json_end_object(&request->out);
}

void request_if_value(EtcdRequest *request, Str key, Str value)
{
    if (!value.ptr) {
        request_if_revision(request, one_key(key), "EQUAL", 0);
        return;
    }
    json_begin_object(&request->out);
    request_keys(request, one_key(key));
    json_put_text(&request->out, "target", "VALUE");
    put_bytes(request, "value", etcd_value_pack(value, request->arena));
    json_end_object(&request->out);
}

static void begin_operation(EtcdRequest *request, const char *kind)
{
    json_begin_object(&request->out);
    json_put_object(&request->out, kind);
}

static void end_operation(EtcdRequest *request)
{
    json_end_object(&request->out);
    json_end_object(&request->out);
}

void request_get(EtcdRequest *request, KeyRange keys, RangeDetail detail)
{
    begin_operation(request, "request_range");
    request_keys(request, keys);
    if (detail != RANGE_VALUES)
        json_put_bool(&request->out, detail == RANGE_KEYS ? "keys_only" : "count_only", true);
    end_operation(request);
}

static void write_change(EtcdRequest *request, Str folder, const StoreEntry *entry, int64_t lease)
{
    begin_operation(request, entry->value.ptr ? "request_put" : "request_delete_range");
    put_key(request, "key", folder, entry->key, false);
    if (entry->value.ptr)
        put_bytes(request, "value", etcd_value_pack(entry->value, request->arena));
    if (entry->value.ptr && entry->leased)
        request_integer(request, "lease", lease);
    end_operation(request);
}

void request_put(EtcdRequest *request, Str key, Str value)
{
    write_change(request, STR_NONE, &(StoreEntry){.key = key, .value = value}, 0);
}

void request_remove(EtcdRequest *request, KeyRange keys)
{
    begin_operation(request, "request_delete_range");
    request_keys(request, keys);
    end_operation(request);
}

void request_changes(EtcdRequest *request, Str folder, const StoreEntry *entries, size_t count,
                     int64_t lease)
{
    size_t share = (count + FAN_OUT - 1) / FAN_OUT;
    for (size_t i = 0; i < count; i += share) {
        if (share == 1) {
            write_change(request, folder, &entries[i], lease);
            continue;
        }
        request_begin_nested(request);
        json_put_array(&request->out, "success");
        request_changes(request, folder, &entries[i], MIN(share, count - i), lease);
        json_end_array(&request->out);
        request_end_nested(request);
    }
}

void request_begin_nested(EtcdRequest *request)
{
    begin_operation(request, "request_txn");
}

void request_end_nested(EtcdRequest *request)
{
    end_operation(request);
}
