#include "security/authorization_header.h"
#include <sodium.h>

enum { ENCODED_MAX_BYTES = 4096 };

LoginScheme authorization_scheme(Str header, Str *encoded)
{
    Str rest = str_trim(header), scheme = STR_NONE;
    str_split_next(&rest, ' ', &scheme);
    *encoded = str_trim(rest);
    return str_equals_ignoring_case(scheme, STR("Basic"))    ? LOGIN_PASSWORD
           : str_equals_ignoring_case(scheme, STR("ApiKey")) ? LOGIN_API_KEY
                                                             : LOGIN_NONE;
}

bool login_decode(Str encoded, Arena *arena, Login *login)
{
    while (str_ends_with(encoded, STR("=")))
        encoded.len--;
    if (encoded.len == 0 || encoded.len > ENCODED_MAX_BYTES)
        return false;
    char *bytes = arena_alloc(arena, encoded.len);
    Str text = {bytes, 0};
    if (sodium_base642bin((uint8_t *)bytes, encoded.len, encoded.ptr, encoded.len, NULL, &text.len,
                          NULL, sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0)
        return false;
    size_t colon = str_find(text, ':');
    if (colon == STR_NOT_FOUND)
        return false;
    *login = (Login){str_slice(text, 0, colon), str_skip(text, colon + 1)};
    return true;
}

Str login_encode(Login login, Arena *arena)
{
    Str text = arena_format(arena, "%.*s:%.*s", STR_ARG(login.name), STR_ARG(login.secret));
    size_t room = sodium_base64_encoded_len(text.len, sodium_base64_VARIANT_ORIGINAL);
    return str_from(sodium_bin2base64(arena_alloc(arena, room), room, (const uint8_t *)text.ptr,
                                      text.len, sodium_base64_VARIANT_ORIGINAL));
}
