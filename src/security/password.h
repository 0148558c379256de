/* What is stored in place of a secret. A password may be guessed, so it gets Argon2id, at 64 MB for
 * each hash under way. Few run at once, and none holds a CPU slot. Safe from any thread. */
#pragma once
#include "base/arena.h"

enum { PASSWORD_MIN_BYTES = 6, PASSWORD_MAX_BYTES = 1024 };

bool password_check_form(Str password, Error *err);
/* These two fail with ERR_REJECTED when they have waited too long for their turn. */
bool password_hash(Str password, Arena *arena, Str *hash, Error *err);
/* An empty `hash` matches nothing, and takes as long as any other. */
bool password_verify(Str hash, Str password, bool *matches, Error *err);

/* A fast hash, for secrets that are random. */
Str random_secret_hash(Str secret, Arena *arena);
