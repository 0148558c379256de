/* The analyzers and normalizers that an index's `index.analysis.*` settings define. A catalog is
 * immutable and shared by reference count. NULL is the catalog of an index that defines none. */
#pragma once
#include "analysis/analyzer.h"
#include "json/json.h"

typedef struct AnalyzerCatalog AnalyzerCatalog;

/* Builds and checks every definition, or shares `previous` if it has the same. The catalog is held
 * by `holder`. Without `check_limits`, an index setting lowered since does not refuse it. */
bool catalog_open(const Settings *settings, const AnalyzerCatalog *previous, bool check_limits,
                  Arena *holder, const AnalyzerCatalog **catalog, Error *err);
/* Both fall back on the built-in ones, and give NULL for an unknown name. */
const Analyzer *catalog_analyzer(const AnalyzerCatalog *catalog, Str name);
const Analyzer *catalog_normalizer(const AnalyzerCatalog *catalog, Str name);

/* A chain given in a request. Each member may be NULL; a part is a name or a definition. */
typedef struct ChainSpec {
    const Json *char_filters, *tokenizer, *filters;
} ChainSpec;

/* Without a tokenizer it is a normalizer. `settings`, an index's, may be NULL. */
const Analyzer *analyzer_from_spec(const ChainSpec *spec, const Settings *settings, Arena *arena,
                                   Error *err);
/* An index keeps no position lengths, so graphs of synonyms are flattened. NULL for an analyzer
 * that may only be used in searches. */
const Analyzer *analyzer_for_indexing(Arena *arena, const Analyzer *analyzer);
/* The positions left between two values of a field. */
uint32_t analyzer_position_gap(const Analyzer *analyzer);

extern const Setting setting_analysis, setting_max_ngram_diff, setting_max_shingle_diff,
    setting_max_token_count;
