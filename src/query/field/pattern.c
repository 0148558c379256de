#include "query/field/pattern.h"
#include "query/field/values.h"
#include "query/weight/filters.h"

const Setting setting_max_regex_length = {.name = "index.max_regex_length",
                                          .type = SETTING_INT,
                                          .fallback = "1000",
                                          .flags = SETTING_DYNAMIC,
                                          .min = 1,
                                          .max = INT32_MAX};

static const char *const kind_names[] = {"case-insensitive term", "prefix", "wildcard"};

static void add_literal(Nfa *nfa, uint32_t from, uint32_t to, uint8_t byte, bool ignore_case)
{
    nfa_add_bytes(nfa, from, to, byte, byte);
    uint8_t lower = byte | 0x20;
    if (ignore_case && lower >= 'a' && lower <= 'z')
        nfa_add_bytes(nfa, from, to, byte ^ 0x20, byte ^ 0x20);
}

static const Automaton *compile(Arena *arena, Pattern pattern, Error *err)
{
    if (pattern.text.len > AUTOMATON_MAX_STATES) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "the %s pattern is longer than the limit of [%d] bytes", kind_names[pattern.kind],
                  AUTOMATON_MAX_STATES);
        return NULL;
    }
    Nfa nfa = {.arena = arena};
    uint32_t state = nfa_add_state(&nfa);
    bool wild = pattern.kind == PATTERN_WILDCARD, loops = false;
    for (size_t i = 0; i < pattern.text.len; i++) {
        char byte = pattern.text.ptr[i];
        if (wild && byte == '*') {
            /* Any bytes will do: what follows can only begin where a character does. */
            if (!loops)
                nfa_add_bytes(&nfa, state, state, 0, 0xff);
            loops = true;
            continue;
        }
        uint32_t next = nfa_add_state(&nfa);
        if (wild && byte == '?') {
            nfa_add_any_char(&nfa, state, next);
        } else {
            if (wild && byte == '\\' && i + 1 < pattern.text.len)
                byte = pattern.text.ptr[++i];
            add_literal(&nfa, state, next, (uint8_t)byte, pattern.ignore_case);
        }
        state = next;
        loops = false;
    }
    if (pattern.kind == PATTERN_PREFIX)
        nfa_add_bytes(&nfa, state, state, 0, 0xff);
    nfa.states.items[state].accepts = true;
    return automaton_determinize(&nfa, err);
}

static const Automaton *compile_once(Binding binding, Pattern pattern, Error *err)
{
    Arena *arena = binding.shard->arena;
    char *key = arena_alloc_raw(arena, pattern.text.len + 1);
    key[0] = (char)(pattern.kind * 2 + pattern.ignore_case);
    if (pattern.text.len)
        memcpy(key + 1, pattern.text.ptr, pattern.text.len);
    StrMapEntry *entry =
        str_map_entry(arena, &binding.state->automata, (Str){key, pattern.text.len + 1});
    if (!entry->value)
        entry->value = (void *)compile(arena, pattern, err);
    return entry->value;
}

static bool check_prefix_length(const ShardContext *shard, Str prefix, Error *err)
{
    int64_t limit = setting_int(&setting_max_regex_length, shard->settings), length = 0;
    for (size_t i = 0; i < prefix.len; i++)
        length += (prefix.ptr[i] & 0xc0) != 0x80;
    return length <= limit ||
           error_set(
               err, ERR_ILLEGAL_ARGUMENT,
               "The length of prefix [%lld] used in the Prefix Query request has exceeded the "
               "allowed maximum of [%lld]. This maximum can be set by changing the "
               "[index.max_regex_length] index level setting.",
               (long long)length, (long long)limit);
}

/* A wildcard pattern whose only special character is a final `*` is a prefix. */
static Pattern simplify(Pattern pattern)
{
    Str text = pattern.text;
    if (pattern.kind == PATTERN_WILDCARD && text.len > 0 && str_find(text, '*') == text.len - 1 &&
        str_find(text, '?') == STR_NOT_FOUND && str_find(text, '\\') == STR_NOT_FOUND)
        return (Pattern){PATTERN_PREFIX, str_slice(text, 0, text.len - 1), pattern.ignore_case};
    return pattern;
}

Weight *bind_pattern(Binding binding, const Field *field, Pattern pattern, Error *err)
{
    if (field->format.kind != VALUE_STRING) {
        error_set(err, ERR_QUERY_SHARD,
                  "Can only use %s queries on keyword, text and wildcard fields - not on [%.*s] "
                  "which is of type [%s]",
                  kind_names[pattern.kind], STR_ARG(field->schema.name), field_type_name(field));
        return NULL;
    }
    if (!binding_add_clauses(binding, 1, err))
        return NULL;
    pattern = simplify(pattern);
    if (pattern.kind == PATTERN_PREFIX && !pattern.ignore_case)
        return weight_of_prefix(binding, field, pattern.text);
    const Automaton *automaton = compile_once(binding, pattern, err);
    return automaton ? weight_of_automaton(binding, field, automaton) : NULL;
}

static Weight *bind_index_pattern(Binding binding, Pattern pattern, Error *err)
{
    const Automaton *automaton =
        binding_add_clauses(binding, 1, err) ? compile_once(binding, pattern, err) : NULL;
    if (!automaton)
        return NULL;
    size_t read;
    bool matches = automaton_run(automaton, binding.shard->index_name, &read) != STATE_REJECTS;
    return matches ? weight_all(binding) : weight_none(binding);
}

Weight *bind_named_pattern(Binding binding, Str name, Pattern pattern, Error *err)
{
    if (pattern.kind == PATTERN_PREFIX && !check_prefix_length(binding.shard, pattern.text, err))
        return NULL;
    if (is_index_field(name))
        return bind_outcome(binding, bind_index_pattern(binding, pattern, err), false, err);
    const Field *field;
    if (!bind_field(binding, name, &field, err))
        return NULL;
    if (!field)
        return weight_none(binding);
    return bind_outcome(binding, bind_pattern(binding, field, pattern, err), false, err);
}
