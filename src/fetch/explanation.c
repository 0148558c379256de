/* `explain`: how a hit came by its score. */
#include "fetch/relevance.h"
#include "query/explain/explain.h"

bool fetch_read_switch(UNUSED Arena *arena, const Json *member, void **spec, Error *err)
{
    bool on = false;
    bool ok = json_read_bool(member, &on, err);
    *spec = on ? (void *)member : NULL;
    return ok;
}

/* The query's, then those of the rescorers. */
typedef VEC(const Weight *) Weights;

static bool bind(const void *spec, const FetchScope *scope, void **state, Error *err)
{
    if (!spec)
        return true;
    Weights *weights = *state = arena_new(scope->shard->arena, Weights);
    for (size_t i = 0; i <= scope->rescorers.len; i++) {
        const Query *query = i ? scope->rescorers.items[i - 1] : scope->query;
        vec_push(scope->shard->arena, weights, query_bind(query, scope->shard, true, err));
        if (!weights->items[i])
            return false;
    }
    return true;
}

static Explanation *explain_hit(const Weights *weights, const FetchedDoc *hit, Error *err)
{
    ExplainedDoc doc = {hit->segment, hit->doc, hit->scratch};
    Explanation *all = arena_new(doc.arena, Explanation);
    *all = (Explanation){
        .matched = true, .value = hit->hit->score, .description = STR("rescored, from:")};
    VEC_FOR_EACH(weight, weights) {
        Explanation *part = weight_explain(*weight, &doc, err);
        if (!part)
            return NULL;
        vec_push(doc.arena, &all->details, part);
    }
    return weights->len > 1 ? all : all->details.items[0];
}

static bool write(void *weights, FetchedDoc *doc, JsonWriter *out, Error *err)
{
    const ShardContext *shard = doc->shard;
    Explanation *explanation = explain_hit(weights, doc, err);
    if (!explanation)
        return false;
    json_put_string(
        out, "_shard",
        arena_format(doc->scratch, "[%.*s][%d]", STR_ARG(shard->index_name), shard->shard));
    json_put_string(out, "_node", shard->node_id);
    json_key(out, "_explanation");
    explanation_write(explanation, out);
    return true;
}

const FetchPart explanation_part = {(const char *const[]){"explain", NULL}, fetch_read_switch, bind,
                                    write};
