#include "cli/migrate/prune.h"

enum { MOST_TO_LEAVE_IN_TURN = 12 };

typedef VEC(size_t) Numbers;

typedef struct Pruner {
    Outline *outline;
    Judge judge;
    void *context;
    Arena *arena;
    Str refusal;
    bool has_gained;
} Pruner;

static Piece *piece_at(const Pruner *pruner, size_t number)
{
    return &pruner->outline->pieces.items[number];
}

static void set_whole(const Pruner *pruner, size_t number, PieceState state)
{
    for (size_t i = number; i < piece_at(pruner, number)->end; i++)
        piece_at(pruner, i)->state = state;
}

static bool ask(Pruner *pruner, Error *err)
{
    if (!pruner->judge(pruner->context, pruner->outline, &pruner->refusal, err))
        return false;
    pruner->has_gained |= pruner->refusal.len == 0;
    return true;
}

static bool admit(Pruner *pruner, const size_t *numbers, size_t count, Error *err);

/* For a field that needs one of its parameters, and is refused for another. */
static bool admit_all_but_one(Pruner *pruner, size_t number, Numbers inner, Error *err)
{
    for (size_t i = 0; i < inner.len && inner.len <= MOST_TO_LEAVE_IN_TURN; i++) {
        set_whole(pruner, number, PIECE_IN);
        set_whole(pruner, inner.items[i], PIECE_OUT);
        if (!ask(pruner, err))
            return false;
        if (!pruner->refusal.len)
            return true;
    }
    set_whole(pruner, number, PIECE_OUT);
    return true;
}

/* Of a piece that was just refused whole. */
static bool admit_partly(Pruner *pruner, size_t number, Error *err)
{
    Piece *piece = piece_at(pruner, number);
    piece->refusal = pruner->refusal;
    Numbers inner = {0};
    for (size_t i = number + 1; i < piece->end; i = piece_at(pruner, i)->end)
        vec_push(pruner->arena, &inner, i);
    if (inner.len == 0)
        return true;
    piece->state = PIECE_IN;
    if (!ask(pruner, err))
        return false;
    if (!pruner->refusal.len)
        return admit(pruner, inner.items, inner.len, err);
    return admit_all_but_one(pruner, number, inner, err);
}

static bool admit(Pruner *pruner, const size_t *numbers, size_t count, Error *err)
{
    for (size_t i = 0; i < count; i++)
        set_whole(pruner, numbers[i], PIECE_IN);
    if (!ask(pruner, err))
        return false;
    if (!pruner->refusal.len)
        return true;
    for (size_t i = 0; i < count; i++)
        set_whole(pruner, numbers[i], PIECE_OUT);
    if (count == 1)
        return admit_partly(pruner, numbers[0], err);
    return admit(pruner, numbers, count / 2, err) &&
           admit(pruner, numbers + count / 2, count - count / 2, err);
}

/* A piece may have been refused only because one that it needs was not in yet. */
static bool ask_again(Pruner *pruner, Error *err)
{
    for (size_t i = 1; i < pruner->outline->pieces.len; i++) {
        if (piece_at(pruner, i)->state == PIECE_IN)
            continue;
        if (!admit(pruner, &i, 1, err))
            return false;
        i = piece_at(pruner, i)->end - 1;
    }
    return true;
}

/* Without a mapping, the field's values would be mapped dynamically, or refused. */
static bool leave_fields_unindexed(Pruner *pruner, Error *err)
{
    for (size_t i = 1; i < pruner->outline->pieces.len; i++) {
        Piece *piece = piece_at(pruner, i);
        if (piece->state == PIECE_IN)
            continue;
        i = piece->end - 1;
        if (!piece->is_field)
            continue;
        piece->state = PIECE_UNINDEXED;
        if (!ask(pruner, err))
            return false;
        if (pruner->refusal.len)
            piece->state = PIECE_OUT;
    }
    return true;
}

bool outline_prune(Outline *outline, Judge judge, void *context, Arena *arena, Error *err)
{
    Pruner pruner = {.outline = outline, .judge = judge, .context = context, .arena = arena};
    const size_t whole = 0;
    if (!admit(&pruner, &whole, 1, err))
        return false;
    if (piece_at(&pruner, whole)->state == PIECE_OUT)
        return true;
    while (pruner.has_gained) {
        pruner.has_gained = false;
        if (!ask_again(&pruner, err))
            return false;
    }
    return leave_fields_unindexed(&pruner, err);
}
