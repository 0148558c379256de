/* What a weight may implement to be explained in its own words. */
#pragma once
#include "query/explain/explain.h"

typedef struct Explainer {
    void (*describe)(const Weight *weight, bool scored, Buf *out);
    /* Optional. Words `node`, which already tells whether the document matches, and its score. */
    bool (*explain)(const Weight *weight, const ExplainedDoc *doc, Explanation *node, Error *err);
} Explainer;

void weight_describe(const Weight *weight, bool scored, Buf *out);
/* Makes `(text)^boost` of what was written from `start` on, unless the boost is 1. */
void describe_boost(Buf *out, size_t start, float boost);

void explanation_word(Explanation *node, Arena *arena, const char *format, ...) PRINTF_LIKE(3, 4);
/* Adds a detail to `parent`, and returns it. */
Explanation *explanation_add(Explanation *parent, Arena *arena, float value, const char *format,
                             ...) PRINTF_LIKE(4, 5);

/* A number as Java prints it. */
typedef struct NumberText {
    char text[40];
} NumberText;

NumberText float_text(float value);
NumberText double_text(double value);
