#include "node/ingest/chain.h"
#include "cluster/groups.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "cluster/stream/backing.h"
#include "security/warrant.h"

enum { REROUTES_MAX = 100 };

typedef VEC(Str) Visited;

bool pipeline_finder_target(const PipelineFinder *finder, Str name, const IndexMeta **meta,
                            IndexRecipe *recipe, bool *backs_stream, Error *err)
{
    *recipe = (IndexRecipe){0};
    if (!name_expand_dates(&name, clock_epoch_millis(), finder->arena, err))
        return false;
    *meta = cluster_state_index(finder->state, name);
    const IndexGroup *group = *meta ? NULL : cluster_state_group(finder->state, name);
    if (group && !group->writer)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "no write index is defined for alias [%.*s]",
                         STR_ARG(name));
    const DataStream *stream = group ? group->writer->stream : NULL;
    if (group)
        *meta = group->writer->index;
    if (*meta && !finder->substitutes && !(stream && stream->rollover_on_write))
        return true;
    Catalog catalog = finder->substitutes ? *finder->substitutes : catalog_of(finder->state);
    name = *meta ? (*meta)->name : name;
    *backs_stream = stream || (!*meta && stream_template(&catalog, name));
    *meta = NULL;
    return stream ? stream_recipe(&catalog, stream, finder->arena, recipe, err)
                  : catalog_recipe(&catalog, name, &(IndexRecipe){0}, finder->arena, recipe, err);
}

static Str unless_none(Str name)
{
    return str_is(name, "_none") ? STR_NONE : name;
}

/* A name that cannot be written to has none; a later step says why. */
static PipelinePair look_up(const PipelineFinder *finder, Str name)
{
    Error later;
    const IndexMeta *meta;
    IndexRecipe recipe;
    bool backs_stream;
    if (!pipeline_finder_target(finder, name, &meta, &recipe, &backs_stream, &later))
        return (PipelinePair){0};
    const Settings *settings = meta ? &meta->settings : &recipe.settings;
    return (PipelinePair){unless_none(setting_str(&setting_default_pipeline, settings)),
                          unless_none(setting_str(&setting_final_pipeline, settings))};
}

typedef struct KnownName {
    Str name;
    PipelinePair pair;
} KnownName;

PipelinePair pipeline_finder_pair(PipelineFinder *finder, Str index, Str asked)
{
    if (!finder->last || !str_equals(finder->last_name, index)) {
        KnownName *known = str_map_get(&finder->known, index);
        if (!known) {
            known = arena_new(finder->arena, KnownName);
            known->name = arena_copy_str(finder->arena, index);
            known->pair = look_up(finder, known->name);
            str_map_put(finder->arena, &finder->known, known->name, known);
        }
        finder->last_name = known->name;
        finder->last = &known->pair;
    }
    return (PipelinePair){asked.len ? unless_none(asked) : finder->last->first,
                          finder->last->final};
}

/* `index` becomes where the document is then addressed to. */
static bool run_named(Chain *chain, IngestRun *run, Str name, Str *index, Error *err)
{
    *index = chain->index;
    run->rerouted = false;
    if (name.len == 0)
        return true;
    const Pipeline *pipeline = ingest_run_find(run, name, err);
    if (!pipeline)
        return false;
    if (chain->executed.len == 0)
        chain->first_tally = pipeline_tally(pipeline);
    vec_push(run->doc->scratch, &chain->executed, name);
    IngestAddress address;
    if (!pipeline_run(pipeline, run, err) || !ingest_doc_address(run->doc, &address, err))
        return false;
    *index = run->doc->dropped ? chain->index : address.index;
    return true;
}

static bool refuse_move(const Chain *chain, Str to, const char *kind, const char *reason,
                        Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "%spipeline [%.*s] can't change the target index (from [%.*s] to [%.*s])%s%s",
                     kind, STR_ARG(chain->executed.items[chain->executed.len - 1]),
                     STR_ARG(chain->index), STR_ARG(to), *reason ? " " : "", reason);
}

static bool move_to(Chain *chain, Str index, Visited *visited, Arena *scratch, Error *err)
{
    if (chain->why_it_stays)
        return refuse_move(chain, index, "", chain->why_it_stays, err);
    if (index.len == 0)
        return error_invalid_request(err, "index is missing");
    vec_push(scratch, visited, chain->index);
    VEC_FOR_EACH(earlier, visited)
        if (str_equals(*earlier, index))
            return error_set(err, ERR_INTERNAL,
                             "index cycle detected while processing pipeline [%.*s]: [%.*s] leads "
                             "back to [%.*s]",
                             STR_ARG(chain->pair.first), STR_ARG(chain->index), STR_ARG(index));
    chain->index = index;
    return visited->len <= REROUTES_MAX ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "a document may be rerouted at most [%d] times",
                     REROUTES_MAX);
}

bool chain_run(Chain *chain, IngestRun *run, PipelineFinder *finder, Error *err)
{
    Visited visited = {0};
    Str index;
    while (chain->pair.first.len) {
        if (!run_named(chain, run, chain->pair.first, &index, err))
            return false;
        if (str_equals(index, chain->index))
            break;
        if (!move_to(chain, index, &visited, run->doc->scratch, err) ||
            !warrant_check(finder->state, NEED_WRITE_ITEMS, index, err))
            return false;
        /* Only `reroute` leads to another default pipeline; setting `_index` does not. */
        chain->pair = pipeline_finder_pair(finder, index, run->rerouted ? STR_NONE : STR("_none"));
    }
    return run->doc->dropped ||
           (run_named(chain, run, chain->pair.final, &index, err) &&
            (str_equals(index, chain->index) || refuse_move(chain, index, "final ", "", err)));
}
