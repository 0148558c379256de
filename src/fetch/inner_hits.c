#include "fetch/inner_hits.h"
#include <inttypes.h>

enum { DEFAULT_SIZE = 3 };

const Setting setting_max_inner_result_window = {.name = "index.max_inner_result_window",
                                                 .type = SETTING_INT,
                                                 .fallback = "100",
                                                 .flags = SETTING_DYNAMIC,
                                                 .min = 1,
                                                 .max = INT32_MAX};

InnerHits inner_hits_defaults(void)
{
    return (InnerHits){.size = DEFAULT_SIZE, .sort = sort_by_relevance()};
}

bool inner_hits_read_option(Arena *arena, const Json *member, InnerHits *inner, bool *known,
                            Error *err)
{
    *known = true;
    if (json_key_is(member, "from"))
        return json_read_int(member, 0, INT32_MAX, &inner->from, err);
    if (json_key_is(member, "size"))
        return json_read_int(member, 0, INT32_MAX, &inner->size, err);
    if (json_key_is(member, "sort"))
        return sort_parse(arena, member, &inner->sort, err);
    if (json_key_is(member, "track_scores"))
        return json_read_bool(member, &inner->track_scores, err);
    return fetch_option_read(&inner->fetch, arena, member, known, err);
}

bool inner_hits_finish(InnerHits *inner, Error *err)
{
    inner->fetch.sort_values = !sort_is_relevance(inner->sort);
    return fetch_options_finish(&inner->fetch, err);
}

static bool read_member(Arena *arena, const Json *member, InnerHits *inner, Error *err)
{
    if (json_key_is(member, "name"))
        return json_read_string(member, &inner->name, err);
    if (json_key_is(member, "ignore_unmapped"))
        return json_read_bool(member, &inner->ignore_unmapped, err);
    if (json_key_is(member, "collapse")) {
        inner->collapse = member;
        return json_expect(member, JSON_OBJECT, err);
    }
    bool known;
    return inner_hits_read_option(arena, member, inner, &known, err) &&
           (known || error_set(err, ERR_CONTENT_PARSE, "[inner_hits] unknown field [%.*s]",
                               STR_ARG(member->key)));
}

bool inner_hits_parse(Arena *arena, const Json *json, InnerHits *inner, Error *err)
{
    *inner = inner_hits_defaults();
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        if (!read_member(arena, member, inner, err))
            return false;
    }
    return inner_hits_finish(inner, err);
}

bool inner_hits_check_window(const InnerHits *inner, const Settings *settings, Error *err)
{
    int64_t wanted = (int64_t)inner->from + inner->size;
    int64_t limit = setting_int(&setting_max_inner_result_window, settings);
    return wanted <= limit ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Inner result window is too large, the inner hit definition's [%.*s]'s from + "
                     "size must be less than or equal to: [%" PRId64 "] but was [%" PRId64
                     "]. This limit can be set by changing the [%s] index level setting.",
                     STR_ARG(inner->name), limit, wanted, setting_max_inner_result_window.name);
}

bool inner_hits_write(const InnerHits *inner, const InnerResult *result, HitWriter *writer,
                      const FetchPlan *plans, JsonWriter *out, Error *err)
{
    hits_open((HitsHead){.total = result->total,
                         .total_as_int = hit_writer_total_as_int(writer),
                         .max_score = result->max_score},
              out);
    for (size_t i = (size_t)inner->from; i < result->hits.len; i++) {
        const Hit *hit = &result->hits.items[i];
        if (!hit_write_object(writer, &plans[hit->shard], hit, out, err))
            return false;
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}
