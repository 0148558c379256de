#include "cluster/allocation/settings.h"
#include "base/units.h"
#include "cluster/allocation/filter.h"
#include <stdlib.h>

#define DYNAMIC(setting_name, ...)                                    \
    {                                                                 \
        .name = (setting_name), .flags = SETTING_DYNAMIC, __VA_ARGS__ \
    }
#define COUNT(setting_name, standard, least)                                           \
    DYNAMIC(setting_name, .type = SETTING_INT, .fallback = (standard), .min = (least), \
            .max = INT32_MAX)
#define ALLOCATION_CHOICES "all,primaries,new_primaries,none"
#define REBALANCE_CHOICES "all,primaries,replicas,none"

const Setting setting_allocation_enable =
    DYNAMIC(CLUSTER_ALLOCATION "enable", .fallback = "all", .choices = ALLOCATION_CHOICES);
const Setting setting_rebalance_enable =
    DYNAMIC("cluster.routing.rebalance.enable", .fallback = "all", .choices = REBALANCE_CHOICES);
const Setting setting_allocation_include = DYNAMIC(CLUSTER_ALLOCATION "include.*");
const Setting setting_allocation_exclude = DYNAMIC(CLUSTER_ALLOCATION "exclude.*");
const Setting setting_allocation_require = DYNAMIC(CLUSTER_ALLOCATION "require.*");
const Setting setting_awareness_attributes =
    DYNAMIC(CLUSTER_ALLOCATION "awareness.attributes", .type = SETTING_LIST);
const Setting setting_awareness_forced =
    DYNAMIC(CLUSTER_ALLOCATION "awareness.force.*.values", .type = SETTING_LIST);
const Setting setting_copies_per_node = COUNT(CLUSTER_ALLOCATION "total_shards_per_node", "-1", -1);
const Setting setting_disk_threshold =
    DYNAMIC(CLUSTER_ALLOCATION "disk.threshold_enabled", .type = SETTING_BOOL, .fallback = "true");
const Setting setting_low_watermark =
    DYNAMIC(CLUSTER_ALLOCATION "disk.watermark.low", .fallback = "85%");
const Setting setting_high_watermark =
    DYNAMIC(CLUSTER_ALLOCATION "disk.watermark.high", .fallback = "90%");
const Setting setting_flood_stage =
    DYNAMIC(CLUSTER_ALLOCATION "disk.watermark.flood_stage", .fallback = "95%");
const Setting setting_low_headroom =
    DYNAMIC(CLUSTER_ALLOCATION "disk.watermark.low.max_headroom", .fallback = "200gb");
const Setting setting_high_headroom =
    DYNAMIC(CLUSTER_ALLOCATION "disk.watermark.high.max_headroom", .fallback = "150gb");
const Setting setting_flood_headroom =
    DYNAMIC(CLUSTER_ALLOCATION "disk.watermark.flood_stage.max_headroom", .fallback = "100gb");
const Setting setting_concurrent_recoveries =
    COUNT(CLUSTER_ALLOCATION "node_concurrent_recoveries", "2", 0);
const Setting setting_incoming_recoveries =
    COUNT(CLUSTER_ALLOCATION "node_concurrent_incoming_recoveries", NULL, 0);
const Setting setting_outgoing_recoveries =
    COUNT(CLUSTER_ALLOCATION "node_concurrent_outgoing_recoveries", NULL, 0);
const Setting setting_concurrent_rebalance =
    COUNT(CLUSTER_ALLOCATION "cluster_concurrent_rebalance", "2", -1);

const Setting setting_index_allocation_enable =
    DYNAMIC(INDEX_ALLOCATION "enable", .choices = ALLOCATION_CHOICES);
const Setting setting_index_rebalance_enable =
    DYNAMIC("index.routing.rebalance.enable", .choices = REBALANCE_CHOICES);
const Setting setting_index_include = DYNAMIC(INDEX_ALLOCATION "include.*");
const Setting setting_index_exclude = DYNAMIC(INDEX_ALLOCATION "exclude.*");
const Setting setting_index_require = DYNAMIC(INDEX_ALLOCATION "require.*");
const Setting setting_index_copies_per_node =
    COUNT(INDEX_ALLOCATION "total_shards_per_node", "-1", -1);
const Setting setting_node_left_delay =
    DYNAMIC("index.unassigned.node_left.delayed_timeout", .type = SETTING_MILLIS, .fallback = "1m");

/* In the order that a filling disk passes them. */
static const struct {
    const Setting *mark, *headroom;
} watermarks[] = {{&setting_low_watermark, &setting_low_headroom},
                  {&setting_high_watermark, &setting_high_headroom},
                  {&setting_flood_stage, &setting_flood_headroom}};

static bool is_given(const Setting *setting, const Settings *settings)
{
    return settings_find(settings, str_from(setting->name)) != NULL;
}

static const Setting *headroom_of(const Setting *mark)
{
    size_t at = 0;
    while (watermarks[at].mark != mark && at + 1 < COUNT_OF(watermarks))
        at++;
    return watermarks[at].headroom;
}

/* A share would waste much of a large disk. The default headroom goes with the default share. */
static bool read_headroom(const Setting *mark, const Settings *settings, int64_t *bytes, Error *err)
{
    const Setting *headroom = headroom_of(mark);
    if (is_given(mark, settings) && !is_given(headroom, settings))
        return true;
    if (!units_parse_bytes(setting_str(headroom, settings), headroom->name, bytes, err))
        return false;
    *bytes = *bytes < 0 ? INT64_MAX : *bytes;
    return true;
}

/* `85%` or `0.85` of the disk used, or a size that stays free. */
static bool read_watermark(const Setting *setting, const Settings *settings, Watermark *mark,
                           Error *err)
{
    Str text = setting_str(setting, settings);
    bool is_percent = str_ends_with(text, STR("%"));
    char digits[32] = {0}, *end;
    memcpy(digits, text.ptr ? text.ptr : "", MIN(text.len, sizeof digits - 1));
    double used = strtod(digits, &end) / (is_percent ? 100 : 1);
    *mark = (Watermark){1, INT64_MAX};
    if (end > digits && (size_t)(end - digits) + is_percent == text.len) {
        mark->share = 1 - used;
        if (used >= 0 && used <= 1)
            return read_headroom(setting, settings, &mark->bytes, err);
    } else if (units_parse_bytes(text, setting->name, &mark->bytes, err) && mark->bytes >= 0) {
        const Setting *headroom = headroom_of(setting);
        return !is_given(headroom, settings) || str_is(setting_str(headroom, settings), "-1") ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "setting [%s] needs [%s] to be a percentage",
                         headroom->name, setting->name);
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Failed to parse value [%.*s] for setting [%s] as a percentage, a ratio or a "
                     "size",
                     STR_ARG(text), setting->name);
}

Watermark watermark_of(const Setting *setting, const Settings *settings)
{
    Watermark mark;
    Error ignored;
    return read_watermark(setting, settings, &mark, &ignored) ? mark : (Watermark){0};
}

int64_t watermark_free_bytes(Watermark watermark, int64_t total_bytes)
{
    return MIN((int64_t)(watermark.share * (double)total_bytes), watermark.bytes);
}

static bool check_order(const Setting *earlier, const Setting *later, const Settings *settings,
                        Error *err)
{
    Watermark first, second;
    if (!read_watermark(earlier, settings, &first, err) ||
        !read_watermark(later, settings, &second, err))
        return false;
    bool are_sizes = first.share == 1 && second.share == 1,
         are_shares = first.share < 1 && second.share < 1;
    if (are_sizes ? first.bytes < second.bytes : are_shares && first.share < second.share)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "setting [%s=%.*s] cannot lie beyond [%s=%.*s]",
                         earlier->name, STR_ARG(setting_str(earlier, settings)), later->name,
                         STR_ARG(setting_str(later, settings)));
    return true;
}

bool allocation_check_settings(const Settings *settings, Error *err)
{
    bool ok = filters_check(settings, STR(CLUSTER_ALLOCATION), err) &&
              filters_check(settings, STR(INDEX_ALLOCATION), err);
    for (size_t i = 1; ok && i < COUNT_OF(watermarks); i++)
        ok = check_order(watermarks[i - 1].mark, watermarks[i].mark, settings, err);
    return ok;
}
