#include "query/field/pattern.h"
#include "codec/pattern/literals.h"
#include "mapping/values/trigram.h"
#include "query/field/values.h"
#include "query/weight/filters.h"
#include "query/weight/relevance.h"

const Setting setting_max_regex_length = {.name = "index.max_regex_length",
                                          .type = SETTING_INT,
                                          .fallback = "1000",
                                          .flags = SETTING_DYNAMIC,
                                          .min = 1,
                                          .max = INT32_MAX};

static const char *const kind_names[] = {"case-insensitive term", "prefix", "wildcard", "regexp",
                                         "fuzzy"};

static void add_literal(Nfa *nfa, uint32_t from, uint32_t to, uint8_t byte, bool ignore_case)
{
    nfa_add_bytes(nfa, from, to, byte, byte);
    uint8_t lower = byte | 0x20;
    if (ignore_case && lower >= 'a' && lower <= 'z')
        nfa_add_bytes(nfa, from, to, byte ^ 0x20, byte ^ 0x20);
}

static const Automaton *compile(Arena *arena, Pattern pattern, Error *err)
{
    if (pattern.kind == PATTERN_REGEXP) {
        pattern.regexp.ignore_case = pattern.ignore_case;
        return regexp_compile(arena, pattern.text, pattern.regexp, err);
    }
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
    uint32_t head[] = {pattern.kind * 2 + pattern.ignore_case, pattern.regexp.flags,
                       pattern.regexp.max_states};
    char *key = memcpy(arena_alloc_raw(arena, sizeof head + pattern.text.len), head, sizeof head);
    if (pattern.text.len)
        memcpy(key + sizeof head, pattern.text.ptr, pattern.text.len);
    StrMapEntry *entry =
        str_map_entry(arena, &binding.state->automata, (Str){key, sizeof head + pattern.text.len});
    if (!entry->value)
        entry->value = (void *)compile(arena, pattern, err);
    return entry->value;
}

static bool check_length(const ShardContext *shard, Pattern pattern, Error *err)
{
    int64_t limit = setting_int(&setting_max_regex_length, shard->settings);
    int64_t length = (int64_t)str_char_count(pattern.text);
    bool prefix = pattern.kind == PATTERN_PREFIX;
    return length <= limit ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "The length of %s [%lld] used in the %s Query request has exceeded the "
                     "allowed maximum of [%lld]. This maximum can be set by changing the "
                     "[index.max_regex_length] index level setting.",
                     prefix ? "prefix" : "regex", (long long)length, prefix ? "Prefix" : "Regexp",
                     (long long)limit);
}

bool regexp_check_length(const ShardContext *shard, Str text, Error *err)
{
    return check_length(shard, (Pattern){.kind = PATTERN_REGEXP, .text = text}, err);
}

/* A wildcard pattern whose only special character is a final `*` is a prefix. */
static Pattern simplify(Pattern pattern)
{
    Str text = pattern.text;
    if (pattern.kind == PATTERN_WILDCARD && text.len > 0 && str_find(text, '*') == text.len - 1 &&
        str_find(text, '?') == STR_NOT_FOUND && str_find(text, '\\') == STR_NOT_FOUND) {
        pattern.kind = PATTERN_PREFIX;
        pattern.text.len--;
    }
    return pattern;
}

bool pattern_shape(Binding binding, Pattern pattern, TermShape *shape, Error *err)
{
    Arena *arena = binding.shard->arena;
    *shape = (TermShape){0};
    pattern = simplify(pattern);
    if (pattern.kind == PATTERN_FUZZY)
        shape->near = fuzzy_automaton(arena, pattern.text, &pattern.fuzzy);
    else if (pattern.kind == PATTERN_PREFIX && !pattern.ignore_case)
        shape->range = prefix_range(arena, pattern.text);
    else
        return (pattern.kind != PATTERN_REGEXP || check_length(binding.shard, pattern, err)) &&
               (shape->automaton = compile_once(binding, pattern, err));
    return true;
}

/* A search_as_you_type field also has the prefixes that run over several words. */
static Weight *bind_indexed_prefix(Binding binding, const Field *field, Pattern pattern, Error *err)
{
    if (pattern.ignore_case) {
        pattern.kind = PATTERN_EXACT;
        const Automaton *automaton = compile_once(binding, pattern, err);
        return automaton ? weight_of_automaton(binding, field->prefixes, automaton) : NULL;
    }
    if (pattern.rewrite.method > REWRITE_CONSTANT)
        return weight_of_term(binding, field->prefixes, pattern.text);
    Weight *weight = weight_of_term(binding_unscored(binding), field->prefixes, pattern.text);
    return weight_with_constant_score(weight, binding.scored ? binding.boost : 0);
}

/* A keyword's normalizer applies to what stands between wildcards. */
static bool normalize(const Field *field, Arena *arena, Pattern *pattern, Error *err)
{
    if (!field->normalizer || pattern->kind == PATTERN_REGEXP)
        return true;
    if (pattern->kind != PATTERN_WILDCARD)
        return field_normalize(field, arena, &pattern->text, err);
    Buf out = {0};
    bool ok = true;
    for (Str rest = pattern->text; ok && rest.len;) {
        size_t len = 0;
        while (len < rest.len && rest.ptr[len] != '*' && rest.ptr[len] != '?' &&
               rest.ptr[len] != '\\')
            len++;
        Str literal = str_slice(rest, 0, len);
        size_t end = MIN(len + 1, rest.len);
        if (end < rest.len && rest.ptr[len] == '\\')
            end += MAX(str_utf8_char_len(str_skip(rest, end)), (size_t)1);
        ok = field_normalize(field, arena, &literal, err);
        buf_append_str(&out, literal);
        buf_append_str(&out, str_slice(rest, len, end));
        rest = str_skip(rest, end);
    }
    pattern->text = buf_move_to_arena(&out, arena);
    return ok;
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
    if (!binding_add_clauses(binding, 1, err) ||
        !normalize(field, binding.shard->arena, &pattern, err))
        return NULL;
    /* A highlighter must be told of the field's own words. */
    if (pattern.kind == PATTERN_PREFIX && field_indexes_prefix(field, pattern.text) &&
        (field_is_as_you_type(field) || !binding.targets))
        return bind_indexed_prefix(binding, field, pattern, err);
    Rewrite rewrite = pattern.rewrite;
    if (pattern.kind == PATTERN_FUZZY && (rewrite.method == REWRITE_DEFAULT || binding.targets))
        rewrite = (Rewrite){REWRITE_TOP_BLENDED,
                            MAX(rewrite.size, (uint32_t)pattern.fuzzy.max_expansions)};
    TermShape shape;
    if (!pattern_shape(binding, pattern, &shape, err))
        return NULL;
    if (field_trigrams(field) && pattern.kind == PATTERN_WILDCARD)
        shape.literals = wildcard_literals(binding.shard->arena, pattern.text);
    else if (field_trigrams(field) && pattern.kind == PATTERN_REGEXP && !pattern.ignore_case)
        shape.literals = regexp_literals(binding.shard->arena, pattern.text);
    return weight_of_shape(binding, field, shape, rewrite, err);
}

static Weight *bind_index_pattern(Binding binding, Pattern pattern, Error *err)
{
    if (pattern.kind == PATTERN_FUZZY) {
        error_set(err, ERR_QUERY_SHARD,
                  "Can only use fuzzy queries on keyword and text fields - not on [_index]");
        return NULL;
    }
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
    if ((pattern.kind == PATTERN_PREFIX || pattern.kind == PATTERN_REGEXP) &&
        !check_length(binding.shard, pattern, err))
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
