#include "node/search/paging/pin_id.h"
#include "codec/base64.h"
#include "codec/wire.h"
#include "node/node.h"
#include "node/search/pins.h"
#include "node/search/placement.h"

enum { NODES_MAX = 4096 };

/* Its place in the order of first appearance. */
static size_t number_of(StrMap *names, Str name, Arena *arena)
{
    StrMapEntry *entry = str_map_entry(arena, names, name);
    return (size_t)(entry - names->items);
}

static void put_names(Buf *out, const StrMap *names)
{
    wire_put_varint(out, names->len);
    VEC_FOR_EACH(entry, names)
        wire_put_str(out, entry->key);
}

static void put_places(const Node *node, const Snapshot *snapshot, Arena *arena, Buf *out)
{
    StrMap nodes = {0}, indices = {0};
    Str self = str_from(node->id);
    VEC_FOR_EACH(shard, snapshot)
        if (shard->view)
            number_of(&nodes, self, arena);
    Buf shards = {0};
    VEC_FOR_EACH(shard, snapshot) {
        wire_put_varint(&shards, number_of(&indices, shard->index_name, arena));
        wire_put_varint(&shards, (uint64_t)shard->number);
        wire_put_varint(
            &shards,
            shard->failure ? 0 : number_of(&nodes, shard->view ? self : shard->node, arena) + 1);
    }
    if (nodes.len == 0)
        number_of(&nodes, self, arena);
    put_names(out, &nodes);
    put_names(out, &indices);
    wire_put_varint(out, snapshot->len);
    buf_append_str(out, buf_str(&shards));
    buf_free(&shards);
}

/* Between the two alphabets, either way. */
static void swap_alphabet(char *text, size_t len)
{
    static const char from[] = "+/-_", to[] = "-_+/";
    for (size_t i = 0; i < len; i++) {
        const char *found = memchr(from, text[i], sizeof from - 1);
        if (found)
            text[i] = to[found - from];
    }
}

void pin_id_append(Buf *id, Str bytes)
{
    size_t start = id->len;
    base64_print(bytes, id);
    swap_alphabet(id->data + start, id->len - start);
    while (id->data[id->len - 1] == '=')
        id->len--;
}

Str pin_id_create(const Node *node, const Snapshot *snapshot, Arena *arena)
{
    char uuid[UUID_LEN + 1];
    random_uuid(uuid);
    Buf id = {0}, places = {0};
    buf_append(&id, uuid, UUID_LEN);
    if (!node_is_alone(node)) {
        put_places(node, snapshot, arena, &places);
        pin_id_append(&id, buf_str(&places));
        buf_free(&places);
    }
    return buf_move_to_arena(&id, arena);
}

bool error_bad_id(Error *err, PinKind kind)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Cannot parse %s id",
                     kind == PIN_SCROLL ? "scroll" : "point in time");
}

bool pin_id_decode(PinKind kind, Str text, Arena *arena, Str *bytes, Error *err)
{
    text = arena_copy_str(arena, text);
    swap_alphabet((char *)text.ptr, text.len);
    return base64_parse(text, arena, bytes, err) ||
           (err->kind == ERR_ILLEGAL_ARGUMENT && error_bad_id(err, kind));
}

/* Each item takes at least a byte. */
static void *get_array(WireReader *in, size_t *len, size_t item_size, Arena *arena, Error *err)
{
    *len = wire_get_varint(in);
    in->failed |= *len > (size_t)(in->end - in->at);
    if (in->failed)
        *len = 0;
    return arena_try_alloc(arena, *len * item_size, "search context id", err);
}

static bool get_names(WireReader *in, Arena *arena, StrList *names, Error *err)
{
    names->items = get_array(in, &names->len, sizeof(Str), arena, err);
    VEC_FOR_EACH(name, names)
        in->failed |= (*name = wire_get_str(in)).len == 0;
    return names->items != NULL;
}

static bool get_shard(const Node *node, WireReader *in, StrList nodes, StrList indices,
                      Arena *arena, ShardSnapshot *shard, Error *err)
{
    uint64_t index = wire_get_varint(in), number = wire_get_varint(in), place = wire_get_varint(in);
    in->failed |= index >= indices.len || number > INT32_MAX || place > nodes.len;
    if (in->failed)
        return true;
    shard->index_name = indices.items[index];
    shard->number = (int)number;
    if (place) {
        shard->node = str_is(nodes.items[place - 1], node->id) ? STR_NONE : nodes.items[place - 1];
        return true;
    }
    Error *failure = arena_try_alloc(arena, sizeof *failure, "search context id", err);
    if (failure)
        error_no_copy(failure, shard);
    return (shard->failure = failure) != NULL;
}

bool pin_id_read(const Node *node, PinKind kind, Str id, Arena *arena, PinPlaces *places,
                 Error *err)
{
    *places = (PinPlaces){0};
    if (id.len == UUID_LEN) {
        places->nodes = (StrList){arena_new(arena, Str), 1};
        places->nodes.items[0] = str_from(node->id);
        return true;
    }
    if (id.len < UUID_LEN || node_is_alone(node))
        return error_bad_id(err, kind);
    Str bytes;
    if (!pin_id_decode(kind, str_skip(id, UUID_LEN), arena, &bytes, err))
        return false;
    WireReader in = wire_reader(bytes);
    StrList indices;
    Snapshot *shards = &places->shards;
    if (!get_names(&in, arena, &places->nodes, err) || !get_names(&in, arena, &indices, err) ||
        !(shards->items = get_array(&in, &shards->len, sizeof(ShardSnapshot), arena, err)))
        return false;
    for (uint32_t i = 0; i < shards->len && !in.failed; i++) {
        shards->items[i].position = i;
        if (!get_shard(node, &in, places->nodes, indices, arena, &shards->items[i], err))
            return false;
    }
    return (!in.failed && in.at == in.end && places->nodes.len && places->nodes.len <= NODES_MAX) ||
           error_bad_id(err, kind);
}
