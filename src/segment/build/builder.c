#include "segment/build/builder.h"
#include "base/map.h"
#include "base/memory.h"
#include "segment/build/arrange.h"

typedef struct LevelBuffer {
    uint32_t doc_count;
    VEC(FieldBuffer *) fields; /* By schema id; NULL for those not seen. */
    Arrangement arrangement;   /* While finishing. */
    /* Of a nested level. */
    LevelSchema schema;
    const struct LevelBuffer *parent;
    Buf parents; /* A uint32 for each document. */
} LevelBuffer;

struct SegmentBuilder {
    Budget memory;
    SourceWriter *source;
    SegmentOrder order;
    LevelBuffer root;
    Arena *arena;  /* Made for the first nested level. */
    StrMap levels; /* By path, each after its parent. */
    /* Of a time series. */
    LevelBuffer runs; /* A document for each series, with its dimensions. */
    TermTable tsids;  /* Numbers them. */
    uint32_t last_series;
    Buf series_of;    /* A uint32 for each point. */
    Buf with_residue; /* The uint32 of each point that has one. */
};

SegmentBuilder *segment_builder_create(SourceCodec *codec)
{
    SegmentBuilder *builder = memory_new(SegmentBuilder);
    budget_init(&builder->memory, "write buffer", INT64_MAX, NULL);
    builder->source = source_writer_create(codec, NULL);
    term_table_init(&builder->tsids, &builder->memory);
    builder->tsids.always_looks_up = true;
    builder->series_of.budget = builder->with_residue.budget = &builder->memory;
    return builder;
}

static void level_free(LevelBuffer *level)
{
    VEC_FOR_EACH(field, &level->fields)
        if (*field)
            field_buffer_free(*field);
    free(level->fields.items);
    arrangement_free(&level->arrangement);
    buf_free(&level->parents);
}

void segment_builder_free(SegmentBuilder *builder)
{
    if (!builder)
        return;
    level_free(&builder->root);
    level_free(&builder->runs);
    term_table_free(&builder->tsids);
    buf_free(&builder->series_of);
    buf_free(&builder->with_residue);
    VEC_FOR_EACH(entry, &builder->levels)
        level_free(entry->value);
    if (builder->arena)
        arena_free(builder->arena);
    source_writer_free(builder->source);
    free(builder);
}

void segment_builder_sort(SegmentBuilder *builder, SegmentOrder order)
{
    builder->order = order;
}

static inline FieldBuffer *field_for(SegmentBuilder *builder, LevelBuffer *level,
                                     const FieldSchema *schema)
{
    while (UNLIKELY(schema->id >= level->fields.len))
        vec_push(NULL, &level->fields, NULL);
    FieldBuffer **field = &level->fields.items[schema->id];
    if (UNLIKELY(!*field))
        *field = field_buffer_create(schema, &builder->memory);
    return *field;
}

static inline void add_fields(SegmentBuilder *builder, LevelBuffer *level, uint32_t doc,
                              const FieldValues *fields, size_t count)
{
    for (const FieldValues *values = fields; count > 0; count--, values++)
        if (values->len > 0)
            field_buffer_add(field_for(builder, level, values->field), doc, values->items,
                             values->len);
}

static LevelBuffer *level_for(SegmentBuilder *builder, const LevelSchema *schema)
{
    LevelBuffer *level = str_map_get(&builder->levels, schema->path);
    if (level)
        return level;
    if (!builder->arena)
        builder->arena = arena_create(NULL);
    level = arena_new(builder->arena, LevelBuffer);
    level->schema = (LevelSchema){arena_copy_str(builder->arena, schema->path),
                                  arena_copy_str(builder->arena, schema->parent)};
    level->parent =
        schema->parent.len ? str_map_get(&builder->levels, schema->parent) : &builder->root;
    level->parents.budget = &builder->memory;
    str_map_put(builder->arena, &builder->levels, level->schema.path, level);
    return level;
}

static void add_nested(SegmentBuilder *builder, const Document *document)
{
    LevelBuffer *level = NULL;
    for (size_t i = 0; i < document->nested_count; i++) {
        const NestedDocument *nested = &document->nested[i];
        if (i == 0 || nested->level != nested[-1].level)
            level = level_for(builder, nested->level);
        uint32_t parent = level->parent->doc_count - 1;
        buf_append(&level->parents, &parent, sizeof parent);
        add_fields(builder, level, level->doc_count++, nested->fields, nested->field_count);
    }
}

static void add_meta(SegmentBuilder *builder, MetaField meta, uint32_t doc, Str term)
{
    FieldValue value = {.term = term.ptr, .term_len = (uint32_t)term.len};
    field_buffer_add(field_for(builder, &builder->root, &meta_schemas[meta]), doc, &value, 1);
}

static void add_meta_number(SegmentBuilder *builder, MetaField meta, uint32_t doc, uint64_t number)
{
    FieldValue value = {.key = (int64_t)number};
    field_buffer_add(field_for(builder, &builder->root, &meta_schemas[meta]), doc, &value, 1);
}

static void add_dimension(SegmentBuilder *builder, uint32_t series, const FieldValues *values)
{
    FieldSchema schema = *values->field;
    schema.postings = POSTINGS_NONE;
    field_buffer_add(field_for(builder, &builder->runs, &schema), series, values->items,
                     values->len);
}

/* Series tend to come round in the order in which they first came, which spares the look-up. */
static uint32_t number_series(SegmentBuilder *builder, Str tsid)
{
    uint32_t next = builder->last_series + 1;
    bool follows =
        next < builder->tsids.count &&
        memcmp(builder->tsids.text.data + (size_t)next * TSID_LEN, tsid.ptr, TSID_LEN) == 0;
    return builder->last_series = follows ? next : term_table_add(&builder->tsids, tsid);
}

static void add_point(SegmentBuilder *builder, uint32_t doc, const Document *document)
{
    uint32_t series = number_series(builder, document->tsid);
    bool is_first = series == builder->runs.doc_count;
    if (is_first) {
        FieldValue tsid = {.term = document->tsid.ptr, .term_len = TSID_LEN};
        add_dimension(builder, builder->runs.doc_count++,
                      &(FieldValues){&meta_schemas[META_TSID], &tsid, 1});
    }
    buf_append(&builder->series_of, &series, sizeof series);
    for (size_t i = 0; i < document->field_count; i++) {
        const FieldValues *values = &document->fields[i];
        if (!values->field->dimension)
            add_fields(builder, &builder->root, doc, values, 1);
        else if (is_first && values->len > 0)
            add_dimension(builder, series, values);
    }
    if (document->residue.len > 0) {
        buf_append(&builder->with_residue, &doc, sizeof doc);
        source_writer_add(builder->source, document->residue);
    }
}

uint32_t segment_builder_add(SegmentBuilder *builder, const Document *document)
{
    uint32_t doc = builder->root.doc_count++;
    for (MetaField meta = META_SEQ_NO; meta <= META_VERSION; meta++)
        add_meta_number(builder, meta, doc, 0); /* Until the stamp comes. */
    if (document->tsid.len > 0) {
        add_point(builder, doc, document);
        return doc;
    }
    add_meta(builder, META_ID, doc, document->id.ptr ? document->id : STR(""));
    if (document->routing.len > 0)
        add_meta(builder, META_ROUTING, doc, document->routing);
    if (document->mark.owner) {
        add_meta_number(builder, META_SYNC_OWNER, doc, document->mark.owner);
        add_meta_number(builder, META_SYNC_FINGERPRINT, doc, document->mark.fingerprint);
    }
    add_fields(builder, &builder->root, doc, document->fields, document->field_count);
    add_nested(builder, document);
    source_writer_add(builder->source,
                      document->residue.len ? document->residue : document->source);
    return doc;
}

static int64_t *meta_keys(SegmentBuilder *builder, MetaField meta)
{
    return (int64_t *)builder->root.fields.items[meta]->keys.data;
}

void segment_builder_stamp(SegmentBuilder *builder, uint32_t doc, DocStamp stamp)
{
    meta_keys(builder, META_SEQ_NO)[doc] = stamp.seq_no;
    meta_keys(builder, META_PRIMARY_TERM)[doc] = stamp.primary_term;
    meta_keys(builder, META_VERSION)[doc] = stamp.version;
}

uint32_t segment_builder_doc_count(const SegmentBuilder *builder)
{
    return builder->root.doc_count;
}

size_t segment_builder_memory(const SegmentBuilder *builder)
{
    return (size_t)atomic_load_explicit(&builder->memory.used, memory_order_relaxed) +
           builder->root.fields.capacity * sizeof(FieldBuffer *) +
           source_writer_memory(builder->source);
}

static int compare_names(const void *a, const void *b)
{
    return str_compare((*(FieldBuffer *const *)a)->schema.name,
                       (*(FieldBuffer *const *)b)->schema.name);
}

static void write_fields(const LevelBuffer *level, SegmentOutput *output)
{
    FieldBuffer **sorted = memory_array(FieldBuffer *, level->fields.len + 1);
    size_t count = 0;
    VEC_FOR_EACH(field, &level->fields)
        if (*field)
            sorted[count++] = *field;
    qsort(sorted, count, sizeof(FieldBuffer *), compare_names);
    for (size_t i = 0; i < count; i++)
        field_buffer_write(sorted[i], &level->arrangement, output);
    free(sorted);
}

static void write_level(LevelBuffer *level, SegmentOutput *output)
{
    uint32_t parent_count = level->parent->doc_count;
    uint32_t *starts = memory_array(uint32_t, parent_count + 1);
    arrangement_free(&level->arrangement);
    level->arrangement =
        arrange_children(&level->parent->arrangement, (const uint32_t *)level->parents.data,
                         level->doc_count, starts);
    output_begin_level(output, level->schema, starts, parent_count);
    free(starts);
    write_fields(level, output);
}

static const FieldBuffer *field_named(const LevelBuffer *level, Str name)
{
    VEC_FOR_EACH(field, &level->fields)
        if (*field && str_equals((*field)->schema.name, name))
            return *field;
    return NULL;
}

static void sort_level(LevelBuffer *level, SegmentOrder order)
{
    const FieldBuffer *fields[ORDER_MAX_KEYS] = {0};
    for (size_t key = 0; key < order.len; key++)
        fields[key] = field_named(level, order.items[key].field);
    arrangement_free(&level->arrangement);
    level->arrangement = order.len ? arrange_by_order(order, fields, level->doc_count)
                                   : (Arrangement){.doc_count = level->doc_count};
}

static void write_documents(SegmentBuilder *builder, SegmentOutput *output)
{
    LevelBuffer *root = &builder->root;
    sort_level(root, builder->order);
    output_sources(output, builder->source, root->doc_count, builder->order,
                   root->arrangement.old_docs);
    write_fields(root, output);
    VEC_FOR_EACH(entry, &builder->levels)
        write_level(entry->value, output);
}

static void write_residues(SegmentBuilder *builder, SegmentOutput *output)
{
    const uint32_t *docs = (const uint32_t *)builder->with_residue.data;
    uint32_t count = (uint32_t)(builder->with_residue.len / sizeof *docs), *slots = NULL;
    if (count > 0) {
        size_t size = builder->root.doc_count * sizeof *slots;
        slots = memset(memory_alloc(size), 0xff, size);
        for (uint32_t slot = 0; slot < count; slot++)
            slots[builder->root.arrangement.new_docs[docs[slot]]] = slot;
    }
    output_sources(output, builder->source, count, series_order, slots);
    free(slots);
}

static void write_points(SegmentBuilder *builder, const int64_t *time_of, SegmentOutput *output)
{
    LevelBuffer *root = &builder->root, *runs = &builder->runs;
    sort_level(runs, (SegmentOrder){series_order.items, 1});
    const uint32_t *old_runs = runs->arrangement.old_docs;
    uint32_t *starts = memory_array(uint32_t, runs->doc_count + 1);
    KeyRange *times = memory_array(KeyRange, runs->doc_count);
    char(*tsids)[TSID_LEN] = memory_alloc(runs->doc_count * sizeof *tsids);
    for (uint32_t run = 0; run < runs->doc_count; run++)
        memcpy(tsids[run], term_table_get(&builder->tsids, old_runs ? old_runs[run] : run).ptr,
               TSID_LEN);
    arrangement_free(&root->arrangement);
    root->arrangement =
        arrange_points(&runs->arrangement, (const uint32_t *)builder->series_of.data, time_of,
                       root->doc_count, starts, times);
    output->is_series = true;
    write_residues(builder, output);
    write_fields(root, output);
    output_begin_runs(
        output,
        &(SeriesTable){.count = runs->doc_count, .starts = starts, .times = times, .tsids = tsids});
    write_fields(runs, output);
    free(starts);
    free(times);
    free(tsids);
}

static void settle_fields(const LevelBuffer *level)
{
    VEC_FOR_EACH(field, &level->fields)
        if (*field)
            field_buffer_settle(*field);
}

Segment *segment_builder_finish(SegmentBuilder *builder, const char *path, Error *err)
{
    settle_fields(&builder->root);
    settle_fields(&builder->runs);
    VEC_FOR_EACH(entry, &builder->levels)
        settle_fields(entry->value);
    uint32_t doc_count = builder->root.doc_count;
    bool is_series = builder->runs.doc_count > 0;
    const FieldBuffer *time =
        is_series ? field_named(&builder->root, STR(SERIES_TIME_FIELD)) : NULL;
    if (is_series && (!time || time->keys.len != doc_count * sizeof(int64_t) ||
                      time->regular_docs != doc_count ||
                      builder->series_of.len != doc_count * sizeof(uint32_t))) {
        error_set(err, ERR_INTERNAL, "a document of a time series lacks its series or its time");
        return NULL;
    }
    SegmentOutput output;
    if (!output_open(&output, path, doc_count, err))
        return NULL;
    if (is_series)
        write_points(builder, (const int64_t *)time->keys.data, &output);
    else
        write_documents(builder, &output);
    return output_finish(&output, err);
}

uint32_t *segment_builder_take_numbers(SegmentBuilder *builder)
{
    uint32_t *numbers = builder->root.arrangement.new_docs;
    builder->root.arrangement.new_docs = NULL;
    return numbers;
}
