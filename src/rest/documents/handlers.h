#pragma once
#include "rest/call.h"

bool handle_index_document(RestCall *call, Error *err);
bool handle_create_document(RestCall *call, Error *err);
bool handle_update_document(RestCall *call, Error *err);
bool handle_delete_document(RestCall *call, Error *err);
bool handle_bulk(RestCall *call, Error *err);
bool handle_get_document(RestCall *call, Error *err);
bool handle_get_source(RestCall *call, Error *err);
bool handle_mget(RestCall *call, Error *err);
