#include "rest/documents/routes.h"
#include "rest/documents/handlers.h"

#define WRITE_PARAMS "refresh routing timeout wait_for_active_shards "
#define CONDITION_PARAMS "version version_type if_seq_no if_primary_term "
#define TARGET_PARAMS "require_alias include_source_on_error "
#define INGEST_PARAMS TARGET_PARAMS "pipeline require_data_stream "
#define INDEX_PARAMS WRITE_PARAMS CONDITION_PARAMS INGEST_PARAMS "op_type"
#define UPDATE_PARAMS \
    WRITE_PARAMS CONDITION_PARAMS TARGET_PARAMS "retry_on_conflict " REST_SOURCE_PARAMS
#define BULK_PARAMS WRITE_PARAMS INGEST_PARAMS "list_executed_pipelines " REST_SOURCE_PARAMS
#define READ_PARAMS "preference realtime refresh routing " REST_SOURCE_PARAMS

enum { PUT_OR_POST = HTTP_PUT | HTTP_POST };

ROUTE_LIST(document_routes,
           {PUT_OR_POST, "/{index}/_doc/{id}", handle_index_document, BODY_REQUIRED, INDEX_PARAMS,
            NEED_CREATE_DOC},
           {HTTP_POST, "/{index}/_doc", handle_index_document, BODY_REQUIRED, INDEX_PARAMS,
            NEED_CREATE_DOC},
           {PUT_OR_POST, "/{index}/_create/{id}", handle_create_document, BODY_REQUIRED,
            INDEX_PARAMS, NEED_CREATE_DOC},
           {HTTP_POST, "/{index}/_update/{id}", handle_update_document, BODY_OPTIONAL,
            UPDATE_PARAMS, NEED_UPDATE_DOC},
           {HTTP_DELETE, "/{index}/_doc/{id}", handle_delete_document, BODY_NONE,
            WRITE_PARAMS CONDITION_PARAMS, NEED_DELETE_DOC},
           {PUT_OR_POST, "/_bulk", handle_bulk, BODY_REQUIRED, BULK_PARAMS, NEED_WRITE_ITEMS},
           {PUT_OR_POST, "/{index}/_bulk", handle_bulk, BODY_REQUIRED, BULK_PARAMS,
            NEED_WRITE_ITEMS},
           {HTTP_GET | HTTP_HEAD, "/{index}/_doc/{id}", handle_get_document, BODY_NONE,
            READ_PARAMS " stored_fields version version_type", NEED_READ},
           {HTTP_GET | HTTP_HEAD, "/{index}/_source/{id}", handle_get_source, BODY_NONE,
            READ_PARAMS " version version_type", NEED_READ},
           {HTTP_GET | HTTP_POST, "/_mget", handle_mget, BODY_REQUIRED,
            READ_PARAMS " stored_fields", NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_mget", handle_mget, BODY_REQUIRED,
            READ_PARAMS " stored_fields", NEED_READ});
