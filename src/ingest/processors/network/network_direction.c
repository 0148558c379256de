/* Tells whether a flow stays inside some networks, enters them, leaves them or passes them by. */
#include "base/vec.h"
#include "ingest/field.h"
#include "mapping/values/address.h"

#define LOOPBACK "127.0.0.0/8 ::1/128 "
#define UNSPECIFIED "0.0.0.0/32 ::/128 "
#define LINK_LOCAL "169.254.0.0/16 fe80::/10 "
#define MULTICAST "224.0.0.0/4 ff00::/8 "
#define LINK_MULTICAST "224.0.0.0/24 ff02::/16 ff12::/16 ff32::/16 ff72::/16 "
#define INTERFACE_MULTICAST "ff01::/16 ff11::/16 ff31::/16 ff71::/16 "
#define PRIVATE "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fd00::/8 "
#define NEVER_ROUTED LOOPBACK UNSPECIFIED LINK_LOCAL "255.255.255.255/32 "

static const struct {
    const char *name, *blocks;
    bool outside; /* It is all but those blocks. */
} named[] = {
    {"loopback", LOOPBACK, false},
    {"unspecified", UNSPECIFIED, false},
    {"link_local_unicast", LINK_LOCAL, false},
    {"multicast", MULTICAST, false},
    {"link_local_multicast", LINK_MULTICAST, false},
    {"interface_local_multicast", INTERFACE_MULTICAST, false},
    {"private", PRIVATE, false},
    {"unicast", NEVER_ROUTED MULTICAST, true},
    {"global_unicast", NEVER_ROUTED MULTICAST, true},
    {"public", NEVER_ROUTED PRIVATE LINK_MULTICAST INTERFACE_MULTICAST, true},
};

typedef struct Block {
    Str first, last;
} Block;

typedef struct Network {
    TextTemplate text; /* It is read for each document if it has tags. */
    VEC(Block) blocks;
    bool outside;
} Network;

typedef struct Direction {
    Str ends[2], target, networks_field;
    VEC(Network) networks;
    bool ignore_missing;
} Direction;

/* The addresses of a flow, and which of them the networks so far hold. */
typedef struct Ends {
    Str addresses[2];
    bool inside[2];
} Ends;

static bool add_block(Network *network, Str text, Arena *arena, Error *err)
{
    Block block;
    bool single = str_find(text, '/') == STR_NOT_FOUND;
    if (single ? !address_parse(text, arena, &block.first, err)
               : !address_parse_block(text, arena, &block.first, &block.last, err))
        return false;
    vec_push(arena, &network->blocks, (Block){block.first, single ? block.first : block.last});
    return true;
}

static bool read_network(Network *network, Str text, Arena *arena, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (!str_is(text, named[i].name))
            continue;
        network->outside = named[i].outside;
        for (Str rest = str_from(named[i].blocks), block; str_split_next(&rest, ' ', &block);)
            if (!add_block(network, block, arena, err))
                return false;
        return true;
    }
    return add_block(network, text, arena, err);
}

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Direction *direction = config;
    *direction = (Direction){.ends = {STR("source.ip"), STR("destination.ip")},
                             .target = STR("network.direction"),
                             .ignore_missing = true};
    StrList texts = {0};
    if (!ingest_option_string(options, "source_ip", &direction->ends[0], err) ||
        !ingest_option_string(options, "destination_ip", &direction->ends[1], err) ||
        !ingest_option_string(options, "target_field", &direction->target, err) ||
        !ingest_option_bool(options, "ignore_missing", &direction->ignore_missing, err) ||
        !ingest_option_string(options, "internal_networks_field", &direction->networks_field,
                              err) ||
        !ingest_option_strings(options, "internal_networks", &texts, arena, err))
        return false;
    if (!json_get(options, "internal_networks") == !direction->networks_field.ptr)
        return error_set(err, ERR_PARSE,
                         "[internal_networks] or [internal_networks_field] must be specified, but "
                         "not both");
    VEC_FOR_EACH(text, &texts) {
        Network network = {0};
        if (!text_template_compile(&network.text, *text, arena, err) ||
            (!network.text.mustache && !read_network(&network, *text, arena, err)))
            return false;
        vec_push(arena, &direction->networks, network);
    }
    return true;
}

static void test_network(const Network *network, Ends *ends)
{
    for (int end = 0; end < 2; end++) {
        bool found = false;
        VEC_FOR_EACH(block, &network->blocks)
            found |= str_compare(block->first, ends->addresses[end]) <= 0 &&
                     str_compare(ends->addresses[end], block->last) <= 0;
        ends->inside[end] |= found != network->outside;
    }
}

static bool test_text(Str text, IngestDoc *doc, Ends *ends, Error *err)
{
    Network network = {0};
    if (!read_network(&network, text, doc->scratch, err))
        return false;
    test_network(&network, ends);
    return task_check(doc->task, err);
}

/* `listed` is the list in the document, or null. */
static bool test_networks(const Direction *direction, ScriptValue listed, IngestDoc *doc,
                          Ends *ends, Error *err)
{
    Str text;
    VEC_FOR_EACH(network, &direction->networks) {
        if (!network->text.mustache)
            test_network(network, ends);
        else if (!text_template_render(&network->text, doc, &text, err) ||
                 !test_text(text, doc, ends, err))
            return false;
    }
    for (uint32_t i = 0; listed.type == SCRIPT_LIST && i < listed.list->len; i++)
        if (!script_text(doc->values, listed.list->items[i], &text, err) ||
            !test_text(text, doc, ends, err))
            return false;
    return script_host_spend(doc->values, direction->networks.len, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    static const char *const names[2][2] = {{"external", "inbound"}, {"outbound", "internal"}};
    const Direction *direction = config;
    IngestDoc *doc = run->doc;
    Ends ends = {0};
    ScriptValue listed = script_null(), address;
    if (direction->networks_field.ptr &&
        !ingest_read_as(doc, direction->networks_field, SCRIPT_LIST, direction->ignore_missing,
                        &listed, err))
        return false;
    if (direction->networks_field.ptr && listed.type == SCRIPT_NULL)
        return true;
    for (int end = 0; end < 2; end++) {
        if (!ingest_read_as(doc, direction->ends[end], SCRIPT_STRING, direction->ignore_missing,
                            &address, err))
            return false;
        if (address.type == SCRIPT_NULL)
            return true;
        if (!address_parse(script_str(address), doc->scratch, &ends.addresses[end], err))
            return false;
    }
    return test_networks(direction, listed, doc, &ends, err) &&
           ingest_set(doc, direction->target,
                      script_string(str_from(names[ends.inside[0]][ends.inside[1]])), err);
}

const ProcessorType network_direction_processor = {
    "network_direction",
    "source_ip destination_ip target_field internal_networks internal_networks_field "
    "ignore_missing",
    sizeof(Direction), compile, apply};
