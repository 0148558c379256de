/* The allocator in a simulated cluster, whose nodes come, go, recover copies and fail them. */
#include "cluster/allocation/allocation.h"
#include "cluster/allocation/commands.h"
#include "support/test.h"
#include <stdlib.h>

enum { NODES_MAX = 100, DELAY_MILLIS = 60000, DISK_BYTES = 1000 };

typedef struct World {
    Arena *arena;
    Rng rng;
    ClusterState *state;
    Members members;
    Member nodes[NODES_MAX];
    bool is_up[NODES_MAX], is_broken[NODES_MAX];
    int node_count;
    Settings settings;
    Allocator *allocator;
    int64_t now_millis, revision, copies_added;
} World;

#define EACH_ROUTE(world, route)                                                           \
    for (size_t at = 0; at < (world)->state->len; at++)                                    \
        for (ShardRoute **slot = (world)->state->routes[at]->items, *route;                \
             slot < (world)->state->routes[at]->items + (world)->state->routes[at]->len && \
             (route = *slot);                                                              \
             slot++)

static int node_of(const Copy *copy)
{
    return atoi(copy->node.ptr + 1);
}

static void set_up(World *world, int node, bool is_up)
{
    world->is_up[node] = is_up;
    world->nodes[node].session = arena_format(world->arena, "s%d", (int)++world->revision);
    world->members.len = 0;
    for (int i = 0; i < world->node_count; i++)
        if (world->is_up[i])
            world->members.items[world->members.len++] = world->nodes[i];
}

static void add_node(World *world)
{
    int node = world->node_count++;
    Member *member = &world->nodes[node];
    member->id = member->name = arena_format(world->arena, "n%03d", node);
    member->disk_total_bytes = member->disk_available_bytes = DISK_BYTES;
    settings_put(world->arena, &member->attributes, STR("zone"), node % 2 ? STR("b") : STR("a"));
    set_up(world, node, true);
}

static World *world_create(uint64_t seed, int nodes, size_t indices_max)
{
    Arena *arena = arena_create(NULL);
    World *world = arena_new(arena, World);
    *world = (World){arena, {seed}, .allocator = allocator_create(arena), .now_millis = 1};
    world->members.items = arena_array(arena, Member, NODES_MAX);
    world->state = arena_alloc(arena, sizeof(ClusterState) + indices_max * sizeof(IndexMeta *));
    world->state->routes = arena_array(arena, RouteTable *, indices_max);
    world->state->members = &world->members;
    while (world->node_count < nodes)
        add_node(world);
    return world;
}

static void set(World *world, const char *name, const char *value)
{
    settings_put(world->arena, &world->settings,
                 arena_format(world->arena, "cluster.routing.%s", name), str_from(value));
}

static void check_edit(const World *world, const ShardRoute *before, const ShardRoute *after)
{
    const Members *members = &world->members;
    assert_int_equal(after->revision, before->revision);
    VEC_FOR_EACH(copy, &after->copies) {
        const Copy *old = route_copy(before, copy->id);
        assert_ptr_equal(route_copy_on(after, copy->node), copy);
        assert_int_equal(copy->in_sync, old && old->in_sync);
        assert_true(old || members_find(members, copy->node));
    }
    const Copy *primary = route_active_primary(before, members);
    if (primary) {
        assert_true(str_equals(after->primary, primary->id) && after->term == before->term);
        assert_non_null(route_active_primary(after, members));
    } else if (route_count_in_sync(before)) {
        assert_int_equal(route_count_in_sync(after), route_count_in_sync(before));
        assert_non_null(route_active_primary(after, members));
        assert_true(after->term > before->term);
    }
}

static void commit(World *world, RouteEdits edits)
{
    VEC_FOR_EACH(edit, &edits) {
        RouteTable *table = world->state->routes[cluster_state_position(world->state, edit->index)];
        const ShardRoute *before = route_table_at(table, edit->number);
        check_edit(world, before, edit->route);
        ShardRoute *kept = route_draft(edit->route, world->arena);
        VEC_FOR_EACH(copy, &kept->copies)
            world->copies_added += !route_copy(before, copy->id);
        kept->revision = ++world->revision;
        table->items[edit->number] = kept;
    }
}

static IndexMeta *define_index(World *world, int shards, int replicas)
{
    ClusterState *state = world->state;
    IndexMeta *meta = arena_new(world->arena, IndexMeta);
    meta->name = meta->uuid = arena_format(world->arena, "i%05d", (int)state->len);
    meta->shard_count = shards;
    meta->replica_count = replicas;
    state->routes[state->len] =
        arena_alloc(world->arena, sizeof(RouteTable) + (size_t)shards * sizeof(ShardRoute *));
    state->routes[state->len]->len = (size_t)shards;
    state->items[state->len++] = meta;
    return meta;
}

static void place_new(World *world)
{
    commit(world, allocation_place_new(world->state, &world->settings, world->arena));
    for (size_t at = 0; at < world->state->len; at++)
        world->state->items[at]->revision = 1;
}

static size_t plan(World *world)
{
    RouteEdits edits = allocation_plan(world->allocator, world->state, &world->settings,
                                       world->now_millis, world->arena)
                           .edits;
    commit(world, edits);
    return edits.len;
}

/* What the nodes do about a route. True if they changed it. */
static bool act(World *world, ShardRoute *route)
{
    Copy *primary = route_primary(route);
    const Member *member = primary ? members_find(&world->members, primary->node) : NULL;
    if (!member || !str_equals(member->session, route->session))
        return false;
    if (!primary->in_sync)
        return primary->in_sync = true;
    const Copy *successor = route_copy(route, route->successor);
    if (successor && copy_is_active(successor, &world->members)) {
        route_promote(route, successor, world->nodes[node_of(successor)].session);
        return true;
    }
    VEC_FOR_EACH(copy, &route->copies) {
        if (copy->in_sync || !world->is_up[node_of(copy)])
            continue;
        if (!world->is_broken[node_of(copy)])
            return copy->in_sync = true;
        if (copy->failures < COPY_FAILURES_MAX)
            return ++copy->failures;
    }
    return false;
}

static void settle(World *world)
{
    for (int round = 0;; round++) {
        assert_in_range(round, 0, 2000);
        size_t changes = plan(world);
        EACH_ROUTE(world, route)
        changes += act(world, route);
        if (!changes)
            return;
    }
}

static int copies_on(const World *world, int node, size_t index)
{
    int count = 0;
    EACH_ROUTE(world, route)
    count += (index == SIZE_MAX || index == at) && route_copy_on(route, world->nodes[node].id);
    return count;
}

static int spread(const World *world, size_t index)
{
    int least = INT32_MAX, most = 0;
    for (int node = 0; node < world->node_count; node++) {
        int count = copies_on(world, node, index);
        least = MIN(least, count);
        most = MAX(most, count);
    }
    return most - least;
}

static void check_balanced(const World *world)
{
    int primaries[NODES_MAX] = {0};
    EACH_ROUTE(world, route)
    {
        size_t wanted = (size_t)MIN(1 + world->state->items[at]->replica_count, world->node_count);
        assert_non_null(route_active_primary(route, &world->members));
        assert_int_equal(route->copies.len, wanted);
        assert_int_equal(route_count_in_sync(route), wanted);
        primaries[node_of(route_primary(route))]++;
    }
    EACH_ROUTE(world, route)
    VEC_FOR_EACH(copy, &route->copies)
        assert_true(primaries[node_of(route_primary(route))] <= primaries[node_of(copy)] + 1);
    assert_in_range(spread(world, SIZE_MAX), 0, 1);
    for (size_t at = 0; at < world->state->len; at++)
        assert_in_range(spread(world, at), 0, 1);
}

enum { INDICES_MAX = 12 };

static void disturb(World *world)
{
    Rng *rng = &world->rng;
    int node = (int)rng_below(rng, (uint32_t)world->node_count);
    uint32_t kind = rng_below(rng, 16);
    if (kind < 2) {
        set_up(world, node, rng_below(rng, 3));
    } else if (kind == 2 && world->node_count < 8) {
        add_node(world);
    } else if (kind < 5 && world->state->len < INDICES_MAX) {
        define_index(world, 1 + (int)rng_below(rng, 7), (int)rng_below(rng, 3));
        place_new(world);
    } else if (kind == 5 && world->state->len) {
        world->state->items[rng_below(rng, (uint32_t)world->state->len)]->replica_count =
            (int)rng_below(rng, 4);
    } else if (kind == 6) {
        world->now_millis += rng_below(rng, DELAY_MILLIS);
    } else if (kind == 7) {
        set(world, "allocation.exclude._name", rng_below(rng, 2) ? "" : world->nodes[node].id.ptr);
    } else if (kind == 8) {
        set(world, "allocation.awareness.attributes", rng_below(rng, 2) ? "" : "zone");
    } else if (kind == 9) {
        /* Writes go on without this node. */
        EACH_ROUTE(world, route)
        {
            Copy *copy = route_copy_on(route, world->nodes[node].id);
            if (copy && copy != route_primary(route) &&
                route_active_primary(route, &world->members))
                copy->in_sync = false;
        }
    }
}

static void any_history_ends_in_balance(void **state UNUSED)
{
    for (uint64_t seed = 0; seed < 150; seed++) {
        World *world = world_create(seed, 1 + (int)(seed % 4), INDICES_MAX);
        for (int step = 0; step < 150; step++) {
            disturb(world);
            plan(world);
            EACH_ROUTE(world, route)
            if (rng_below(&world->rng, 3) == 0)
                act(world, route);
        }
        settle(world);
        world->settings = (Settings){0};
        for (int node = 0; node < world->node_count; node++)
            set_up(world, node, true);
        settle(world);
        check_balanced(world);
        arena_free(world->arena);
    }
}

static World *settled_world(int nodes, int shards, int replicas)
{
    World *world = world_create(1, nodes, 2);
    define_index(world, shards, replicas);
    place_new(world);
    settle(world);
    world->copies_added = 0;
    return world;
}

static void a_new_node_gets_just_its_share_two_at_a_time(void **state UNUSED)
{
    World *world = settled_world(3, 12, 1);
    add_node(world);
    plan(world);
    plan(world);
    assert_int_equal(world->copies_added, 2);
    settle(world);
    check_balanced(world);
    assert_int_equal(world->copies_added, 6);
    arena_free(world->arena);
}

static void a_node_that_left_is_waited_for(void **state UNUSED)
{
    World *world = settled_world(3, 6, 1);
    set_up(world, 0, false);
    settle(world);
    world->now_millis += DELAY_MILLIS - 1;
    settle(world);
    assert_int_equal(world->copies_added, 0);
    world->now_millis++;
    settle(world);
    assert_int_equal(world->copies_added, 4);
    assert_int_equal(copies_on(world, 0, 0), 0);
    arena_free(world->arena);
}

static void a_copy_that_is_away_can_lead_until_its_successor_has_recovered(void **state UNUSED)
{
    World *world = settled_world(3, 1, 1);
    const RouteTable *table = world->state->routes[0];
    const ShardRoute *route = route_table_at(table, 0);
    const Copy *primary = route_primary(route);
    const Copy *replica = &route->copies.items[primary == route->copies.items];
    set_up(world, node_of(replica), false);
    plan(world);
    world->now_millis += DELAY_MILLIS;
    plan(world);
    assert_int_equal(plan(world), 0);
    assert_int_equal(world->copies_added, 1);
    set_up(world, node_of(primary), false);
    set_up(world, node_of(replica), true);
    plan(world);
    assert_true(str_equals(route_table_at(table, 0)->primary, replica->id));
    arena_free(world->arena);
}

static void forced_zones_leave_the_lost_half_unassigned(void **state UNUSED)
{
    World *world = settled_world(5, 10, 1);
    set(world, "allocation.awareness.attributes", "zone");
    set(world, "allocation.awareness.force.zone.values", "a,b");
    settle(world);
    EACH_ROUTE(world, route)
    assert_int_equal(node_of(route->copies.items) % 2 + node_of(route->copies.items + 1) % 2, 1);
    set_up(world, 1, false);
    set_up(world, 3, false);
    settle(world);
    world->now_millis += DELAY_MILLIS;
    settle(world);
    assert_int_equal(copies_on(world, 0, 0) + copies_on(world, 2, 0) + copies_on(world, 4, 0), 10);
    arena_free(world->arena);
}

static void set_disk(World *world, int node, int64_t available_bytes)
{
    world->nodes[node].disk_available_bytes = available_bytes;
    set_up(world, node, true);
    settle(world);
}

static void watermarks_stop_and_then_move_copies(void **state UNUSED)
{
    World *world = settled_world(3, 6, 1);
    set_disk(world, 0, 120);
    world->state->items[0]->replica_count = 2;
    settle(world);
    assert_int_equal(copies_on(world, 0, 0), 4);
    world->state->items[0]->replica_count = 1;
    set_disk(world, 0, 90);
    assert_int_equal(copies_on(world, 0, 0), 0);
    arena_free(world->arena);

    world = world_create(1, 1, 1);
    set_disk(world, 0, 0);
    define_index(world, 3, 1);
    place_new(world);
    assert_int_equal(copies_on(world, 0, 0), 3);
    arena_free(world->arena);
}

static void a_failing_copy_goes_elsewhere_until_it_is_retried(void **state UNUSED)
{
    World *world = settled_world(3, 3, 0);
    world->is_broken[2] = true;
    world->state->items[0]->replica_count = 1;
    settle(world);
    int failed = 0;
    EACH_ROUTE(world, route)
    {
        assert_int_equal(route_count_in_sync(route), 2);
        failed += (int)route->copies.len - 2;
    }
    assert_true(failed > 0);
    world->is_broken[2] = false;
    Layout *layout = layout_create(world->state, &world->settings, world->arena);
    layout_retry_failed(layout);
    commit(world, layout->edits);
    settle(world);
    check_balanced(world);
    arena_free(world->arena);
}

static void a_shard_without_a_route_is_left_alone(void **state UNUSED)
{
    World *world = world_create(1, 3, 1);
    define_index(world, 2, 1)->revision = 1;
    assert_int_equal(plan(world), 0);
    assert_int_equal(allocation_place_new(world->state, &world->settings, world->arena).len, 0);
    arena_free(world->arena);
}

static void a_large_cluster_starts_in_balance(void **state UNUSED)
{
    World *world = world_create(1, NODES_MAX, 2000);
    while (world->state->len < 2000)
        define_index(world, 5, 1);
    place_new(world);
    world->copies_added = 0;
    settle(world);
    assert_int_equal(world->copies_added, 0);
    assert_int_equal(spread(world, SIZE_MAX), 0);
    arena_free(world->arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_history_ends_in_balance),
        cmocka_unit_test(a_new_node_gets_just_its_share_two_at_a_time),
        cmocka_unit_test(a_node_that_left_is_waited_for),
        cmocka_unit_test(a_copy_that_is_away_can_lead_until_its_successor_has_recovered),
        cmocka_unit_test(forced_zones_leave_the_lost_half_unassigned),
        cmocka_unit_test(watermarks_stop_and_then_move_copies),
        cmocka_unit_test(a_failing_copy_goes_elsewhere_until_it_is_retried),
        cmocka_unit_test(a_shard_without_a_route_is_left_alone),
        cmocka_unit_test(a_large_cluster_starts_in_balance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
