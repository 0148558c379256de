/* Lays the paths of a graph over each other: a node moves to the length of its longest way in. */
#include "analysis/parts.h"

typedef struct FlatNode {
    uint32_t target;     /* Of an input node; 0 until an edge reaches it. */
    uint32_t start, end; /* Of an output node: the latest start out, the earliest end in plus 1. */
    uint32_t slot;       /* Of an output node: where its next token goes. */
} FlatNode;

static void flatten(const TokenFilter *filter UNUSED, Analysis *run, TokenList *tokens)
{
    size_t count = 0;
    bool is_graph = false;
    VEC_FOR_EACH(token, tokens) {
        count = MAX(count, (size_t)token->position + token->position_length + 2);
        is_graph |= token->position_length > 1;
    }
    if (!is_graph || !analysis_spend(run, count * sizeof(FlatNode)))
        return;
    FlatNode *nodes = arena_array(run->arena, FlatNode, count);
    for (size_t node = 0, i = 0; node + 1 < count; node++) {
        if (node && !nodes[node].target)
            nodes[node].target = nodes[node - 1].target + 1;
        for (; i < tokens->len && tokens->items[i].position == node; i++) {
            FlatNode *to = &nodes[node + tokens->items[i].position_length];
            to->target = MAX(to->target, nodes[node].target + 1);
        }
    }
    TokenList out = analysis_successor(run, tokens);
    VEC_FOR_EACH(token, tokens) {
        FlatNode *from = &nodes[nodes[token->position].target];
        FlatNode *to = &nodes[nodes[token->position + token->position_length].target];
        from->start = MAX(from->start, token->start);
        to->end = to->end ? MIN(to->end, token->end + 1) : token->end + 1;
        from[1].slot++;
    }
    for (size_t node = 1; node < count; node++) {
        nodes[node].slot += nodes[node - 1].slot;
        nodes[node].start = MAX(nodes[node].start, nodes[node - 1].start);
    }
    VEC_FOR_EACH(token, tokens) {
        uint32_t from = nodes[token->position].target,
                 to = nodes[token->position + token->position_length].target;
        Token *flat = &out.items[nodes[from].slot++];
        *flat = *token;
        flat->position = from;
        flat->position_length = (uint16_t)(to - from);
        flat->start = nodes[from].start;
        flat->end = MAX(flat->start, nodes[to].end - 1);
    }
    out.len = tokens->len;
    analysis_replace(tokens, out);
}

const TokenFilter flatten_graph_filter = {.run = flatten, .traits = FILTER_SPARES_RULES};
