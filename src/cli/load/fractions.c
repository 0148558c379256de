#include "cli/load/fractions.h"
#include "base/buf.h"
#include "json/json.h"

/* Records whose keys are data would otherwise fill the memory. No mapping has so many fields. */
enum { MAX_PATHS = 100000 };

typedef struct NumberPath {
    bool began_whole, has_late_fraction;
} NumberPath;

typedef struct Pass {
    Fractions *fractions;
    Buf path;
    Str json;
    Buf *out; /* NULL in a survey. */
    size_t copied;
} Pass;

static void survey_number(Fractions *fractions, Str path, bool is_whole)
{
    NumberPath *known = str_map_get(&fractions->paths, path);
    Arena *arena = fractions->arena;
    if (known && known->began_whole && !is_whole)
        fractions->has_late_one = known->has_late_fraction = true;
    else if (!known && fractions->paths.len < MAX_PATHS)
        str_map_put(arena, &fractions->paths, arena_copy_str(arena, path),
                    arena_copy(arena, &(NumberPath){is_whole, false}, sizeof(NumberPath)));
}

static void widen_number(Pass *pass, const Json *number)
{
    const NumberPath *known = str_map_get(&pass->fractions->paths, buf_str(&pass->path));
    if (!known || !known->has_late_fraction)
        return;
    size_t end = number->offset + number->text.len;
    buf_append_str(pass->out, str_slice(pass->json, pass->copied, end));
    buf_append_str(pass->out, STR(".0"));
    pass->copied = end;
}

static void visit(Pass *pass, const Json *value)
{
    if (value->type != JSON_INT && value->type != JSON_REAL && !json_is_container(value))
        return;
    size_t outer_len = pass->path.len;
    if (value->key.ptr) {
        buf_append_char(&pass->path, '.');
        buf_append_str(&pass->path, value->key);
    }
    if (json_is_container(value)) {
        JSON_FOR_EACH(child, value)
            visit(pass, child);
    } else if (!pass->out) {
        survey_number(pass->fractions, buf_str(&pass->path), value->type == JSON_INT);
    } else if (value->type == JSON_INT) {
        widen_number(pass, value);
    }
    pass->path.len = outer_len;
}

/* A line of a dump must come back byte for byte, and the server says what is wrong with a bad one.
 */
static void run(Pass *pass, Arena *scratch)
{
    Error ignored;
    const Json *record = json_parse(scratch, pass->json, &ignored);
    if (record && record->type == JSON_OBJECT && !json_get(record, "_source"))
        visit(pass, record);
    buf_free(&pass->path);
}

void fractions_survey(Fractions *fractions, Str json, Arena *scratch)
{
    run(&(Pass){fractions, .json = json}, scratch);
}

Str fractions_apply(Fractions *fractions, Str json, Arena *arena)
{
    if (!fractions->has_late_one)
        return json;
    Buf out = {0};
    Pass pass = {fractions, .json = json, .out = &out};
    run(&pass, arena);
    buf_append_str(&out, str_skip(json, pass.copied));
    return buf_move_to_arena(&out, arena);
}
