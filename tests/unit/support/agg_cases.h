/* Aggregations of every type, on the fields of search_world.c. */
#pragma once
#include "base/arena.h"

enum {
    TOP_ONLY = 1, /* It may have no parent. */
    /* By definition it samples or cuts on each shard, so only groupings of the same shards agree.
     */
    DEPENDS_ON_SHARDS = 2,
};

typedef struct AggCase {
    unsigned traits;
    const char *body;
} AggCase;

#define WITH_STATS ",'aggs':{'s':{'stats':{'field':'x'}}}"
/* Ids are a document's number in its shard. */
#define WITHOUT_IDS "'stored_fields':'_none_','docvalue_fields':['serial']"

static const AggCase agg_cases[] = {
    {0, "'avg':{'field':'x'}"},
    {0, "'boxplot':{'field':'x'}"},
    {0, "'cardinality':{'field':'tags'}"},
    {0, "'cardinality':{'field':'x','precision_threshold':20}"},
    {0, "'extended_stats':{'field':'n','missing':3}"},
    {0, "'matrix_stats':{'fields':['x','n','serial']}"},
    {0, "'max':{'field':'when'}"},
    {0, "'median_absolute_deviation':{'field':'x'}"},
    {0, "'min':{'field':'n'}"},
    {0, "'percentile_ranks':{'field':'n','values':[0,33,99]}"},
    {0, "'percentiles':{'field':'x'}"},
    {0, "'percentiles':{'field':'x','hdr':{'number_of_significant_value_digits':1}}"},
    {0, "'scripted_metric':{'init_script':'state.seen=new HashSet()',"
        "'map_script':'state.seen.addAll(doc.tags)','combine_script':'state.seen',"
        "'reduce_script':'def all=new TreeSet();for(s in states){if(s!=null)all.addAll(s)}"
        "return all'}"},
    {0, "'geo_bounds':{'field':'place'}"},
    {0, "'geo_centroid':{'field':'place'}"},
    {0, "'stats':{'field':'n'}"},
    {0, "'string_stats':{'field':'tags','show_distribution':true}"},
    {0, "'sum':{'field':'x'}"},
    {0, "'top_hits':{'from':1,'size':6,'sort':[{'n':'desc'},'serial']," WITHOUT_IDS "}"},
    {0, "'top_hits':{'sort':[{'tags':'desc'},'few','serial']," WITHOUT_IDS "}"},
    {0, "'top_metrics':{'size':2,'sort':{'serial':'desc'},'metrics':[{'field':'n'},"
        "{'field':'tags'},{'field':'when'}]}"},
    {0, "'value_count':{'field':'tags'}"},
    {0, "'weighted_avg':{'value':{'field':'n'},'weight':{'field':'x'}}"},

    {TOP_ONLY, "'composite':{'size':25,'sources':[{'f':{'terms':{'field':'few'}}},"
               "{'h':{'histogram':{'field':'x','interval':50}}}]}" WITH_STATS},
    {0, "'date_histogram':{'field':'when','calendar_interval':'day'}" WITH_STATS},
    {0, "'date_range':{'field':'when','ranges':[{'to':'2023-11-20'},{'from':'2023-11-18'}]}"},
    {0, "'filter':{'range':{'x':{'gt':200}}}" WITH_STATS},
    {0, "'filters':{'other_bucket':true,'filters':{'f':{'term':{'few':'f1'}}}}" WITH_STATS},
    {0, "'histogram':{'field':'x','interval':40}" WITH_STATS},
    {0, "'missing':{'field':'tags'}" WITH_STATS},
    {0, "'multi_terms':{'size':99,'terms':[{'field':'few'},{'field':'ip'}],'shard_size':999}"},
    {0, "'range':{'field':'n','ranges':[{'to':50},{'from':20}]}" WITH_STATS},
    {0, "'rare_terms':{'field':'n','max_doc_count':2}" WITH_STATS},
    {0, "'terms':{'field':'tags','size':5,'shard_size':99}" WITH_STATS},
    {0, "'terms':{'field':'tags','shard_size':99,'order':{'m.x':'desc'}},'aggs':{'m':{"
        "'top_metrics':{'sort':'serial','metrics':{'field':'x'}}}}"},
    {DEPENDS_ON_SHARDS, "'terms':{'field':'tags','size':3,'shard_size':4}"},
    {0, "'adjacency_matrix':{'filters':{'f':{'term':{'few':'f1'}},'w':{'match':{'text':'w2'}}}}"},
    {0, "'auto_date_histogram':{'field':'when','buckets':8}" WITH_STATS},
    {0, "'date_histogram':{'field':'when','calendar_interval':'day'},"
        "'aggs':{'r':{'rate':{'field':'x','unit':'hour'}}}"},
    {0, "'geo_distance':{'field':'place','origin':[9,9],'ranges':[{'to':3e6},{'from':2e6}]}"},
    {0, "'geohash_grid':{'field':'place','precision':2}" WITH_STATS},
    {0, "'geotile_grid':{'field':'place','precision':4}"},
    {TOP_ONLY, "'global':{}" WITH_STATS},
    {0, "'ip_prefix':{'field':'ip','prefix_length':16}" WITH_STATS},
    {0, "'ip_range':{'field':'ip','ranges':[{'mask':'10.1.0.0/16'},{'to':'10.1.0.4'}]}"},
    {0, "'nested':{'path':'parts'},'aggs':{'t':{'terms':{'field':'parts.size','size':20},"
        "'aggs':{'r':{'reverse_nested':{}" WITH_STATS "}}}}"},
    {0, "'nested':{'path':'parts'},'aggs':{'m':{'top_metrics':{'size':3,'sort':'parts.size',"
        "'metrics':{'field':'parts.size'}}}}"},
    {DEPENDS_ON_SHARDS, "'significant_terms':{'field':'tags','min_doc_count':1}"},
    {DEPENDS_ON_SHARDS, "'significant_text':{'field':'text','min_doc_count':1}"},
    {DEPENDS_ON_SHARDS, "'sampler':{'shard_size':7}" WITH_STATS},
    {DEPENDS_ON_SHARDS, "'diversified_sampler':{'field':'few','shard_size':7}" WITH_STATS},
    {DEPENDS_ON_SHARDS | TOP_ONLY, "'random_sampler':{'probability':0.4,'seed':1}" WITH_STATS},
    {DEPENDS_ON_SHARDS | TOP_ONLY, "'variable_width_histogram':{'field':'x','buckets':4}"},
};

/* A search with the case at the top, or under `parent` unless that is NULL. */
static inline Str agg_case_body(const AggCase *item, const char *parent, Arena *arena)
{
    return parent ? arena_format(arena, "{'size':0,'aggs':{'p':{%s,'aggs':{'a':{%s}}}}}", parent,
                                 item->body)
                  : arena_format(arena, "{'size':0,'aggs':{'a':{%s}}}", item->body);
}
