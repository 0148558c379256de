/* Asks the target what it takes, and lists the rest. */
#include "base/hash.h"
#include "cli/migrate/migration.h"
#include "cli/migrate/prune.h"
#include <inttypes.h>

Str subject_of(Migration *migration, const char *kind, Str name)
{
    return arena_format(migration->arena, "%s [%.*s]", kind, STR_ARG(name));
}

void list_obstacle(Migration *migration, Str subject, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    Str text = arena_format_list(migration->arena, format, args);
    va_end(args);
    migration->obstacles++;
    command_print("NOT COPIED: %s: %s", subject.ptr, text.ptr);
}

void list_note(Migration *migration, Str subject, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    Str text = arena_format_list(migration->arena, format, args);
    va_end(args);
    command_print("note: %s: %s", subject.ptr, text.ptr);
}

typedef struct Hearing {
    Migration *migration;
    Question question;
} Hearing;

static bool put_question(const Hearing *hearing, Str body, Arena *scratch, Str *refusal, Error *err)
{
    Endpoint *target = hearing->migration->target;
    *refusal = STR("");
    if (endpoint_ask(target, "POST", hearing->question.path, body, scratch, err))
        return true;
    *refusal = arena_copy_str(hearing->migration->arena, str_from(err->reason));
    return target->status == error_kind_status(ERR_ILLEGAL_ARGUMENT) ||
           endpoint_blame(target, hearing->question.subject, err);
}

/* Daily indices ask the same questions, so the answers are kept. */
static bool judge(void *context, const Outline *outline, Str *refusal, Error *err)
{
    const Hearing *hearing = context;
    Migration *migration = hearing->migration;
    Arena *scratch = arena_create(NULL);
    JsonWriter out = {0};
    json_begin_object(&out);
    json_key(&out, "definition");
    outline_write(outline, &out);
    json_put_value(&out, "components", hearing->question.components);
    json_end_object(&out);
    Str body = buf_move_to_arena(&out.buf, scratch);
    Str key = arena_format(scratch, "%s %" PRIx64, hearing->question.path.ptr,
                           hash_bytes(body.ptr, body.len, 0));
    const char *known = str_map_get(&migration->verdicts, key);
    *refusal = str_from(known);
    bool ok = known || put_question(hearing, body, scratch, refusal, err);
    if (ok && !known)
        str_map_put(migration->arena, &migration->verdicts, arena_copy_str(migration->arena, key),
                    (void *)refusal->ptr);
    arena_free(scratch);
    return ok;
}

/* Returns whether every piece is in. */
static bool list_refused(Migration *migration, Question question, const Outline *outline)
{
    bool is_whole = true;
    for (size_t i = 0; i < outline->pieces.len; i++) {
        const Piece *piece = &outline->pieces.items[i];
        if (piece->state == PIECE_IN)
            continue;
        const char *outcome = piece->state == PIECE_UNINDEXED   ? " (its values stay in _source)"
                              : i && question.is_all_or_nothing ? " (so none of it is copied)"
                                                                : "";
        list_obstacle(migration, question.subject, "%.*s%s%s%s", STR_ARG(piece->label), outcome,
                      i ? ": " : "", piece->refusal.ptr);
        is_whole = false;
        i = piece->end - 1;
    }
    return is_whole;
}

bool ask_target(Migration *migration, Question question, const Json *definition, const Json **kept,
                Error *err)
{
    Arena *scratch = arena_create(NULL);
    Outline outline = outline_of(definition, scratch);
    bool ok = outline_prune(&outline, judge, &(Hearing){migration, question}, scratch, err);
    *kept = ok && list_refused(migration, question, &outline) ? definition : NULL;
    if (ok && !*kept && !question.is_all_or_nothing && outline.pieces.items[0].state == PIECE_IN) {
        JsonWriter out = {0};
        outline_write(&outline, &out);
        *kept = parse_written(&out, migration->arena);
    }
    arena_free(scratch);
    return ok;
}
