#include "rest/cat/figures.h"
#include "rest/cluster/nodes.h"

typedef struct FigureColumn {
    const char *name, *aliases;
    CatKind kind;
    const char *path; /* In `_stats`. */
} FigureColumn;

static const FigureColumn figure_columns[] = {
    {"completion.size", "cs,completionSize", CAT_BYTES, "completion.size_in_bytes"},
    {"fielddata.memory_size", "fm,fielddataMemory", CAT_BYTES, "fielddata.memory_size_in_bytes"},
    {"fielddata.evictions", "fe,fielddataEvictions", CAT_NUMBER, "fielddata.evictions"},
    {"query_cache.memory_size", "qcm,queryCacheMemory", CAT_BYTES,
     "query_cache.memory_size_in_bytes"},
    {"query_cache.evictions", "qce,queryCacheEvictions", CAT_NUMBER, "query_cache.evictions"},
    {"query_cache.hit_count", "qchc,queryCacheHitCount", CAT_NUMBER, "query_cache.hit_count"},
    {"query_cache.miss_count", "qcmc,queryCacheMissCount", CAT_NUMBER, "query_cache.miss_count"},
    {"request_cache.memory_size", "rcm,requestCacheMemory", CAT_BYTES,
     "request_cache.memory_size_in_bytes"},
    {"request_cache.evictions", "rce,requestCacheEvictions", CAT_NUMBER, "request_cache.evictions"},
    {"request_cache.hit_count", "rchc,requestCacheHitCount", CAT_NUMBER, "request_cache.hit_count"},
    {"request_cache.miss_count", "rcmc,requestCacheMissCount", CAT_NUMBER,
     "request_cache.miss_count"},
    {"flush.total", "ft,flushTotal", CAT_NUMBER, "flush.total"},
    {"flush.total_time", "ftt,flushTotalTime", CAT_MILLIS, "flush.total_time_in_millis"},
    {"get.total", "gto,getTotal", CAT_NUMBER, "get.total"},
    {"get.exists_total", "geto,getExistsTotal", CAT_NUMBER, "get.exists_total"},
    {"get.missing_total", "gmto,getMissingTotal", CAT_NUMBER, "get.missing_total"},
    {"indexing.delete_total", "idto,indexingDeleteTotal", CAT_NUMBER, "indexing.delete_total"},
    {"indexing.index_time", "iiti,indexingIndexTime", CAT_MILLIS, "indexing.index_time_in_millis"},
    {"indexing.index_total", "iito,indexingIndexTotal", CAT_NUMBER, "indexing.index_total"},
    {"indexing.index_failed", "iif,indexingIndexFailed", CAT_NUMBER, "indexing.index_failed"},
    {"merges.current", "mc,mergesCurrent", CAT_NUMBER, "merges.current"},
    {"merges.total", "mt,mergesTotal", CAT_NUMBER, "merges.total"},
    {"merges.total_docs", "mtd,mergesTotalDocs", CAT_NUMBER, "merges.total_docs"},
    {"merges.total_size", "mts,mergesTotalSize", CAT_BYTES, "merges.total_size_in_bytes"},
    {"merges.total_time", "mtt,mergesTotalTime", CAT_MILLIS, "merges.total_time_in_millis"},
    {"refresh.total", "rto,refreshTotal", CAT_NUMBER, "refresh.total"},
    {"refresh.time", "rti,refreshTime", CAT_MILLIS, "refresh.total_time_in_millis"},
    {"search.open_contexts", "so,searchOpenContexts", CAT_NUMBER, "search.open_contexts"},
    {"search.query_time", "sqti,searchQueryTime", CAT_MILLIS, "search.query_time_in_millis"},
    {"search.query_total", "sqto,searchQueryTotal", CAT_NUMBER, "search.query_total"},
    {"segments.count", "sc,segmentsCount", CAT_NUMBER, "segments.count"},
    {"segments.index_writer_memory", "siwm,segmentsIndexWriterMemory", CAT_BYTES,
     "segments.index_writer_memory_in_bytes"},
    {"warmer.current", "wc,warmerCurrent", CAT_NUMBER, "warmer.current"},
    {"warmer.total", "wto,warmerTotal", CAT_NUMBER, "warmer.total"},
    {"warmer.total_time", "wtt,warmerTotalTime", CAT_MILLIS, "warmer.total_time_in_millis"},
};

static CatTable add_columns(RestCall *call, const CatColumn *columns, size_t count,
                            bool of_primaries)
{
    Arena *arena = call->arena;
    CatColumn *all = arena_array(arena, CatColumn, count + COUNT_OF(figure_columns));
    memcpy(all, columns, count * sizeof *columns);
    for (size_t i = 0; i < COUNT_OF(figure_columns); i++) {
        const FigureColumn *figure = &figure_columns[i];
        all[count++] = (CatColumn){
            of_primaries ? arena_format(arena, "pri.%s", figure->name).ptr : figure->name,
            of_primaries ? "" : figure->aliases, figure->kind, true,
            arena_format(arena, "%s%s of _stats", of_primaries ? "primaries." : "", figure->path)
                .ptr};
    }
    return (CatTable){.call = call, .columns = all, .column_count = count};
}

CatTable cat_table_with_figures(RestCall *call, const CatColumn *columns, size_t count)
{
    return add_columns(call, columns, count, false);
}

CatTable cat_table_with_primary_figures(CatTable table)
{
    return add_columns(table.call, table.columns, table.column_count, true);
}

void cat_figures_of_sum(CatTable *table, const FigureSum *sum)
{
    for (size_t i = 0; i < COUNT_OF(figure_columns); i++) {
        if (sum)
            cat_number(table, figure_at(sum, figure_columns[i].path));
        else
            cat_nothing(table);
    }
}

void cat_figures_of_node(CatTable *table, const Json *indices)
{
    for (size_t i = 0; i < COUNT_OF(figure_columns); i++)
        cat_json(table, answer_find(indices, figure_columns[i].path));
}
