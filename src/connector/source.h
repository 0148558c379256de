/* Where a connector's documents come from. Each kind has a file under sources/ and a row in
 * registry.c.
 *
 * A sync lists the source in batches, and asks for a document only if its evidence has changed. No
 * call is made with a CPU slot held, so any may wait; each must notice a cancelled task within
 * about a second. ERR_UNAVAILABLE says that trying again later may help. No error holds a secret.
 */
#pragma once
#include "base/map.h"
#include "base/settings.h"
#include "base/task.h"
#include "json/writer.h"

/* The one reader of a document that no one may see. An empty list would show it to all. */
#define ACCESS_NOBODY "_nobody"

typedef enum SourceOptionType {
    OPTION_TEXT,
    OPTION_INTEGER,
    OPTION_BOOL,
    OPTION_LIST,
} SourceOptionType;

/* One field of a connector's `configuration`. */
typedef struct SourceOption {
    const char *name, *label;
    SourceOptionType type;
    const char *fallback; /* As JSON; NULL for none. */
    bool required, sensitive;
} SourceOption;

typedef struct SourceSetup {
    /* An object of checked values by name, with defaults filled in and secrets in the clear. A
     * list is an array of strings. */
    const Json *values;
    const Json *advanced_rules; /* NULL for none. A source refuses what it does not understand. */
    const Settings *node_settings;
    /* If there are any, they alone say whether a document has changed. Paths may be dotted. */
    StrList change_fields;
    bool expects_changes;    /* Most documents will be read, so listing may as well bring them. */
    bool reduces_whitespace; /* In extracted text. */
    Str cursor;    /* JSON from an earlier sync: list only what changed since. Or empty. */
    uint64_t seed; /* For hashing evidence. */
    Task *task;
} SourceSetup;

typedef struct SourceItem {
    Str id;
    /* A hash of what cannot stay the same when the content or the permissions change. */
    uint64_t evidence;
    bool unsure;             /* It may yet change without its evidence, so it gets no mark. */
    int64_t modified_millis; /* 0 if unknown. */
    const char *problem;     /* Why it is known to be unreadable, or NULL. */
    void *own;               /* The source's. */
} SourceItem;

/* At most about this much, but for one large item. */
enum { SOURCE_BATCH_ITEMS = 2048, SOURCE_BATCH_BYTES = 2 * 1024 * 1024 };

typedef struct SourceBatch {
    Arena *arena; /* The caller's, which holds the items. It may outlive later batches. */
    SourceItem *items;
    size_t len;
    bool last;
    /* Set with `last`. What the next incremental sync starts from, or empty. */
    Str cursor;
    /* A part of the source that could not be listed, and why. Such a sync deletes nothing. */
    Str gap, gap_reason;
} SourceBatch;

/* Takes the document `id` of the access-control index. */
typedef bool (*IdentitySink)(void *context, Str id, Str identity_json, StrList grants, Error *err);

typedef struct SourceType {
    const char *name; /* The `service_type`. */
    const SourceOption *options;
    size_t option_count;
    /* Space-separated names of options that tune or select, but shape no document. A change of any
     * other, secrets aside, has every document ingested again. */
    const char *neutral_options;
    /* Space-separated fields that are text, even if the first value to come looks like a date. */
    const char *text_fields;
    bool
        hashes_change_fields; /* Its evidence follows `change_fields`. Else the sync hashes them. */
    int readers;              /* How many `read` calls at once pay off; 0 for one a core. */

    /* Connects, and checks the configuration. Freeing `arena` closes it. NULL on failure. */
    void *(*open)(const SourceSetup *setup, Arena *arena, Error *err);
    /* Optional. For each field whose first value could give it too narrow a mapping, the JSON of a
     * value that would not, as a `const char *`. */
    StrMap (*samples)(void *source, Arena *arena);
    /* The next items, which may be none. It may run while other threads work on earlier batches,
     * through the three calls below. */
    bool (*list)(void *source, SourceBatch *batch, Error *err);
    /* Optional. Gets ready, in one go, to describe and read these items of one batch. It sets the
     * `problem` of one that has gone. Calls do not overlap. */
    bool (*gather)(void *source, SourceItem *const *items, size_t count, Arena *arena, Error *err);
    /* Writes the members that need no download into an open object, `_allow_access_control` among
     * them, but not `id` or `_timestamp`. Sync rules and change fields see these. From any thread.
     * An item that `list` gave a problem is not gathered, but is described for its permissions. */
    bool (*describe)(void *source, const SourceItem *item, Arena *scratch, JsonWriter *out,
                     Error *err);
    /* Optional. Downloads and extracts the other members. From any thread. */
    bool (*read)(void *source, const SourceItem *item, Arena *scratch, JsonWriter *out, Error *err);
    /* Optional. How much `read` will download, which it holds in memory. */
    size_t (*download_bytes)(const SourceItem *item);
    /* Optional. Everyone who may be named in `_allow_access_control`, with what names them there.
     */
    bool (*identities)(void *source, IdentitySink sink, void *context, Error *err);
} SourceType;

/* NULL when Trawl has no such source. */
const SourceType *source_type_find(Str name);
const SourceType *const *source_types(size_t *count);
