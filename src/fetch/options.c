#include "fetch/options.h"
#include "base/vec.h"
#include "fetch/fields/part.h"
#include "fetch/highlight/part.h"
#include "fetch/relevance.h"

/* In the order in which a hit shows them. */
static const FetchPart *const parts[FETCH_MAX_PARTS + 1] = {
    &ignored_part,     &fields_part, &highlight_part, &matched_queries_part, &explanation_part,
    &nested_hits_part, NULL,
};

static bool read_stored_fields(FetchOptions *options, Arena *arena, const Json *value, Error *err)
{
    StrList names;
    if (!json_read_strings(value, arena, &names, err))
        return false;
    options->stored_fields = names;
    options->stored_fields_given = true;
    options->stored_source = false;
    VEC_FOR_EACH(name, &names) {
        options->stored_source |= str_is(*name, "_source");
        options->hide_metadata |= str_is(*name, "_none_");
    }
    if (options->hide_metadata && names.len > 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot combine _none_ with other fields");
    return true;
}

bool fetch_option_read(FetchOptions *options, Arena *arena, const Json *member, bool *known,
                       Error *err)
{
    *known = true;
    if (json_key_is(member, "_source")) {
        options->source_given = true;
        return source_filter_parse(member, arena, &options->source, err);
    }
    if (json_key_is(member, "version"))
        return json_read_bool(member, &options->version, err);
    if (json_key_is(member, "seq_no_primary_term"))
        return json_read_bool(member, &options->seq_no, err);
    if (json_key_is(member, "stored_fields"))
        return read_stored_fields(options, arena, member, err);
    options->scripts_given |= json_key_is(member, "script_fields") && member->len > 0;
    *known = false;
    for (size_t i = 0; parts[i]; i++) {
        for (const char *const *name = parts[i]->options; name && *name; name++) {
            if (json_key_is(member, *name)) {
                *known = true;
                return parts[i]->read(arena, member, &options->specs[i], err);
            }
        }
    }
    return true;
}

bool fetch_options_finish(FetchOptions *options, Error *err)
{
    if (!options->source_given && (options->stored_fields_given || options->scripts_given))
        options->source.hidden = true;
    options->source.hidden &= !options->stored_source;
    if (options->hide_metadata && !options->source.hidden)
        return error_invalid_request(
            err, "[stored_fields] cannot be disabled if [_source] is requested");
    return true;
}

void fetch_options_inherit(FetchOptions *options, const FetchOptions *outer, Arena *arena)
{
    for (size_t i = 0; parts[i]; i++) {
        if (parts[i] == &fields_part)
            options->specs[i] = fields_spec_inherit(options->specs[i], outer->specs[i], arena);
    }
}

bool fetch_bind(const FetchScope *scope, const SortPlan *sort, FetchPlan *plan, Error *err)
{
    *plan = (FetchPlan){.shard = scope->shard, .sort = sort};
    for (size_t i = 0; parts[i]; i++) {
        void *state = NULL;
        if (!parts[i]->bind(scope->options->specs[i], scope, &state, err))
            return false;
        if (state)
            plan->parts[plan->part_count++] = (BoundPart){parts[i], state};
    }
    return true;
}
