#include "agg/significant/heuristic.h"
#include "agg/options.h"
#include <math.h>

/* In the order of their kinds; then those that are refused. */
static const char *const names[] = {
    "jlh", "percentage", "gnd", "mutual_information", "chi_square", "script_heuristic", "p_value"};

static size_t kind_of(const Json *member)
{
    size_t kind = 0;
    while (kind < COUNT_OF(names) && !json_key_is(member, names[kind]))
        kind++;
    return kind;
}

bool heuristic_takes(const Json *member)
{
    return kind_of(member) < COUNT_OF(names);
}

bool heuristic_parse(Heuristic *heuristic, const char *agg_type, const Json *member, Error *err)
{
    size_t kind = kind_of(member);
    if (kind > HEURISTIC_CHI_SQUARE)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] aggregation does not support [%s]",
                         agg_type, names[kind]);
    if (!json_expect(member, JSON_OBJECT, err))
        return false;
    *heuristic = (Heuristic){.kind = kind};
    bool is_superset = true;
    JSON_FOR_EACH(option, member) {
        bool ok;
        if (kind >= HEURISTIC_GND && json_key_is(option, "background_is_superset"))
            ok = json_read_bool(option, &is_superset, err);
        else if (kind > HEURISTIC_GND && json_key_is(option, "include_negatives"))
            ok = json_read_bool(option, &heuristic->includes_negatives, err);
        else
            ok = agg_option_unknown(names[kind], option, err);
        if (!ok)
            return false;
    }
    heuristic->background_is_apart = !is_superset;
    return true;
}

/* The absolute rise in the term's share, times the relative one. */
static double jlh(Share foreground, Share background)
{
    if (foreground.size == 0 || background.size == 0)
        return 0;
    double here = (double)foreground.count / (double)foreground.size;
    double usual = (double)MAX(background.count, 1) / (double)background.size;
    return here > usual ? (here - usual) * (here / usual) : 0;
}

/* Documents by whether they have the term, and by whether they are in the foreground. */
typedef struct Contingency {
    double cells[2][2], by_term[2], by_side[2], total;
} Contingency;

static Contingency contingency_of(Share inside, Share outside)
{
    Contingency table = {
        .cells = {{(double)(outside.size - outside.count), (double)(inside.size - inside.count)},
                  {(double)outside.count, (double)inside.count}},
        .by_side = {(double)outside.size, (double)inside.size},
        .total = (double)(outside.size + inside.size)};
    for (int has = 0; has < 2; has++)
        table.by_term[has] = table.cells[has][0] + table.cells[has][1];
    return table;
}

/* From the normalized Google distance of Cilibrasi and Vitanyi. */
static double gnd(const Contingency *table)
{
    double with_term = table->by_term[1], inside = table->by_side[1], both = table->cells[1][1];
    if (both == 0 || (with_term == inside && inside == both))
        return both != 0;
    return exp(-(log(fmax(with_term, inside)) - log(both)) /
               (log(table->total) - log(fmin(with_term, inside))));
}

static double mutual_information(const Contingency *table)
{
    double sum = 0;
    for (int has = 0; has < 2; has++) {
        for (int side = 0; side < 2; side++) {
            double cell = table->cells[has][side];
            if (cell > 0)
                sum += cell / table->total *
                       log(table->total * cell / (table->by_term[has] * table->by_side[side]));
        }
    }
    return sum / M_LN2;
}

static double chi_square(const Contingency *table)
{
    double cross =
        table->cells[1][1] * table->cells[0][0] - table->cells[0][1] * table->cells[1][0];
    return table->total * (cross * cross) /
           (table->by_side[1] * table->by_term[1] * table->by_term[0] * table->by_side[0]);
}

bool heuristic_score(const Heuristic *heuristic, Share foreground, Share background, double *score,
                     Error *err)
{
    /* As in Elasticsearch, only the count of a term is weighed by `_doc_count`. */
    if (foreground.count > foreground.size)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "subsetFreq > subsetSize, in [%s]: by [_doc_count], a term has more "
                         "documents than its whole bucket",
                         names[heuristic->kind]);
    if (heuristic->kind == HEURISTIC_JLH) {
        *score = jlh(foreground, background);
        return true;
    }
    if (heuristic->kind == HEURISTIC_PERCENTAGE) {
        *score = background.count ? (double)foreground.count / (double)background.count : 0;
        return true;
    }
    Share outside = background;
    if (!heuristic->background_is_apart)
        outside = (Share){background.count - foreground.count, background.size - foreground.size};
    if (outside.count < 0 || outside.count > outside.size)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%s] needs a background that has all documents of the bucket, or else "
                         "\"background_is_superset\": false",
                         names[heuristic->kind]);
    Contingency table = contingency_of(foreground, outside);
    if (heuristic->kind == HEURISTIC_GND)
        *score = gnd(&table);
    else if (!heuristic->includes_negatives &&
             table.cells[1][1] / table.by_side[1] < table.cells[1][0] / table.by_side[0])
        *score = -INFINITY;
    else
        *score =
            (heuristic->kind == HEURISTIC_CHI_SQUARE ? chi_square : mutual_information)(&table);
    *score = isnan(*score) ? -INFINITY : *score;
    return true;
}
