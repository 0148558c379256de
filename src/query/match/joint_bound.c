#include "query/match/joint_bound.h"
#include "query/match/term.h"

void joint_bound_add(JointBound *joint, Matcher *part)
{
    const TermMatcher *term = matcher_as_term(part);
    const TermMatcher *first = joint->count ? matcher_as_term(joint->terms[0]) : term;
    if (term && term->norms == first->norms && joint->count < JOINT_TERMS_MAX)
        joint->terms[joint->count++] = part;
    else
        joint->unsuitable = true;
}

typedef struct TermImpacts {
    const Bm25 *bm25;
    const Impact *items;
    uint32_t count;
} TermImpacts;

/* Between two of the norms no frequency can rise, and every score falls. */
SIMD_CLONES static double best_sum(const TermImpacts *terms, size_t count,
                                   const int32_t norms[JOINT_IMPACTS_MAX])
{
    double sums[JOINT_IMPACTS_MAX] = {0}, best = 0;
    for (const TermImpacts *term = terms; term < terms + count; term++) {
        float freqs[JOINT_IMPACTS_MAX] = {0};
        for (const Impact *impact = term->items; impact < term->items + term->count; impact++) {
            float freq = (float)impact->freq;
            int32_t least = impact->norm;
#pragma GCC unroll 1
            for (int i = 0; i < JOINT_IMPACTS_MAX; i++) {
                float allowed = norms[i] >= least ? freq : 0;
                freqs[i] = MAX(freqs[i], allowed);
            }
        }
        const float weight = term->bm25->weight, *inverse_norms = term->bm25->inverse_norms;
#pragma GCC unroll 1
        for (int i = 0; i < JOINT_IMPACTS_MAX; i++)
            sums[i] += bm25_formula(weight, freqs[i], inverse_norms[norms[i]]);
    }
    for (int i = 0; i < JOINT_IMPACTS_MAX; i++)
        best = MAX(best, sums[i]);
    return best;
}

float joint_bound_tighten(JointBound *joint, uint32_t window, bool needs_all, float plain)
{
    if (joint->unsuitable || joint->count < 2)
        return plain;
    TermImpacts terms[JOINT_TERMS_MAX];
    int32_t norms[JOINT_IMPACTS_MAX] = {0}, shortest = 0;
    size_t present = 0, lengths = 0, known = joint->impact_count;
    uint64_t changed = 0;
    joint->impact_count = 0;
    for (size_t i = 0; i < joint->count; i++) {
        if (joint->terms[i]->next > window)
            continue;
        const TermMatcher *term = matcher_as_term(joint->terms[i]);
        uint32_t count, last;
        const Impact *items = postings_impacts(term->postings, window, &count, &last);
        if (lengths + count > JOINT_IMPACTS_MAX)
            return plain;
        int32_t least = NORM_VALUES - 1;
        for (uint32_t at = 0; at < count; at++) {
            uint64_t impact = (uint64_t)items[at].freq << 32 | i << 8 | items[at].norm;
            changed |= joint->impacts[lengths] ^ impact;
            joint->impacts[lengths] = impact;
            norms[lengths++] = items[at].norm;
            least = MIN(least, items[at].norm);
        }
        shortest = MAX(shortest, least);
        terms[present++] = (TermImpacts){&term->bm25, items, count};
    }
    if (present < 2 || lengths == 0)
        return plain;
    joint->impact_count = lengths;
    if (changed || lengths != known) {
        for (int i = 0; needs_all && i < JOINT_IMPACTS_MAX; i++)
            norms[i] = MAX(norms[i], shortest);
        joint->bound = bound_of_sum(best_sum(terms, present, norms));
    }
    return MIN(joint->bound, plain);
}
