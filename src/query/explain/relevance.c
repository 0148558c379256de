/* BM25 in Lucene's words. */
#include "query/weight/statistics.h"
#include "segment/norm.h"

enum { LAST_EXACT_NORM = 39 };

static void add_count(Explanation *parent, Arena *arena, uint64_t count, const char *words)
{
    Explanation *node = explanation_add(parent, arena, 0, "%s", words);
    node->is_count = true;
    node->value = (double)count;
}

static void add_idf(RelevanceFacts facts, Explanation *parent, Arena *arena)
{
    if (facts.term_count > 1)
        parent = explanation_add(parent, arena, 0, "idf, sum of:");
    for (size_t i = 0; i < facts.term_count; i++) {
        Explanation *idf =
            explanation_add(parent, arena, bm25_idf(facts.doc_freqs[i], facts.stats->doc_count),
                            "idf, computed as log(1 + (N - n + 0.5) / (n + 0.5)) from:");
        add_count(idf, arena, facts.doc_freqs[i], "n, number of documents containing term");
        add_count(idf, arena, facts.stats->doc_count, "N, total number of documents with field");
        parent->value += facts.term_count > 1 ? idf->value : 0;
    }
}

static void add_tf(RelevanceFacts facts, uint8_t norm, Explanation *parent, Arena *arena)
{
    const FieldStats *stats = facts.stats;
    float length = (float)norm_decode(norm);
    float inverse = bm25_inverse_norm(stats->similarity, length, stats->average_length);
    Explanation *tf =
        explanation_add(parent, arena, bm25_formula(1, facts.freq, inverse),
                        "tf, computed as freq / (freq + k1 * (1 - b + b * dl / avgdl)) from:");
    if (facts.term_count > 1)
        explanation_add(tf, arena, facts.freq, "phraseFreq=%s", float_text(facts.freq).text);
    else
        explanation_add(tf, arena, facts.freq, "freq, occurrences of term within document");
    explanation_add(tf, arena, stats->similarity.k1, "k1, term saturation parameter");
    explanation_add(tf, arena, stats->similarity.b, "b, length normalization parameter");
    explanation_add(tf, arena, length, "dl, length of field%s",
                    norm > LAST_EXACT_NORM ? " (approximate)" : "");
    explanation_add(tf, arena, stats->average_length, "avgdl, average length of field");
}

void explain_relevance(const Weight *weight, RelevanceFacts facts, const ExplainedDoc *doc,
                       Explanation *node)
{
    Arena *arena = doc->arena;
    if (!node->matched) {
        node->description =
            facts.term_count > 1 ? STR("no matching phrase") : STR("no matching term");
        return;
    }
    explanation_word(node, arena, "weight(%s in %u) [PerFieldSimilarity], result of:",
                     weight_description(weight, false, arena).ptr, doc->doc);
    if (facts.stats->similarity.boolean) {
        Explanation *score = explanation_add(node, arena, (float)node->value,
                                             "score(BooleanWeight), computed from:");
        explanation_add(score, arena, facts.boost, "boost, query boost");
        return;
    }
    Explanation *score = explanation_add(
        node, arena, (float)node->value,
        "score(freq=%s), computed as boost * idf * tf from:", float_text(facts.freq).text);
    float boost = bm25_weight(facts.stats->similarity, facts.boost, 1);
    if (boost != 1)
        explanation_add(score, arena, boost, "boost");
    add_idf(facts, score, arena);
    const Column *column =
        facts.stats->by_segment[weight_segment_index(weight, doc->segment)]->column;
    int64_t norm = 1;
    if (column->kind == COLUMN_NORM)
        column_first_key(column, doc->doc, &norm);
    add_tf(facts, (uint8_t)norm, score, arena);
}
