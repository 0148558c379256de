/* A hash of all that decides what pipelines make of a document. */
#include "base/hash.h"
#include "node/admin/pipelines.h"
#include "node/ingest/chain.h"

typedef struct Digest {
    const ClusterState *state;
    Arena *arena;
    StrMap pipelines; /* The names to cover, in the order in which they were met. */
    bool covers_all;
    uint64_t hash;
} Digest;

static void add_text(Digest *digest, Str text)
{
    digest->hash = hash_bytes(text.ptr, text.len, hash_mix(digest->hash + text.len + 1));
}

/* Token by token, so that white space does not count. */
static void add_json(Digest *digest, const Json *json)
{
    for (const Json *token = json; token < json + json->span; token++) {
        digest->hash += (uint64_t)token->len << 8 | token->type;
        add_text(digest, token->key);
        add_text(digest, json_is_container(token) ? STR_NONE : token->text);
    }
}

static void cover(Digest *digest, Str name)
{
    if (name.len)
        str_map_entry(digest->arena, &digest->pipelines, name);
}

static void cover_callee(Digest *digest, Str name)
{
    if (!str_contains(name, STR("{{"))) {
        cover(digest, name);
    } else if (!digest->covers_all) {
        digest->covers_all = true;
        VEC_FOR_EACH(pipeline, digest->state->definitions[DEFINITION_PIPELINE])
            cover(digest, (*pipeline)->name);
    }
}

/* At any depth. A mere value that looks like a reference only widens the hash. */
static void add_references(Digest *digest, const Json *json)
{
    for (const Json *token = json; token < json + json->span; token++) {
        const Json *name = json_key_is(token, "pipeline") ? json_get(token, "name") : NULL;
        const Json *id =
            json_key_is(token, "script") || json_key_is(token, "if") ? json_get(token, "id") : NULL;
        const Definition *script =
            id ? definitions_find(digest->state->definitions[DEFINITION_SCRIPT], id->text) : NULL;
        if (name)
            cover_callee(digest, name->text);
        if (script)
            add_json(digest, script->body);
    }
}

static void add_pipeline(Digest *digest, Str name)
{
    const Definition *found =
        definitions_find(digest->state->definitions[DEFINITION_PIPELINE], name);
    add_text(digest, name);
    if (!found)
        return;
    JSON_FOR_EACH(member, found->body) {
        if (pipeline_member_is_date(member))
            continue;
        add_json(digest, member);
        add_references(digest, member);
    }
}

uint64_t pipelines_digest(const ClusterState *state, Str index, Str pipeline, Arena *arena)
{
    PipelineFinder finder = {.state = state, .arena = arena};
    PipelinePair pair = pipeline_finder_pair(&finder, index, pipeline);
    Digest digest = {.state = state, .arena = arena};
    add_text(&digest, pair.first);
    add_text(&digest, pair.final);
    cover(&digest, pair.first);
    cover(&digest, pair.final);
    for (size_t i = 0; i < digest.pipelines.len; i++)
        add_pipeline(&digest, digest.pipelines.items[i].key);
    return digest.hash;
}
