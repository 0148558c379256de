#include "cluster/allocation/rules.h"
#include "base/units.h"

typedef struct Hearing {
    const Layout *layout;
    const Question *question;
    const Host *host;
    Str *reason; /* NULL unless it is wanted. */
} Hearing;

/* The arguments are evaluated only for someone who asks why. */
#define RULE(hearing, verdict, ...)                                                            \
    ((hearing)->reason                                                                         \
         ? (*(hearing)->reason = arena_format((hearing)->layout->arena, __VA_ARGS__), verdict) \
         : (verdict))

static Verdict judge_same_shard(const Hearing *hearing)
{
    const Seat *seat = shard_seat_on(hearing->question->shard, hearing->host);
    if (!seat)
        return RULE(hearing, VERDICT_YES, "the node has no copy of this shard");
    if (seat->is_given_up)
        return RULE(hearing, VERDICT_NO,
                    "a copy has failed %d times on this node, last with [%.*s]; "
                    "POST /_cluster/reroute?retry_failed starts afresh",
                    seat->copy->failures, STR_ARG(seat->copy->failure));
    return RULE(hearing, VERDICT_NO, "the node already has a copy of this shard");
}

static Verdict judge_primary(const Hearing *hearing)
{
    return hearing->question->shard->primary
               ? RULE(hearing, VERDICT_YES, "the primary is active")
               : RULE(hearing, VERDICT_NO, "there is no active primary to copy from");
}

bool rules_let_rebalance(const ShardLayout *shard, const Seat *seat)
{
    return shard->index->rebalances & (seat == shard->primary ? OLD_PRIMARIES : REPLICAS);
}

static Verdict judge_enable(const Hearing *hearing)
{
    const Question *question = hearing->question;
    const ShardLayout *shard = question->shard;
    unsigned kind = question->purpose == TO_CREATE                       ? NEW_PRIMARIES
                    : question->seat && question->seat == shard->primary ? OLD_PRIMARIES
                                                                         : REPLICAS;
    if (!(shard->index->allocates & kind))
        return RULE(hearing, VERDICT_NO,
                    "[routing.allocation.enable], of the index or the cluster, forbids it");
    if (question->purpose == TO_REBALANCE && !rules_let_rebalance(shard, question->seat))
        return RULE(hearing, VERDICT_NO,
                    "[routing.rebalance.enable], of the index or the cluster, forbids it");
    return RULE(hearing, VERDICT_YES, "allocation is enabled");
}

static Verdict judge_filters(const Hearing *hearing)
{
    const Host *host = hearing->host;
    const Filter *filter =
        host->refusal ? host->refusal
                      : filters_refusal(&hearing->question->shard->index->filters, host->member);
    return filter ? RULE(hearing, VERDICT_NO, "the setting [%.*s=%.*s] rules this node out",
                         STR_ARG(filter->entry->name), STR_ARG(filter->entry->value))
                  : RULE(hearing, VERDICT_YES, "no filter rules this node out");
}

static Verdict judge_zones(const Hearing *hearing)
{
    const ShardLayout *shard = hearing->question->shard;
    int wanted = 1 + shard->index->meta->replica_count;
    for (size_t kind = 0; kind < hearing->layout->zone_kinds.len; kind++) {
        ZoneKind zones = hearing->layout->zone_kinds.items[kind];
        int zone = hearing->host->zones[kind], others = 0;
        if (zone < 0)
            return RULE(hearing, VERDICT_NO, "the node lacks the awareness attribute [%.*s]",
                        STR_ARG(zones.attribute));
        VEC_FOR_EACH(seat, &shard->seats)
            others += seat != hearing->question->seat && seat->host && seat_stays(seat) &&
                      seat->host->zones[kind] == zone;
        if (others * zones.count >= wanted)
            return RULE(hearing, VERDICT_NO,
                        "%d copies are spread over %d values of [%.*s], and this node's value has "
                        "its share of %d",
                        wanted, zones.count, STR_ARG(zones.attribute), others);
    }
    return RULE(hearing, VERDICT_YES, "no zone gets more than its share");
}

static Verdict judge_limits(const Hearing *hearing)
{
    const Question *question = hearing->question;
    int own = question->purpose == TO_REMAIN;
    int of_index = question->shard->index->copies_per_node,
        of_all = hearing->layout->copies_per_node;
    bool index_is_full =
        of_index > 0 && host_index_copies(hearing->layout, hearing->host) - own >= of_index;
    if (index_is_full || (of_all > 0 && hearing->host->copies - own >= of_all))
        return RULE(
            hearing, VERDICT_NO, "the node has reached [%s=%d]",
            (index_is_full ? &setting_index_copies_per_node : &setting_copies_per_node)->name,
            index_is_full ? of_index : of_all);
    return RULE(hearing, VERDICT_YES, "the node is within the limits on its copies");
}

static Verdict judge_disk(const Hearing *hearing)
{
    const Host *host = hearing->host;
    bool by_high = hearing->question->purpose & (TO_CREATE | TO_REMAIN);
    if (!hearing->question->ignores_disks && (by_high ? host->is_past_high : host->is_past_low))
        return RULE(hearing, VERDICT_NO, "with %s free, the disk is past [%s]",
                    units_format_bytes(host->member->disk_available_bytes).text,
                    (by_high ? &setting_high_watermark : &setting_low_watermark)->name);
    return RULE(hearing, VERDICT_YES, "no watermark is in the way");
}

static Verdict judge_recoveries(const Hearing *hearing)
{
    const Seat *primary = hearing->question->shard->primary;
    if (hearing->host->incoming >= hearing->layout->incoming_max)
        return RULE(hearing, VERDICT_THROTTLE, "the node receives %d recoveries, and may have %d",
                    hearing->host->incoming, hearing->layout->incoming_max);
    if (primary && primary->host->outgoing >= hearing->layout->outgoing_max)
        return RULE(hearing, VERDICT_THROTTLE,
                    "the primary's node sends %d recoveries, and may have %d",
                    primary->host->outgoing, hearing->layout->outgoing_max);
    return RULE(hearing, VERDICT_YES, "both nodes have room for another recovery");
}

enum { TO_COPY = TO_RECOVER | TO_MOVE | TO_REBALANCE, ALWAYS = 2 * TO_REMAIN - 1 };

static const struct {
    const char *name;
    unsigned purposes;
    Verdict (*judge)(const Hearing *hearing);
} rules[] = {
    {"same_shard", ALWAYS & ~TO_REMAIN, judge_same_shard},
    {"replica_after_primary_active", TO_COPY | TO_OBEY, judge_primary},
    {"enable", TO_CREATE | TO_ACCOMPANY | TO_COPY, judge_enable},
    {"filter", ALWAYS, judge_filters},
    {"awareness", ALWAYS, judge_zones},
    {"shards_limit", ALWAYS, judge_limits},
    {"disk_threshold", ALWAYS, judge_disk},
    {"throttling", TO_COPY, judge_recoveries},
};

Verdict rules_judge(const Question *question, const Host *host, Rulings *rulings)
{
    Str reason = STR_NONE;
    Hearing hearing = {question->layout, question, host, rulings ? &reason : NULL};
    Verdict worst = VERDICT_YES;
    layout_focus(question->layout, question->shard->index);
    for (size_t i = 0; i < COUNT_OF(rules) && (rulings || worst != VERDICT_NO); i++) {
        if (!(rules[i].purposes & question->purpose))
            continue;
        Verdict verdict = rules[i].judge(&hearing);
        worst = MAX(worst, verdict);
        if (rulings)
            vec_push(question->layout->arena, rulings, (Ruling){rules[i].name, verdict, reason});
    }
    return worst;
}

bool rules_let_remain(Layout *layout, const ShardLayout *shard, const Seat *seat)
{
    return rules_judge(&(Question){layout, shard, .purpose = TO_REMAIN, seat}, seat->host, NULL) !=
           VERDICT_NO;
}

/* Among equals, the one with the fewest recoveries, and then with the fewest primaries. */
static bool is_better(const Layout *layout, const Host *a, const Host *b)
{
    int order = hosts_compare(layout, a, b);
    order = order ? order : a->incoming - b->incoming;
    return (order ? order : a->primaries - b->primaries) < 0;
}

Choice rules_choose(const Question *question, const Host *below)
{
    Layout *layout = question->layout;
    Choice best = {NULL, VERDICT_NO};
    layout_focus(layout, question->shard->index);
    VEC_FOR_EACH(host, &layout->hosts) {
        if (best.host ? !is_better(layout, host, best.host)
                      : below && hosts_compare(layout, host, below) >= 0)
            continue;
        Verdict verdict = rules_judge(question, host, NULL);
        if (verdict != VERDICT_NO)
            best = (Choice){host, verdict};
    }
    return best;
}

const char *verdict_name(Verdict verdict)
{
    return (const char *const[]){"YES", "THROTTLE", "NO"}[verdict];
}
