/* A container whose fate is undecided is held back, as just its key, until something in it shows.
 * So memory follows the depth of the value and not its size. */
#include "json/reshape.h"
#include "base/vec.h"
#include "json/path_filter.h"
#include "json/unescape.h"

typedef struct Level {
    bool is_object;
    bool awaits_key;
    bool has_output;
    PathFate fate;
    size_t key_depth; /* The keys on the way here. */
    size_t key_start; /* Of the present member's key in `keys`, where the next level's ends it. */
} Level;

typedef enum Lexeme { BETWEEN, IN_KEY, IN_STRING, IN_BARE_VALUE } Lexeme;

struct JsonReshaper {
    Arena *arena;
    bool pretty;
    PathFilter *filter;
    VEC(Level) levels;
    size_t opened; /* Levels whose opening bracket was written. */
    VEC(char) keys;
    VEC(char) decoded_key;
    Lexeme lexeme;
    bool escaped;  /* The last chunk ended in the backslash of an escape. */
    PathFate fate; /* Of the value that is due or under way. */
};

JsonReshaper *json_reshaper_create(Arena *arena, bool pretty, StrList filter_paths)
{
    JsonReshaper *shaper = arena_new(arena, JsonReshaper);
    shaper->arena = arena;
    shaper->pretty = pretty;
    shaper->filter = path_filter_create(arena, filter_paths);
    shaper->fate = path_filter_root(shaper->filter);
    return shaper;
}

static Level *top(const JsonReshaper *shaper)
{
    return shaper->levels.len ? &shaper->levels.items[shaper->levels.len - 1] : NULL;
}

/* As written, quotes included. */
static Str key_at(const JsonReshaper *shaper, size_t depth)
{
    const Level *level = &shaper->levels.items[depth];
    size_t end = depth + 1 < shaper->levels.len ? level[1].key_start : shaper->keys.len;
    return str_slice((Str){shaper->keys.items, shaper->keys.len}, level->key_start, end);
}

static void new_line(size_t depth, Buf *out)
{
    char *at = buf_reserve(out, 1 + 2 * depth);
    *at = '\n';
    memset(at + 1, ' ', 2 * depth);
    out->len += 1 + 2 * depth;
}

static void introduce_child(JsonReshaper *shaper, size_t depth, Buf *out)
{
    Level *level = &shaper->levels.items[depth];
    if (level->has_output)
        buf_append_char(out, ',');
    level->has_output = true;
    if (shaper->pretty)
        new_line(depth + 1, out);
    if (level->is_object) {
        buf_append_str(out, key_at(shaper, depth));
        buf_append_str(out, shaper->pretty ? STR(" : ") : STR(":"));
    }
}

static void open_levels(JsonReshaper *shaper, Buf *out)
{
    for (; shaper->opened < shaper->levels.len; shaper->opened++) {
        if (shaper->opened)
            introduce_child(shaper, shaper->opened - 1, out);
        buf_append_char(out, shaper->levels.items[shaper->opened].is_object ? '{' : '[');
    }
}

static void begin_container(JsonReshaper *shaper, bool is_object, Buf *out)
{
    const Level *parent = top(shaper);
    Level level = {.is_object = is_object,
                   .awaits_key = is_object,
                   .fate = shaper->fate,
                   .key_depth = parent ? parent->key_depth + parent->is_object : 0,
                   .key_start = shaper->keys.len};
    vec_push(shaper->arena, &shaper->levels, level);
    if (level.fate == PATH_SHOWN || shaper->levels.len == 1)
        open_levels(shaper, out);
    if (is_object)
        shaper->fate = PATH_DROPPED; /* Until there is a key. */
}

static void end_container(JsonReshaper *shaper, Buf *out)
{
    const Level *level = top(shaper);
    if (!level)
        return;
    size_t depth = --shaper->levels.len;
    shaper->keys.len = level->key_start;
    shaper->fate = depth ? level->fate : path_filter_root(shaper->filter);
    if (shaper->opened <= depth)
        return;
    shaper->opened = depth;
    if (shaper->pretty && level->has_output)
        new_line(depth, out);
    else if (shaper->pretty)
        buf_append_char(out, ' ');
    buf_append_char(out, level->is_object ? '}' : ']');
    if (shaper->pretty && depth == 0)
        buf_append_char(out, '\n');
}

static void begin_scalar(JsonReshaper *shaper, Lexeme lexeme, Buf *out)
{
    shaper->lexeme = lexeme;
    if (shaper->levels.len == 0) {
        shaper->fate = PATH_SHOWN;
    } else if (shaper->fate == PATH_SHOWN) {
        open_levels(shaper, out);
        introduce_child(shaper, shaper->levels.len - 1, out);
    }
}

static void append_to_key(JsonReshaper *shaper, Str text)
{
    vec_reserve(shaper->arena, &shaper->keys, shaper->keys.len + text.len);
    memcpy(shaper->keys.items + shaper->keys.len, text.ptr, text.len);
    shaper->keys.len += text.len;
}

static void end_key(JsonReshaper *shaper)
{
    const Level *level = top(shaper);
    shaper->fate = level->fate;
    if (level->fate == PATH_DROPPED)
        return;
    Str key = key_at(shaper, shaper->levels.len - 1);
    key = str_slice(key, 1, key.len - 1);
    if (str_find(key, '\\') != STR_NOT_FOUND) {
        vec_reserve(shaper->arena, &shaper->decoded_key, key.len);
        size_t len = json_unescape(key, shaper->decoded_key.items);
        if (len != STR_NOT_FOUND)
            key = (Str){shaper->decoded_key.items, len};
    }
    shaper->fate = path_filter_step(shaper->filter, level->key_depth, level->fate, key);
}

/* Takes the text of a string from `from` on, and returns the length used. */
static size_t feed_string(JsonReshaper *shaper, Str chunk, size_t from, Buf *out)
{
    size_t at = from + shaper->escaped;
    while (at < chunk.len && chunk.ptr[at] != '"')
        at += chunk.ptr[at] == '\\' ? 2 : 1;
    shaper->escaped = at > chunk.len;
    bool closed = at < chunk.len;
    Str text = str_slice(chunk, 0, closed ? at + 1 : chunk.len);
    if (shaper->lexeme == IN_KEY) {
        append_to_key(shaper, text);
        if (closed)
            end_key(shaper);
    } else if (shaper->fate == PATH_SHOWN) {
        buf_append_str(out, text);
    }
    if (closed)
        shaper->lexeme = BETWEEN;
    return text.len;
}

static bool ends_bare_value(char c)
{
    return c == ',' || c == '}' || c == ']' || (uint8_t)c <= ' ';
}

static size_t feed_bare_value(JsonReshaper *shaper, Str chunk, Buf *out)
{
    size_t len = 0;
    while (len < chunk.len && !ends_bare_value(chunk.ptr[len]))
        len++;
    if (shaper->fate == PATH_SHOWN)
        buf_append(out, chunk.ptr, len);
    if (len < chunk.len)
        shaper->lexeme = BETWEEN;
    return len;
}

static size_t feed_between(JsonReshaper *shaper, Str chunk, Buf *out)
{
    Level *level = top(shaper);
    char c = chunk.ptr[0];
    if (c == '"') {
        if (level && level->awaits_key) {
            level->awaits_key = false;
            shaper->keys.len = level->key_start;
            shaper->lexeme = IN_KEY;
        } else {
            begin_scalar(shaper, IN_STRING, out);
        }
        return feed_string(shaper, chunk, 1, out);
    }
    if (c == '{' || c == '[') {
        begin_container(shaper, c == '{', out);
    } else if (c == '}' || c == ']') {
        end_container(shaper, out);
    } else if (c == ',' && level) {
        level->awaits_key = level->is_object;
    } else if (c != ':' && !ends_bare_value(c)) {
        begin_scalar(shaper, IN_BARE_VALUE, out);
        return feed_bare_value(shaper, chunk, out);
    }
    return 1;
}

void json_reshaper_feed(JsonReshaper *shaper, Str chunk, Buf *out)
{
    while (chunk.len) {
        size_t used = shaper->lexeme == BETWEEN         ? feed_between(shaper, chunk, out)
                      : shaper->lexeme == IN_BARE_VALUE ? feed_bare_value(shaper, chunk, out)
                                                        : feed_string(shaper, chunk, 0, out);
        chunk = str_skip(chunk, used);
    }
}
