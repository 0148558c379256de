#include "cluster/allocation/layout.h"

Host *layout_host(const Layout *layout, Str id)
{
    return str_map_get(&layout->hosts_by_id, id);
}

const Seat *shard_seat_on(const ShardLayout *shard, const Host *host)
{
    VEC_FOR_EACH(seat, &shard->seats)
        if (seat->host == host)
            return seat;
    return NULL;
}

static void count_for_index(Layout *layout, Host *host, int change)
{
    host->index_copies = host_index_copies(layout, host) + change;
    host->focus = layout->focus;
}

void layout_focus(Layout *layout, const IndexLayout *index)
{
    if (layout->focused == index)
        return;
    layout->focused = index;
    layout->focus++;
    VEC_FOR_EACH(shard, index)
        VEC_FOR_EACH(seat, &shard->seats)
            if (seat->host && !seat->is_leaving)
                count_for_index(layout, seat->host, 1);
}

void layout_promise(Layout *layout, Host *host)
{
    host->copies++;
    count_for_index(layout, host, 1);
}

/* Whether the copy leads once what is under way has ended. */
static bool will_lead(const ShardLayout *shard, const Seat *seat)
{
    const ShardRoute *route = shard->route;
    if (route->successor.len)
        return str_equals(seat->copy->id, route->successor);
    return seat_stays(seat) && route->primary.len &&
           (str_equals(seat->copy->id, route->primary) ||
            str_equals(seat->copy->replaces, route->primary));
}

static void count_shard(Layout *layout, const ShardLayout *shard, int sign)
{
    layout->handovers += shard->primary && shard->route->successor.len ? sign : 0;
    VEC_FOR_EACH(seat, &shard->seats) {
        Host *host = seat->host;
        if (!host)
            continue;
        if (!seat->is_leaving) {
            host->copies += sign;
            if (layout->focused == shard->index)
                count_for_index(layout, host, sign);
        }
        host->primaries += will_lead(shard, seat) ? sign : 0;
        if (!shard->primary || seat->is_given_up)
            continue;
        layout->moves += seat->copy->replaces.len ? sign : 0;
        if (!seat->copy->in_sync) {
            host->incoming += sign;
            shard->primary->host->outgoing += sign;
        }
    }
}

static void seat_copies(Layout *layout, ShardLayout *shard)
{
    const ShardRoute *route = shard->route;
    size_t len = route->copies.len;
    shard->seats.items = arena_array(layout->arena, Seat, len);
    shard->seats.len = len;
    shard->primary = NULL;
    shard->is_moving = false;
    for (size_t i = 0; i < len; i++) {
        const Copy *copy = &route->copies.items[i];
        Seat *seat = &shard->seats.items[i];
        Host *host = layout_host(layout, copy->node);
        seat->copy = copy;
        seat->host = host;
        seat->is_active =
            copy->in_sync && host && !str_equals(copy->failed_session, host->member->session);
        seat->is_given_up = !copy->in_sync && copy->failures >= COPY_FAILURES_MAX;
        if (seat->is_active && str_equals(copy->id, route->primary) &&
            str_equals(route->session, host->member->session))
            shard->primary = seat;
        const Copy *source = copy->replaces.len ? route_copy(route, copy->replaces) : NULL;
        if (source && source != copy)
            shard->seats.items[source - route->copies.items].is_leaving = true;
        shard->is_moving |= copy->replaces.len > 0;
    }
}

ShardRoute *layout_begin_edit(Layout *layout, ShardLayout *shard)
{
    count_shard(layout, shard, -1);
    if (!shard->is_edited) {
        shard->is_edited = true;
        shard->route = route_draft(shard->route, layout->arena);
        vec_push(layout->arena, &layout->edits,
                 (RouteEdit){shard->index->meta->name, shard->number, shard->route});
    }
    return (ShardRoute *)shard->route;
}

void layout_end_edit(Layout *layout, ShardLayout *shard)
{
    seat_copies(layout, shard);
    count_shard(layout, shard, 1);
}

void layout_add_copy(Layout *layout, ShardLayout *shard, const Host *host, Str replaces)
{
    route_add_copy(layout_begin_edit(layout, shard), host->member->id, layout->arena)->replaces =
        replaces;
    layout_end_edit(layout, shard);
}

void layout_drop_copy(Layout *layout, ShardLayout *shard, Str id)
{
    ShardRoute *draft = layout_begin_edit(layout, shard);
    route_remove_copy(draft, route_copy(draft, id));
    layout_end_edit(layout, shard);
}

void layout_promote(Layout *layout, ShardLayout *shard, const Seat *seat)
{
    route_promote(layout_begin_edit(layout, shard), seat->copy, seat->host->member->session);
    layout_end_edit(layout, shard);
}

void layout_set_successor(Layout *layout, ShardLayout *shard, Str id)
{
    layout_begin_edit(layout, shard)->successor = id;
    layout_end_edit(layout, shard);
}

void layout_set_replaces(Layout *layout, ShardLayout *shard, Str id, Str replaces)
{
    route_copy(layout_begin_edit(layout, shard), id)->replaces = replaces;
    layout_end_edit(layout, shard);
}

static void add_hosts(Layout *layout, const Settings *settings)
{
    Arena *arena = layout->arena;
    Filters filters = filters_read(settings, STR(CLUSTER_ALLOCATION), arena);
    bool minds_disks = setting_bool(&setting_disk_threshold, settings);
    Watermark low = watermark_of(&setting_low_watermark, settings);
    Watermark high = watermark_of(&setting_high_watermark, settings);
    layout->hosts.items = arena_array(arena, Host, layout->members->len);
    VEC_FOR_EACH(member, layout->members) {
        Host *host = &layout->hosts.items[layout->hosts.len++];
        int64_t total = member->disk_total_bytes, available = member->disk_available_bytes;
        host->member = member;
        host->refusal = filters_refusal(&filters, member);
        host->is_past_high = minds_disks && available < watermark_free_bytes(high, total);
        host->is_past_low =
            host->is_past_high || (minds_disks && available < watermark_free_bytes(low, total));
        str_map_put(arena, &layout->hosts_by_id, member->id, host);
    }
}

static int zone_number(StrMap *zones, Str value, Arena *arena)
{
    StrMapEntry *entry = str_map_entry(arena, zones, value);
    return (int)(entry - zones->items);
}

static void add_zones(Layout *layout, const Settings *settings)
{
    Arena *arena = layout->arena;
    StrList attributes = setting_list(&setting_awareness_attributes, settings, arena);
    VEC_FOR_EACH(host, &layout->hosts)
        host->zones = arena_array(arena, int, attributes.len);
    VEC_FOR_EACH(attribute, &attributes) {
        StrMap zones = {0};
        Setting forcing = {.name =
                               arena_format(arena, CLUSTER_ALLOCATION "awareness.force.%.*s.values",
                                            STR_ARG(*attribute))
                                   .ptr};
        StrList forced = setting_list(&forcing, settings, arena);
        VEC_FOR_EACH(value, &forced)
            zone_number(&zones, *value, arena);
        VEC_FOR_EACH(host, &layout->hosts) {
            const SettingEntry *own = settings_find(&host->member->attributes, *attribute);
            host->zones[layout->zone_kinds.len] = own ? zone_number(&zones, own->value, arena) : -1;
        }
        vec_push(arena, &layout->zone_kinds, (ZoneKind){*attribute, (int)zones.len});
    }
}

static unsigned enabled_by(const Setting *setting, const Settings *settings, unsigned otherwise)
{
    Str choice = setting_str(setting, settings);
    return !choice.len                       ? otherwise
           : str_is(choice, "all")           ? NEW_PRIMARIES | OLD_PRIMARIES | REPLICAS
           : str_is(choice, "primaries")     ? NEW_PRIMARIES | OLD_PRIMARIES
           : str_is(choice, "new_primaries") ? NEW_PRIMARIES
           : str_is(choice, "replicas")      ? REPLICAS
                                             : 0;
}

static int int_or(const Setting *setting, const Settings *settings, int64_t otherwise)
{
    return (int)(setting_str(setting, settings).len ? setting_int(setting, settings) : otherwise);
}

/* Most indices have none of these, which one look shows. */
static void read_index_settings(IndexLayout *index, Arena *arena)
{
    const Settings *own = &index->meta->settings;
    Str prefix = STR("index.routing.");
    size_t at = str_lower_bound(own->items, own->len, sizeof(SettingEntry), prefix);
    if (at == own->len || !str_starts_with(own->items[at].name, prefix))
        return;
    index->filters = filters_read(own, STR(INDEX_ALLOCATION), arena);
    index->copies_per_node = (int)setting_int(&setting_index_copies_per_node, own);
    index->allocates = enabled_by(&setting_index_allocation_enable, own, index->allocates);
    index->rebalances = enabled_by(&setting_index_rebalance_enable, own, index->rebalances);
}

static void add_indices(Layout *layout, const ClusterState *state, const Settings *settings)
{
    IndexLayout standard = {.allocates = enabled_by(&setting_allocation_enable, settings, 0),
                            .rebalances = enabled_by(&setting_rebalance_enable, settings, 0)};
    layout->indices.items = arena_array(layout->arena, IndexLayout, state->len);
    layout->indices.len = state->len;
    for (size_t at = 0; at < state->len; at++) {
        IndexLayout *index = &layout->indices.items[at];
        *index = standard;
        index->meta = state->items[at];
        index->len = (size_t)index->meta->shard_count;
        index->items = arena_array(layout->arena, ShardLayout, index->len);
        read_index_settings(index, layout->arena);
        for (int number = 0; number < index->meta->shard_count; number++) {
            index->items[number] = (ShardLayout){
                .index = index, .number = number, .route = cluster_state_route(state, at, number)};
            layout_end_edit(layout, &index->items[number]);
        }
    }
}

Layout *layout_create(const ClusterState *state, const Settings *settings, Arena *arena)
{
    Layout *layout = arena_new(arena, Layout);
    int64_t recoveries = setting_int(&setting_concurrent_recoveries, settings);
    int64_t moves = setting_int(&setting_concurrent_rebalance, settings);
    *layout = (Layout){.arena = arena,
                       .members = state->members,
                       .copies_per_node = (int)setting_int(&setting_copies_per_node, settings),
                       .incoming_max = int_or(&setting_incoming_recoveries, settings, recoveries),
                       .outgoing_max = int_or(&setting_outgoing_recoveries, settings, recoveries),
                       .moves_max = moves < 0 ? INT32_MAX : (int)moves};
    add_hosts(layout, settings);
    add_zones(layout, settings);
    add_indices(layout, state, settings);
    return layout;
}
