#include "segment/build/builder.h"
#include "base/memory.h"
#include "segment/build/field_buffer.h"

struct SegmentBuilder {
    Budget memory;
    uint32_t doc_count;
    SourceWriter *source;
    VEC(FieldBuffer *) fields; /* By schema id; NULL for those not seen. */
};

SegmentBuilder *segment_builder_create(SourceCodec *codec)
{
    SegmentBuilder *builder = memory_new(SegmentBuilder);
    budget_init(&builder->memory, "write buffer", INT64_MAX, NULL);
    builder->source = source_writer_create(codec, NULL);
    return builder;
}

void segment_builder_free(SegmentBuilder *builder)
{
    if (!builder)
        return;
    VEC_FOR_EACH(field, &builder->fields)
        if (*field)
            field_buffer_free(*field);
    free(builder->fields.items);
    source_writer_free(builder->source);
    free(builder);
}

static inline FieldBuffer *field_for(SegmentBuilder *builder, const FieldSchema *schema)
{
    while (UNLIKELY(schema->id >= builder->fields.len))
        vec_push(NULL, &builder->fields, NULL);
    FieldBuffer **field = &builder->fields.items[schema->id];
    if (UNLIKELY(!*field))
        *field = field_buffer_create(schema, &builder->memory);
    return *field;
}

static void add_meta(SegmentBuilder *builder, MetaField meta, uint32_t doc, Str term)
{
    FieldValue value = {.term = term.ptr, .term_len = (uint32_t)term.len};
    field_buffer_add(field_for(builder, &meta_schemas[meta]), doc, &value, 1);
}

uint32_t segment_builder_add(SegmentBuilder *builder, const Document *document)
{
    uint32_t doc = builder->doc_count++;
    add_meta(builder, META_ID, doc, document->id.ptr ? document->id : STR(""));
    if (document->routing.len > 0)
        add_meta(builder, META_ROUTING, doc, document->routing);
    for (MetaField meta = META_SEQ_NO; meta <= META_VERSION; meta++)
        add_meta(builder, meta, doc, STR_NONE); /* A zero, until the stamp comes. */
    for (size_t i = 0; i < document->field_count; i++) {
        const FieldValues *values = &document->fields[i];
        if (values->len > 0)
            field_buffer_add(field_for(builder, values->field), doc, values->items, values->len);
    }
    source_writer_add(builder->source, document->source);
    return doc;
}

static int64_t *meta_keys(SegmentBuilder *builder, MetaField meta)
{
    return (int64_t *)builder->fields.items[meta]->keys.data;
}

void segment_builder_stamp(SegmentBuilder *builder, uint32_t doc, DocStamp stamp)
{
    meta_keys(builder, META_SEQ_NO)[doc] = stamp.seq_no;
    meta_keys(builder, META_PRIMARY_TERM)[doc] = stamp.primary_term;
    meta_keys(builder, META_VERSION)[doc] = stamp.version;
}

uint32_t segment_builder_doc_count(const SegmentBuilder *builder)
{
    return builder->doc_count;
}

size_t segment_builder_memory(const SegmentBuilder *builder)
{
    return (size_t)atomic_load_explicit(&builder->memory.used, memory_order_relaxed) +
           builder->fields.capacity * sizeof(FieldBuffer *) + source_writer_memory(builder->source);
}

static int compare_names(const void *a, const void *b)
{
    return str_compare((*(FieldBuffer *const *)a)->schema.name,
                       (*(FieldBuffer *const *)b)->schema.name);
}

Segment *segment_builder_finish(SegmentBuilder *builder, const char *path, Error *err)
{
    SegmentOutput output;
    if (!output_open(&output, path, builder->doc_count, err))
        return NULL;
    source_writer_finish(builder->source, output.file, &output.directory);

    FieldBuffer **sorted = memory_array(FieldBuffer *, builder->fields.len);
    size_t count = 0;
    VEC_FOR_EACH(field, &builder->fields)
        if (*field)
            sorted[count++] = *field;
    qsort(sorted, count, sizeof(FieldBuffer *), compare_names);
    for (size_t i = 0; i < count; i++)
        field_buffer_write(sorted[i], &output);
    free(sorted);
    return output_finish(&output, err);
}
