/* Random automata against a direct simulation, over all short strings of a small alphabet. */
#include "codec/automaton.h"
#include "support/test.h"

enum { STATES = 6, MAX_LEN = 4, STRINGS = 1 + 4 + 16 + 64 + 256 };
static const char alphabet[] = {0, 'a', 'b', (char)0xff};

static Nfa random_nfa(Arena *arena, Rng *rng)
{
    Nfa nfa = {.arena = arena};
    for (int i = 0; i < STATES; i++)
        nfa_add_state(&nfa);
    for (int i = 0; i < 10; i++) {
        uint8_t a = (uint8_t)alphabet[rng_below(rng, 4)], b = (uint8_t)alphabet[rng_below(rng, 4)];
        uint32_t from = rng_below(rng, STATES), to = rng_below(rng, STATES);
        if (i < 2)
            nfa_add_epsilon(&nfa, from, to);
        else
            nfa_add_bytes(&nfa, from, to, MIN(a, b), MAX(a, b));
        nfa.states.items[to].accepts |= i % 4 == 0;
    }
    return nfa;
}

static bool simulate(const Nfa *nfa, uint32_t state, Str text, int free_moves)
{
    if (text.len == 0 && nfa->states.items[state].accepts)
        return true;
    VEC_FOR_EACH(edge, &nfa->states.items[state].edges) {
        bool takes =
            text.len && edge->low <= (uint8_t)text.ptr[0] && (uint8_t)text.ptr[0] <= edge->high;
        if ((takes && simulate(nfa, edge->to, str_skip(text, 1), 2)) ||
            (edge->low > edge->high && free_moves && simulate(nfa, edge->to, text, free_moves - 1)))
            return true;
    }
    return false;
}

static Str nth_string(int number, char room[MAX_LEN])
{
    size_t len = 0;
    for (; number > 0; number = (number - 1) / 4)
        room[len++] = alphabet[(number - 1) % 4];
    return (Str){room, len};
}

static void check_skip(const Automaton *automaton, Str refused, size_t read, const bool *accepted)
{
    char target[MAX_LEN], room[MAX_LEN];
    size_t len = read + 1;
    memcpy(target, refused.ptr, len);
    bool more = automaton_skip_ahead(automaton, target, &len);
    assert_true(!more || str_compare((Str){target, len}, refused) > 0);
    for (int i = 0; i < STRINGS; i++) {
        Str other = nth_string(i, room);
        if (accepted[i] && str_compare(other, refused) > 0)
            assert_true(more && str_compare(other, (Str){target, len}) >= 0);
    }
}

static void it_accepts_the_same_strings_and_skips_none_of_them(UNUSED void **state)
{
    Rng rng = {3};
    for (int round = 0; round < 150; round++) {
        Arena *arena = arena_create(NULL);
        Nfa nfa = random_nfa(arena, &rng);
        Error err;
        const Automaton *automaton = automaton_determinize(&nfa, &err);
        assert_ok(automaton, err);
        bool accepted[STRINGS];
        char room[MAX_LEN];
        for (int i = 0; i < STRINGS; i++)
            accepted[i] = simulate(&nfa, 0, nth_string(i, room), 2);
        for (int i = 0; i < STRINGS; i++) {
            Str text = nth_string(i, room);
            size_t read;
            assert_int_equal(automaton_run(automaton, text, &read) != STATE_REJECTS, accepted[i]);
            for (size_t back = 0; accepted[i] && back < MIN(text.len, (size_t)2); back++)
                assert_true(automaton->endings[(uint8_t)text.ptr[text.len - 1 - back]] >> back & 1);
            uint16_t trail[MAX_LEN + 1];
            size_t resumed = 0;
            automaton_resume(automaton, str_slice(text, 0, text.len / 2), trail, &resumed);
            assert_int_equal(automaton_resume(automaton, text, trail, &resumed) != STATE_REJECTS,
                             accepted[i]);
            assert_int_equal(resumed, read);
            if (!accepted[i] && read < text.len)
                check_skip(automaton, text, read, accepted);
        }
        arena_free(arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_accepts_the_same_strings_and_skips_none_of_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
