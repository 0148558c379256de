/* Each value is cut into pieces of about equal size, ranked by the distinct words that match. */
#include "base/map.h"
#include "fetch/highlight/highlighter.h"

typedef struct Cutting {
    const Highlighting *job;
    const Match **by_token; /* NULL where a token does not match. */
    const Match **opened;   /* By token: the first phrase that begins there, or NULL. */
    StrMap seen;            /* For each matching term, the start of the latest piece with it. */
    MatchList matches;
    FragmentList pieces;
} Cutting;

static Span span_of(const Highlighting *job, const Token *token)
{
    return (Span){text_units_before(&job->text, token->start),
                  text_units_before(&job->text, token->end)};
}

static void add_match(Cutting *cutting, Fragment *piece, const Match *match, Str term)
{
    Arena *arena = cutting->job->arena;
    vec_push(arena, &cutting->matches, *match);
    StrMapEntry *entry = str_map_entry(arena, &cutting->seen, term);
    if (entry->value && *(uint32_t *)entry->value == piece->first_match)
        return;
    entry->value = arena_copy(arena, &piece->first_match, sizeof piece->first_match);
    piece->score += match->boost;
}

static void end_piece(Cutting *cutting, Fragment *piece, uint32_t end)
{
    piece->span.end = end;
    piece->end_match = (uint32_t)cutting->matches.len;
    if (piece->score > 0)
        vec_push(cutting->job->arena, &cutting->pieces, *piece);
    *piece = (Fragment){.span.start = end, .first_match = piece->end_match};
}

/* Lucene notices a phrase only at a word of it in its second position, and holds on a word past its
 * end. Where sloppy phrases overlap, that word may be marked for another of them. */
static uint32_t held_until(const Cutting *cutting, size_t at)
{
    const Token *tokens = cutting->job->tokens.items;
    const Match *match = cutting->by_token[at], *before = cutting->opened[at - 1];
    if (!match || !match->phrase_end)
        return 0;
    if (before && before->clause == match->clause &&
        tokens[at].position == before->phrase_start + 1)
        return before->phrase_end + 2;
    return tokens[at].position == match->phrase_start + 1 ? match->phrase_end + 2 : 0;
}

/* Returns the index of the next value's first token. */
static size_t cut_value(Cutting *cutting, Span value, size_t first)
{
    const Highlighting *job = cutting->job;
    const HighlightOptions *options = job->options;
    uint64_t size = (uint64_t)MAX(options->fragment_size, 0), cut_at = value.start + size;
    Fragment piece = {.span.start = value.start, .first_match = (uint32_t)cutting->matches.len};
    uint32_t covered = value.start, no_cut_below = 0;
    size_t i = first;
    for (; i < job->tokens.len; i++) {
        const Token *token = &job->tokens.items[i];
        const Match *match = cutting->by_token[i];
        Span span = span_of(job, token);
        if (span.start > value.end)
            break;
        if (i > first && span.start >= covered && options->fragment_count > 0 &&
            token->position >= no_cut_below) {
            bool by_span = !options->simple_fragmenter;
            no_cut_below = by_span ? held_until(cutting, i) : 0;
            if (span.end >= cut_at && (!by_span || value.end - span.end >= size / 2)) {
                end_piece(cutting, &piece, covered);
                cut_at += size;
            }
        }
        covered = MAX(covered, span.end);
        if (match)
            add_match(cutting, &piece, match, token->term);
    }
    end_piece(cutting, &piece, value.end);
    return i;
}

/* Up to the last token that ends within the size. */
static FragmentList opening(const Highlighting *job)
{
    FragmentList fragments = {0};
    uint32_t limit = MIN((uint32_t)job->options->no_match_size, job->text.values.items[0].end);
    uint32_t end = 0;
    VEC_FOR_EACH(token, &job->tokens) {
        if (span_of(job, token).end > limit)
            break;
        end = span_of(job, token).end;
    }
    vec_push(job->arena, &fragments, (Fragment){.span.end = end});
    return fragments;
}

FragmentList highlight_plain(Highlighting *job)
{
    const HighlightOptions *options = job->options;
    if (job->matches.len == 0)
        return opening(job);
    Cutting cutting = {.job = job,
                       .by_token = arena_array(job->arena, const Match *, job->tokens.len),
                       .opened = arena_array(job->arena, const Match *, job->tokens.len)};
    VEC_FOR_EACH(match, &job->matches) {
        const Match **best = &cutting.by_token[match->token];
        if (match->boost > (*best ? (*best)->boost : 0))
            *best = match;
        const Match **opened = &cutting.opened[match->token];
        if (match->phrase_end && match->phrase_start == job->tokens.items[match->token].position &&
            (!*opened || match->phrase_end < (*opened)->phrase_end))
            *opened = match;
    }
    size_t token = 0;
    VEC_FOR_EACH(value, &job->text.values)
        token = cut_value(&cutting, *value, token);
    job->matches = cutting.matches;
    fragments_sort_by_score(&cutting.pieces);
    if (options->fragment_count > 0)
        cutting.pieces.len = MIN(cutting.pieces.len, (size_t)options->fragment_count);
    if (!options->by_score)
        fragments_sort_by_place(&cutting.pieces);
    return cutting.pieces;
}
