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
};

SegmentBuilder *segment_builder_create(SourceCodec *codec)
{
    SegmentBuilder *builder = memory_new(SegmentBuilder);
    budget_init(&builder->memory, "write buffer", INT64_MAX, NULL);
    builder->source = source_writer_create(codec, NULL);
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

uint32_t segment_builder_add(SegmentBuilder *builder, const Document *document)
{
    uint32_t doc = builder->root.doc_count++;
    add_meta(builder, META_ID, doc, document->id.ptr ? document->id : STR(""));
    if (document->routing.len > 0)
        add_meta(builder, META_ROUTING, doc, document->routing);
    for (MetaField meta = META_SEQ_NO; meta <= META_VERSION; meta++)
        add_meta(builder, meta, doc, STR_NONE); /* A zero, until the stamp comes. */
    add_fields(builder, &builder->root, doc, document->fields, document->field_count);
    add_nested(builder, document);
    source_writer_add(builder->source, document->source);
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

static Arrangement arrange_root(const SegmentBuilder *builder)
{
    const LevelBuffer *root = &builder->root;
    if (builder->order.len == 0)
        return (Arrangement){.doc_count = root->doc_count};
    const FieldBuffer *fields[ORDER_MAX_KEYS] = {0};
    for (size_t key = 0; key < builder->order.len; key++)
        VEC_FOR_EACH(field, &root->fields)
            if (*field && str_equals((*field)->schema.name, builder->order.items[key].field))
                fields[key] = *field;
    return arrange_by_order(builder->order, fields, root->doc_count);
}

Segment *segment_builder_finish(SegmentBuilder *builder, const char *path, Error *err)
{
    LevelBuffer *root = &builder->root;
    SegmentOutput output;
    if (!output_open(&output, path, root->doc_count, err))
        return NULL;
    arrangement_free(&root->arrangement);
    root->arrangement = arrange_root(builder);
    source_writer_finish(builder->source, output.file, &output.directory);
    output_order(&output, builder->order, root->arrangement.old_docs);
    write_fields(root, &output);
    VEC_FOR_EACH(entry, &builder->levels)
        write_level(entry->value, &output);
    return output_finish(&output, err);
}

uint32_t *segment_builder_take_numbers(SegmentBuilder *builder)
{
    uint32_t *numbers = builder->root.arrangement.new_docs;
    builder->root.arrangement.new_docs = NULL;
    return numbers;
}
