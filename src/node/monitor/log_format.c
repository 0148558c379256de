#include "node/monitor/log_format.h"
#include "json/log_form.h"

const Setting setting_log_format = {
    .name = "log.format", .fallback = "text", .choices = "text,json"};

bool log_format_apply(const Settings *settings)
{
    bool is_json = str_is(setting_str(&setting_log_format, settings), "json");
    if (is_json)
        log_set_form(json_log_form);
    return is_json;
}
