#include "mapping/types/tokens.h"
#include "analysis/pieces.h"
#include "segment/token_run.h"

enum { POSITION_MAX = INT32_MAX - 128 };
/* A token takes ten times the bytes of its word, so a longer text is analyzed a piece at a time,
 * and kept as token runs. */
enum { LONG_TEXT_BYTES = 256 * 1024, PIECE_BYTES = 32 * 1024, RUN_BYTES = 64 * 1024 };

/* Moves `end` past the tokens, which count from it. */
static bool advance(const Field *field, const TokenList *tokens, uint64_t *end, Error *err)
{
    size_t count = tokens->len;
    *end += MAX(tokens->end_position, count ? tokens->items[count - 1].position + 1 : 0);
    return count == 0 || *end <= (uint64_t)POSITION_MAX + 1 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "position is too large for field '%.*s': max allowed position is %d",
                     STR_ARG(field->schema.name), POSITION_MAX);
}

static bool index_whole(const Field *field, Str text, ValueSink *sink, uint64_t *end, Error *err)
{
    uint32_t first = (uint32_t)*end;
    if (!value_sink_analyze(sink, field->analyzer, text, err) ||
        !advance(field, &sink->tokens, end, err))
        return false;
    const Token *tokens = sink->tokens.items;
    size_t count = sink->tokens.len;
    if (count == 0)
        return value_sink_put(sink, field, STR_NONE, 0, err);
    FieldValue *values = value_sink_add(sink, field, count, err);
    for (size_t i = 0; values && i < count; i++) {
        Str term = tokens[i].term;
        if (UNLIKELY(term.len > TERM_MAX_BYTES))
            return value_sink_refuse_term(field, term, err);
        values[i] = (FieldValue){term.ptr, (uint32_t)term.len, first + tokens[i].position, 0};
    }
    return values;
}

static bool put_runs(const Field *field, const TokenList *tokens, uint32_t first, Buf *run,
                     ValueSink *sink, Error *err)
{
    for (size_t i = 0; i < tokens->len;) {
        uint32_t start = tokens->items[i].position;
        run->len = 0;
        for (uint32_t last = start; i < tokens->len && run->len < RUN_BYTES; i++) {
            const Token *token = &tokens->items[i];
            if (UNLIKELY(token->term.len > TERM_MAX_BYTES))
                return value_sink_refuse_term(field, token->term, err);
            token_run_put(run, token->position - last, token->term);
            last = token->position;
        }
        if (!value_sink_put_run(sink, field, buf_str(run), first + start, err))
            return false;
    }
    return true;
}

static bool index_in_pieces(const Field *field, Str text, ValueSink *sink, uint64_t *end,
                            Error *err)
{
    Arena *scratch = arena_create_child(sink->arena);
    Buf run = {0};
    bool ok = value_sink_put(sink, field, STR_NONE, 0, err); /* There may be no token. */
    for (size_t len; ok && text.len > 0; text = str_skip(text, len), arena_reset(scratch)) {
        len = analyzer_piece_len(field->analyzer, text, PIECE_BYTES);
        TokenList tokens = {0};
        uint32_t first = (uint32_t)*end;
        ok = analyzer_run(field->analyzer, scratch, str_slice(text, 0, len), &tokens, err) &&
             advance(field, &tokens, end, err) && put_runs(field, &tokens, first, &run, sink, err);
    }
    buf_free(&run);
    arena_free(scratch);
    return ok;
}

bool tokens_index(const Field *field, Str text, ValueSink *sink, Error *err)
{
    if (!field->indexed)
        return value_sink_put(sink, field, STR_NONE, 0, err);
    uint32_t *next_position = value_sink_position(sink, field);
    uint64_t end = *next_position;
    bool ok = text.len > LONG_TEXT_BYTES ? index_in_pieces(field, text, sink, &end, err)
                                         : index_whole(field, text, sink, &end, err);
    *next_position = (uint32_t)MIN(end + field->position_gap, (uint64_t)POSITION_MAX + 1);
    return ok;
}
