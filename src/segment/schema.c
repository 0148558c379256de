#include "segment/schema.h"

const FieldSchema meta_schemas[FIRST_MAPPED_FIELD] = {
    {STR_INIT("_id"), META_ID, COLUMN_ORDINAL, POSTINGS_DOCS, .omit_norms = true},
    {STR_INIT("_routing"), META_ROUTING, COLUMN_ORDINAL, POSTINGS_DOCS, .omit_norms = true},
    {STR_INIT("_seq_no"), META_SEQ_NO, COLUMN_LONG, POSTINGS_NONE, .omit_norms = true},
    {STR_INIT("_primary_term"), META_PRIMARY_TERM, COLUMN_LONG, POSTINGS_NONE, .omit_norms = true},
    {STR_INIT("_version"), META_VERSION, COLUMN_LONG, POSTINGS_NONE, .omit_norms = true},
    {STR_INIT("_tsid"), META_TSID, COLUMN_ORDINAL, POSTINGS_NONE, .omit_norms = true,
     .dimension = true},
    {STR_INIT("_sync_owner"), META_SYNC_OWNER, COLUMN_LONG, POSTINGS_NONE, .omit_norms = true},
    {STR_INIT("_sync_fingerprint"), META_SYNC_FINGERPRINT, COLUMN_LONG, POSTINGS_NONE,
     .omit_norms = true},
};
