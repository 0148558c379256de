#include "query/text/graph.h"

/* Shingles and bigrams lie beside all their words, which would make paths without number. */
static bool follows_lengths(const TokenList *tokens)
{
    VEC_FOR_EACH(token, tokens)
        if (token->position_length > 1 &&
            (token->type == TOKEN_SHINGLE || token->type == TOKEN_DOUBLE))
            return false;
    return true;
}

static uint32_t end_of(const Token *token)
{
    return token->position + MAX(token->position_length, 1);
}

SectionList graph_sections(Arena *arena, const TokenList *tokens)
{
    SectionList sections = {0};
    bool graph = follows_lengths(tokens);
    uint32_t reach = 0;
    VEC_FOR_EACH(token, tokens) {
        if (token->position >= reach)
            vec_push(arena, &sections, (Section){{.items = token}, token->position - reach, false});
        Section *section = &sections.items[sections.len - 1];
        section->branches |= token->position != section->tokens.items->position;
        section->tokens.len++;
        reach = MAX(reach, graph ? end_of(token) : token->position + 1);
    }
    return sections;
}

bool graph_branches(const SectionList *sections)
{
    VEC_FOR_EACH(section, sections)
        if (section->branches)
            return true;
    return false;
}

/* The first of the tokens that may follow one. */
static size_t successor(const TokenList *tokens, size_t at)
{
    uint32_t end = end_of(&tokens->items[at]);
    while (at < tokens->len && tokens->items[at].position < end)
        at++;
    return at;
}

static TokenList path_of(Arena *arena, const TokenList *tokens, const size_t *steps, size_t count)
{
    TokenList path = {0};
    for (size_t i = 0; i < count; i++) {
        Token token = tokens->items[steps[i]];
        uint32_t hole = i ? token.position - end_of(&tokens->items[steps[i - 1]]) : 0;
        token.position = i ? path.items[i - 1].position + 1 + hole : 0;
        token.position_length = 1;
        vec_push(arena, &path, token);
    }
    return path;
}

bool graph_paths(Binding binding, const TokenList *tokens, PathList *paths, Error *err)
{
    Arena *arena = binding.shard->arena;
    size_t *steps = arena_array(arena, size_t, tokens->len), depth = 1, total = 0;
    while (depth) {
        for (size_t next; (next = successor(tokens, steps[depth - 1])) < tokens->len;)
            steps[depth++] = next;
        if ((total += depth) > QUERY_MAX_CLAUSES)
            return clause_limit_error(err);
        vec_push(arena, paths, path_of(arena, tokens, steps, depth));
        for (; depth; depth--) {
            size_t other = ++steps[depth - 1];
            if (other < tokens->len &&
                tokens->items[other].position == tokens->items[other - 1].position)
                break;
        }
    }
    return true;
}
