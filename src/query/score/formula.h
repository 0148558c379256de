/* A query's score, altered by functions. Every query that does so binds to this one weight:
 *
 *   score = boost * boost_mode(query score, min(score_mode(weight * function, ...), max_boost)) */
#pragma once
#include "query/score/function.h"

typedef enum ScoreMode {
    SCORE_MULTIPLY,
    SCORE_SUM,
    SCORE_AVG,
    SCORE_FIRST,
    SCORE_MAX,
    SCORE_MIN
} ScoreMode;

typedef enum BoostMode {
    BOOST_MULTIPLY,
    BOOST_REPLACE,
    BOOST_SUM,
    BOOST_AVG,
    BOOST_GREATER,
    BOOST_LESSER
} BoostMode;

/* Each up to a NULL. */
extern const char *const score_mode_names[], *const boost_mode_names[];

typedef struct Factor {
    const Weight *filter;          /* NULL for all documents. */
    const ScoreFunction *function; /* NULL for 1. */
    float weight;
    Str name;
} Factor;

typedef struct Formula {
    const Weight *query;
    VEC(Factor) factors;
    ScoreMode score_mode;
    BoostMode boost_mode;
    float max_boost, boost;
    float min_score; /* Documents that score less do not match. */
} Formula;

/* Without factors, and so without effect. */
Formula formula_of(const Weight *query);
/* Binds `query` as the formula's, under `query_boost` alone. */
Weight *bind_formula(Binding binding, const Query *query, float query_boost, Formula formula,
                     Error *err);
/* The matches of `filter`, which score the boost times `function`. */
Weight *weight_of_function(Binding binding, Weight *filter, const ScoreFunction *function);

/* The rest is for this folder. */

typedef struct FormulaWeight {
    Weight base;
    Formula formula;
} FormulaWeight;

extern const Explainer formula_explainer;

bool formula_needs_query_score(const Formula *formula);
FunctionRun *function_open(const ScoreFunction *function, Workspace *workspace);

typedef struct FactorRun {
    Matcher *filter;
    FunctionRun *function;
    double bound; /* With its weight, in the window last bounded; negative where it is absent. */
} FactorRun;

/* The factors of a formula on one segment. */
typedef struct FactorsRun {
    const Formula *formula;
    Workspace *workspace;
    FactorRun *items;
} FactorsRun;

bool factors_open(FactorsRun *run, const Formula *formula, Workspace *workspace, Error *err);
/* Combines the factors by the score mode, for each listed document. */
bool factors_evaluate(FactorsRun *run, uint32_t window, const ScoredDocs *list, double *out,
                      Error *err);
/* As FunctionType's, for what factors_evaluate gives. The second follows the first. */
double factors_bound(FactorsRun *run, uint32_t window);
void factors_keep_from(FactorsRun *run, uint32_t window, double least, WindowBits *docs);

/* Covers what a bound and a score may round differently. */
#define FORMULA_MARGIN (1 + 1e-6)
