#include "node/read/term_vectors.h"
#include "mapping/document.h"
#include "mapping/mask.h"
#include "node/index/internal.h"
#include "node/read/shard_read.h"
#include "node/veil/veil.h"

static void release_mapping(void *mapping)
{
    mapping_release(mapping);
}

/* The index's mapping with the new fields of an artificial document, which is checked. */
static const Mapping *mapping_for(const IndexMeta *meta, const Json *doc, Arena *arena, Error *err)
{
    Document document = {.id = STR("_artificial"), .source = doc->text};
    Str update;
    ParseOutcome outcome = document_parse(meta->mapping, arena, &document, &update, err);
    if (outcome != PARSE_NEEDS_MAPPING)
        return outcome == PARSE_DONE ? meta->mapping : NULL;
    const Json *fields = json_parse(arena, update, err);
    Mapping *mapping = fields ? mapping_merge(meta->mapping, fields, &meta->settings, err) : NULL;
    arena_defer(arena, release_mapping, mapping);
    return mapping;
}

/* A hidden field stays so, even if the document would add it. */
static const Mapping *masked_mapping_for(const Veil *veil, const Json *doc, Arena *arena,
                                         Error *err)
{
    const Mapping *whole = mapping_for(veil->whole, doc, arena, err);
    Mapping *masked = whole ? mapping_mask_like(whole, veil->meta->mapping) : NULL;
    arena_defer(arena, release_mapping, masked);
    return masked;
}

static bool write_here(const VectorsOfDocument *request, Task *task, Arena *arena, JsonWriter *out,
                       Error *err)
{
    const View *view = index_view(request->index, request->number, arena, err);
    Veil veil = veil_of(request->index->node, index_meta(request->index, arena), task, arena);
    Str text = request->source;
    const Json *source = view && (view = veil_view(&veil, view, err)) &&
                                 source_mask(veil.meta->mapping, arena, &text, err)
                             ? json_parse_padded(arena, text, err)
                             : NULL;
    if (!source)
        return false;
    const Mapping *mapping = request->options.artificial
                                 ? masked_mapping_for(&veil, source, arena, err)
                                 : veil.meta->mapping;
    return mapping &&
           term_vectors_write(&request->options, mapping, view, source, task, arena, out, err);
}

static void transfer_optional_object(Transfer *t, const Json **object)
{
    Str text = *object ? (*object)->text : STR_NONE;
    transfer_str(t, &text);
    if (transfer_reads(t) && text.len)
        transfer_check(t, (*object = json_parse_padded(t->arena, text, t->err)) &&
                              json_expect(*object, JSON_OBJECT, t->err));
}

static void transfer_request(Transfer *t, ShardName *name, VectorsOfDocument *request)
{
    TermVectorOptions *options = &request->options;
    transfer_shard_name(t, name);
    transfer_list(t, &options->fields, SIZE_MAX);
    VEC_FOR_EACH(field, &options->fields)
        transfer_str(t, field);
    bool *switches[] = {&options->positions,       &options->offsets,
                        &options->payloads,        &options->field_statistics,
                        &options->term_statistics, &options->artificial};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        transfer_bool(t, switches[i]);
    transfer_optional_object(t, &options->per_field_analyzer);
    transfer_optional_object(t, &options->filter);
    transfer_str(t, &request->source);
}

static bool on_term_vectors(PeerRequest *call, Error *err)
{
    Arena *arena = call->task->arena;
    Transfer in = {.in = call->in, .arena = arena, .err = err};
    VectorsOfDocument request = {0};
    ShardName name = {0};
    transfer_request(&in, &name, &request);
    if (!transfer_end(&in, "a request for term vectors") ||
        !(request.index = shard_name_resolve(call->node, name, arena, err)))
        return false;
    request.number = name.number;
    JsonWriter out = {.buf = *call->out};
    bool ok = write_here(&request, call->task, arena, &out, err);
    *call->out = out.buf;
    return ok;
}

const PeerAction term_vectors_action = {"documents/term_vectors", on_term_vectors, 0};

bool node_write_term_vectors(const VectorsOfDocument *request, Task *task, Arena *arena,
                             JsonWriter *out, Error *err)
{
    Node *node = request->index->node;
    ReadableCopies copies;
    if (!shard_readable_copies(request->index, request->number, request->preference, arena, &copies,
                               err))
        return false;
    VEC_FOR_EACH(holder, &copies) {
        if (str_is(*holder, node->id))
            return write_here(request, task, arena, out, err);
        Buf body = {.budget = &task->budget};
        ShardName name = shard_name_of(request->index, request->number);
        transfer_request(&(Transfer){.out = &body}, &name, (VectorsOfDocument *)request);
        PeerCall call = {*holder, &term_vectors_action, copies.revision, .body = buf_str(&body),
                         .task = task};
        bool ok = peer_call(node, &call, arena, err);
        buf_free(&body);
        if (ok)
            json_raw(out, call.reply);
        if (ok || error_kind_status(err->kind) != error_kind_status(ERR_SHARD_UNAVAILABLE))
            return ok;
    }
    return false;
}
