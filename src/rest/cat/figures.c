#include "rest/cat/figures.h"
#include "rest/cluster/nodes.h"

typedef struct FigureColumn {
    const char *name, *aliases;
    CatKind kind;
    const char *path; /* In `_stats`. */
} FigureColumn;

static const FigureColumn figure_columns[] = {
    {"fielddata.memory_size", "fm,fielddataMemory", CAT_BYTES, "fielddata.memory_size_in_bytes"},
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
};

CatTable cat_table_with_figures(RestCall *call, const CatColumn *columns, size_t count)
{
    CatColumn *all = arena_array(call->arena, CatColumn, count + COUNT_OF(figure_columns));
    memcpy(all, columns, count * sizeof *columns);
    for (size_t i = 0; i < COUNT_OF(figure_columns); i++) {
        const FigureColumn *figure = &figure_columns[i];
        all[count++] = (CatColumn){figure->name, figure->aliases, figure->kind, true,
                                   arena_format(call->arena, "%s of _stats", figure->path).ptr};
    }
    return (CatTable){.call = call, .columns = all, .column_count = count};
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
