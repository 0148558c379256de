#include "rest/cluster/metrics.h"
#include "codec/pattern/spelling.h"

static bool refuse_metric(const RestCall *call, Str metric, MetricName name, Error *err)
{
    Buf names = {0};
    for (size_t i = 0; name(i); i++)
        buf_format(&names, "%s ", name(i));
    const char *hint =
        spelling_hint(call->arena, metric, buf_move_to_arena(&names, call->arena).ptr);
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "request [%.*s] contains unrecognized metric: [%.*s]%s%s",
                     STR_ARG(call->request->path), STR_ARG(metric), *hint ? " ->" : "", hint);
}

bool metrics_read(const RestCall *call, StrList metrics, MetricName name, uint32_t *sections,
                  Error *err)
{
    *sections = UINT32_MAX;
    if (metrics.len == 0 || (metrics.len == 1 && str_is(metrics.items[0], "_all")))
        return true;
    *sections = 0;
    VEC_FOR_EACH(metric, &metrics) {
        size_t i = 0;
        while (name(i) && !str_is(*metric, name(i)))
            i++;
        if (!name(i))
            return refuse_metric(call, *metric, name, err);
        *sections |= 1U << i;
    }
    return true;
}

bool metrics_read_figures(const RestCall *call, const char *param, FigureChoice *choice, Error *err)
{
    static const char *const lists[SIZE_KINDS] = {"fielddata_fields", "completion_fields"};
    for (SizeKind kind = 0; kind < SIZE_KINDS; kind++)
        choice->fields[kind] =
            rest_param_list(call, rest_param(call, lists[kind]).ptr ? lists[kind] : "fields");
    return metrics_read(call, rest_param_list(call, param), figure_metric, &choice->sections, err);
}
