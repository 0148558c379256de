#pragma once
#include "base/log_event.h"

/* A LogForm: one object, with the Elastic Common Schema's names for what every line has. */
void json_log_form(Buf *line, Str timestamp, const LogEvent *event);
