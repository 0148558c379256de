/* Lines of the log that have named fields, and the form that every line takes. */
#pragma once
#include "base/buf.h"

typedef struct LogField {
    const char *name;
    Str text; /* Its `ptr` is NULL for a number. */
    int64_t number;
} LogField;

typedef struct LogEvent {
    const char *level;
    const char *dataset; /* The part of the log that it belongs to. */
    Str message;
    const LogField *fields;
    size_t field_count;
} LogEvent;

/* Appends the event without a line break, whatever its texts hold. */
typedef void (*LogForm)(Buf *line, Str timestamp, const LogEvent *event);

/* Before any thread starts. Until then, lines are plain text. */
void log_set_form(LogForm form);
void log_event(const LogEvent *event);
