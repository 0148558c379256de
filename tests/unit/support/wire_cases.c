#include "support/wire_cases.h"
#include "search/partial_wire.h"
#include "support/agg_cases.h"

#define IN_DAYS(aggs)                                                                              \
    "{'aggs':{'d':{'date_histogram':{'field':'when','calendar_interval':'day'},'aggs':{" aggs "}}" \
    "}}"
#define COMPLETE(options)                                                       \
    "{'suggest':{'s':{'prefix':'name 1','completion':{'field':'name','size':4," \
    "'contexts':{'kind':['f0','f1']}" options "}}}}"

static const char *const failing[] = {
    "{'sort':['odd']}",
    "{'query':{'script':{'script':'doc.serial.value % 7 == 1 ? params.absent.length() > 0 : "
    "true'}}}",
};

static const char *const searches[] = {
    "{'query':{'match':{'text':'w1 w2'}},'from':3,'size':20}",
    "{'query':{'match':{'text':'w1'}},'rescore':{'query':{'rescore_query':{'term':{'few':'f1'}}}}}",
    "{'sort':[{'n':'desc'},'x'],'size':40,'track_scores':true}",
    "{'sort':[{'tags':{'missing':'_first'}},'ip',{'when':'desc'},'_doc'],'size':40}",
    "{'sort':[{'odd':{'unmapped_type':'keyword'}},'_index','_score']}",
    "{'sort':[{'_geo_distance':{'place':[9,9]}}]}",
    "{'sort':[{'_script':{'type':'string','script':'doc.few.value'}},"
    "{'_script':{'type':'number','script':'-doc.x.value'}}]}",
    "{'sort':[{'parts.size':{'mode':'sum','nested':{'path':'parts'}}}]}",
    "{'sort':['x'],'collapse':{'field':'few'}}",
    "{'query':{'match':{'text':'w3'}},'collapse':{'field':'serial'}}",
    "{'terminate_after':2}",
    "{'suggest':{'s':{'text':'w11 "
    "wx2','term':{'field':'text','min_word_length':1,'suggest_mode':'always'}}}}",
    "{'suggest':{'s':{'text':'w11 w2','phrase':{'field':'text','confidence':0,"
    "'direct_generator':[{'field':'text','min_word_length':1,'suggest_mode':'always'}],"
    "'highlight':{'pre_tag':'<','post_tag':'>'},"
    "'collate':{'prune':true,'query':{'source':{'match_phrase':{'text':'{{suggestion}}'}}}}}}}}",
    COMPLETE(""),
    COMPLETE(",'skip_duplicates':true"),
    "{'aggs':{'k':{'cardinality':{'field':'tags','exact':true}},'n':{'cardinality':{'field':'"
    "serial','exact':true}}}}",
    "{'aggs':{'t':{'terms':{'field':'n'}},'o':{'terms':{'field':'odd','missing':'none'}},"
    "'w':{'terms':{'field':'when'}},'s':{'sum':{'field':'x','format':'#,##0.0'}},"
    "'m':{'multi_terms':{'terms':[{'field':'n'},{'field':'tags'}]}}}}",
    "{'aggs':{'d':{'date_histogram':{'field':'when','fixed_interval':'36h','time_zone':'Asia/"
    "Kolkata',"
    "'format':'EEEE d MMMM','extended_bounds':{'min':1699000000000,'max':1702000000000}}}}}",
    "{'query':{'match':{'text':'w1'}},'aggs':{'h':{'top_hits':{'highlight':{'fields':{'text':{}}}}}"
    ","
    "'n':{'nested':{'path':'parts'},'aggs':{'h':{'top_hits':{}}}}}}",
    "{'aggs':{'s':{'scripted_metric':{'init_script':'state.l=[];state.m=new TreeMap()',"
    "'map_script':'if(state.l.size()<3){state.l.add([doc.when.value.withZoneSameInstant("
    "ZoneId.of(params.zone)),doc.place.value,(char)65,(byte)-1,1.5f,null,true,new int[2]]);"
    "state.m[doc.few.value]=doc.serial.value}','params':{'zone':'Europe/Paris'},"
    "'combine_script':'state','reduce_script':'def r=[];for(s in states){r.add(s.m);"
    "for(v in s.l){r.add(v[0].toString());r.add(v[1].lat);r.addAll(v.subList(2,8))}}return r'}}}}",
    IN_DAYS("'h':{'top_hits':{'size':1,'sort':'serial'}},"
            "'c':{'bucket_script':{'buckets_path':{'x':'h[_source.x]'},'script':'params.x'}}"),
    IN_DAYS(
        "'k':{'cardinality':{'field':'tags'}},'c':{'cumulative_cardinality':{'buckets_path':'k'}},"
        "'p':{'percentiles':{'field':'x'}},'m':{'moving_percentiles':{'buckets_path':'p','window':"
        "3}}"),
};

size_t wire_case_count(void)
{
    return COUNT_OF(failing) + COUNT_OF(searches) + 2 * COUNT_OF(agg_cases);
}

bool wire_case_fails(size_t number)
{
    return number < COUNT_OF(failing);
}

Str wire_case_body(size_t number, Arena *arena)
{
    if (number < COUNT_OF(failing))
        return str_from(failing[number]);
    number -= COUNT_OF(failing);
    if (number < COUNT_OF(searches))
        return str_from(searches[number]);
    number -= COUNT_OF(searches);
    const AggCase *item = &agg_cases[number / 2];
    bool has_parent = number % 2 && !(item->traits & TOP_ONLY);
    return agg_case_body(item, has_parent ? "'terms':{'field':'few'}" : NULL, arena);
}

SearchPartial wire_search_node(World *world, const SearchRequest *request, unsigned members,
                               Arena *arena)
{
    Error err;
    SearchPartial parts[WORLD_MOST_SHARDS], merged;
    size_t count = 0;
    for (size_t i = 0; i < world->part_count; i++) {
        if (members >> i & 1)
            parts[count++] = world_search(request, world->parts[i], i, arena);
    }
    assert_ok(
        search_partials_merge(request, parts, count, search_window(request), arena, &merged, &err),
        err);
    return merged;
}

Str wire_encode_node(World *world, Str body, unsigned members, Arena *arena)
{
    Error err;
    Buf out = {0};
    Arena *own = arena_create_child(arena);
    const SearchRequest *request = world_request(body, own);
    SearchPartial partial = wire_search_node(world, request, members, own);
    if (!search_partial_encode(request, &partial, false, &world->task, &out, &err))
        fail_msg("%.*s: %s", STR_ARG(body), err.reason);
    arena_free(own);
    return buf_move_to_arena(&out, arena);
}

static bool try_merged(World *world, const SearchRequest *request, const Str *messages,
                       size_t count)
{
    Error err;
    SearchPartial parts[2], merged;
    Arena *arena = arena_create_child(world->task.arena);
    bool decoded = true;
    for (size_t i = 0; decoded && i < count; i++) {
        WireReader in = wire_reader(messages[i]);
        decoded = search_partial_decode(request, WORLD_MOST_SHARDS, &in, arena, &parts[i], &err);
    }
    JsonWriter out = {0};
    if (decoded &&
        search_partials_merge(request, parts, count, search_window(request), arena, &merged, &err))
        world_render(world, request, &merged, &out, &err);
    buf_free(&out.buf);
    arena_free(arena);
    return decoded;
}

bool wire_try_bytes(World *world, const SearchRequest *request, Str suspect, Str sound)
{
    return try_merged(world, request, &suspect, 1) &&
           try_merged(world, request, (Str[]){suspect, sound}, 2);
}
