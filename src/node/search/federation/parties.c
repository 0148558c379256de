#include "node/search/federation/parties.h"
#include "base/clock.h"
#include "cluster/names.h"
#include "node/node.h"
#include "node/search/paging/pin_id.h"

#define ID_PREFIX STR("ccs.")
#define ID_MESSAGE "the id of a search context"

static Federation *federation_create(Node *node, PinKind kind, Arena *arena)
{
    return arena_copy(arena, &(Federation){.node = node, .arena = arena, .kind = kind},
                      sizeof(Federation));
}

static bool add_party(Federation *federation, const Remote *remote, StrList expressions,
                      int64_t now_millis, Error *err)
{
    Arena *arena = federation->arena;
    Party party = {.alias = remote ? remote->alias : STR_NONE,
                   .remote = remote,
                   .indices = {arena_array(arena, Str, expressions.len), expressions.len}};
    Buf named = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < expressions.len; i++) {
        bool excludes = str_starts_with(expressions.items[i], STR("-"));
        Str name = str_skip(expressions.items[i], excludes);
        ok = name_expand_dates(&name, now_millis, arena, err);
        party.indices.items[i] = excludes ? arena_format(arena, "-%.*s", STR_ARG(name)) : name;
        buf_format(&named, "%s%.*s", i ? "," : "", STR_ARG(expressions.items[i]));
    }
    party.named = buf_move_to_arena(&named, arena);
    vec_push(arena, &federation->parties, party);
    return ok;
}

bool federation_of_target(Node *node, SearchTarget *target, Arena *arena, Federation **federation,
                          Error *err)
{
    ClusterIndices split;
    *federation = NULL;
    if (!remotes_split(node, target->indices, arena, &split, err))
        return false;
    if (split.has_local && split.remotes.len == 0) {
        target->indices = split.local;
        return true;
    }
    *federation = federation_create(node, PIN_SEARCH, arena);
    (*federation)->target = *target;
    int64_t now_millis = clock_epoch_millis();
    if (split.has_local && !add_party(*federation, NULL, split.local, now_millis, err))
        return false;
    VEC_FOR_EACH(part, &split.remotes)
        if (!add_party(*federation, part->remote, part->expressions, now_millis, err))
            return false;
    return true;
}

/* `owners` has the party of each shard, by its place. */
static void transfer_id(Transfer *t, Federation *federation, ShardPlaces *owners)
{
    Parties *parties = &federation->parties;
    transfer_str(t, &federation->keeper);
    transfer_vec(t, parties, SIZE_MAX);
    VEC_FOR_EACH(party, parties) {
        transfer_str(t, &party->alias);
        transfer_str(t, &party->named);
        transfer_str(t, &party->pin);
        transfer_bool(t, &party->is_absent);
        transfer_require(
            t, (party->is_absent || party->pin.len) &&
                   (party == parties->items || str_compare(party[-1].alias, party->alias) < 0));
    }
    transfer_list(t, owners, INT32_MAX);
    VEC_FOR_EACH(owner, owners) {
        transfer_up_to(t, owner, UINT32_MAX);
        transfer_require(t, *owner < parties->len);
    }
}

void federation_name(Federation *federation)
{
    Arena *arena = federation->arena;
    ShardPlaces owners = {0};
    VEC_FOR_EACH(party, &federation->parties)
        owners.len += party->places.len;
    owners.items = arena_array(arena, uint32_t, owners.len);
    for (uint32_t i = 0; i < federation->parties.len; i++)
        VEC_FOR_EACH(place, &federation->parties.items[i].places)
            owners.items[*place] = i;
    Error never;
    Buf bytes = {0}, id = {0};
    Transfer t = transfer_begin_writing(&bytes, arena, &never);
    transfer_id(&t, federation, &owners);
    transfer_end(&t, ID_MESSAGE);
    buf_append_str(&id, ID_PREFIX);
    pin_id_append(&id, buf_str(&bytes));
    buf_free(&bytes);
    federation->id = buf_move_to_arena(&id, arena);
}

static void deal_places(Federation *federation, ShardPlaces owners)
{
    VEC_FOR_EACH(owner, &owners)
        federation->parties.items[*owner].places.len++;
    VEC_FOR_EACH(party, &federation->parties)
        party->places =
            (ShardPlaces){arena_array(federation->arena, uint32_t, party->places.len), 0};
    for (uint32_t place = 0; place < owners.len; place++) {
        ShardPlaces *places = &federation->parties.items[owners.items[place]].places;
        places->items[places->len++] = place;
    }
}

bool federation_read_id(Federation *federation, Str id, Error *err)
{
    Str bytes;
    if (!str_starts_with(id, ID_PREFIX))
        return error_bad_id(err, federation->kind);
    if (!pin_id_decode(federation->kind, str_skip(id, ID_PREFIX.len), federation->arena, &bytes,
                       err))
        return false;
    federation->id = id;
    ShardPlaces owners = {0};
    WireReader in = wire_reader(bytes);
    Transfer t = transfer_begin_reading(&in, federation->arena, err);
    transfer_id(&t, federation, &owners);
    if (!transfer_end(&t, ID_MESSAGE) || in.at != in.end)
        return !t.has_error && error_bad_id(err, federation->kind);
    deal_places(federation, owners);
    return true;
}

bool federation_of_id(Node *node, PinKind kind, Str id, Arena *arena, Federation **federation,
                      Error *err)
{
    *federation = str_starts_with(id, ID_PREFIX) ? federation_create(node, kind, arena) : NULL;
    if (!*federation)
        return true;
    if (!federation_read_id(*federation, id, err))
        return false;
    VEC_FOR_EACH(party, &(*federation)->parties)
        if (party->alias.len && party->pin.len &&
            !(party->remote = remote_hold(node, party->alias, arena, err)))
            return false;
    return true;
}

SearchTarget party_target(const Federation *federation, const Party *party)
{
    SearchTarget target = federation->target;
    target.indices = party->indices;
    target.alias = party->alias;
    return target;
}

PeerCall party_call(const Federation *federation, const Party *party, const PeerAction *action,
                    Str body, Task *task)
{
    return (PeerCall){party->remote ? STR_NONE : str_from(federation->node->id), action,
                      .body = body, .task = task, .remote = party->remote};
}

ShardPlaces *shard_rolls_place(const ShardRoll *const *rolls, size_t count, Arena *arena)
{
    ShardPlaces *places = arena_array(arena, ShardPlaces, count);
    for (size_t i = 0; i < count; i++)
        places[i].items = arena_array(arena, uint32_t, rolls[i] ? rolls[i]->len : 0);
    for (uint32_t place = 0;; place++) {
        const RollEntry *least = NULL;
        ShardPlaces *taker = NULL;
        for (size_t i = 0; i < count; i++) {
            if (!rolls[i] || places[i].len == rolls[i]->len)
                continue;
            const RollEntry *next = &rolls[i]->items[places[i].len];
            if (!least || shard_order(next->number, next->index, least->number, least->index) < 0) {
                least = next;
                taker = &places[i];
            }
        }
        if (!taker)
            return places;
        taker->items[taker->len++] = place;
    }
}

static void report_failure(ClusterReport *report, ClusterStatus status, const Error *failure,
                           Arena *arena)
{
    *report = (ClusterReport){report->alias, report->indices, .status = status};
    vec_push(arena, &report->failures, arena_copy(arena, failure, sizeof *failure));
}

ClusterReports *federation_reports(const Federation *federation)
{
    Arena *arena = federation->arena;
    ClusterReports *reports = arena_new(arena, ClusterReports);
    reports->items = arena_array(arena, ClusterReport, federation->parties.len);
    VEC_FOR_EACH(party, &federation->parties) {
        ClusterReport *report = &reports->items[reports->len++];
        *report = (ClusterReport){.alias = party->alias, .indices = party->named};
        if (!party->is_absent)
            continue;
        Error absence;
        error_set(&absence, ERR_NODE_UNREACHABLE, "cluster [%.*s] was skipped when this %s began",
                  STR_ARG(party->alias),
                  federation->kind == PIN_SCROLL ? "scroll" : "point in time");
        report_failure(report, CLUSTER_SKIPPED, &absence, arena);
    }
    return reports;
}

/* A scroll that went on without a cluster would never show what it had passed over. */
static bool may_skip(const Federation *federation, const Party *party)
{
    return party->remote && party->remote->skip_unavailable &&
           !(federation->kind == PIN_SCROLL && federation->id.len);
}

void party_answered(Federation *federation, size_t at, const PartyAnswer *answer,
                    ClusterReports *reports)
{
    Party *party = &federation->parties.items[at];
    ClusterReport *report = &reports->items[at];
    size_t failed = answer->failures.len;
    bool gave_nothing = failed && failed == answer->roll.len;
    bool skippable = may_skip(federation, party);
    report->has_answered = true;
    report->timed_out = answer->timed_out;
    report->took_millis = answer->took_millis;
    report->shards = (uint32_t)answer->roll.len;
    report->failures = answer->failures;
    party->is_absent = gave_nothing && skippable;
    if (gave_nothing)
        report->status = skippable ? CLUSTER_SKIPPED : CLUSTER_FAILED;
    else
        report->status = failed || answer->timed_out ? CLUSTER_PARTIAL : CLUSTER_SUCCESSFUL;
    bool needs_all =
        federation->kind == PIN_SCROLL || (!federation->target.allow_partial && !skippable);
    reports->fail_search |= failed && !party->is_absent && (gave_nothing || needs_all);
}

bool party_failed(Federation *federation, size_t at, Error *failure, ClusterReports *reports)
{
    Party *party = &federation->parties.items[at];
    error_name_cluster(failure, party->alias);
    party->is_absent = may_skip(federation, party);
    report_failure(&reports->items[at], party->is_absent ? CLUSTER_SKIPPED : CLUSTER_FAILED,
                   failure, federation->arena);
    return party->is_absent;
}
