/* Prometheus's text format. */
#pragma once
#include "base/buf.h"

typedef struct Label {
    const char *name;
    Str value;
} Label;

typedef struct Exposition {
    Buf *out;
    const char *family;
} Exposition;

/* Each family is begun once, before its samples. Its name lacks the prefix `trawl_`. */
void exposition_begin(Exposition *page, const char *family, const char *type, const char *help);
/* `suffix` is such as `_bucket`, or empty. `labels` ends with a zeroed one, or is NULL. */
void exposition_add(Exposition *page, const char *suffix, const Label *labels, double value);
