#include "search/request.h"
#include "base/units.h"
#include "base/vec.h"
#include <inttypes.h>

enum { DEFAULT_SIZE = 10, DEFAULT_COUNT_UP_TO = 10000 };

static bool read_query(Arena *arena, const Json *value, SearchRequest *request, Error *err)
{
    request->routable_query = value;
    request->query = query_parse(arena, value, err);
    return request->query != NULL;
}

static bool read_aggs(Arena *arena, const Json *value, SearchRequest *request, Error *err)
{
    if (value->type == JSON_OBJECT && value->len == 0)
        return true;
    request->aggs = aggs_parse(arena, value, err);
    return request->aggs != NULL;
}

static bool read_suggest(Arena *arena, const Json *value, SearchRequest *request, Error *err)
{
    if (value->type == JSON_OBJECT && value->len == 0)
        return true;
    request->suggest = suggesters_parse(arena, value, err);
    return request->suggest != NULL;
}

/* A search that asks only for suggestions has no hits. */
static bool settle_suggest(Arena *arena, SearchRequest *request, Error *err)
{
    bool alone = !request->routable_query && !request->aggs;
    request->routable_query = NULL;
    const Json nothing[] = {{JSON_OBJECT, .len = 1, .span = 2},
                            {JSON_OBJECT, .span = 1, .key = STR("match_none")}};
    return !alone ||
           (request->query = query_parse(arena, arena_copy(arena, nothing, sizeof nothing), err));
}

static bool read_count(const Json *value, int *count, Error *err)
{
    if (!json_read_int(value, INT32_MIN, INT32_MAX, count, err))
        return false;
    return *count >= 0 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] parameter cannot be negative, found [%d]",
                     STR_ARG(value->key), *count);
}

static bool read_from(Arena *arena UNUSED, const Json *value, SearchRequest *request, Error *err)
{
    if (!json_read_int(value, INT32_MIN, INT32_MAX, &request->from, err))
        return false;
    return request->from >= 0 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[from] parameter cannot be negative but was [%d]",
                     request->from);
}

static bool read_size(Arena *arena UNUSED, const Json *value, SearchRequest *request, Error *err)
{
    return read_count(value, &request->size, err);
}

static bool read_sort(Arena *arena, const Json *value, SearchRequest *request, Error *err)
{
    request->sort_given = value->type != JSON_ARRAY || value->len > 0;
    return sort_parse(arena, value, &request->sort, err);
}

static bool read_search_after(Arena *arena UNUSED, const Json *value, SearchRequest *request,
                              Error *err)
{
    request->search_after = value;
    return json_expect(value, JSON_ARRAY, err);
}

static bool read_track_total_hits(Arena *arena UNUSED, const Json *value, SearchRequest *request,
                                  Error *err)
{
    request->count_given = true;
    if (str_is(value->text, "true") || str_is(value->text, "false")) {
        request->count_up_to = str_is(value->text, "true") ? TOTAL_EXACT : TOTAL_UNTRACKED;
        return true;
    }
    if (!json_read_int64(value, &request->count_up_to, err))
        return false;
    if (request->count_up_to == INT32_MAX)
        request->count_up_to = TOTAL_EXACT;
    return request->count_up_to >= TOTAL_UNTRACKED ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[track_total_hits] parameter must be positive or equals to -1, got %" PRId64,
                     request->count_up_to);
}

static bool read_index_boosts(Arena *arena, const Json *value, SearchRequest *request, Error *err)
{
    return index_boosts_parse(arena, value, &request->index_boosts, err);
}

static bool read_track_scores(Arena *arena UNUSED, const Json *value, SearchRequest *request,
                              Error *err)
{
    return json_read_bool(value, &request->track_scores, err);
}

static bool read_timeout(Arena *arena UNUSED, const Json *value, SearchRequest *request, Error *err)
{
    Str text;
    return json_read_string(value, &text, err) &&
           units_parse_millis(text, "timeout", &request->timeout_millis, err);
}

static bool read_post_filter(Arena *arena, const Json *value, SearchRequest *request, Error *err)
{
    request->post_filter = query_parse(arena, value, err);
    return request->post_filter != NULL;
}

static bool read_collapse(Arena *arena, const Json *value, SearchRequest *request, Error *err)
{
    request->collapse = collapse_parse(arena, value, false, err);
    if (request->collapse)
        request->fetch.collapse_field = request->collapse->key.field;
    return request->collapse != NULL;
}

static bool read_rescore(Arena *arena, const Json *value, SearchRequest *request, Error *err)
{
    return rescorers_parse(arena, value, &request->rescorers, err);
}

static bool read_slice(Arena *arena UNUSED, const Json *value, SearchRequest *request, Error *err)
{
    return slicing_parse(value, &request->slicing, err);
}

static bool read_pit(Arena *arena UNUSED, const Json *value, SearchRequest *request, Error *err)
{
    PointInTime *point = &request->point_in_time;
    JSON_FOR_EACH(member, value) {
        bool ok =
            json_key_is(member, "id") ? json_read_string(member, &point->id, err)
            : json_key_is(member, "keep_alive")
                ? units_parse_millis(member->text, "keep_alive", &point->keep_alive_millis, err)
                : error_set(err, ERR_CONTENT_PARSE, "[pit] unknown field [%.*s]",
                            STR_ARG(member->key));
        if (!ok)
            return false;
    }
    point->keep_alive_millis = MAX(point->keep_alive_millis, 0);
    return point->id.ptr || error_set(err, ERR_ILLEGAL_ARGUMENT, "[pit] requires an [id]");
}

static bool read_terminate_after(Arena *arena UNUSED, const Json *value, SearchRequest *request,
                                 Error *err)
{
    return json_read_int(value, INT32_MIN, INT32_MAX, &request->terminate_after, err) &&
           (request->terminate_after >= 0 ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "terminateAfter must be > 0"));
}

static bool read_min_score(Arena *arena UNUSED, const Json *value, SearchRequest *request,
                           Error *err)
{
    return json_read_float(value, &request->min_score, err);
}

static bool read_stat_groups(Arena *arena, const Json *value, SearchRequest *request, Error *err)
{
    enum { MAX_GROUPS = 100, NAME_MAX_BYTES = 255 };
    if (!json_read_strings(value, arena, &request->stat_groups, err))
        return false;
    bool fits = request->stat_groups.len <= MAX_GROUPS;
    VEC_FOR_EACH(name, &request->stat_groups)
        fits &= name->len <= NAME_MAX_BYTES;
    return fits || error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[stats] takes at most [%d] names of at most [%d] bytes", MAX_GROUPS,
                             NAME_MAX_BYTES);
}

static bool read_profile(Arena *arena UNUSED, const Json *value, SearchRequest *request, Error *err)
{
    return json_read_bool(value, &request->profile, err);
}

/* Clients send some options that Trawl lacks with a value that asks for nothing. */
static bool read_only_if_off(Arena *arena UNUSED, const Json *value, SearchRequest *request UNUSED,
                             Error *err)
{
    if (json_is_container(value) ? value->len == 0 : str_is(value->text, "false"))
        return true;
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] is not supported", STR_ARG(value->key));
}

static const struct {
    const char *name;
    bool (*read)(Arena *arena, const Json *value, SearchRequest *request, Error *err);
} options[] = {
    {"query", read_query},
    {"size", read_size},
    {"aggs", read_aggs},
    {"aggregations", read_aggs},
    {"sort", read_sort},
    {"suggest", read_suggest},
    {"from", read_from},
    {"track_total_hits", read_track_total_hits},
    {"search_after", read_search_after},
    {"track_scores", read_track_scores},
    {"timeout", read_timeout},
    {"post_filter", read_post_filter},
    {"collapse", read_collapse},
    {"rescore", read_rescore},
    {"slice", read_slice},
    {"pit", read_pit},
    {"terminate_after", read_terminate_after},
    {"profile", read_profile},
    {"min_score", read_min_score},
    {"stats", read_stat_groups},
    {"indices_boost", read_index_boosts},
    {"runtime_mappings", read_only_if_off},
};

static bool read_options(Arena *arena, const Json *object, SearchRequest *request, Error *err)
{
    JSON_FOR_EACH(member, object) {
        bool is_for_fetch;
        if (!fetch_option_read(&request->fetch, arena, member, &is_for_fetch, err))
            return false;
        if (is_for_fetch)
            continue;
        size_t i = 0;
        while (i < COUNT_OF(options) && !json_key_is(member, options[i].name))
            i++;
        if (i == COUNT_OF(options))
            return error_set(err, ERR_PARSING, "Unknown key for a %s in [%.*s].",
                             json_token_name(member), STR_ARG(member->key));
        if (!options[i].read(arena, member, request, err))
            return false;
    }
    return true;
}

static const char *fault_of(const SearchRequest *request)
{
    const SortKey *first = &request->sort.items[0];
    if (request->search_after && request->from > 0)
        return "[from] parameter must be set to 0 when [search_after] is used";
    if (request->rescorers.len && !sort_is_relevance(request->sort))
        return "Cannot use [sort] option in conjunction with [rescore]";
    if (request->rescorers.len && request->search_after)
        return "Cannot use [search_after] in conjunction with [rescore]";
    if (request->collapse && request->search_after &&
        (request->sort.len > 1 || !str_equals(first->field, request->collapse->key.field)))
        return "Cannot use [collapse] in conjunction with [search_after] unless the search is "
               "sorted "
               "on the same field. Multiple sort fields are not allowed.";
    for (const SortKey *key = first; key < first + request->sort.len; key++)
        if (sort_key_is_shard_doc(key) && !request->point_in_time.id.ptr)
            return "[_shard_doc] sort field cannot be used without [point in time]";
    return NULL;
}

/* A cursor without the tie-break's value asks for a sort without it. */
static bool gets_tie_break(const SearchRequest *request)
{
    return request->point_in_time.id.ptr && request->sort_given && !request->collapse &&
           !request->rescorers.len &&
           (!request->search_after || request->search_after->len == request->sort.len + 1);
}

bool search_request_parse(Arena *arena, const Json *body, const Json *overrides,
                          SearchRequest *request, Error *err)
{
    *request = (SearchRequest){
        .body = body,
        .overrides = overrides,
        .query = query_match_all(),
        .size = DEFAULT_SIZE,
        .sort = sort_by_relevance(),
        .count_up_to = DEFAULT_COUNT_UP_TO,
        .timeout_millis = -1,
    };
    bool ok = read_options(arena, body, request, err) &&
              (!overrides || read_options(arena, overrides, request, err));
    request->lookups = lookups_take(arena);
    if (!ok)
        return false;
    const char *fault = fault_of(request);
    if (fault)
        return error_invalid_request(err, "%s", fault);
    if (request->suggest && !settle_suggest(arena, request, err))
        return false;
    if (gets_tie_break(request))
        request->sort = sort_with_shard_doc(request->sort, arena);
    if (request->aggs && aggs_look_past_matches(request->aggs))
        request->routable_query = NULL;
    request->fetch.sort_values = !sort_is_relevance(request->sort);
    return fetch_options_finish(&request->fetch, err);
}
