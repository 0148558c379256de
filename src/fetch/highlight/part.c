#include "fetch/highlight/part.h"
#include "fetch/fields/output.h"
#include "fetch/highlight/highlighter.h"
#include "fetch/source_picker.h"
#include "mapping/fetch.h"

const Setting setting_max_analyzed_offset = {.name = "index.highlight.max_analyzed_offset",
                                             .type = SETTING_INT,
                                             .fallback = "1000000",
                                             .flags = SETTING_DYNAMIC,
                                             .min = 1,
                                             .max = INT32_MAX};
const Setting setting_weight_matches = {.name = "index.highlight.weight_matches_mode.enabled",
                                        .type = SETTING_BOOL,
                                        .fallback = "true",
                                        .flags = SETTING_DYNAMIC};

/* What one query looks for. The search's own serves many fields. */
typedef struct Sought {
    const Query *query;
    TargetList targets;
    StrMap finders; /* By field name, or "" for any field. Made when first needed. */
} Sought;

typedef struct BoundField {
    Str name;
    const Field *field;
    const HighlightOptions *options;
    Sought *sought;
    VEC(const Field *) searched; /* Whose analyzers and terms find the matches. */
} BoundField;

typedef struct HighlightState {
    const ShardContext *shard;
    VEC(BoundField *) fields;
    VEC(Sought *) sought;
    SourcePicker picker;
    uint32_t max_length;
    bool whole_phrases;
    Buf fragment;
} HighlightState;

static bool read(Arena *arena, const Json *member, void **spec, Error *err)
{
    *spec = arena_new(arena, HighlightSpec);
    return highlight_spec_read(arena, member, *spec, err);
}

static bool has_term_vectors(const Field *field)
{
    return str_starts_with(field_param(field, "term_vector"), STR("with_positions_offsets"));
}

/* Elasticsearch puts no limit on the length of such a field, unless the highlighter is plain. */
static bool has_offsets(const Field *field)
{
    return has_term_vectors(field) || str_is(field_param(field, "term_vector"), "with_offsets") ||
           str_is(field_param(field, "index_options"), "offsets");
}

static bool check_options(const HighlightOptions *options, const Field *field, Error *err)
{
    if (options->kind == HIGHLIGHT_UNIFIED) {
        if (options->matched_fields.len && !options->require_field_match)
            return error_set(
                err, ERR_ILLEGAL_ARGUMENT,
                "Matched fields are not supported when [require_field_match] is set to [false]");
        return options->boundary != BOUNDARY_CHARS ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "Invalid boundary scanner type: chars");
    }
    if (options->kind == HIGHLIGHT_PLAIN)
        return true;
    if (!has_term_vectors(field))
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "the field [%.*s] should be indexed with term vector with position offsets "
            "to be used with fast vector highlighter",
            STR_ARG(field->path));
    int64_t least = MAX(1, 3 * fvh_margin(options));
    return options->fragment_count == 0 || options->fragment_size >= least ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "fragCharSize(%d) is too small. It must be %lld or higher.",
                     options->fragment_size, (long long)least);
}

static Sought *sought_by(HighlightState *state, const Query *query, const ShardContext *level,
                         Error *err)
{
    VEC_FOR_EACH(known, &state->sought)
        if ((*known)->query == query)
            return *known;
    Sought *sought = arena_new(state->shard->arena, Sought);
    sought->query = query;
    vec_push(state->shard->arena, &state->sought, sought);
    return query_targets(query, level, &sought->targets, err) ? sought : NULL;
}

static void list_searched(const ShardContext *shard, BoundField *bound)
{
    const HighlightOptions *options = bound->options;
    StrList names = options->kind == HIGHLIGHT_PLAIN ? (StrList){0} : options->matched_fields;
    if (names.len == 0 || options->kind == HIGHLIGHT_UNIFIED)
        vec_push(shard->arena, &bound->searched, bound->field);
    StrMap listed = {0};
    VEC_FOR_EACH(name, &names) {
        const Field *field = mapping_field(shard->mapping, *name);
        if (!field || str_map_get(&listed, *name) ||
            (field == bound->field && options->kind == HIGHLIGHT_UNIFIED))
            continue;
        str_map_put(shard->arena, &listed, *name, bound);
        vec_push(shard->arena, &bound->searched, field);
    }
}

/* A field that is named again takes the later options. */
static bool choose_fields(const HighlightSpec *spec, const ShardContext *shard, StrMap *chosen,
                          Error *err)
{
    VEC_FOR_EACH(options, spec) {
        bool is_glob = str_find(options->field, '*') != STR_NOT_FOUND;
        FieldList found = mapping_match_fields(shard->mapping, options->field, shard->arena);
        VEC_FOR_EACH(each, &found) {
            const Field *field = *each;
            if (is_glob && (field->format.kind != VALUE_STRING ||
                            (options->kind == HIGHLIGHT_FVH && !has_term_vectors(field))))
                continue;
            BoundField bound = {
                .name = is_glob ? field->path : options->field, .field = field, .options = options};
            str_map_put(shard->arena, chosen, bound.name,
                        arena_copy(shard->arena, &bound, sizeof bound));
        }
        if (!task_check(shard->task, err))
            return false;
    }
    return true;
}

static void free_fragment(void *fragment)
{
    buf_free(fragment);
}

static bool bind(const void *spec, const FetchScope *scope, void **result, Error *err)
{
    const ShardContext *shard = scope->shard;
    StrMap chosen = {0};
    if (spec && !choose_fields(spec, shard, &chosen, err))
        return false;
    if (chosen.len == 0)
        return true;
    HighlightState *state = *result = arena_new(shard->arena, HighlightState);
    *state = (HighlightState){
        .shard = shard,
        .picker = {.arena = shard->arena, .mapping = shard->mapping},
        .max_length = (uint32_t)setting_int(&setting_max_analyzed_offset, shard->settings),
        .whole_phrases = setting_bool(&setting_weight_matches, shard->settings),
        .fragment.budget = &shard->task->budget};
    arena_defer(shard->arena, free_fragment, &state->fragment);
    VEC_FOR_EACH(entry, &chosen) {
        BoundField *bound = entry->value;
        const Query *query = bound->options->query ? bound->options->query
                             : scope->root_query   ? scope->root_query
                                                   : scope->query;
        const ShardContext *level = scope->root_query ? context_root(shard) : shard;
        if (!check_options(bound->options, bound->field, err) ||
            !(bound->sought = sought_by(state, query, level, err)))
            return false;
        list_searched(shard, bound);
        source_picker_add_field(&state->picker, bound->field, (uint32_t)state->fields.len);
        vec_push(shard->arena, &state->fields, bound);
    }
    return true;
}

static const Finder *finder_for(HighlightState *state, const BoundField *bound, const Field *field)
{
    Arena *arena = state->shard->arena;
    bool any_field = !bound->options->require_field_match;
    StrMapEntry *entry =
        str_map_entry(arena, &bound->sought->finders, any_field ? STR("") : field->schema.name);
    if (!entry->value)
        entry->value =
            (void *)finder_create(&bound->sought->targets, any_field ? NULL : field, arena);
    return entry->value;
}

static bool can_match(HighlightState *state, const BoundField *bound)
{
    VEC_FOR_EACH(field, &bound->searched)
        if (finder_key_count(finder_for(state, bound, *field)))
            return true;
    return false;
}

typedef VEC(Str) ValueList;

static void add_texts(const Json *value, Arena *arena, ValueList *values)
{
    if (value->type == JSON_ARRAY) {
        JSON_FOR_EACH(element, value)
            add_texts(element, arena, values);
    } else if (value->type != JSON_NULL && value->type != JSON_OBJECT) {
        vec_push(arena, values, value->text);
    }
}

/* Text is taken as it is, and other values as `fields` shows them. */
static bool read_values(const Field *field, PickedList picked, Arena *arena, ValueList *values,
                        Error *err)
{
    if (field->analyzer) {
        VEC_FOR_EACH(each, &picked)
            add_texts(each->value, arena, values);
        return true;
    }
    JsonWriter shown = {0};
    json_begin_array(&shown);
    VEC_FOR_EACH(each, &picked)
        field_fetch_values(&(FieldFetch){.field = field, .format = field->format}, each->value,
                           arena, &shown);
    json_end_array(&shown);
    const Json *array = json_parse(arena, buf_str(&shown.buf), err);
    buf_free(&shown.buf);
    if (array)
        add_texts(array, arena, values);
    return array != NULL;
}

/* Sets how far the text is analyzed, or refuses one that is too long. */
static bool limit_analysis(const HighlightState *state, const BoundField *bound,
                           const HighlightText *text, TextAnalysis *how, Error *err)
{
    const HighlightOptions *options = bound->options;
    int asked = options->kind == HIGHLIGHT_FVH ? ANALYZE_ALL : options->max_analyzed_offset;
    how->limit_each = options->kind == HIGHLIGHT_PLAIN;
    how->limit = asked == ANALYZE_ALL              ? UINT32_MAX
                 : asked == ANALYZE_TO_INDEX_LIMIT ? state->max_length
                                                   : (uint32_t)asked;
    uint32_t length = how->limit_each ? 0 : text->length;
    VEC_FOR_EACH(value, &text->values)
        length = MAX(length, value->end - value->start);
    if (MIN(length, how->limit) <= state->max_length ||
        (!how->limit_each && has_offsets(bound->field)))
        return true;
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "The length [%u] of field [%.*s] in index [%.*s] exceeds the [%s] limit [%u]. "
                     "Set [max_analyzed_offset] in the request to at most the limit, to highlight "
                     "only the beginning of long values.",
                     length, STR_ARG(bound->name), STR_ARG(state->shard->index_name),
                     setting_max_analyzed_offset.name, state->max_length);
}

static bool find_matches(HighlightState *state, const BoundField *bound, Highlighting *job,
                         Error *err)
{
    TextAnalysis how;
    if (!limit_analysis(state, bound, &job->text, &how, err))
        return false;
    VEC_FOR_EACH(field, &bound->searched) {
        const Finder *finder = finder_for(state, bound, *field);
        if (!finder_key_count(finder) && bound->options->kind != HIGHLIGHT_PLAIN)
            continue;
        how.analyzer = (*field)->analyzer;
        how.gap = (*field)->position_gap;
        job->tokens.len = 0;
        Search search = {&job->text,     &job->tokens,       job->mode,
                         job->key_count, state->shard->task, job->arena};
        if (!text_analyze(&job->text, how, job->arena, &job->tokens, err) ||
            !finder_run(finder, &search, &job->matches, err))
            return false;
        job->key_count += finder_key_count(finder);
    }
    matches_sort(&job->matches);
    return task_check(state->shard->task, err);
}

static PhraseMode phrase_mode(const HighlightState *state, const HighlightOptions *options)
{
    if (options->kind == HIGHLIGHT_FVH)
        return PHRASE_BY_RUN;
    return options->kind == HIGHLIGHT_UNIFIED && options->require_field_match &&
                   state->whole_phrases
               ? PHRASE_WHOLE
               : PHRASE_BY_WORD;
}

static bool write_field(HighlightState *state, const BoundField *bound, PickedList picked,
                        FieldsOutput *output, Error *err)
{
    static FragmentList (*const highlighters[])(Highlighting *) = {highlight_unified,
                                                                   highlight_plain, highlight_fvh};
    const HighlightOptions *options = bound->options;
    ValueList values = {0};
    if (options->no_match_size <= 0 && !can_match(state, bound))
        return true;
    if (!read_values(bound->field, picked, output->scratch, &values, err))
        return false;
    if (values.len == 0)
        return true;
    Highlighting job = {.options = options,
                        .text = highlight_text_of(values.items, values.len, output->scratch),
                        .tokenized = bound->field->analyzer != NULL,
                        .mode = phrase_mode(state, options),
                        .arena = output->scratch};
    if (!find_matches(state, bound, &job, err))
        return false;
    if (job.matches.len == 0 && options->no_match_size <= 0)
        return true;
    FragmentList fragments = highlighters[options->kind](&job);
    if (!fragments_reserve(&job, &fragments, &state->fragment, err))
        return false;
    size_t count = 0;
    fields_output_open(output, bound->name);
    VEC_FOR_EACH(fragment, &fragments)
        count += fragment_write(&job, fragment, &state->fragment, output->out);
    fields_output_close(output, count);
    return true;
}

typedef enum FieldChoice { ALL_FIELDS, STORED_FIELDS, OTHER_FIELDS } FieldChoice;

static bool write_fields(HighlightState *state, const Json *source, FieldChoice choice,
                         FieldsOutput *output, Error *err)
{
    if (!source)
        return false;
    PickedList rest = source_pick(&state->picker, source, STR_NONE, output->scratch), run;
    while (picked_next_run(&rest, &run)) {
        const BoundField *bound = state->fields.items[run.items[0].slot];
        if (choice != (bound->field->stored ? OTHER_FIELDS : STORED_FIELDS) &&
            !write_field(state, bound, run, output, err))
            return false;
    }
    return true;
}

static bool write(void *bound, FetchedDoc *doc, JsonWriter *out, Error *err)
{
    bool trimmed = mapping_trims_source(doc->shard->mapping);
    FieldsOutput output = fields_output_begin(out, "highlight", doc->scratch);
    if (!write_fields(bound, fetched_source_json(doc, err), trimmed ? OTHER_FIELDS : ALL_FIELDS,
                      &output, err) ||
        (trimmed && !write_fields(bound, fetched_kept_json(doc, err), STORED_FIELDS, &output, err)))
        return false;
    fields_output_end(&output);
    return true;
}

const FetchPart highlight_part = {
    .options = (const char *const[]){"highlight", NULL},
    .read = read,
    .bind = bind,
    .write = write,
};
