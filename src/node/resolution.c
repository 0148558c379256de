/* Each cluster answers in JSON, and the answers are joined here. */
#include "node/resolution.h"
#include "base/clock.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "cluster/permit.h"
#include "node/node.h"
#include "node/remote/question.h"
#include "node/search/holder/messages.h"
#include "node/version.h"

typedef struct Listing {
    const ClusterState *state;
    StrList names;
    IndicesOptions options;
} Listing;

static bool reaches(const Listing *listing, Str name, bool hidden)
{
    return expressions_reach(listing->names, name, hidden, listing->options) &&
           name_is_permitted(listing->state, USE_AS_REQUESTED, name, NULL);
}

static Str mode_of(const IndexMeta *meta)
{
    return setting_str(&setting_index_mode, &meta->settings);
}

static void write_index(const IndexMeta *meta, const DataStream *owner, JsonWriter *out)
{
    json_begin_object(out);
    json_put_string(out, "name", meta->name);
    if (meta->aliases.len) {
        json_put_array(out, "aliases");
        VEC_FOR_EACH(alias, &meta->aliases)
            json_string(out, alias->name);
        json_end_array(out);
    }
    json_put_array(out, "attributes");
    if (meta->closed)
        json_string(out, STR("closed"));
    if (meta->hidden)
        json_string(out, STR("hidden"));
    if (!meta->closed)
        json_string(out, STR("open"));
    json_end_array(out);
    if (owner)
        json_put_string(out, "data_stream", owner->name);
    json_put_string(out, "mode", mode_of(meta));
    json_end_object(out);
}

/* Nothing unless it has an index in one of `modes`. */
static void write_group(const IndexGroup *group, StrList modes, JsonWriter *out)
{
    JsonMark start = json_mark(out);
    bool any = false;
    json_begin_object(out);
    json_put_string(out, "name", group->name);
    bool is_alias = group->items[0].alias != NULL;
    json_put_array(out, is_alias ? "indices" : "backing_indices");
    VEC_FOR_EACH(member, group) {
        bool as_stream = is_alias && member->stream;
        if (!names_select(modes, mode_of(member->index)) ||
            (as_stream && member->index != stream_write_index(member->stream)))
            continue;
        json_string(out, as_stream ? member->stream->name : member->index->name);
        any = true;
    }
    json_end_array(out);
    if (!is_alias)
        json_put_text(out, "timestamp_field", STREAM_TIMESTAMP);
    json_end_object(out);
    if (!any)
        json_rewind(out, start);
}

static bool list(const PeerRequest *request, const ClusterQuestion *question, Listing *listing,
                 IndexMetaList *indices, Error *err)
{
    Arena *arena = request->task->arena;
    *listing = (Listing){cluster_state(request->node->cluster, arena), question->expressions,
                         question->options};
    VEC_FOR_EACH(name, &listing->names)
        if (!name_expand_dates(name, clock_epoch_millis(), arena, err))
            return false;
    return resolve_indices(listing->state, listing->names, listing->options, arena, indices, err);
}

static void transfer_modes(Transfer *t, void *modes)
{
    transfer_strs(t, modes);
}

static bool on_resolve_index(PeerRequest *request, Error *err)
{
    StrList modes = {0};
    ClusterQuestion question = {.transfer = transfer_modes, .details = &modes};
    Listing listing;
    IndexMetaList indices;
    if (!cluster_question_read(request, &question, err) ||
        !list(request, &question, &listing, &indices, err))
        return false;
    JsonWriter writer = {.buf = *request->out}, *out = &writer;
    json_begin_object(out);
    json_put_array(out, "indices");
    VEC_FOR_EACH(meta, &indices)
        if (reaches(&listing, (*meta)->name, (*meta)->hidden) &&
            names_select(modes, mode_of(*meta)))
            write_index(*meta, cluster_state_owner(listing.state, (*meta)->name), out);
    json_end_array(out);
    const IndexGroups *groups = cluster_state_groups(listing.state);
    for (int streams = 0; streams < 2; streams++) {
        json_put_array(out, streams ? "data_streams" : "aliases");
        VEC_FOR_EACH(group, groups)
            if ((group->items[0].alias == NULL) == streams &&
                reaches(&listing, group->name, group->hidden))
                write_group(group, modes, out);
        json_end_array(out);
    }
    json_end_object(out);
    *request->out = writer.buf;
    return true;
}

const PeerAction resolve_index_action = {"remote/resolve_index", on_resolve_index,
                                         PEER_FOR_REMOTES};

static void write_entries(const ClusterAnswer *answer, const Json *entries, Arena *arena,
                          JsonWriter *out)
{
    JSON_FOR_EACH(entry, entries) {
        json_begin_object(out);
        JSON_FOR_EACH(member, entry) {
            json_key_str(out, member->key);
            if (json_key_is(member, "name"))
                json_string(out, cluster_answer_name(answer, member->text, arena));
            else
                json_value(out, member);
        }
        json_end_object(out);
    }
}

bool resolution_write_indices(const Resolution *resolution, StrList modes, JsonWriter *out,
                              Error *err)
{
    static const char *const kinds[] = {"indices", "aliases", "data_streams"};
    Arena *arena = resolution->task->arena;
    ClusterIndices clusters;
    if (!remotes_split(resolution->node, resolution->names, arena, &clusters, err))
        return false;
    ClusterQuestion question = {
        .options = resolution->options, .transfer = transfer_modes, .details = &modes};
    ClusterAnswers answers = clusters_ask(resolution->node, &clusters, &resolve_index_action,
                                          question, resolution->task);
    const Json **replies = arena_array(arena, const Json *, answers.len);
    for (size_t i = 0; i < answers.len; i++) {
        const ClusterAnswer *answer = &answers.items[i];
        if (answer->failure && !(answer->remote && answer->remote->skip_unavailable)) {
            *err = *answer->failure;
            return false;
        }
        if (!answer->failure && !(replies[i] = json_parse_padded(arena, answer->reply, err)))
            return false;
    }
    json_begin_object(out);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        json_put_array(out, kinds[kind]);
        for (size_t i = 0; i < answers.len; i++) {
            const Json *entries = json_get(replies[i], kinds[kind]);
            if (entries)
                write_entries(&answers.items[i], entries, arena, out);
        }
        json_end_array(out);
    }
    cluster_answers_put_failures(&answers, arena, out);
    json_end_object(out);
    return true;
}

/* An open index or an alias. */
static bool matches_any(const Listing *listing, const IndexMetaList *indices)
{
    VEC_FOR_EACH(meta, indices)
        if (!(*meta)->closed)
            return true;
    const IndexGroups *groups = cluster_state_groups(listing->state);
    VEC_FOR_EACH(group, groups)
        if (reaches(listing, group->name, group->hidden))
            return true;
    return false;
}

static bool on_resolve_cluster(PeerRequest *request, Error *err)
{
    ClusterQuestion question = {0};
    Listing listing;
    IndexMetaList indices;
    if (!cluster_question_read(request, &question, err) ||
        (question.expressions.len && !list(request, &question, &listing, &indices, err)))
        return false;
    JsonWriter out = {.buf = *request->out};
    json_begin_object(&out);
    if (question.expressions.len)
        json_put_bool(&out, "matching_indices", matches_any(&listing, &indices));
    version_put(&out);
    json_end_object(&out);
    *request->out = out.buf;
    return true;
}

const PeerAction resolve_cluster_action = {"remote/resolve_cluster", on_resolve_cluster,
                                           PEER_FOR_REMOTES};

static bool write_cluster(const ClusterAnswer *answer, Arena *arena, JsonWriter *out, Error *err)
{
    const Error *failure = answer->failure;
    if (failure && !answer->remote && failure->kind != ERR_INDEX_NOT_FOUND) {
        *err = *failure;
        return false;
    }
    const Json *reply = failure ? NULL : json_parse_padded(arena, answer->reply, err);
    if (!failure && !reply)
        return false;
    bool is_cut_off = failure && failure_is_of_link(failure);
    json_key_str(out, answer->remote ? answer->remote->alias : STR("(local)"));
    json_begin_object(out);
    json_put_bool(out, "connected", !is_cut_off && !(failure && failure->kind == ERR_FORBIDDEN));
    json_put_bool(out, "skip_unavailable", answer->remote && answer->remote->skip_unavailable);
    if (reply) {
        JSON_FOR_EACH(member, reply) {
            json_key_str(out, member->key);
            json_value(out, member);
        }
    } else if (!is_cut_off || failure->kind == ERR_TIMEOUT) {
        json_put_text(out, "error", failure->reason);
    }
    json_end_object(out);
    return true;
}

static ClusterIndices all_remotes(Node *node, Arena *arena)
{
    RemoteList all = remotes_hold_all(node, arena);
    ClusterIndices clusters = {.remotes = {arena_array(arena, RemoteIndices, all.len), all.len}};
    for (size_t i = 0; i < all.len; i++)
        clusters.remotes.items[i].remote = all.items[i];
    return clusters;
}

bool resolution_write_clusters(const Resolution *resolution, int64_t timeout_millis,
                               JsonWriter *out, Error *err)
{
    Arena *arena = resolution->task->arena;
    ClusterIndices clusters;
    if (resolution->names.len == 0)
        clusters = all_remotes(resolution->node, arena);
    else if (!remotes_split(resolution->node, resolution->names, arena, &clusters, err))
        return false;
    for (size_t i = 0; timeout_millis > 0 && i < clusters.remotes.len; i++)
        clusters.remotes.items[i].remote->deadline_millis = timeout_millis;
    ClusterAnswers answers =
        clusters_ask(resolution->node, &clusters, &resolve_cluster_action,
                     (ClusterQuestion){.options = resolution->options}, resolution->task);
    json_begin_object(out);
    VEC_FOR_EACH(answer, &answers)
        if (!write_cluster(answer, arena, out, err))
            return false;
    json_end_object(out);
    return true;
}
