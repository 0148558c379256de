/* Metrics come from the sample. Labels may be of any type, text too, so they come from the source
 * of the one or few points of an interval that hold their latest values. */
#include "node/admin/downsample/output.h"
#include "mapping/document.h"
#include "mapping/source.h"
#include "shard/write.h"

enum { LABEL_PATH_MAX = 8192 }; /* Above that of any mapped field. */

typedef struct Label {
    size_t point; /* Among the sample's `labelled`. */
    VEC(const Json *) values;
} Label;

struct SampleOutput {
    const Derivation *derivation;
    Shard *shard;
    SourceLoader *loader;
    Arena *label_arena, *batch_arena;
    StrMap labels; /* By path. */
    JsonWriter out;
    WriteBatch batch;
};

static void free_text(void *buf)
{
    buf_free(buf);
}

SampleOutput *sample_output_create(const Derivation *derivation, Shard *shard, Arena *arena)
{
    SampleOutput *output = arena_new(arena, SampleOutput);
    output->derivation = derivation;
    output->shard = shard;
    output->loader = source_loader_create(arena);
    output->label_arena = arena_create_child(arena);
    output->batch_arena = arena_create_child(arena);
    output->out.buf.budget = arena_budget(arena);
    arena_defer(arena, free_text, &output->out.buf);
    return output;
}

/* A dotted name may go on inside a field, such as a flattened one. */
static const SampledField *field_above(const DownsampleDesign *design, Str path)
{
    const SampledField *found = NULL;
    while (!found && (path.len = str_find_last(path, '.')) != STR_NOT_FOUND)
        found = str_map_get(&design->by_path, path);
    return found;
}

static void gather_labels(SampleOutput *output, const DownsampleDesign *design, size_t point,
                          Str path, const Json *value)
{
    Arena *arena = output->label_arena;
    const SampledField *sampled = str_map_get(&design->by_path, path);
    if (!sampled && !json_is_container(value))
        sampled = field_above(design, path);
    if (!sampled) {
        JSON_FOR_EACH(child, value) {
            Str inner = !child->key.ptr ? path
                        : path.len == 0
                            ? child->key
                            : arena_format(arena, "%.*s.%.*s", STR_ARG(path), STR_ARG(child->key));
            if (inner.len <= LABEL_PATH_MAX)
                gather_labels(output, design, point, inner, child);
        }
        return;
    }
    bool is_empty = value->type == JSON_NULL ? !sampled->field->null_value
                                             : value->type == JSON_ARRAY && value->len == 0;
    if (is_empty || (sampled->role != ROLE_LABEL && sampled->role != ROLE_DIMENSION))
        return;
    StrMapEntry *entry = str_map_entry(arena, &output->labels, path);
    if (!entry->value)
        entry->value = arena_copy(arena, &(Label){.point = point}, sizeof(Label));
    Label *label = entry->value;
    if (label->point == point)
        vec_push(arena, &label->values, value);
}

static bool read_labels(SampleOutput *output, const IntervalSample *sample, Error *err)
{
    arena_reset(output->label_arena);
    output->labels = (StrMap){0};
    for (size_t i = 0; i < sample->labelled.len; i++) {
        PointRef point = sample->labelled.items[i];
        Str source;
        const Json *root = NULL;
        if (!source_load(output->loader, output->derivation->source_meta->mapping, point.segment,
                         point.doc, &source, err) ||
            !(root = json_parse(output->label_arena, source, err)))
            return false;
        gather_labels(output, sample->design, i, STR(""), root);
    }
    return true;
}

static void begin_point(SampleOutput *output, const DownsampleDesign *design, int64_t time)
{
    JsonWriter *out = &output->out;
    json_rewind(out, (JsonMark){0});
    json_begin_object(out);
    json_key_str(out, design->timestamp->path);
    value_write_key(&design->timestamp->format, time, out);
    VEC_FOR_EACH(entry, &output->labels) {
        const Label *label = entry->value;
        json_key_str(out, entry->key);
        if (label->values.len > 1)
            json_begin_array(out);
        VEC_FOR_EACH(value, &label->values)
            json_value(out, *value);
        if (label->values.len > 1)
            json_end_array(out);
    }
}

static bool refuse_twin(const SampleOutput *output, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "two intervals of a series of [%.*s] get the same id; the format of its "
                     "[@timestamp] may be too coarse for the interval",
                     STR_ARG(output->derivation->source_meta->name));
}

bool sample_output_flush(SampleOutput *output, Error *err)
{
    WriteBatch *batch = &output->batch;
    if (batch->len > 0 && !shard_write(output->shard, batch, err))
        return false;
    for (size_t i = 0; i < batch->len; i++) {
        if (batch->items[i].conflict)
            return refuse_twin(output, err);
    }
    write_batch_clear(batch);
    arena_reset(output->batch_arena);
    return task_check(output->derivation->task, err);
}

static bool end_point(SampleOutput *output, Error *err)
{
    json_end_object(&output->out);
    Str text = buf_str(&output->out.buf), update;
    Operation operation = {.kind = OPERATION_INDEX};
    Document *document = &operation.document;
    document->source =
        (Str){arena_copy(output->batch_arena, text.ptr, text.len + JSON_PADDING), text.len};
    ParseOutcome outcome = document_parse_accepted(output->derivation->meta->mapping,
                                                   output->batch_arena, document, &update, err);
    if (outcome == PARSE_NEEDS_MAPPING)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a downsampled point needs new fields: %.*s",
                         STR_ARG(update));
    if (outcome == PARSE_FAILED)
        return false;
    if (write_batch_has(&output->batch, document->id))
        return refuse_twin(output, err);
    write_batch_add(&output->batch, &operation, (Condition){.kind = CONDITION_ABSENT});
    return !write_batch_is_full(&output->batch) || sample_output_flush(output, err);
}

static void write_key(const Field *field, int64_t key, JsonWriter *out)
{
    json_key_str(out, field->path);
    value_write_key(&field->format, key, out);
}

static void write_gauge(const Field *field, const FieldState *state, JsonWriter *out)
{
    double values[SUBMETRIC_KINDS] = {state->min, state->max, sum_total(state->sum), state->count};
    for (Submetric kind = 0; field_is_preaggregated(field) && kind < SUBMETRIC_KINDS; kind++)
        values[kind] = field_submetric(field, kind) ? values[kind] : NAN;
    json_key_str(out, field->path);
    json_begin_object(out);
    submetrics_write(values, out);
    json_end_object(out);
}

bool sample_output_put(SampleOutput *output, const IntervalSample *sample, Error *err)
{
    const DownsampleDesign *design = sample->design;
    JsonWriter *out = &output->out;
    if (!read_labels(output, sample, err))
        return false;
    /* Each point that holds a reset counts as one of the source's. */
    int64_t doc_count = sample->doc_count;
    const ResetValue *resets = sample->resets.items;
    for (size_t at = 0; at < sample->resets.len; doc_count--) {
        int64_t time = resets[at].time;
        begin_point(output, design, time);
        for (; at < sample->resets.len && resets[at].time == time; at++)
            write_key(design->fields.items[resets[at].field].field, resets[at].key, out);
        if (!end_point(output, err))
            return false;
    }
    begin_point(output, design, sample->start);
    json_put_int(out, "_doc_count", doc_count);
    for (size_t i = 0; i < design->fields.len; i++) {
        const SampledField *sampled = &design->fields.items[i];
        const FieldState *state = &sample->states[i];
        if (state->present && sampled->role == ROLE_GAUGE)
            write_gauge(sampled->field, state, out);
        else if (state->present && sampled->role != ROLE_LABEL)
            write_key(sampled->field, state->key, out);
    }
    return end_point(output, err);
}
