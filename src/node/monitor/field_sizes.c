#include "node/monitor/field_sizes.h"
#include "segment/fielddata.h"

static int64_t completion_bytes(const Segment *segment, Str name)
{
    const SegmentField *stored = segment_field(segment, name);
    const Terms *terms = stored ? stored->terms : NULL;
    return terms ? (int64_t)(terms->stored_bytes + terms->postings_bytes) : 0;
}

void field_sizes_measure(const Mapping *mapping, const View *view, Arena *arena,
                         FieldSizes sizes[SIZE_KINDS])
{
    FieldList fields = mapping_match_fields(mapping, STR("*"), arena);
    for (size_t i = 0; i < fields.len; i++) {
        const Field *field = fields.items[i];
        /* Field data stays after the mapping has turned it off. */
        if (!(field->completion || field->analyzer) || !str_equals(field->path, field->schema.name))
            continue;
        FieldSize size = {field->path, 0};
        VEC_FOR_EACH(segment, view)
            size.bytes += (field->completion ? completion_bytes : fielddata_bytes)(segment->segment,
                                                                                   size.name);
        if (size.bytes)
            vec_push(arena, &sizes[field->completion ? SIZE_OF_COMPLETION : SIZE_OF_FIELDDATA],
                     size);
    }
}

int64_t field_sizes_add(StrMap *totals, const FieldSizes *sizes, Arena *arena)
{
    int64_t sum = 0;
    VEC_FOR_EACH(size, sizes) {
        StrMapEntry *entry = str_map_entry(arena, totals, size->name);
        if (!entry->value)
            entry->value = arena_new(arena, int64_t);
        *(int64_t *)entry->value += size->bytes;
        sum += size->bytes;
    }
    return sum;
}
