/* `trawl migrate` plans everything from what both ends say, and only then writes to the target. */
#pragma once
#include "base/map.h"
#include "cli/migrate/logbook.h"
#include "cli/migrate/shape.h"

/* In the order in which they are stored, which puts each after what it may need. */
typedef enum ItemKind {
    ITEM_SCRIPT,
    ITEM_PIPELINE,
    ITEM_POLICY,
    ITEM_COMPONENT,
    ITEM_INDEX_TEMPLATE,
    ITEM_LEGACY_TEMPLATE,
    ITEM_KIND_COUNT,
} ItemKind;

typedef enum Fate { FATE_LEFT_OUT, FATE_COPIED, FATE_ON_TARGET } Fate;

/* A definition that is not an index's. */
typedef struct Item {
    Str name;
    const Json *body; /* As the source has it, */
    const Json *kept; /* and as the target gets it. */
    bool is_built_in;
    bool is_wanted; /* A built-in one is, only if something that is copied names it. */
    bool is_planned;
    Fate fate;
} Item;

typedef struct IndexPlan {
    Str name;
    const Json *settings, *mappings, *aliases; /* Those that the target takes. */
    bool asks_for_vectors;
    int64_t page_limit;
    Census census; /* Of the source, at the start. */
    IndexLog log;
    bool exists; /* On the target, from an earlier run. */
    bool backs_stream;
} IndexPlan;

typedef VEC(IndexPlan *) IndexPlans;

typedef struct StreamPlan {
    Str name;
    IndexPlans indices;    /* The write index is last. */
    const Json *lifecycle; /* NULL for none. */
    const Json *settings, *mappings, *aliases;
    bool exists;
} StreamPlan;

typedef struct Migration {
    const Arguments *arguments;
    Arena *arena;
    Endpoint *source, *target;
    VEC(Str) patterns;
    bool is_dry, finishes_anyway;
    int64_t workers, page_size, slice_size;
    bool source_hides_vectors;

    StrMap items[ITEM_KIND_COUNT]; /* Of Item, by name. */
    IndexPlans indices;
    VEC(StreamPlan) streams;
    const Json *target_names; /* What `_resolve/index` says there. */
    StrMap verdicts;          /* The target's refusals, by a hash of the question. */
    size_t obstacles;         /* What was listed as not to be copied. */
} Migration;

/* findings.c. `subject` is such as `index [books]`. */
Str subject_of(Migration *migration, const char *kind, Str name);
void list_obstacle(Migration *migration, Str subject, const char *format, ...) PRINTF_LIKE(3, 4);
void list_note(Migration *migration, Str subject, const char *format, ...) PRINTF_LIKE(3, 4);

typedef struct Question {
    Str subject;
    Str path;               /* Under `_migration/try`. */
    const Json *components; /* May be NULL. */
    bool is_all_or_nothing;
} Question;

/* Lists what the target refuses of a definition. `kept` is the rest, or NULL if none will do. */
bool ask_target(Migration *migration, Question question, const Json *definition, const Json **kept,
                Error *err);

/* dialect.c: the settings, mappings and aliases of an index or a template, with flat settings, and
 * without what only describes the source's own state. */
const Json *portable_recipe(Migration *migration, Str subject, const Json *recipe, Error *err);
const Json *portable_template(Migration *migration, Str subject, const Json *template, Error *err);

/* items.c */
bool items_read(Migration *migration, Error *err);
/* Brings in a built-in definition, and those that it needs. */
void items_want(Migration *migration, ItemKind kind, Str name);
void items_want_for_settings(Migration *migration, const Json *settings);
/* Decides on those that are wanted, and that no earlier call has seen. */
bool items_plan(Migration *migration, Error *err);
bool items_store(Migration *migration, Error *err);

/* survey.c: makes the whole plan, and writes nothing to the target. */
bool migration_plan(Migration *migration, Error *err);
/* plan_index.c. `plan` is NULL if the index is left out. */
bool index_plan(Migration *migration, Str name, IndexPlan **plan, Error *err);
/* Those of `aliases` that would alter nothing that the target has of its own. */
bool keep_free_aliases(Migration *migration, Str subject, const Json **aliases, Error *err);
/* The target's entry of that name under `indices`, `aliases` or `data_streams`, or NULL. */
const Json *target_entry(const Migration *migration, const char *list, Str name);
bool target_uuid(Migration *migration, Str index, Str *uuid, Error *err);
/* Whether a name is free on the target, or is an alias or a stream of migrated indices alone. */
bool target_name_is_ours(Migration *migration, Str name, bool *is_ours, Error *err);

/* install.c */
bool indices_create(Migration *migration, Error *err);
/* copy.c */
bool documents_copy(Migration *migration, Error *err);
/* install.c: compares the counts, and gives the indices that pass what was held back. */
bool indices_finish(Migration *migration, Error *err);
