#include "mapping/completion/entry.h"
#include "base/buf.h"

enum { SEPARATOR = 0x1F, WEIGHT_BYTES = 4, MAX_KEYS = 1024, MAX_TOKENS = 1024 };

static char *put(char *out, Str text)
{
    return text.len ? mempcpy(out, text.ptr, text.len) : out;
}

Str completion_entry_encode(Arena *arena, CompletionEntry entry)
{
    size_t len = entry.context.len + entry.key.len + 1 + WEIGHT_BYTES + entry.input.len;
    char *term = arena_alloc_raw(arena, len), *out = put(put(term, entry.context), entry.key);
    *out++ = 0;
    for (int shift = 24; shift >= 0; shift -= 8)
        *out++ = (char)(~entry.weight >> shift);
    put(out, entry.input);
    return (Str){term, len};
}

CompletionEntry completion_entry_decode(Str term, bool has_context)
{
    size_t start = has_context ? MIN(str_find(term, 0), term.len - 1) + 1 : 0;
    Str rest = str_skip(term, start);
    CompletionEntry entry = {.context = str_slice(term, 0, start),
                             .key = str_slice(rest, 0, MIN(str_find(rest, 0), rest.len))};
    if (rest.len <= entry.key.len + WEIGHT_BYTES)
        return entry;
    for (size_t i = 1; i <= WEIGHT_BYTES; i++)
        entry.weight = entry.weight << 8 | (uint8_t)~rest.ptr[entry.key.len + i];
    entry.input = str_skip(rest, entry.key.len + 1 + WEIGHT_BYTES);
    return entry;
}

Str completion_context_head(Arena *arena, size_t place, Str value)
{
    char *head = arena_alloc(arena, value.len + 2);
    head[0] = (char)(place + 1);
    put(head + 1, value);
    return (Str){head, value.len + 2};
}

bool completion_find_context(const CompletionField *field, Str name, size_t *place, Error *err)
{
    for (*place = 0; *place < field->contexts.len; ++*place)
        if (str_equals(field->contexts.items[*place].name, name))
            return true;
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown context name [%.*s]", STR_ARG(name));
}

typedef struct Paths {
    const CompletionField *field;
    const Token *end;
    Arena *arena;
    Buf key;
    StrVec *keys;
} Paths;

/* Goes on from the node `position`, whose tokens are at `next` or later. False for too many. */
static bool extend(Paths *paths, const Token *next, uint32_t position)
{
    while (next < paths->end && next->position < position)
        next++;
    if (next == paths->end) {
        vec_push(paths->arena, paths->keys, arena_copy_str(paths->arena, buf_str(&paths->key)));
        return paths->keys->len <= MAX_KEYS;
    }
    size_t separators = (position > 0) + (paths->field->holes ? next->position - position : 0);
    for (size_t i = 0; paths->field->separators && i < separators; i++)
        buf_append_char(&paths->key, SEPARATOR);
    size_t len = paths->key.len;
    for (const Token *token = next; token < paths->end && token->position == next->position;
         token++) {
        paths->key.len = len;
        buf_append_str(&paths->key, token->term);
        if (!extend(paths, token + 1, token->position + token->position_length))
            return false;
    }
    return true;
}

bool completion_keys(const CompletionField *field, const TokenList *tokens, Arena *arena,
                     StrVec *keys, Error *err)
{
    if (tokens->len == 0)
        return true;
    Paths paths = {field, tokens->items + tokens->len, arena, .keys = keys};
    bool ok = tokens->len <= MAX_TOKENS && extend(&paths, tokens->items, 0);
    buf_free(&paths.key);
    return ok || error_set(err, ERR_ILLEGAL_ARGUMENT,
                           "a completion may have at most [%d] tokens, and [%d] paths through them",
                           MAX_TOKENS, MAX_KEYS);
}
