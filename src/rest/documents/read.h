/* What get, `_source` and mget share: their options, and a document as a reply shows it. */
#pragma once
#include "node/read/get.h"
#include "rest/call.h"

typedef struct ReadOptions {
    GetRequest request;
    StrList stored_fields;
    SourceFilter filter;
    bool has_filter;
} ReadOptions;

bool read_options_from_params(ReadOptions *options, const RestCall *call, Error *err);
/* Whether the reply is to show the source. */
bool read_options_want_source(const ReadOptions *options);
/* Completes the request, as read_document does. */
void read_options_set_flags(ReadOptions *options, bool with_source);
bool read_document(Getter *getter, ReadOptions *options, bool with_source, StoredDoc *doc,
                   Error *err);
/* One object, for a document that may be missing. */
bool write_document(JsonWriter *out, const Getter *getter, const ReadOptions *options,
                    const StoredDoc *doc, Arena *scratch, Error *err);
/* `_index`, `_id`, `routing`, `version` or `version_type` in a body. Refuses any other member. */
bool read_address_member(const Json *member, const char *api, GetRequest *request, Error *err);
/* The object that stands for one document among several. */
void write_read_failure(JsonWriter *out, const GetRequest *request, const Error *err);
