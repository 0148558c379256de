/* What the handlers that ask nodes about themselves share. */
#pragma once
#include "node/monitor/inquiry.h"
#include "rest/call.h"

/* Asks the nodes that `filters` select, within the parameter `timeout`. */
bool rest_inquire(RestCall *call, StrList filters, const Inquiry *inquiry, NodeAnswers *answers,
                  Error *err);
/* What stands at a dotted path; NULL if nothing does. `sections` may be NULL. */
const Json *answer_find(const Json *sections, const char *path);
/* 0 if it is absent. */
int64_t answer_int(const Json *sections, const char *path);

/* The members that say who a node is, inside an open object. */
void rest_put_node(JsonWriter *out, const Member *member);
/* An object. */
void rest_write_node_failure(RestCall *call, Str node, const Error *cause);
/* The sum of one section of these nodes' statistics, as a member. */
void rest_put_node_sum(RestCall *call, NodeAnswers answers, const char *name);
/* The members `_nodes` and `cluster_name`. */
void rest_put_node_counts(RestCall *call, NodeAnswers answers);
