/* The two forms of the header Authorization: `Basic` or `ApiKey`, then base64(NAME:SECRET). */
#pragma once
#include "base/arena.h"

typedef enum LoginScheme { LOGIN_NONE, LOGIN_PASSWORD, LOGIN_API_KEY } LoginScheme;

/* A user's name and password, or a key's id and secret. */
typedef struct Login {
    Str name, secret;
} Login;

/* LOGIN_NONE for any other scheme. Sets `encoded` to what follows it. */
LoginScheme authorization_scheme(Str header, Str *encoded);
bool login_decode(Str encoded, Arena *arena, Login *login);
Str login_encode(Login login, Arena *arena);
