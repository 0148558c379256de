/* A failure as a value. Its kind decides the `type` and the HTTP status that a client sees. */
#pragma once
#include "base/str.h"

#define ERROR_KINDS(X)                                                         \
    X(ERR_NONE, "", 200)                                                       \
    X(ERR_ILLEGAL_ARGUMENT, "illegal_argument_exception", 400)                 \
    X(ERR_VALIDATION, "action_request_validation_exception", 400)              \
    X(ERR_PARSE, "parse_exception", 400)                                       \
    X(ERR_PARSING, "parsing_exception", 400)                                   \
    X(ERR_CONTENT_PARSE, "x_content_parse_exception", 400)                     \
    X(ERR_NUMBER_FORMAT, "number_format_exception", 400)                       \
    X(ERR_MEDIA_TYPE, "media_type_header_exception", 400)                      \
    X(ERR_STATUS, "status_exception", 400)                                     \
    X(ERR_UNAUTHORIZED, "security_exception", 401)                             \
    X(ERR_FORBIDDEN, "security_exception", 403)                                \
    X(ERR_NOT_ACCEPTABLE, "media_type_header_exception", 406)                  \
    X(ERR_TOO_LARGE, "content_too_long_exception", 413)                        \
    X(ERR_NOT_FOUND, "resource_not_found_exception", 404)                      \
    X(ERR_ALREADY_EXISTS, "resource_already_exists_exception", 400)            \
    X(ERR_MAPPER_PARSING, "mapper_parsing_exception", 400)                     \
    X(ERR_DOCUMENT_PARSING, "document_parsing_exception", 400)                 \
    X(ERR_TIMESTAMP, "timestamp_error", 400)                                   \
    X(ERR_STRICT_MAPPING, "strict_dynamic_mapping_exception", 400)             \
    X(ERR_INDEX_NOT_FOUND, "index_not_found_exception", 404)                   \
    X(ERR_SHARD_NOT_FOUND, "shard_not_found_exception", 404)                   \
    X(ERR_NO_SUCH_REMOTE, "no_such_remote_cluster_exception", 404)             \
    X(ERR_INVALID_INDEX_NAME, "invalid_index_name_exception", 400)             \
    X(ERR_INDEX_CLOSED, "index_closed_exception", 400)                         \
    X(ERR_BLOCKED, "cluster_block_exception", 403)                             \
    X(ERR_INVALID_ALIAS_NAME, "invalid_alias_name_exception", 400)             \
    X(ERR_ALIASES_NOT_FOUND, "aliases_not_found_exception", 404)               \
    X(ERR_INVALID_TEMPLATE, "invalid_index_template_exception", 400)           \
    X(ERR_TEMPLATE_MISSING, "index_template_missing_exception", 404)           \
    X(ERR_VERSION_CONFLICT, "version_conflict_engine_exception", 409)          \
    X(ERR_DOCUMENT_MISSING, "document_missing_exception", 404)                 \
    X(ERR_SOURCE_MISSING, "document_source_missing_exception", 400)            \
    X(ERR_ROUTING_MISSING, "routing_missing_exception", 400)                   \
    X(ERR_QUERY_SHARD, "query_shard_exception", 400)                           \
    X(ERR_TOO_MANY_CLAUSES, "too_many_nested_clauses", 400)                    \
    X(ERR_SCRIPT, "script_exception", 400)                                     \
    X(ERR_FAIL_PROCESSOR, "fail_processor_exception", 500)                     \
    X(ERR_PIPELINE_CYCLE, "graph_structure_exception", 500)                    \
    X(ERR_RUNTIME, "runtime_exception", 400)                                   \
    X(ERR_NULL_POINTER, "null_pointer_exception", 400)                         \
    X(ERR_CLASS_CAST, "class_cast_exception", 400)                             \
    X(ERR_ARITHMETIC, "arithmetic_exception", 400)                             \
    X(ERR_OUT_OF_BOUNDS, "index_out_of_bounds_exception", 400)                 \
    X(ERR_DATE_TIME, "date_time_exception", 400)                               \
    X(ERR_DOWNSAMPLED, "unsupported_aggregation_on_downsampled_index", 400)    \
    X(ERR_TOO_MANY_BUCKETS, "too_many_buckets_exception", 400)                 \
    X(ERR_CONTEXT_MISSING, "search_context_missing_exception", 404)            \
    X(ERR_REPOSITORY_MISSING, "repository_missing_exception", 404)             \
    X(ERR_REPOSITORY, "repository_exception", 500)                             \
    X(ERR_REPOSITORY_CHECK, "repository_verification_exception", 500)          \
    X(ERR_SNAPSHOT_MISSING, "snapshot_missing_exception", 404)                 \
    X(ERR_INVALID_SNAPSHOT_NAME, "invalid_snapshot_name_exception", 400)       \
    X(ERR_SNAPSHOT_NAME_IN_USE, "snapshot_name_already_in_use_exception", 400) \
    X(ERR_CONCURRENT_SNAPSHOT, "concurrent_snapshot_execution_exception", 503) \
    X(ERR_SNAPSHOT_RESTORE, "snapshot_restore_exception", 500)                 \
    X(ERR_CANCELLED, "task_cancelled_exception", 400)                          \
    X(ERR_TIMEOUT, "timeout_exception", 504)                                   \
    X(ERR_BREAKER, "circuit_breaking_exception", 429)                          \
    X(ERR_REJECTED, "es_rejected_execution_exception", 429)                    \
    X(ERR_DISK_FULL, "cluster_block_exception", 429)                           \
    X(ERR_SHARD_UNAVAILABLE, "no_shard_available_action_exception", 503)       \
    X(ERR_UNAVAILABLE_SHARDS, "unavailable_shards_exception", 503)             \
    X(ERR_NOT_PRIMARY, "retry_on_primary_exception", 503)                      \
    X(ERR_NO_LEADER, "master_not_discovered_exception", 503)                   \
    X(ERR_NODE_UNREACHABLE, "node_not_connected_exception", 503)               \
    X(ERR_NODE_LOST, "node_disconnected_exception", 503)                       \
    X(ERR_UNAVAILABLE, "connect_exception", 503)                               \
    X(ERR_CORRUPT, "corrupt_index_exception", 500)                             \
    X(ERR_NEWER_FORMAT, "index_format_too_new_exception", 500)                 \
    X(ERR_IO, "i_o_exception", 500)                                            \
    X(ERR_NO_SUCH_NODE, "no_such_node_exception", 500)                         \
    X(ERR_INTERNAL, "illegal_state_exception", 500)

typedef enum ErrorKind {
#define X(kind, type, status) kind,
    ERROR_KINDS(X)
#undef X
} ErrorKind;

enum { ERROR_TEXT_MAX = 768, ERROR_INDEX_MAX = 256 };

enum { ERROR_EXCERPT_REACH = 25 };

/* The place in a script's source, and the text around it. */
typedef struct ErrorExcerpt {
    uint32_t offset, start, end; /* `end` is 0 when there is none. */
    char text[2 * ERROR_EXCERPT_REACH];
} ErrorExcerpt;

/* Needs no initialising before error_set, which resets every member. */
typedef struct Error {
    ErrorKind kind;
    ErrorKind cause_kind; /* ERR_NONE when there is no cause. */
    int shard;            /* -1 when no shard is named. */
    char reason[ERROR_TEXT_MAX];
    char cause_reason[ERROR_TEXT_MAX];
    char index[ERROR_INDEX_MAX];
    ErrorExcerpt excerpt;
} Error;

const char *error_kind_type(ErrorKind kind);
int error_kind_status(ErrorKind kind);

/* These fill in `err` and return false. Long text is cut at a character boundary. */
bool error_set(Error *err, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Elasticsearch's wording for a request that is incomplete or contradicts itself. */
bool error_invalid_request(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* ERR_NEWER_FORMAT: the stored thing that the text names has the format `found`. */
bool error_newer_format(Error *err, uint64_t found, unsigned newest, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* ERR_DISK_FULL for ENOSPC and EDQUOT, otherwise ERR_IO. Appends the text of errno. */
bool error_from_errno(Error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Makes the present error the cause of a new one; the arguments may point into `err`. An error that
 * is no fault of the input (overload, cancellation, status 5xx) is left as it is. */
bool error_wrap(Error *err, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Names where the error happened. `shard` may be -1. */
bool error_locate(Error *err, Str index, int shard);
