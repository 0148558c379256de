/* Asks nodes about themselves, with one call each. A node writes its answer as the JSON of `_nodes`
 * and `_nodes/stats`, and every other view of nodes is read from that. */
#pragma once
#include "cluster/node_filter.h"
#include "node/monitor/figures.h"
#include "node/transport/transport.h"

typedef enum FigureLevel { FIGURES_OF_NODE, FIGURES_OF_INDICES, FIGURES_OF_SHARDS } FigureLevel;

typedef struct Inquiry {
    uint32_t info, stats; /* A bit for each section of the two tables. */
    bool flat_settings;
    FigureChoice figures; /* These three are for the section `indices`. */
    FigureLevel level;
    StrList groups;
} Inquiry;

typedef struct NodeAnswer {
    const Member *member;
    const Json *info, *stats; /* Objects of sections. NULL after a failure. */
    const Error *failure;
} NodeAnswer;

typedef VEC(NodeAnswer) NodeAnswers;

/* In the order of `members`. `timeout_millis` is 0 for none. */
NodeAnswers node_inquire(Node *node, MemberList members, const Inquiry *inquiry,
                         int64_t timeout_millis, Task *task, Arena *arena);

/* What a section is written from. */
typedef struct SelfReport {
    Node *node;
    const Inquiry *inquiry;
    Task *task;
    Arena *arena;
    JsonWriter out;
    Survey survey; /* Read with self_survey. */
} SelfReport;

/* The figures of this node's copies. */
const Survey *self_survey(SelfReport *self);

typedef struct NodeSection {
    const char *metric;                          /* By which it is asked for. */
    bool (*write)(SelfReport *self, Error *err); /* Its key and its value. */
} NodeSection;

/* Each ends with a zeroed row. */
extern const NodeSection node_info_sections[], node_stats_sections[];

/* The bits of the space-separated `metrics`. */
uint32_t node_section_bits(const NodeSection *table, const char *metrics);

extern const PeerAction inquiry_action;
