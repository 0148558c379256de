#include "query/weight/statistics.h"
#include "segment/level.h"

/* Notes the shard's own counts if they are being gathered, and gives those to score with. */
static CorpusCounts counts_in_force(const ShardContext *shard, const Field *field, Str term,
                                    CorpusCounts own)
{
    if (!shard->gathering && !shard->corpus)
        return own;
    Str key = corpus_key(shard->arena, field->schema.name, term);
    if (shard->gathering)
        corpus_set(shard->gathering, shard->arena, key, own);
    const CorpusCounts *all = shard->corpus ? corpus_get(shard->corpus, key) : NULL;
    return all && all->docs >= own.docs ? *all : own;
}

/* `include_in_parent` and the like put one field in several levels. */
static void find_elsewhere(FieldStats *stats, const Segment *segment, const ViewSegment *root,
                           Arena *arena)
{
    size_t count;
    const Segment *const *levels = segment_levels(segment, &count);
    for (size_t i = 0; i <= count; i++) {
        const Segment *level = i < count ? levels[i] : segment_root(segment);
        const SegmentField *stored =
            level == segment ? NULL : segment_field(level, stats->field->schema.name);
        if (stored && stored->terms)
            vec_push(arena, &stats->elsewhere,
                     (LevelField){disclosed_level(root, level, arena), stored});
    }
}

FieldStats *field_stats(Binding binding, const Field *field)
{
    Arena *arena = binding.shard->arena;
    StrMapEntry *entry = str_map_entry(arena, &binding.state->field_stats, field->schema.name);
    if (entry->value)
        return entry->value;
    const View *view = binding.shard->view;
    FieldStats *stats = entry->value = arena_new(arena, FieldStats);
    stats->field = field;
    similarity_find(binding.shard->settings, field->similarity, &stats->similarity);
    stats->by_segment = arena_array(arena, const SegmentField *, view->len);
    const View *roots = context_root(binding.shard)->view;
    if (view_conceals(roots))
        stats->postings = postings_create(arena);
    CorpusCounts counts = {0};
    for (size_t i = 0; i < view->len; i++) {
        find_elsewhere(stats, view->items[i].segment, &roots->items[i], arena);
        const SegmentField *stored = segment_field(view->items[i].segment, field->schema.name);
        if (!stored || !stored->terms)
            continue;
        stats->by_segment[i] = stored;
        TermTally own = disclosed_field_counts(&view->items[i], stored, arena);
        counts.docs += own.documents;
        counts.tokens += own.occurrences;
    }
    VEC_FOR_EACH(other, &stats->elsewhere) {
        TermTally own = disclosed_field_counts(&other->level, other->stored, arena);
        counts.docs += own.documents;
        counts.tokens += own.occurrences;
    }
    counts = counts_in_force(binding.shard, field, STR_NONE, counts);
    stats->doc_count = counts.docs;
    stats->tokens = counts.tokens;
    stats->average_length =
        counts.tokens ? (float)((double)counts.tokens / (double)counts.docs) : 1;
    return stats;
}

const float *field_inverse_norms(FieldStats *stats, Arena *arena)
{
    if (!stats->inverse_norms) {
        stats->inverse_norms = arena_alloc_raw(arena, NORM_VALUES * sizeof(float));
        bm25_inverse_norms(stats->similarity, stats->average_length, stats->inverse_norms);
    }
    return stats->inverse_norms;
}

const TermInfo *field_look_up(const ShardContext *shard, const FieldStats *stats, Str term,
                              uint64_t *doc_freq)
{
    TermInfo *infos = arena_array(shard->arena, TermInfo, shard->view->len);
    CorpusCounts counts = {0};
    for (size_t i = 0; i < shard->view->len; i++) {
        const SegmentField *stored = stats->by_segment[i];
        uint32_t count = stored && terms_find(stored->terms, term, &infos[i])
                             ? disclosed_doc_freq(&shard->view->items[i], stored->terms, &infos[i],
                                                  UINT32_MAX, stats->postings)
                             : 0;
        if (count == 0)
            infos[i].doc_freq = 0;
        counts.docs += count;
    }
    VEC_FOR_EACH(other, &stats->elsewhere) {
        const Terms *terms = other->stored->terms;
        TermInfo info;
        if (terms_find(terms, term, &info))
            counts.docs +=
                disclosed_doc_freq(&other->level, terms, &info, UINT32_MAX, stats->postings);
    }
    *doc_freq = counts_in_force(shard, stats->field, term.ptr ? term : STR(""), counts).docs;
    return infos;
}
