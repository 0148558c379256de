#include "cluster/stream/stream.h"
#include "codec/date/format.h"
#include "mapping/series.h"
#include "json/compose.h"

bool stream_decode(const ClusterState *state, const Definition *definition, Arena *arena,
                   DataStream *stream)
{
    const Json *body = definition->body;
    *stream = (DataStream){.name = definition->name,
                           .generation = json_get(body, "generation")->integer,
                           .hidden = json_get(body, "hidden")->boolean,
                           .allow_custom_routing = json_get(body, "allow_custom_routing")->boolean,
                           .rollover_on_write = json_get(body, "rollover_on_write")->boolean,
                           .meta = json_get(body, "_meta"),
                           .lifecycle = json_get(body, "lifecycle"),
                           .options = json_get(body, "options"),
                           .settings = json_get(body, "settings"),
                           .mappings = json_get(body, "mappings")};
    const Json *indices = json_get(body, "indices"), *deleted = json_get(body, "deleted");
    JSON_FOR_EACH(entry, indices) {
        const IndexMeta *meta = cluster_state_index(state, entry->key);
        if (meta && str_equals(meta->uuid, entry->text))
            vec_push(arena, &stream->indices, meta);
    }
    JSON_FOR_EACH(pair, deleted)
        vec_push(arena, &stream->deleted, (TimeSpan){pair[1].integer, pair[2].integer});
    Error unused; /* They were checked before they were stored. */
    aliases_read(json_get(body, "aliases"), arena, &stream->aliases, &unused);
    return stream->indices.len > 0;
}

void stream_encode(const DataStream *stream, JsonWriter *out)
{
    json_begin_object(out);
    json_put_int(out, "generation", stream->generation);
    json_put_bool(out, "hidden", stream->hidden);
    json_put_bool(out, "allow_custom_routing", stream->allow_custom_routing);
    json_put_bool(out, "rollover_on_write", stream->rollover_on_write);
    json_put_value(out, "_meta", stream->meta);
    json_put_value(out, "lifecycle", stream->lifecycle);
    json_put_value(out, "options", stream->options);
    json_put_value(out, "settings", stream->settings);
    json_put_value(out, "mappings", stream->mappings);
    json_key(out, "aliases");
    aliases_write(&stream->aliases, out);
    json_put_object(out, "indices");
    VEC_FOR_EACH(index, &stream->indices) {
        json_key_str(out, (*index)->name);
        json_string(out, (*index)->uuid);
    }
    json_end_object(out);
    json_put_array(out, "deleted");
    VEC_FOR_EACH(span, &stream->deleted) {
        json_begin_array(out);
        json_int(out, span->start);
        json_int(out, span->end);
        json_end_array(out);
    }
    json_end_array(out);
    json_end_object(out);
}

DataStream stream_copy(const DataStream *stream, Arena *arena)
{
    DataStream copy = *stream;
    copy.indices = (IndexMetaList){0};
    VEC_FOR_EACH(index, &stream->indices)
        vec_push(arena, &copy.indices, *index);
    return copy;
}

size_t stream_position(const DataStream *stream, Str index)
{
    for (size_t i = 0; i < stream->indices.len; i++)
        if (str_equals(stream->indices.items[i]->name, index))
            return i;
    return SIZE_MAX;
}

void stream_prepend(DataStream *stream, const IndexMeta *index, Arena *arena)
{
    IndexMetaList *list = &stream->indices;
    vec_reserve(arena, list, list->len + 1);
    memmove(list->items + 1, list->items, list->len++ * sizeof(IndexMeta *));
    list->items[0] = index;
}

void stream_remove(DataStream *stream, size_t position)
{
    IndexMetaList *list = &stream->indices;
    memmove(list->items + position, list->items + position + 1,
            (--list->len - position) * sizeof(IndexMeta *));
}

void stream_note_deleted(DataStream *stream, TimeSpan span, Arena *arena)
{
    TimeSpans apart = {0};
    VEC_FOR_EACH(other, &stream->deleted) {
        if (other->end < span.start || span.end < other->start)
            vec_push(arena, &apart, *other);
        else
            span = (TimeSpan){MIN(span.start, other->start), MAX(span.end, other->end)};
    }
    vec_push(arena, &apart, span);
    stream->deleted = apart;
}

bool index_time_span(const IndexMeta *meta, TimeSpan *span)
{
    if (!mapping_is_time_series(meta->mapping))
        return false;
    KeyRange bounds = mapping_time_bounds(meta->mapping);
    *span = (TimeSpan){bounds.min, bounds.max + (bounds.max < INT64_MAX)};
    return true;
}

bool stream_check_span(const DataStream *stream, const IndexMeta *index, Error *err)
{
    TimeSpan ours, theirs;
    if (!index_time_span(index, &ours))
        return true;
    VEC_FOR_EACH(other, &stream->indices)
        if (*other != index && index_time_span(*other, &theirs) && ours.start < theirs.end &&
            theirs.start < ours.end)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "the time range of backing index [%.*s] is overlapping with that of "
                             "backing index [%.*s] in data stream [%.*s]",
                             STR_ARG(index->name), STR_ARG((*other)->name), STR_ARG(stream->name));
    return true;
}

Str stream_time_text(int64_t millis, Arena *arena)
{
    Buf text = {0};
    date_print(&date_format_default, NULL, (Instant){.millis = millis}, &text);
    return buf_move_to_arena(&text, arena);
}
