#include "node/field_caps/survey.h"
#include "mapping/describe.h"
#include "node/index/internal.h"
#include "node/search/holder/ask.h"
#include "node/search/holder/messages.h"
#include "node/veil/veil.h"
#include "shard/disclosure.h"
#include <stdlib.h>

/* What only the shards of an index can tell. */
typedef struct Contents {
    bool may_match;
    StrMap filled; /* The names of the fields that have values. */
} Contents;

TypeCaps *field_survey_caps(FieldSurvey *survey, Str name, const char *type)
{
    TypeCaps *first = str_map_get(&survey->fields, name), *caps = first;
    while (caps && strcmp(caps->type, type) != 0)
        caps = caps->next;
    if (caps)
        return caps;
    uint64_t *sets = arena_array(survey->arena, uint64_t, INDEX_SET_COUNT * survey->words);
    caps = arena_new(survey->arena, TypeCaps);
    *caps = (TypeCaps){.type = type, .next = first};
    for (size_t set = 0; set < INDEX_SET_COUNT; set++)
        caps->sets[set] = sets + set * survey->words;
    str_map_put(survey->arena, &survey->fields, first ? name : arena_copy_str(survey->arena, name),
                caps);
    return caps;
}

void field_survey_add_label(const FieldSurvey *survey, TypeCaps *caps, Str key, Str value)
{
    Arena *arena = survey->arena;
    StrMap *values = str_map_get(&caps->labels, key);
    if (!values)
        str_map_put(arena, &caps->labels, arena_copy_str(arena, key),
                    values = arena_new(arena, StrMap));
    if (!str_map_get(values, value))
        str_map_put(arena, values, arena_copy_str(arena, value), values);
}

static bool add_labels(FieldSurvey *survey, TypeCaps *caps, Str text, Arena *scratch, Error *err)
{
    const Json *labels = json_parse(scratch, text, err);
    if (!labels)
        return false;
    JSON_FOR_EACH(label, labels)
        field_survey_add_label(survey, caps, label->key, label->text);
    return true;
}

void field_survey_note_metric(const FieldSurvey *survey, TypeCaps *caps, MetricKind metric)
{
    for (size_t i = 0; i < survey->words; i++)
        caps->metrics_differ |= caps->sets[MAPPED][i] && caps->metric != metric;
    caps->metric = metric;
}

static TypeCaps *add_capability(FieldSurvey *survey, const Capability *capability)
{
    TypeCaps *caps = field_survey_caps(survey, capability->name, capability->type);
    size_t index = survey->indices.len - 1;
    caps->is_metadata = capability->is_metadata;
    field_survey_note_metric(survey, caps, capability->metric);
    index_set_add(caps->sets[DIMENSION], index, capability->is_dimension);
    index_set_add(caps->sets[MAPPED], index, true);
    index_set_add(caps->sets[SEARCHABLE], index, capability->searchable);
    index_set_add(caps->sets[AGGREGATABLE], index, capability->aggregatable);
    return caps;
}

static bool has_values(const Field *field, const View *view, Arena *arena)
{
    VEC_FOR_EACH(segment, view) {
        const SegmentField *stored = segment_field(segment->segment, field->schema.name);
        if (stored && disclosed_count_with_values(segment, stored->column, arena))
            return true;
    }
    return field->constant.ptr;
}

void transfer_field_caps_request(Transfer *t, void *input)
{
    FieldCapsRequest *request = input;
    transfer_strs(t, &request->fields);
    transfer_strs(t, &request->types);
    transfer_up_to(t, &request->filters, 2 * CAPS_NO_MULTI_FIELDS - 1);
    transfer_bool(t, &request->include_empty);
    transfer_written_query(t, &request->index_filter);
}

static bool tell_contents(const void *input, ShardContext *shard, const IndexMeta *meta, Buf *out,
                          Error *err)
{
    const FieldCapsRequest *request = input;
    bool may = true;
    if (request->index_filter && !shard_may_match(shard, request->index_filter->query, &may, err))
        return error_locate(err, shard->index_name, shard->shard);
    wire_put_varint(out, may);
    if (request->include_empty)
        return true;
    Capabilities fields = mapping_capabilities(meta->mapping, request->fields, shard->arena);
    VEC_FOR_EACH(field, &fields)
        if (field->field && has_values(field->field, shard->view, shard->arena))
            wire_put_str(out, field->name);
    return true;
}

static const ShardQuestion contents_question = {&field_caps_action, sizeof(FieldCapsRequest),
                                                transfer_field_caps_request, tell_contents};

static bool on_question(PeerRequest *request, Error *err)
{
    return shards_answer(request, &contents_question, err);
}

const PeerAction field_caps_action = {"search/field_caps", on_question, 0};

/* An answer for each shard of each index in turn. */
static const ShardAnswer *ask_shards(Node *node, FieldCapsRequest request, IndexList indices,
                                     Task *task, Error *err)
{
    Snapshot snapshot = snapshot_begin(node, &(Preference){0}, task, task->arena);
    VEC_FOR_EACH(index, &indices)
        for (int i = 0; i < index_shard_count(*index); i++)
            if (!snapshot_add(&snapshot, (ShardSnapshot){.index = *index, .number = i}, task,
                              task->arena, err))
                return NULL;
    return shards_ask(node, &snapshot, &contents_question, &request, task, task->arena, err);
}

/* A shard's failure does not matter once another has settled the question. */
static bool read_contents(const FieldCapsRequest *request, const ShardAnswer *answers, int count,
                          Arena *arena, Contents *contents, Error *err)
{
    const Error *failure = NULL;
    for (const ShardAnswer *answer = answers; answer < answers + count; answer++) {
        WireReader in = wire_reader(answer->bytes);
        failure = failure ? failure : answer->failure;
        contents->may_match |= wire_get_varint(&in) != 0;
        while (in.at < in.end)
            str_map_put(arena, &contents->filled, wire_get_str(&in), contents);
    }
    if (!failure || (contents->may_match && request->include_empty))
        return true;
    *err = *failure;
    return false;
}

static bool is_wanted(const FieldCapsRequest *request, const Capability *field,
                      const Contents *contents)
{
    unsigned against = (field->is_metadata ? CAPS_NO_METADATA : CAPS_ONLY_METADATA) |
                       (field->is_in_nested ? CAPS_NO_NESTED : 0) |
                       (field->is_multi_field ? CAPS_NO_MULTI_FIELDS : 0);
    bool typed = request->types.len == 0;
    VEC_FOR_EACH(type, &request->types)
        typed |= str_is(*type, field->type);
    return typed && !(request->filters & against) &&
           (request->include_empty || !field->field || str_map_get(&contents->filled, field->name));
}

static bool survey_index(FieldSurvey *survey, const FieldCapsRequest *request, Index *index,
                         const ShardAnswer *answers, Arena *scratch, Error *err)
{
    const Mapping *mapping = visible_mapping(index->node, index_meta(index, scratch), scratch);
    Contents contents = {.may_match = !answers};
    if (answers &&
        !read_contents(request, answers, index_shard_count(index), scratch, &contents, err))
        return false;
    if (!contents.may_match)
        return true;
    vec_push(survey->arena, &survey->indices, index_name(index));
    Capabilities fields = mapping_capabilities(mapping, request->fields, scratch);
    VEC_FOR_EACH(field, &fields) {
        if (!is_wanted(request, field, &contents))
            continue;
        TypeCaps *caps = add_capability(survey, field);
        if (field->labels.len && !add_labels(survey, caps, field->labels, scratch, err))
            return false;
        Capability object;
        for (size_t end = 1; end < field->name.len && !(request->filters & CAPS_NO_OBJECTS); end++)
            if (field->name.ptr[end] == '.' &&
                mapping_object_capability(mapping, str_slice(field->name, 0, end), &object))
                add_capability(survey, &object);
    }
    return true;
}

static void add_unmapped(FieldSurvey *survey, Str name)
{
    const TypeCaps *first = str_map_get(&survey->fields, name);
    for (size_t index = 0; index < survey->indices.len; index++) {
        const TypeCaps *caps = first;
        while (caps && !index_set_has(caps->sets[MAPPED], index))
            caps = caps->next;
        if (!caps)
            index_set_add(field_survey_caps(survey, name, "unmapped")->sets[MAPPED], index, true);
    }
}

/* The indices in `set` but not in `except`, which may be NULL. */
static void write_indices(const FieldSurvey *survey, const char *key, const uint64_t *set,
                          const uint64_t *except, JsonWriter *out)
{
    json_put_array(out, key);
    for (size_t index = 0; index < survey->indices.len; index++)
        if (index_set_has(set, index) && !(except && index_set_has(except, index)))
            json_string(out, survey->indices.items[index]);
    json_end_array(out);
}

/* The indices that lack an ability are listed only if others have it. */
static void write_ability(const FieldSurvey *survey, const char *key, const char *lacking_key,
                          const uint64_t *able, const uint64_t *mapped, JsonWriter *out)
{
    bool any = false, all = true;
    for (size_t i = 0; i < survey->words; i++) {
        any |= able[i] != 0;
        all &= able[i] == mapped[i];
    }
    json_put_bool(out, key, all);
    if (any && !all)
        write_indices(survey, lacking_key, mapped, able, out);
}

static void write_series_roles(const FieldSurvey *survey, const TypeCaps *caps, JsonWriter *out)
{
    bool any = false, all = true;
    for (size_t i = 0; i < survey->words; i++) {
        any |= caps->sets[DIMENSION][i] != 0;
        all &= caps->sets[DIMENSION][i] == caps->sets[MAPPED][i];
    }
    if (any && all)
        json_put_bool(out, "time_series_dimension", true);
    else if (any)
        write_indices(survey, "non_dimension_indices", caps->sets[MAPPED], caps->sets[DIMENSION],
                      out);
    if (caps->metrics_differ)
        write_indices(survey, "metric_conflicts_indices", caps->sets[MAPPED], NULL, out);
    else if (caps->metric)
        json_put_text(out, "time_series_metric", metric_kind_name(caps->metric));
}

/* After this, the map can only be walked. */
static void sort_entries(StrMap *map)
{
    if (map->len)
        qsort(map->items, map->len, sizeof *map->items, str_compare_indirect);
}

static void write_labels(StrMap *labels, JsonWriter *out)
{
    json_put_object(out, "meta");
    sort_entries(labels);
    VEC_FOR_EACH(label, labels) {
        json_key_str(out, label->key);
        json_begin_array(out);
        sort_entries(label->value);
        VEC_FOR_EACH(value, (const StrMap *)label->value)
            json_string(out, value->key);
        json_end_array(out);
    }
    json_end_object(out);
}

static void write_types(const FieldSurvey *survey, TypeCaps *first, JsonWriter *out)
{
    json_begin_object(out);
    for (TypeCaps *caps = first; caps; caps = caps->next) {
        json_put_object(out, caps->type);
        json_put_text(out, "type", caps->type);
        json_put_bool(out, "metadata_field", caps->is_metadata);
        write_ability(survey, "searchable", "non_searchable_indices", caps->sets[SEARCHABLE],
                      caps->sets[MAPPED], out);
        write_ability(survey, "aggregatable", "non_aggregatable_indices", caps->sets[AGGREGATABLE],
                      caps->sets[MAPPED], out);
        write_series_roles(survey, caps, out);
        if (first->next)
            write_indices(survey, "indices", caps->sets[MAPPED], NULL, out);
        if (caps->labels.len)
            write_labels(&caps->labels, out);
        json_end_object(out);
    }
    json_end_object(out);
}

bool field_survey_take(Node *node, const FieldCapsRequest *request, StrList expressions,
                       IndicesOptions options, Task *task, FieldSurvey *survey, Error *err)
{
    IndexList indices;
    if (!node_resolve(node, expressions, options, task->arena, &indices, err))
        return false;
    *survey = field_survey_begin(task->arena, indices.len);
    Arena *scratch = arena_create_child(task->arena);
    const ShardAnswer *answers = NULL;
    if ((request->index_filter || !request->include_empty) &&
        !(answers = ask_shards(node, *request, indices, task, err)))
        return false;
    VEC_FOR_EACH(index, &indices) {
        if (!task_check(task, err) || !survey_index(survey, request, *index, answers, scratch, err))
            return false;
        answers = answers ? answers + index_shard_count(*index) : NULL;
        arena_reset(scratch);
    }
    return true;
}

void field_survey_write(FieldSurvey *survey, bool include_unmapped, JsonWriter *out)
{
    for (size_t i = 0; include_unmapped && i < survey->fields.len; i++)
        add_unmapped(survey, survey->fields.items[i].key);
    json_put_array(out, "indices");
    VEC_FOR_EACH(name, &survey->indices)
        json_string(out, *name);
    json_end_array(out);
    json_put_object(out, "fields");
    sort_entries(&survey->fields);
    VEC_FOR_EACH(field, &survey->fields) {
        json_key_str(out, field->key);
        write_types(survey, field->value, out);
    }
    json_end_object(out);
}
