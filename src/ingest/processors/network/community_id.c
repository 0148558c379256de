/* Version 1 of the Community ID: a hash that is the same for both directions of a network flow. */
#include "codec/base64.h"
#include "ingest/functions.h"
#include "mapping/values/address.h"
#include <gnutls/crypto.h>

enum { ICMP = 1, TCP = 6, UDP = 17, ICMP_V6 = 58, SCTP = 132, SHA1_BYTES = 20, V4_START = 12 };

static const struct {
    const char *option, *fallback;
} part_fields[FLOW_PART_COUNT] = {
    {"source_ip", "source.ip"},
    {"destination_ip", "destination.ip"},
    {"iana_number", "network.iana_number"},
    {"transport", "network.transport"},
    {"source_port", "source.port"},
    {"destination_port", "destination.port"},
    {"icmp_type", "icmp.type"},
    {"icmp_code", "icmp.code"},
};

typedef struct CommunityId {
    Str fields[FLOW_PART_COUNT], target;
    int seed;
    bool ignore_missing;
} CommunityId;

typedef struct Flow {
    Str addresses[2];
    int64_t ports[2], protocol;
    bool has_ports, one_way;
} Flow;

static bool compile(void *config, const Json *options, Arena *arena UNUSED, Error *err)
{
    CommunityId *id = config;
    *id = (CommunityId){.target = STR("network.community_id"), .ignore_missing = true};
    for (int part = 0; part < FLOW_PART_COUNT; part++) {
        id->fields[part] = str_from(part_fields[part].fallback);
        if (!ingest_option_string(options, part_fields[part].option, &id->fields[part], err))
            return false;
    }
    const Json *seed = json_get(options, "seed");
    return (!seed || json_read_int(seed, 0, UINT16_MAX, &id->seed, err)) &&
           ingest_option_string(options, "target_field", &id->target, err) &&
           ingest_option_bool(options, "ignore_missing", &id->ignore_missing, err);
}

/* What is absent counts as 0. */
static bool read_number(const ScriptValue *parts, FlowPart part, int64_t max, int64_t *number,
                        Error *err)
{
    ScriptValue value = parts[part];
    *number = script_is_integer(value) ? value.integer : value.type == SCRIPT_NULL ? 0 : -1;
    if (value.type == SCRIPT_STRING && !str_to_int64(script_str(value), number))
        *number = -1;
    return (*number >= 0 && *number <= max) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "the flow has an invalid [%s]",
                     part_fields[part].option);
}

static bool read_protocol(const ScriptValue *parts, int64_t *protocol, Error *err)
{
    static const struct {
        const char *name;
        int number;
    } known[] = {{"icmp", ICMP}, {"igmp", 2},         {"tcp", TCP},           {"udp", UDP},
                 {"gre", 47},    {"icmpv6", ICMP_V6}, {"ipv6-icmp", ICMP_V6}, {"eigrp", 88},
                 {"ospf", 89},   {"pim", 103},        {"sctp", SCTP}};
    FlowPart part = parts[FLOW_IANA_NUMBER].type != SCRIPT_NULL ? FLOW_IANA_NUMBER : FLOW_TRANSPORT;
    if (parts[part].type == SCRIPT_NULL)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "unable to construct flow from document");
    for (size_t i = 0; parts[part].type == SCRIPT_STRING && i < COUNT_OF(known); i++)
        if (str_equals_ignoring_case(script_str(parts[part]), str_from(known[i].name))) {
            *protocol = known[i].number;
            return true;
        }
    return read_number(parts, part, UINT8_MAX - 1, protocol, err);
}

/* A kind of message that has a counterpart takes that for its other port. Like Elasticsearch, it
 * pairs the types 15 and 130 with 16 and 131, but not the other way round. */
static void pair_messages(Flow *flow)
{
    static const uint8_t pairs[][3] = {
        {ICMP, 8, 0},        {ICMP, 13, 14},      {ICMP, 15, 16},      {ICMP, 10, 9},
        {ICMP, 17, 18},      {ICMP_V6, 128, 129}, {ICMP_V6, 133, 134}, {ICMP_V6, 135, 136},
        {ICMP_V6, 130, 131}, {ICMP_V6, 139, 140}, {ICMP_V6, 144, 145}};
    int64_t type = flow->ports[0];
    flow->one_way = true;
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        bool answers = type == pairs[i][2] && type != 16 && type != 131;
        if (flow->protocol == pairs[i][0] && (answers || type == pairs[i][1])) {
            flow->ports[1] = pairs[i][answers ? 1 : 2];
            flow->one_way = false;
        }
    }
}

static bool read_flow(IngestDoc *doc, const ScriptValue *parts, Flow *flow, Error *err)
{
    if (!read_protocol(parts, &flow->protocol, err))
        return false;
    bool is_icmp = flow->protocol == ICMP || flow->protocol == ICMP_V6;
    flow->has_ports =
        is_icmp || flow->protocol == TCP || flow->protocol == UDP || flow->protocol == SCTP;
    for (int end = 0; end < 2; end++)
        if (!address_parse(script_str(parts[FLOW_SOURCE_IP + end]), doc->scratch,
                           &flow->addresses[end], err) ||
            (flow->has_ports &&
             !read_number(parts, (is_icmp ? FLOW_ICMP_TYPE : FLOW_SOURCE_PORT) + end, UINT16_MAX,
                          &flow->ports[end], err)))
            return false;
    if (is_icmp)
        pair_messages(flow);
    return true;
}

static void append_pair(Buf *out, int64_t number)
{
    buf_append_char(out, (char)(number >> 8));
    buf_append_char(out, (char)number);
}

static void append_address(Buf *out, Str address)
{
    bool is_v4 = str_starts_with(address, STR("\0\0\0\0\0\0\0\0\0\0\xFF\xFF"));
    buf_append_str(out, str_skip(address, is_v4 ? V4_START : 0));
}

bool community_id_of(IngestDoc *doc, const ScriptValue parts[FLOW_PART_COUNT], int64_t seed,
                     ScriptValue *id, Error *err)
{
    Flow flow = {0};
    if (seed < 0 || seed > UINT16_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[seed] must be between 0 and 65535");
    if (!read_flow(doc, parts, &flow, err))
        return false;
    int order = str_compare(flow.addresses[0], flow.addresses[1]);
    int first = !flow.one_way && (order ? order > 0 : flow.ports[0] > flow.ports[1]);
    Buf *text = &doc->text.buf;
    text->len = 0;
    append_pair(text, seed);
    append_address(text, flow.addresses[first]);
    append_address(text, flow.addresses[!first]);
    append_pair(text, flow.protocol << 8);
    if (flow.has_ports) {
        append_pair(text, flow.ports[first]);
        append_pair(text, flow.ports[!first]);
    }
    char digest[SHA1_BYTES];
    if (gnutls_hash_fast(GNUTLS_DIG_SHA1, text->data, text->len, digest) != 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "this system refuses the method [SHA-1]");
    text->len = 0;
    buf_append_str(text, STR("1:"));
    base64_print((Str){digest, sizeof digest}, text);
    *id = script_copy_string(doc->values, buf_str(text));
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const CommunityId *id = config;
    IngestDoc *doc = run->doc;
    ScriptValue parts[FLOW_PART_COUNT], result;
    for (int part = 0; part < FLOW_PART_COUNT; part++)
        if (part <= FLOW_DESTINATION_IP
                ? !ingest_read_as(doc, id->fields[part], SCRIPT_STRING, id->ignore_missing,
                                  &parts[part], err)
                : !ingest_read(doc, id->fields[part], true, &parts[part], err))
            return false;
    if (id->ignore_missing && (parts[FLOW_SOURCE_IP].type == SCRIPT_NULL ||
                               parts[FLOW_DESTINATION_IP].type == SCRIPT_NULL ||
                               (parts[FLOW_IANA_NUMBER].type == SCRIPT_NULL &&
                                parts[FLOW_TRANSPORT].type == SCRIPT_NULL)))
        return true;
    return community_id_of(doc, parts, id->seed, &result, err) &&
           ingest_set(doc, id->target, result, err);
}

const ProcessorType community_id_processor = {
    "community_id",
    "source_ip source_port destination_ip destination_port iana_number transport icmp_type "
    "icmp_code target_field seed ignore_missing",
    sizeof(CommunityId), compile, apply};
