#include "cluster/stream/lifecycle.h"
#include "base/units.h"
#include "codec/date/calendar.h"
#include "json/compose.h"

enum { MIN_DOWNSAMPLING_MILLIS = 5 * MILLIS_PER_MINUTE };

const Setting setting_lifecycle_name = {.name = "index.lifecycle.name", .flags = SETTING_DYNAMIC};
const Setting setting_rollover_alias = {.name = "index.lifecycle.rollover_alias",
                                        .flags = SETTING_DYNAMIC};
const Setting setting_prefer_ilm = {.name = "index.lifecycle.prefer_ilm",
                                    .type = SETTING_BOOL,
                                    .fallback = "true",
                                    .flags = SETTING_DYNAMIC};
const Setting setting_origination_date = {.name = "index.lifecycle.origination_date",
                                          .type = SETTING_INT,
                                          .fallback = "-1",
                                          .min = -1,
                                          .flags = SETTING_DYNAMIC};
const Setting setting_indexing_complete = {.name = "index.lifecycle.indexing_complete",
                                           .type = SETTING_BOOL,
                                           .fallback = "false",
                                           .flags = SETTING_DYNAMIC};

static bool refuse_member(const char *parent, const Json *member, Error *err)
{
    return error_set(err, ERR_CONTENT_PARSE, "[%s] unknown field [%.*s]", parent,
                     STR_ARG(member->key));
}

bool lifecycle_read_age(const Json *member, int64_t *millis, Error *err)
{
    Str text;
    return (json_read_string(member, &text, err) && units_parse_millis(text, "age", millis, err) &&
            *millis >= 0) ||
           error_set(err, ERR_CONTENT_PARSE, "[%.*s] must be a duration such as [7d], not [%.*s]",
                     STR_ARG(member->key), STR_ARG(member->text));
}

static bool read_round(const Json *object, DownsamplingRound *round, Error *err)
{
    const Json *after = json_get(object, "after"), *interval = json_get(object, "fixed_interval");
    if (!after || !interval || object->len != 2)
        return error_set(err, ERR_CONTENT_PARSE,
                         "a downsampling round must have just [after] and [fixed_interval]");
    round->interval = interval->text;
    return lifecycle_read_age(after, &round->after_millis, err) &&
           lifecycle_read_age(interval, &round->interval_millis, err) &&
           (round->interval_millis >= MIN_DOWNSAMPLING_MILLIS ||
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "A downsampling round must have a fixed interval of at least five minutes "
                      "but found: %.*s",
                      STR_ARG(interval->text)));
}

static bool read_rounds(const Json *list, StreamLifecycle *lifecycle, Error *err)
{
    if (!json_expect(list, JSON_ARRAY, err))
        return false;
    if (list->len == 0 || list->len > MAX_DOWNSAMPLING_ROUNDS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[downsampling] must have from 1 to %d rounds",
                         MAX_DOWNSAMPLING_ROUNDS);
    JSON_FOR_EACH(object, list) {
        DownsamplingRound *round = &lifecycle->rounds[lifecycle->round_count++];
        if (!read_round(object, round, err))
            return false;
        if (round > lifecycle->rounds && (round->after_millis <= round[-1].after_millis ||
                                          round->interval_millis <= round[-1].interval_millis ||
                                          round->interval_millis % round[-1].interval_millis))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "a downsampling round must have a later [after] than the one before, "
                             "and a [fixed_interval] that is a larger multiple of [%.*s]",
                             STR_ARG(round[-1].interval));
    }
    return true;
}

static bool read_member(const Json *member, StreamLifecycle *lifecycle, Error *err)
{
    static const char *const methods[] = {"aggregate", "last_value", NULL};
    bool reset = member->type == JSON_NULL;
    int method;
    if (json_key_is(member, "enabled"))
        return reset || json_read_bool(member, &lifecycle->enabled, err);
    if (json_key_is(member, "data_retention"))
        return reset || lifecycle_read_age(member, &lifecycle->retention_millis, err);
    if (json_key_is(member, "downsampling"))
        return reset || read_rounds(member, lifecycle, err);
    if (json_key_is(member, "frozen_after"))
        return reset || error_set(err, ERR_ILLEGAL_ARGUMENT,
                                  "[frozen_after] is not supported: there is no frozen tier");
    if (!json_key_is(member, "downsampling_method"))
        return refuse_member("lifecycle", member, err);
    if (reset || !json_read_choice(member, methods, &method, err))
        return reset;
    lifecycle->method = str_from(methods[method]);
    return true;
}

bool lifecycle_read(const Json *object, StreamLifecycle *lifecycle, Error *err)
{
    *lifecycle = (StreamLifecycle){.enabled = true, .retention_millis = KEEP_FOREVER};
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, object)
        if (!read_member(member, lifecycle, err))
            return false;
    return true;
}

static void put_member(JsonWriter *out, const Json *member)
{
    json_key_str(out, member->key);
    json_value(out, member);
}

const Json *lifecycle_accept(const Json *object, Arena *arena, Error *err)
{
    StreamLifecycle lifecycle;
    if (!lifecycle_read(object, &lifecycle, err))
        return NULL;
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_bool(&out, "enabled", lifecycle.enabled);
    JSON_FOR_EACH(member, object)
        if (!json_key_is(member, "enabled"))
            put_member(&out, member);
    json_end_object(&out);
    return json_from_writer(arena, &out, err);
}

bool lifecycle_overlay(const Json **lower, const Json *upper, Arena *arena, Error *err)
{
    if (!upper)
        return true;
    if (upper->type == JSON_NULL) {
        *lower = NULL;
        return true;
    }
    JsonWriter out = {0};
    json_begin_object(&out);
    JSON_FOR_EACH(member, upper)
        if (member->type != JSON_NULL)
            put_member(&out, member);
    if (*lower)
        JSON_FOR_EACH(member, *lower)
            if (!json_get_str(upper, member->key))
                put_member(&out, member);
    json_end_object(&out);
    return (*lower = json_from_writer(arena, &out, err)) != NULL;
}

bool stream_options_check(const Json *object, Error *err)
{
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(store, object) {
        if (!json_key_is(store, "failure_store"))
            return refuse_member("data_stream_options", store, err);
        if (store->type != JSON_NULL && !json_expect(store, JSON_OBJECT, err))
            return false;
        JSON_FOR_EACH(member, store)
            if (member->type != JSON_NULL &&
                !(json_key_is(member, "enabled") && str_is(member->text, "false")))
                return error_set(err, ERR_ILLEGAL_ARGUMENT,
                                 "[failure_store] is not supported, and can only be disabled");
    }
    return true;
}
