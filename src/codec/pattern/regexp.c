/* Thompson's construction. No piece adds an edge into its `from` or out of its `to`, so pieces may
 * share both. */
#include "base/flags.h"
#include "codec/pattern/regexp_syntax.h"

enum { MAX_BYTES = 1 << 18, MAX_PIECES = 1 << 18, MAX_COMPLEMENTS = 64, WIDTH_MAX = 10 };

typedef struct Compiler {
    Arena *arena;
    uint32_t max_states;
    size_t pieces, complements;
    Error *err;
} Compiler;

static bool count_pieces(Compiler *compiler, size_t count)
{
    compiler->pieces += count;
    return compiler->pieces <= MAX_PIECES ||
           error_set(compiler->err, ERR_ILLEGAL_ARGUMENT,
                     "the regular expression is too complex to determinize: it expands to more "
                     "than the limit of [%d] transitions",
                     MAX_PIECES);
}

static bool add(Compiler *compiler, Nfa *nfa, const Regexp *node, uint32_t from, uint32_t to);

static bool is_any_char(const Regexp *node)
{
    return node->kind == REGEXP_CHARS && node->ranges.len == 1 &&
           node->ranges.items[0].first == 0 && node->ranges.items[0].last == REGEXP_LAST_CHAR;
}

static bool add_repeat(Compiler *compiler, Nfa *nfa, const Regexp *node, uint32_t from, uint32_t to)
{
    const Regexp *part = node->parts.items[0];
    bool endless = node->max == REGEXP_UNBOUNDED, any = is_any_char(part);
    uint32_t copies = !endless ? node->max : node->min - (node->min && !any);
    for (uint32_t i = 0; i < copies; i++) {
        if (i >= node->min)
            nfa_add_epsilon(nfa, from, to);
        uint32_t next = nfa_add_state(nfa);
        if (!add(compiler, nfa, part, from, next))
            return false;
        from = next;
    }
    if (!endless || node->min == 0)
        nfa_add_epsilon(nfa, from, to);
    if (!endless)
        return true;
    uint32_t again = nfa_add_state(nfa), done = any ? again : nfa_add_state(nfa);
    nfa_add_epsilon(nfa, from, again);
    nfa_add_epsilon(nfa, done, to);
    if (any) {
        /* Any bytes will do: what follows can only begin where a character does. */
        nfa_add_bytes(nfa, again, again, 0, 0xff);
        return true;
    }
    nfa_add_epsilon(nfa, done, again);
    return add(compiler, nfa, part, again, done);
}

/* The strings of `width` digits from `low` to `high`, which both fit it. */
static void add_digits(Nfa *nfa, uint32_t from, uint32_t to, uint64_t low, uint64_t high, int width)
{
    char lows[WIDTH_MAX], highs[WIDTH_MAX];
    for (int i = width; i-- > 0; low /= 10, high /= 10) {
        lows[i] = (char)('0' + low % 10);
        highs[i] = (char)('0' + high % 10);
    }
    nfa_add_span(nfa, from, to, (ByteSpan){lows, highs, (size_t)width, '0', '9'});
}

static bool add_number(Compiler *compiler, Nfa *nfa, const Regexp *node, uint32_t from, uint32_t to)
{
    if (!count_pieces(compiler, node->digits + WIDTH_MAX * WIDTH_MAX))
        return false;
    if (node->digits) {
        for (uint32_t width = node->digits; width > WIDTH_MAX; width--) {
            uint32_t next = nfa_add_state(nfa);
            nfa_add_bytes(nfa, from, next, '0', '0');
            from = next;
        }
        add_digits(nfa, from, to, node->min, node->max, (int)MIN(node->digits, WIDTH_MAX));
        return true;
    }
    uint32_t zeros = nfa_add_state(nfa);
    nfa_add_epsilon(nfa, from, zeros);
    nfa_add_bytes(nfa, zeros, zeros, '0', '0');
    uint64_t end = 10;
    for (int width = 1; end / 10 <= MAX(node->max, 1); width++, end *= 10)
        if (node->min < end)
            add_digits(nfa, zeros, to, node->min, MIN(node->max, end - 1), width);
    return true;
}

static Nfa nfa_with_ends(Arena *arena)
{
    Nfa nfa = {.arena = arena};
    nfa_add_state(&nfa);
    nfa_add_state(&nfa);
    nfa.states.items[1].accepts = true;
    return nfa;
}

/* The whole characters that `inner` refuses. Each of its states is paired with the number of bytes
 * that the present character still lacks. */
static bool add_complement(Compiler *compiler, Nfa *nfa, const Nfa *inner, uint32_t from,
                           uint32_t to)
{
    if (++compiler->complements > MAX_COMPLEMENTS)
        return error_set(compiler->err, ERR_ILLEGAL_ARGUMENT,
                         "the regular expression has more complements and intersections than the "
                         "limit of [%d]",
                         MAX_COMPLEMENTS);
    const Automaton *automaton =
        automaton_determinize_within(inner, compiler->max_states, compiler->err);
    if (!automaton || !count_pieces(compiler, automaton->state_count))
        return false;
    uint32_t *states = arena_array(compiler->arena, uint32_t, automaton->state_count * 4);
    VEC(uint32_t) pairs = {0};
    vec_push(compiler->arena, &pairs, AUTOMATON_START * 4);
    states[AUTOMATON_START * 4] = nfa_add_state(nfa);
    nfa_add_epsilon(nfa, from, states[AUTOMATON_START * 4]);
    for (size_t i = 0; i < pairs.len; i++) {
        uint32_t own = states[pairs.items[i]], state = pairs.items[i] / 4;
        uint32_t lacking = pairs.items[i] % 4;
        if (!lacking && automaton->verdicts[state] == STATE_REJECTS)
            nfa_add_epsilon(nfa, own, to);
        for (unsigned byte = 0; byte < 0xf8; byte++) {
            if (((byte & 0xc0) == 0x80) != (lacking > 0))
                continue;
            uint32_t left =
                lacking ? lacking - 1 : 0u + (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
            uint32_t pair = automaton_step(automaton, state, (char)byte) * 4 + left;
            if (!states[pair]) {
                states[pair] = nfa_add_state(nfa);
                vec_push(compiler->arena, &pairs, pair);
            }
            nfa_add_bytes(nfa, own, states[pair], (uint8_t)byte, (uint8_t)byte);
        }
        if (!count_pieces(compiler, nfa->states.items[own].edges.len))
            return false;
    }
    return true;
}

static bool add_not(Compiler *compiler, Nfa *nfa, const Regexp *node, uint32_t from, uint32_t to)
{
    Nfa inner = nfa_with_ends(compiler->arena);
    return add(compiler, &inner, node, 0, 1) && add_complement(compiler, nfa, &inner, from, to);
}

/* All parts take what none of their complements takes. */
static bool add_both(Compiler *compiler, Nfa *nfa, const Regexp *node, uint32_t from, uint32_t to)
{
    Nfa refused = nfa_with_ends(compiler->arena);
    VEC_FOR_EACH(part, &node->parts)
        if (!((*part)->kind == REGEXP_NOT ? add(compiler, &refused, (*part)->parts.items[0], 0, 1)
                                          : add_not(compiler, &refused, *part, 0, 1)))
            return false;
    return add_complement(compiler, nfa, &refused, from, to);
}

static bool add(Compiler *compiler, Nfa *nfa, const Regexp *node, uint32_t from, uint32_t to)
{
    if (!count_pieces(compiler, 1 + node->ranges.len))
        return false;
    switch (node->kind) {
    case REGEXP_CHARS:
        if (is_any_char(node))
            nfa_add_any_char(nfa, from, to);
        else
            VEC_FOR_EACH(range, &node->ranges)
                nfa_add_chars(nfa, from, to, range->first, range->last);
        return true;
    case REGEXP_SEQUENCE:
        if (node->parts.len == 0)
            nfa_add_epsilon(nfa, from, to);
        for (size_t i = 0; i < node->parts.len; i++) {
            uint32_t next = i + 1 < node->parts.len ? nfa_add_state(nfa) : to;
            if (!add(compiler, nfa, node->parts.items[i], from, next))
                return false;
            from = next;
        }
        return true;
    case REGEXP_EITHER:
        VEC_FOR_EACH(part, &node->parts)
            if (!add(compiler, nfa, *part, from, to))
                return false;
        return true;
    case REGEXP_BOTH:
        return add_both(compiler, nfa, node, from, to);
    case REGEXP_NOT:
        return add_not(compiler, nfa, node->parts.items[0], from, to);
    case REGEXP_REPEAT:
        return add_repeat(compiler, nfa, node, from, to);
    default:
        return add_number(compiler, nfa, node, from, to);
    }
}

const Automaton *regexp_compile(Arena *arena, Str pattern, RegexpOptions options, Error *err)
{
    if (pattern.len > MAX_BYTES) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "the regular expression is longer than the limit of [%d] bytes", MAX_BYTES);
        return NULL;
    }
    Compiler compiler = {arena_create_child(arena), options.max_states, 0, 0, err};
    const Regexp *root = regexp_parse(compiler.arena, pattern, options, err);
    Nfa nfa = nfa_with_ends(compiler.arena);
    const Automaton *automaton = NULL;
    if (root && add(&compiler, &nfa, root, 0, 1)) {
        nfa.arena = arena;
        automaton = automaton_determinize_within(&nfa, options.max_states, err);
    }
    arena_free(compiler.arena);
    return automaton;
}

bool regexp_read_flags(Str names, unsigned *flags, Error *err)
{
    static const NamedFlag known[] = {{"INTERSECTION", REGEXP_INTERSECTION},
                                      {"COMPLEMENT", REGEXP_COMPLEMENT},
                                      {"EMPTY", REGEXP_EMPTY},
                                      {"ANYSTRING", REGEXP_ANYSTRING},
                                      {"INTERVAL", REGEXP_INTERVAL},
                                      {"ALL", REGEXP_ALL},
                                      {"NONE", 0},
                                      {0}};
    *flags = REGEXP_ALL;
    return names.len == 0 || flags_read(names, known, "regexp", flags, err);
}
