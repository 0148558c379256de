/* A user's commands to the allocator. Each is judged, and then made as an edit of a layout. */
#pragma once
#include "cluster/allocation/rules.h"

typedef struct RerouteCommandType RerouteCommandType;

typedef struct RerouteCommand {
    const RerouteCommandType *type;
    Str index;
    int shard;
    Str node, from_node; /* Ids or names. A move goes to `node`. */
    bool is_confirmed;   /* By `allow_primary` or `accept_data_loss`. */
} RerouteCommand;

/* An object whose one key names the command. */
bool reroute_command_read(const Json *json, RerouteCommand *command, Error *err);
const char *reroute_command_name(const RerouteCommand *command);
/* Its parameters, as an object. */
void reroute_command_write(const RerouteCommand *command, JsonWriter *out);
/* It is made unless one of `rulings` says no. Fails if it names what does not exist. */
bool reroute_command_run(const RerouteCommand *command, const ClusterState *state, Layout *layout,
                         Rulings *rulings, Error *err);

/* Lets every copy that has failed for good start afresh. */
void layout_retry_failed(Layout *layout);
/* By its id, or its name if that is unique. */
Host *layout_resolve_host(const Layout *layout, Str name, Error *err);
