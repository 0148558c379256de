/* The formats that take more than decoding. */
#pragma once
#include "connector/extract/extract.h"

/* The caller frees both, after a failure too. */
typedef struct Extracted {
    Buf title, body;
} Extracted;

/* `page` is UTF-8. */
bool extract_html(Str page, Task *task, Extracted *text, Error *err);
bool extract_pdf(Str content, Task *task, Extracted *text, Error *err);
