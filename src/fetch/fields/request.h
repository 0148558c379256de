/* An item of `fields` or `docvalue_fields`. */
#pragma once
#include "base/vec.h"
#include "json/json.h"

typedef struct FieldRequest {
    Str pattern;
    Str format; /* Empty for the field's own. */
    bool include_unmapped;
} FieldRequest;

typedef VEC(FieldRequest) FieldRequests;

/* Appends the items of the array `list`. */
bool field_requests_read(Arena *arena, const Json *list, FieldRequests *requests, Error *err);
/* Says, in front of the error's reason, which field was being fetched. Returns false. */
bool field_request_blame(const FieldRequest *request, Str name, Error *err);
