#include "node/search/holder/messages.h"
#include "agg/finish_script.h"
#include "collect/hit_wire.h"
#include "search/group_hits.h"

/* An object, or NULL. */
static void transfer_json(Transfer *t, const Json **json)
{
    if (!transfer_presence(t, *json))
        return;
    Str text = transfer_reads(t) ? STR_NONE : (*json)->text;
    transfer_str(t, &text);
    if (transfer_reads(t) && transfer_ok(t) &&
        transfer_check(t, (*json = json_parse_padded(t->arena, text, t->err))))
        transfer_require(t, (*json)->type == JSON_OBJECT);
}

/* Returns the value of the map's entry `at`, which reading first adds. */
static void **transfer_entry(Transfer *t, StrMap *map, size_t at)
{
    Str key = transfer_reads(t) ? STR_NONE : map->items[at].key;
    transfer_str(t, &key);
    return transfer_reads(t) ? &str_map_entry(t->arena, map, key.ptr ? key : STR(""))->value
                             : &map->items[at].value;
}

static size_t transfer_size(Transfer *t, size_t len)
{
    return transfer_number(t, len, transfer_reads(t) ? transfer_bytes_left(t) : SIZE_MAX);
}

/* Both ends have parsed the same text, and so have the same look-ups in the same order. */
void transfer_lookups(Transfer *t, const LookupList *lookups)
{
    transfer_require(t, transfer_size(t, lookups->len) == lookups->len);
    VEC_FOR_EACH(lookup, lookups) {
        StrMap *sources = &(*lookup)->sources;
        for (size_t i = 0, len = transfer_size(t, sources->len); i < len && transfer_ok(t); i++)
            transfer_json(t, (const Json **)transfer_entry(t, sources, i));
    }
}

void transfer_written_query(Transfer *t, const WrittenQuery **written)
{
    size_t count = transfer_size(t, *written ? (*written)->texts.len : 0);
    if (count == 0)
        return;
    WrittenQuery *own = transfer_object(t, written, sizeof *own);
    for (size_t i = 0; i < count && transfer_ok(t); i++) {
        Str text = transfer_reads(t) ? STR_NONE : own->texts.items[i];
        transfer_str(t, &text);
        if (transfer_reads(t) && transfer_ok(t))
            transfer_check(t, written_query_add(own, text, t->arena, t->err));
    }
    transfer_lookups(t, &own->lookups);
}

void transfer_corpus(Transfer *t, const Corpus **corpus)
{
    if (!transfer_presence(t, *corpus))
        return;
    StrMap *map = &((Corpus *)transfer_object(t, corpus, sizeof **corpus))->counts;
    for (size_t i = 0, len = transfer_size(t, map->len); i < len && transfer_ok(t); i++) {
        CorpusCounts *counts = transfer_object(t, transfer_entry(t, map, i), sizeof *counts);
        transfer_up_to(t, &counts->docs, TRANSFER_COUNT_MAX);
        transfer_up_to(t, &counts->tokens, TRANSFER_COUNT_MAX);
    }
}

void transfer_request(Transfer *t, const SearchRequest **place)
{
    SearchRequest *request = transfer_object(t, place, sizeof *request);
    transfer_json(t, &request->body);
    transfer_json(t, &request->overrides);
    if (transfer_reads(t) && transfer_require(t, request->body)) {
        aggs_finish_elsewhere(t->arena);
        transfer_check(
            t, search_request_parse(t->arena, request->body, request->overrides, request, t->err));
    }
    /* What its callers may set after parsing it. */
    transfer_up_to(t, &request->size, INT32_MAX);
    transfer_signed(t, &request->count_up_to);
    transfer_signed(t, &request->timeout_millis);
    transfer_bool(t, &request->total_as_int);
    if (!transfer_presence(t, request->aggs) && transfer_reads(t))
        request->aggs = NULL;
    transfer_require(t, request->count_up_to >= TOTAL_UNTRACKED);
    transfer_lookups(t, &request->lookups);
}

void transfer_boosts(Transfer *t, StrMap *boosts)
{
    for (size_t i = 0, len = transfer_size(t, boosts->len); i < len && transfer_ok(t); i++)
        transfer_float(t, transfer_object(t, transfer_entry(t, boosts, i), sizeof(float)));
}

void transfer_order(Transfer *t, SearchOrder *order)
{
    SearchScope *scope = &order->scope;
    transfer_request(t, &scope->request);
    transfer_signed(t, &order->now_millis);
    transfer_up_to(t, &order->form, HITS_AS_SOURCES);
    transfer_bool(t, &order->shares_statistics);
    transfer_up_to(t, &scope->max_buckets, INT32_MAX);
    transfer_bool(t, &scope->refuses_expensive);
    transfer_bool(t, &scope->scrolling);
    transfer_corpus(t, &scope->corpus);
    transfer_boosts(t, &scope->index_boosts);
    transfer_bool(t, &order->weighs_hits);
    transfer_list(t, &order->places, INT32_MAX);
    VEC_FOR_EACH(place, &order->places)
        transfer_up_to(t, place, INT32_MAX);
    if (transfer_presence(t, scope->after))
        transfer_hit(t, transfer_object(t, &scope->after, sizeof(Hit)), scope->request->sort.len,
                     UINT32_MAX);
}

void transfer_terms(Transfer *t, HolderTerms *terms)
{
    transfer_up_to(t, &terms->shard_count, UINT32_MAX);
    transfer_up_to(t, &terms->chunk_bytes, INT32_MAX);
    transfer_bool(t, &terms->is_sole);
    transfer_require(t, terms->chunk_bytes > 0);
}

static void transfer_picks(Transfer *t, Holder *holder)
{
    const SearchRequest *request = holder->order->scope.request;
    size_t searches = search_group_searches(request);
    transfer_vec(t, &holder->picks, SIZE_MAX);
    for (size_t i = 0; i < holder->picks.len && transfer_ok(t); i++) {
        Pick *pick = &holder->picks.items[i];
        transfer_up_to(t, &pick->list, searches ? UINT32_MAX : 0);
        size_t values = search_value_count(request);
        if (pick->list && searches) {
            values = group_hits_value_count(request, (pick->list - 1) % searches);
            transfer_sort_values(t, transfer_object(t, &pick->group, sizeof(SortValue)), 1);
        }
        transfer_hit(t, transfer_object(t, &pick->hit, sizeof(Hit)), values, UINT32_MAX);
    }
}

void transfer_step(Transfer *t, HolderStep step, Holder *holder)
{
    if (step == STEP_FETCH) {
        transfer_picks(t, holder);
        transfer_bool(t, &holder->fetches_again);
    }
    if (step != STEP_GROUPS ||
        !transfer_require(t, search_group_searches(holder->order->scope.request)))
        return;
    transfer_vec(t, &holder->failed, SIZE_MAX);
    VEC_FOR_EACH(position, &holder->failed)
        transfer_up_to(t, position, UINT32_MAX);
    transfer_vec(t, &holder->groups, SIZE_MAX);
    if (holder->groups.len)
        transfer_sort_values(t, holder->groups.items, holder->groups.len);
}

void transfer_foretaste(Transfer *t, Foretaste *foretaste)
{
    transfer_up_to(t, &foretaste->revision, INT64_MAX);
    transfer_count(t, &foretaste->weight.hits);
    transfer_count(t, &foretaste->weight.bytes);
    transfer_bool(t, &foretaste->keeps_views);
    transfer_up_to(t, &foretaste->first, INT32_MAX);
    transfer_str(t, &foretaste->hits);
}

void stored_hit_write(const StoredHit *stored, Buf *out)
{
    const DocStamp *stamp = &stored->doc.state.stamp;
    wire_put_str(out, stored->id);
    wire_put_signed(out, stamp->seq_no);
    wire_put_signed(out, stamp->primary_term);
    wire_put_signed(out, stamp->version);
    wire_put_str(out, stored->doc.routing);
    wire_put_str(out, stored->doc.source);
    wire_put_varint(out, stored->doc.sync_owner);
}

bool stored_hit_read(Str bytes, StoredHit *stored, Error *err)
{
    WireReader in = wire_reader(bytes);
    *stored = (StoredHit){.id = wire_get_str(&in), .doc.state.presence = DOC_LIVE};
    DocStamp *stamp = &stored->doc.state.stamp;
    stamp->seq_no = wire_get_signed(&in);
    stamp->primary_term = wire_get_signed(&in);
    stamp->version = wire_get_signed(&in);
    stored->doc.routing = wire_get_str(&in);
    stored->doc.source = wire_get_str(&in);
    stored->doc.sync_owner = wire_get_varint(&in);
    return (!in.failed && in.at == in.end) ||
           error_set(err, ERR_INTERNAL, "another node sent a document in a form that is not valid");
}
