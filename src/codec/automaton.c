#include "codec/automaton.h"
#include "base/compare.h"
#include "base/map.h"
#include <stdlib.h>
#include <unicode/utf8.h>

/* Edges followed, which bounds both the time and the memory that a pattern can take. */
enum { MAX_WORK = 8 << 20 };
/* With more possible last bytes, most words have one of them. */
enum { MAX_LAST_BYTES = 16 };

uint32_t nfa_add_state(Nfa *nfa)
{
    vec_push(nfa->arena, &nfa->states, (NfaState){0});
    return (uint32_t)nfa->states.len - 1;
}

void nfa_add_bytes(Nfa *nfa, uint32_t from, uint32_t to, uint8_t low, uint8_t high)
{
    NfaState *state = &nfa->states.items[from];
    NfaEdge *last = state->edges.len ? &state->edges.items[state->edges.len - 1] : NULL;
    if (last && last->to == to && last->low <= last->high && low <= high && last->high + 1 == low)
        last->high = high;
    else
        vec_push(nfa->arena, &state->edges, (NfaEdge){to, low, high});
}

void nfa_add_epsilon(Nfa *nfa, uint32_t from, uint32_t to)
{
    nfa_add_bytes(nfa, from, to, 1, 0);
}

void nfa_add_any_char(Nfa *nfa, uint32_t from, uint32_t to)
{
    static const uint8_t lead_bytes[][2] = {{0xc0, 0xdf}, {0xe0, 0xef}, {0xf0, 0xf7}};
    nfa_add_bytes(nfa, from, to, 0, 0x7f);
    for (size_t i = 0; i < COUNT_OF(lead_bytes); i++) {
        uint32_t before = nfa_add_state(nfa);
        nfa_add_bytes(nfa, before, to, 0x80, 0xbf);
        nfa_add_bytes(nfa, from, before, lead_bytes[i][0], lead_bytes[i][1]);
        to = before;
    }
}

/* A NULL end of the span is an open one. */
void nfa_add_span(Nfa *nfa, uint32_t from, uint32_t to, ByteSpan span)
{
    unsigned low = span.low ? (uint8_t)*span.low : span.least;
    unsigned high = span.high ? (uint8_t)*span.high : span.most;
    for (unsigned byte = low, last; byte <= high; byte = last + 1) {
        bool at_low = span.low && byte == low, at_high = span.high && byte == high;
        last = span.len == 1 ? high : at_low || at_high ? byte : high - (span.high != NULL);
        uint32_t next = span.len == 1 ? to : nfa_add_state(nfa);
        nfa_add_bytes(nfa, from, next, (uint8_t)byte, (uint8_t)last);
        if (span.len > 1)
            nfa_add_span(nfa, next, to,
                         (ByteSpan){at_low ? span.low + 1 : NULL, at_high ? span.high + 1 : NULL,
                                    span.len - 1, span.least, span.most});
    }
}

void nfa_add_chars(Nfa *nfa, uint32_t from, uint32_t to, uint32_t first, uint32_t last)
{
    static const uint32_t ends_by_length[] = {0x7f, 0x7ff, 0xffff, 0x10ffff};
    for (size_t i = 0; i < COUNT_OF(ends_by_length) && first <= last; i++) {
        if (first > ends_by_length[i])
            continue;
        uint8_t low[4], high[4];
        size_t len = 0, high_len = 0;
        U8_APPEND_UNSAFE(low, len, first);
        U8_APPEND_UNSAFE(high, high_len, MIN(last, ends_by_length[i]));
        nfa_add_span(nfa, from, to, (ByteSpan){(char *)low, (char *)high, len, 0x80, 0xbf});
        first = ends_by_length[i] + 1;
    }
}

/* The subset construction. A state of the result is a sorted set of the Nfa's states. */
typedef struct Determinizer {
    const Nfa *nfa;
    Arena *scratch;
    StrMap subsets; /* An entry's index is its state. */
    uint32_t *members;
    size_t member_count;
    bool *is_member;
    size_t work;
    uint32_t max_states;
} Determinizer;

static void add_member(Determinizer *builder, uint32_t state)
{
    if (!builder->is_member[state]) {
        builder->is_member[state] = true;
        builder->members[builder->member_count++] = state;
    }
}

/* The state for the members added so far and those they reach for free. Empties the members. */
static uint16_t intern_members(Determinizer *builder)
{
    for (size_t i = 0; i < builder->member_count; i++) {
        const NfaState *state = &builder->nfa->states.items[builder->members[i]];
        builder->work += state->edges.len + 1;
        VEC_FOR_EACH(edge, &state->edges)
            if (edge->low > edge->high)
                add_member(builder, edge->to);
    }
    for (size_t i = 0; i < builder->member_count; i++)
        builder->is_member[builder->members[i]] = false;
    qsort(builder->members, builder->member_count, sizeof(uint32_t), compare_u32);
    Str key = {(const char *)builder->members, builder->member_count * sizeof(uint32_t)};
    builder->member_count = 0;
    StrMapEntry *entry = str_map_entry(builder->scratch, &builder->subsets, key);
    if (!entry->value) {
        entry->value = memcpy(arena_alloc_raw(builder->scratch, key.len + 1), key.ptr, key.len);
        entry->key.ptr = entry->value;
    }
    return (uint16_t)(entry - builder->subsets.items);
}

static uint16_t follow(Determinizer *builder, const uint32_t *subset, size_t count, unsigned byte)
{
    for (size_t i = 0; i < count; i++) {
        const NfaState *state = &builder->nfa->states.items[subset[i]];
        builder->work += state->edges.len + 1;
        VEC_FOR_EACH(edge, &state->edges)
            if (edge->low <= byte && byte <= edge->high)
                add_member(builder, edge->to);
    }
    return builder->member_count ? intern_members(builder) : AUTOMATON_DEAD;
}

/* Also gives the first byte of each class. */
static void assign_classes(const Nfa *nfa, Automaton *automaton, uint8_t firsts[256])
{
    bool starts[257] = {true};
    VEC_FOR_EACH(state, &nfa->states)
        VEC_FOR_EACH(edge, &state->edges)
            if (edge->low <= edge->high)
                starts[edge->low] = starts[edge->high + 1] = true;
    for (unsigned byte = 0; byte < 256; byte++) {
        if (starts[byte])
            firsts[automaton->class_count++] = (uint8_t)byte;
        automaton->classes[byte] = (uint8_t)(automaton->class_count - 1);
    }
}

static StateVerdict verdict_of(const Nfa *nfa, const uint32_t *subset, size_t count)
{
    StateVerdict verdict = STATE_REJECTS;
    for (size_t i = 0; i < count; i++) {
        const NfaState *state = &nfa->states.items[subset[i]];
        if (!state->accepts)
            continue;
        verdict = STATE_ACCEPTS;
        VEC_FOR_EACH(edge, &state->edges)
            if (edge->to == subset[i] && edge->low == 0 && edge->high == 0xff)
                return STATE_ACCEPTS_ALL;
    }
    return verdict;
}

static bool build_states(Determinizer *builder, Automaton *automaton)
{
    Arena *arena = builder->nfa->arena;
    uint8_t firsts[256];
    assign_classes(builder->nfa, automaton, firsts);
    intern_members(builder); /* AUTOMATON_DEAD */
    add_member(builder, 0);
    intern_members(builder); /* AUTOMATON_START */

    VEC(uint16_t) next = {0};
    VEC(uint8_t) verdicts = {0};
    for (size_t state = 0; state < builder->subsets.len; state++) {
        const uint32_t *subset = builder->subsets.items[state].value;
        size_t count = builder->subsets.items[state].key.len / sizeof *subset;
        StateVerdict verdict = verdict_of(builder->nfa, subset, count);
        vec_push(arena, &verdicts, (uint8_t)verdict);
        for (uint32_t i = 0; i < automaton->class_count; i++) {
            uint16_t to = verdict == STATE_ACCEPTS_ALL ? (uint16_t)state
                                                       : follow(builder, subset, count, firsts[i]);
            vec_push(arena, &next, to);
            if (builder->subsets.len > builder->max_states || builder->work > MAX_WORK)
                return false;
        }
    }
    automaton->state_count = (uint32_t)verdicts.len;
    automaton->next = next.items;
    automaton->verdicts = verdicts.items;
    return true;
}

static void find_endings(Automaton *automaton, Arena *scratch)
{
    uint32_t classes = automaton->class_count, last_bytes = 0;
    bool *nearly_accepts = arena_array(scratch, bool, automaton->state_count);
    uint8_t by_class[256] = {0};
    for (uint32_t i = 0; i < automaton->state_count * classes; i++) {
        if (automaton->verdicts[automaton->next[i]] != STATE_REJECTS) {
            by_class[i % classes] |= 1;
            nearly_accepts[i / classes] = true;
        }
    }
    for (uint32_t i = 0; i < automaton->state_count * classes; i++)
        if (nearly_accepts[automaton->next[i]])
            by_class[i % classes] |= 2;
    for (unsigned byte = 0; byte < 256; byte++) {
        automaton->endings[byte] = by_class[automaton->classes[byte]];
        last_bytes += automaton->endings[byte] & 1;
    }
    automaton->ends_anyhow = last_bytes > MAX_LAST_BYTES;
}

const Automaton *automaton_determinize(const Nfa *nfa, Error *err)
{
    return automaton_determinize_within(nfa, AUTOMATON_MAX_STATES, err);
}

const Automaton *automaton_determinize_within(const Nfa *nfa, uint32_t max_states, Error *err)
{
    Arena *scratch = arena_create_child(nfa->arena);
    Determinizer builder = {.nfa = nfa,
                            .scratch = scratch,
                            .max_states = MIN(max_states, UINT16_MAX),
                            .members = arena_array(scratch, uint32_t, nfa->states.len),
                            .is_member = arena_array(scratch, bool, nfa->states.len)};
    Automaton *automaton = arena_new(nfa->arena, Automaton);
    bool built = build_states(&builder, automaton);
    if (built)
        find_endings(automaton, scratch);
    arena_free(scratch);
    if (!built)
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "the pattern is too complex to determinize within the limit of [%u] states",
                  builder.max_states);
    return built ? automaton : NULL;
}

static inline StateVerdict run_from(const Automaton *automaton, Str text, size_t at, uint32_t state,
                                    uint16_t *trail, size_t *read)
{
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    while (at < text.len && automaton->verdicts[state] != STATE_ACCEPTS_ALL) {
        /* While the state stays, no look-up has to wait for the one before. */
        const uint16_t *row = automaton->next + (size_t)state * automaton->class_count;
        uint32_t before = state;
        do {
            state = row[automaton->classes[bytes[at++]]];
            if (trail)
                trail[at] = (uint16_t)state;
        } while (state == before && at < text.len);
        if (state == AUTOMATON_DEAD) {
            *read = at - 1;
            return STATE_REJECTS;
        }
    }
    *read = at;
    return automaton->verdicts[state];
}

StateVerdict automaton_run(const Automaton *automaton, Str text, size_t *read)
{
    return run_from(automaton, text, 0, AUTOMATON_START, NULL, read);
}

StateVerdict automaton_resume(const Automaton *automaton, Str text, uint16_t *trail, size_t *read)
{
    trail[0] = AUTOMATON_START;
    return run_from(automaton, text, *read, trail[*read], trail, read);
}

bool automaton_skip_ahead(const Automaton *automaton, char *prefix, size_t *len)
{
    /* The last place at which a greater byte leads on gives the least string. */
    size_t best_len = 0;
    unsigned best_byte = 0;
    uint32_t state = AUTOMATON_START;
    for (size_t i = 0; i < *len; i++) {
        const uint16_t *row = automaton->next + state * automaton->class_count;
        unsigned byte = (uint8_t)prefix[i] + 1u;
        uint32_t class = byte < 256 ? automaton->classes[byte] : automaton->class_count;
        while (class < automaton->class_count && row[class] == AUTOMATON_DEAD)
            class ++;
        if (class < automaton->class_count) {
            while (automaton->classes[byte] != class)
                byte++;
            best_len = i + 1;
            best_byte = byte;
        }
        state = automaton_step(automaton, state, prefix[i]);
    }
    if (best_len == 0)
        return false;
    prefix[best_len - 1] = (char)best_byte;
    *len = best_len;
    return true;
}
