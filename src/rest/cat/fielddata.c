/* `_cat/fielddata`: the text fields whose words each node holds in memory. */
#include "cluster/names.h"
#include "node/monitor/figures.h"
#include "rest/cat/table.h"

static const CatColumn columns[] = {
    {"id", "", CAT_TEXT, false, "node id"},   {"host", "h", CAT_TEXT, false, "host name"},
    {"ip", "", CAT_TEXT, false, "address"},   {"node", "n", CAT_TEXT, false, "node name"},
    {"field", "f", CAT_TEXT, false, "field"}, {"size", "s", CAT_BYTES, false, "memory used"}};

static void add_rows(CatTable *table, const Member *member, CopyReports reports)
{
    FigureSum sum = {0};
    VEC_FOR_EACH(report, &reports)
        if (report->member == member)
            figure_sum_add(&sum, report, table->call->arena);
    StrList patterns = rest_param_list(table->call, "fields");
    VEC_FOR_EACH(field, &sum.by_field[SIZE_OF_FIELDDATA]) {
        if (!names_select(patterns, field->key))
            continue;
        cat_text(table, member->id);
        cat_text(table, member_host(member));
        cat_text(table, member_host(member));
        cat_text(table, member->name);
        cat_text(table, field->key);
        cat_number(table, *(const int64_t *)field->value);
    }
}

static bool cat_fielddata(RestCall *call, Error *err)
{
    CatTable table = {.call = call, .columns = columns, .column_count = COUNT_OF(columns)};
    Survey survey = node_survey_all(call->node, &(SurveyRequest){.steps = SURVEY_FIGURES},
                                    &call->task, call->arena);
    VEC_FOR_EACH(member, survey.state->members)
        add_rows(&table, member, survey.copies);
    return cat_reply(&table, err);
}

ROUTE_LIST(cat_fielddata_routes,
           {HTTP_GET, "/_cat/fielddata", cat_fielddata, BODY_NONE, CAT_PARAMS " fields",
            NEED_MONITOR},
           {HTTP_GET, "/_cat/fielddata/{fields}", cat_fielddata, BODY_NONE, CAT_PARAMS,
            NEED_MONITOR});
