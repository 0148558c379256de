/* Inside a mapping: the tree of objects and fields, all in the mapping's arena. */
#pragma once
#include "analysis/catalog.h"
#include "base/map.h"
#include "mapping/definition/templates.h"
#include "mapping/index_sort.h"
#include "mapping/nested.h"
#include "mapping/preaggregated.h"
#include "mapping/series/rules.h"
#include "mapping/types/type.h"
#include "json/source_filter.h"

typedef enum Dynamic { DYNAMIC_INHERIT, DYNAMIC_TRUE, DYNAMIC_FALSE, DYNAMIC_STRICT } Dynamic;

/* Indexed by Dynamic, up to a NULL. */
extern const char *const dynamic_names[];

/* With its length, this identifies a name of up to 16 bytes, and is a hash of a longer one. */
typedef struct NameKey {
    uint64_t head, tail;
} NameKey;

typedef struct MappingNode MappingNode;

typedef struct ChildSlot {
    NameKey key;
    size_t name_len;
    const MappingNode *node; /* NULL in a free slot. */
} ChildSlot;

typedef struct Passthrough {
    int priority;        /* The highest gives a name that several have. */
    bool has_dimensions; /* Its fields are dimensions without saying so. */
} Passthrough;

struct MappingNode {
    Field *field;          /* NULL for an object. */
    const Field *resolved; /* Of an alias: its target, under its own name. */
    Str name, path;
    /* An object's properties, or a field's multi-fields. Sorted by name once the tree is sealed. */
    VEC(MappingNode *) children;
    unsigned depth;
    bool is_multi_field;

    /* Objects only. */
    bool disabled;
    bool flat; /* `subobjects: false`: its children are all fields, whose names may have dots. */
    NestedObject *nested;     /* NULL for a plain one. */
    Passthrough *passthrough; /* NULL for a plain one. */
    Dynamic dynamic, effective_dynamic;
    ChildSlot *slots;
    unsigned slot_bits;
};

typedef struct DateFormatList {
    const DateFormat **items;
    size_t len;
} DateFormatList;

/* A root parameter that is printed only once it has been given. */
typedef struct Switch {
    bool on, given;
} Switch;

struct Mapping {
    _Atomic size_t references;
    Arena *arena;
    Settings settings;
    const AnalyzerCatalog *catalog;
    MappingNode root;
    StrMap nodes;       /* By path. */
    StrMap named_parts; /* Fields' named parts, and the short names of passthrough fields. */
    FieldList fields;   /* Sorted by name; without metadata fields. */
    VEC(const Field *) constants; /* Those that have their value. */
    Field meta_fields[FIRST_MAPPED_FIELD];
    Field ignored;    /* Names the fields of a document that had a value left out. */
    Field index_mode; /* A constant that no segment stores. */
    Field doc_count;
    uint32_t next_field_id, position_slots;
    Str json;

    Switch date_detection, numeric_detection;
    DateFormatList date_formats; /* `items` is NULL unless they were given. */
    DateFormatList detected_formats;
    DynamicTemplates templates;
    int64_t array_objects_limit;
    bool ignores_excess; /* New fields past the limit are left unmapped, and fail no document. */
    bool is_full;        /* It does so, and has reached the limit. */
    Str meta_json;
    bool routing_required;
    int64_t nested_count, nested_objects_limit;
    SegmentOrder order;
    SeriesRules series;
    SourceFilter source;
    bool stores_whole;             /* Whatever `source` leaves out; see source_options.c. */
    const struct Masking *masking; /* NULL unless it is masked: see mapping/mask.h. */
};

enum { FIELD_PATH_MAX = 4096, IGNORED_FIELD_ID = FIRST_MAPPED_FIELD, DOC_COUNT_FIELD_ID };

typedef enum Limits {
    LIMITS_UNCHECKED,
    LIMITS_REFUSE,
    LIMITS_DROP_EXCESS, /* Leaves out the fields past their limit; refuses any other breach. */
} Limits;

/* As mapping_merge, for the new fields of a document. */
Mapping *mapping_merge_discovered(const Mapping *base, const Json *update, Error *err);

/* Adds a `mappings` object to a mapping that is not sealed. Those fields that `base`, which may be
 * NULL, also has take their ids from it. */
bool tree_merge(Mapping *mapping, const Mapping *base, const Json *definition, Limits limits,
                Error *err);
/* Checks what spans fields, and builds the look-up tables. */
bool tree_seal(Mapping *mapping, Error *err);
/* Builds the table that object_slot reads. */
void tree_index_children(Arena *arena, MappingNode *object);
bool tree_resolve_aliases(Mapping *mapping, Error *err);
Str tree_print(const Mapping *mapping, Arena *arena);
bool tree_refuse_field_count(const Mapping *mapping, Error *err);

/* Reads whether an object is nested, and its `include_in_parent` or `include_in_root`. */
bool tree_merge_nesting(Mapping *mapping, MappingNode *object, bool existed, const Json *definition,
                        Error *err);
bool tree_merge_inclusion(MappingNode *object, bool existed, const Json *member, Error *err);
bool tree_check_nested_count(const Mapping *mapping, Error *err);
bool tree_seal_nested(Mapping *mapping, Error *err);
bool tree_seal_index_sort(Mapping *mapping, Error *err);

bool tree_merge_source_options(Mapping *mapping, bool existed, const Json *options, Error *err);
void tree_print_source_options(const Mapping *mapping, JsonWriter *out);

/* Reads whether an object is a passthrough one, and its options. */
bool tree_merge_passthrough(Mapping *mapping, MappingNode *object, bool existed,
                            const Json *definition, Error *err);
/* Makes a new field a dimension if its parent says so. */
void passthrough_adopt(const MappingNode *parent, Field *field);
bool tree_seal_passthrough(Mapping *mapping, Error *err);

/* Refuses a name that is blank, or has a blank part between dots. Drops any trailing dots. */
bool field_name_check(Str *name, Error *err);
bool field_name_refuse_length(Str name, Error *err);
/* Whether the name is one that Elasticsearch or Trawl keeps for metadata. */
bool field_name_is_reserved(Str name);

NameKey name_key_of_long(Str name);

static inline NameKey name_key(Str name)
{
    NameKey key = {0};
    if (name.len > 16)
        return name_key_of_long(name);
    if (name.len >= 8) {
        memcpy(&key.head, name.ptr, 8);
        memcpy(&key.tail, name.ptr + name.len - 8, 8);
    } else if (name.len >= 4) {
        uint32_t head, tail;
        memcpy(&head, name.ptr, 4);
        memcpy(&tail, name.ptr + name.len - 4, 4);
        key = (NameKey){head, tail};
    } else if (name.len) {
        const uint8_t *bytes = (const uint8_t *)name.ptr;
        key.head =
            bytes[0] | (unsigned)bytes[name.len / 2] << 8 | (unsigned)bytes[name.len - 1] << 16;
    }
    return key;
}

/* The slot of an object's property, or the free one where it would go. */
static inline ChildSlot *object_slot(const MappingNode *object, Str name)
{
    NameKey key = name_key(name);
    uint64_t hash =
        (key.head * 0x9e3779b97f4a7c15ULL + key.tail + name.len) * 0xff51afd7ed558ccdULL;
    size_t mask = ((size_t)1 << object->slot_bits) - 1;
    for (size_t at = hash >> (64 - object->slot_bits);; at = (at + 1) & mask) {
        ChildSlot *slot = &object->slots[at];
        if (LIKELY(slot->key.head == key.head && slot->key.tail == key.tail &&
                   slot->name_len == name.len)) {
            if (name.len <= 16 || str_equals(slot->node->name, name))
                return slot;
        } else if (!slot->node) {
            return slot;
        }
    }
}
