#include "json/log_form.h"
#include "json/writer.h"

void json_log_form(Buf *line, Str timestamp, const LogEvent *event)
{
    JsonWriter out = {.buf = *line};
    json_begin_object(&out);
    json_put_string(&out, "@timestamp", timestamp);
    json_put_text(&out, "log.level", event->level);
    json_put_text(&out, "event.dataset", event->dataset);
    json_put_string(&out, "message", event->message);
    for (size_t i = 0; i < event->field_count; i++) {
        const LogField *field = &event->fields[i];
        if (field->text.ptr)
            json_put_string(&out, field->name, field->text);
        else
            json_put_int(&out, field->name, field->number);
    }
    json_end_object(&out);
    *line = out.buf;
}
