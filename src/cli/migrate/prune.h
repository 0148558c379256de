/* Finds the pieces of a definition that a judge refuses, who only ever names the first fault. It
 * halves the suspects, so a few faults among many pieces take a few questions each. */
#pragma once
#include "cli/migrate/outline.h"

/* Judges the outline as it stands. `refusal` lasts, and is empty for acceptance. */
typedef bool (*Judge)(void *context, const Outline *outline, Str *refusal, Error *err);

/* Leaves the outline in a state that the judge accepts, unless its first piece is then out. A
 * piece that is not in, though its parent is, has its refusal. */
bool outline_prune(Outline *outline, Judge judge, void *context, Arena *arena, Error *err);
