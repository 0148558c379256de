/* What a segment stores for a field, and a document as the builder takes it. */
#pragma once
#include "base/str.h"

/* Every field has a column, which also answers whether a document has the field. */
typedef enum ColumnKind {
    COLUMN_LONG,    /* The key is the value. */
    COLUMN_DOUBLE,  /* The key is key_from_double(value). */
    COLUMN_FLOAT,   /* The same, of a value that a float holds exactly. */
    COLUMN_ORDINAL, /* The key is the ordinal of a term. A document's values are distinct. */
    COLUMN_NORM,    /* Of text: the field's length, as norm_encode gives it; one per document. */
} ColumnKind;

typedef enum PostingsDetail {
    POSTINGS_NONE,
    POSTINGS_DOCS,
    POSTINGS_FREQS,
    POSTINGS_POSITIONS,
} PostingsDetail;

typedef struct FieldSchema {
    Str name;
    /* Small, dense and never reused within an index while the process runs. It is not stored. */
    uint32_t id;
    ColumnKind column;
    /* On a long column, POSTINGS_DOCS asks for a value index, which a segment builds if it pays. */
    PostingsDetail postings;
    bool omit_norms; /* Every document counts as one token long. */
    /* With POSTINGS_FREQS: a token's `key`, from 1, is its frequency. Of repeats the least counts.
     */
    bool keyed_freqs;
    /* Points of equal `tsid` have equal values here, so only one point's need be read and kept.
     * Not for text. A time series keeps no postings for it, and no value index for any number. */
    bool dimension;
} FieldSchema;

/* The builder adds these fields itself. Mappings number theirs from FIRST_MAPPED_FIELD. */
typedef enum MetaField {
    META_ID,
    META_ROUTING,
    META_SEQ_NO,
    META_PRIMARY_TERM,
    META_VERSION,
    META_TSID,       /* Only in a time series, which has no META_ID. */
    META_SYNC_OWNER, /* These two hold a SyncMark, and no request can name them. */
    META_SYNC_FINGERPRINT,
    FIRST_MAPPED_FIELD,
} MetaField;

extern const FieldSchema meta_schemas[FIRST_MAPPED_FIELD];

enum { TERM_MAX_BYTES = 32766 };

/* A value of a number column (`key`), or a term of any other. A text token has a `position`, which
 * never descends within a field. A boolean gives both a key and a term. See also token_run.h. */
typedef struct FieldValue {
    const char *term; /* NULL for none. In a norm column, that marks text without tokens. */
    uint32_t term_len;
    uint32_t position;
    int64_t key;
} FieldValue;

typedef struct FieldValues {
    const FieldSchema *field;
    const FieldValue *items;
    size_t len;
} FieldValues;

/* A nested path. `parent` is the nearest one above it, and empty under the root. */
typedef struct LevelSchema {
    Str path, parent;
} LevelSchema;

typedef struct NestedDocument {
    const LevelSchema *level;
    const FieldValues *fields;
    size_t field_count;
} NestedDocument;

/* What a connector stores with a document, in the same write but outside its source. Any other
 * write of that id leaves it without one. */
typedef struct SyncMark {
    uint64_t owner;       /* 0 for no mark. */
    uint64_t fingerprint; /* 0 matches nothing. */
} SyncMark;

typedef struct Document {
    Str id;
    Str routing; /* Empty for none. */
    Str source;
    SyncMark mark;
    /* A field may stand more than once, as under an array of objects. */
    const FieldValues *fields;
    size_t field_count;
    /* Each belongs to the latest one before it of its level's parent. */
    const NestedDocument *nested;
    size_t nested_count;

    /* Set in all documents of a time series and in no others; nothing else tells a shard what it
     * holds. `id` is then series_id_print's, `fields` has exactly one value of SERIES_TIME_FIELD,
     * and there is no routing and nothing nested. The builder adds the field `_tsid` itself. */
    Str tsid;
    /* Stored in place of `source`, which only the log then keeps: always in a time series, where it
     * is usually empty, and elsewhere if it is not empty. */
    Str residue;
} Document;

/* What a shard decides about a write. */
typedef struct DocStamp {
    int64_t seq_no;
    int64_t primary_term;
    int64_t version;
} DocStamp;
