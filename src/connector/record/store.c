#include "connector/record/store.h"
#include "connector/record/shape.h"
#include <time.h>

enum { ID_BYTES_MAX = 255, RECORDS_MAX = 10000, KIND_MEGABYTES_MAX = 64 };
/* What clients gave, and room for what a sync adds. Two of these fit a commit to etcd. */
enum { STORED_BYTES_MAX = RECORD_BYTES_MAX + 192 * 1024 };

static const char *const nouns[DEFINITION_KIND_COUNT] = {
    [DEFINITION_CONNECTOR] = "connector",
    [DEFINITION_SYNC_JOB] = "connector sync job",
    [DEFINITION_CONNECTOR_SECRET] = "connector secret",
};

Records records_begin(Node *node)
{
    Change change = change_begin(node);
    return (Records){.change = change, .node = node, .arena = change.scratch};
}

bool records_commit(Records *records, Error *err)
{
    Cluster *cluster = records->node->cluster;
    bool ok = cluster_commit_edits(cluster, &(MetadataEdits){.definitions = records->edits}, err);
    records->edits = (DefinitionEdits){0};
    records->change.state = cluster_state(cluster, records->arena);
    return ok;
}

bool records_end(Records *records, bool ok, Error *err)
{
    ok = ok && (records->edits.len == 0 || records_commit(records, err));
    change_end(&records->change);
    return ok;
}

const Definitions *records_all(const Records *records, DefinitionKind kind)
{
    return records->change.state->definitions[kind];
}

bool records_put(Records *records, DefinitionKind kind, Str id, const Draft *record, Error *err)
{
    JsonWriter out = {0};
    draft_write(record, NULL, &out);
    Str body = buf_move_to_arena(&out.buf, records->arena);
    if (body.len > STORED_BYTES_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s [%.*s] would be larger than %d KB",
                         nouns[kind], STR_ARG(id), STORED_BYTES_MAX / 1024);
    vec_push(records->arena, &records->edits, (DefinitionEdit){kind, id, body});
    return true;
}

void records_drop(Records *records, DefinitionKind kind, Str id)
{
    vec_push(records->arena, &records->edits, (DefinitionEdit){kind, id, STR_NONE});
}

bool records_check_room(const Records *records, DefinitionKind kind, const Json *body, Error *err)
{
    size_t bytes = body->text.len;
    VEC_FOR_EACH(record, records_all(records, kind))
        bytes += (*record)->body->text.len;
    return bytes <= (size_t)KIND_MEGABYTES_MAX << 20 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "all %ss together would be larger than %d MB",
                     nouns[kind], KIND_MEGABYTES_MAX);
}

bool records_check_new(const Records *records, DefinitionKind kind, Str id, Error *err)
{
    bool fit = id.len && id.len <= ID_BYTES_MAX && id.ptr[0] != '_' && str_is_utf8(id);
    for (size_t i = 0; fit && i < id.len; i++)
        fit = (uint8_t)id.ptr[i] >= ' ';
    if (!fit)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "the id of a %s is 1 to %d bytes of text, and does not begin with [_]",
                         nouns[kind], ID_BYTES_MAX);
    return records_all(records, kind)->len < RECORDS_MAX ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "there are already %d %ss", RECORDS_MAX,
                     nouns[kind]);
}

const Json *record_find(const ClusterState *state, DefinitionKind kind, Str id, Error *err)
{
    const Definition *found = definitions_find(state->definitions[kind], id);
    if (!found)
        error_set(err, ERR_NOT_FOUND, "%s [%.*s] not found", nouns[kind], STR_ARG(id));
    return found ? found->body : NULL;
}

const Json *record_internal(const Json *record, const char *key)
{
    return json_get(json_get(record, RECORD_INTERNAL), key);
}

/* It never begins with `_`, nor with `-`, which a command line would take for a flag. */
Str record_new_id(Arena *arena)
{
    char id[UUID_LEN + 1];
    do
        random_uuid(id);
    while (id[0] == '_' || id[0] == '-');
    return arena_copy_str(arena, str_from(id));
}

void record_set_time(Draft *record, const char *key, Instant instant)
{
    Buf text = {0};
    date_print(&date_format_default_nanos, NULL, instant, &text);
    draft_set_str(record, key, buf_move_to_arena(&text, record->arena));
}

void record_stamp(Draft *record, const char *key)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int32_t micros = (int32_t)(now.tv_nsec / 1000);
    record_set_time(record, key,
                    (Instant){now.tv_sec * 1000 + micros / 1000, micros % 1000 * 1000});
}
