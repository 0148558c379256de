/* The header Authorization. A login that is read must read the same once it is written again. */
#include "security/authorization_header.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Str header = {(const char *)data, size}, encoded;
    Login login, again;
    if (authorization_scheme(header, &encoded) == LOGIN_NONE)
        encoded = header;
    if (login_decode(encoded, arena, &login) && !memchr(login.name.ptr, 0, login.name.len) &&
        !memchr(login.secret.ptr, 0, login.secret.len) &&
        !(login_decode(login_encode(login, arena), arena, &again) &&
          str_equals(login.name, again.name) && str_equals(login.secret, again.secret)))
        abort();
    arena_free(arena);
    return 0;
}
