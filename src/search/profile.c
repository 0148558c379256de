#include "search/profile.h"
#include "query/context.h"

/* The outline is Elasticsearch's, so that its tools find their way; `strategy` is Trawl's. */
static void write_search(JsonWriter *out, const PassProfile *pass)
{
    json_begin_object(out);
    json_put_array(out, "query");
    json_begin_object(out);
    json_put_text(out, "type", pass->query_type);
    json_put_string(out, "description", pass->query);
    json_put_int(out, "time_in_nanos", pass->bind_nanos + pass->run_nanos);
    json_put_object(out, "breakdown");
    json_put_int(out, "create_weight", pass->bind_nanos);
    json_put_int(out, "match", pass->run_nanos);
    json_end_object(out);
    json_end_object(out);
    json_end_array(out);

    json_put_object(out, "strategy");
    json_put_text(out, "ranking", pass->ranking);
    json_put_text(out, "counting", pass->counting);
    json_put_text(out, "aggregating", pass->aggregating);
    json_put_int(out, "threads", (int64_t)pass->pieces);
    json_put_int(out, "segments", (int64_t)pass->segments);
    json_put_int(out, "segments_skipped", (int64_t)(pass->segments - pass->segments_read));
    json_put_int(out, "blocks", (int64_t)pass->windows);
    json_put_int(out, "blocks_skipped", (int64_t)(pass->windows - pass->read.windows));
    json_put_int(out, "documents", (int64_t)pass->docs);
    json_put_int(out, "documents_skipped", (int64_t)(pass->docs - pass->read.docs));
    json_put_int(out, "documents_collected", (int64_t)pass->read.matches);
    if (pass->series) {
        json_put_int(out, "series", (int64_t)pass->series);
        json_put_int(out, "series_visited", (int64_t)pass->read.series);
    }
    json_end_object(out);
    json_end_object(out);
}

void profile_put(JsonWriter *out, const ShardProfiles *profiles)
{
    Buf id = {0};
    json_put_array(out, "shards");
    VEC_FOR_EACH(item, profiles) {
        const ShardProfile *shard = *item;
        id.len = 0;
        buf_format(&id, "[%.*s][%.*s][%d]", STR_ARG(shard->node), STR_ARG(shard->index),
                   shard->shard);
        json_begin_object(out);
        json_put_string(out, "id", buf_str(&id));
        json_put_string(out, "node_id", shard->node);
        json_put_int(out, "shard_id", shard->shard);
        Str index = index_without_cluster(shard->index);
        size_t prefix = shard->index.len - index.len;
        json_put_string(out, "index", index);
        json_put_string(out, "cluster",
                        prefix ? str_slice(shard->index, 0, prefix - 1) : STR(LOCAL_CLUSTER));
        json_put_int(out, "time_in_nanos", shard->nanos);
        json_put_array(out, "searches");
        VEC_FOR_EACH(pass, &shard->passes)
            write_search(out, pass);
        json_end_array(out);
        json_end_object(out);
    }
    json_end_array(out);
    buf_free(&id);
}
