/* A reply or a line of a watch from etcd, read in every way that the store reads one. The input is
 * also tried as the values inside, which a fuzzer would hardly find through base64. */
#include "cluster/store/etcd/contents.h"
#include "cluster/store/etcd/protocol/value.h"
#include <stdlib.h>

static void try_value(Str text, Arena *arena)
{
    Str value = etcd_value_pack(text, arena);
    if (!etcd_value_unpack(&value, arena) || !str_equals(value, text))
        abort();
    etcd_value_unpack(&text, arena);
}

static void try_position(const Json *object, Arena *arena)
{
    Position position;
    if (position_read(object, arena, &position) && !position_follows(&position, &position))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {size ? (const char *)data : "", size}, prefix = STR("");
    Arena *arena = arena_create(NULL);
    Error err;
    const Json *message;
    if (etcd_read_message(text, arena, &message, &err) == ETCD_FINE) {
        EtcdRecords events = {0};
        Contents contents;
        etcd_read_events(message, prefix, arena, &events, &err);
        if (contents_parse(message, prefix, arena, &contents, &err) &&
            !contents_admit(&contents, &contents.position))
            abort();
    }
    try_value(text, arena);
    try_position(json_parse(arena, text, &err), arena);
    arena_free(arena);
    return 0;
}
