#include "analysis/tokenizers/char_class.h"
#include "analysis/unicode.h"
#include <unicode/uchar.h>

static void close_set(void *set)
{
    uset_close(set);
}

CharClass char_class_create(Arena *arena)
{
    CharClass class = {.set = uset_openEmpty()};
    arena_defer(arena, close_set, class.set);
    return class;
}

bool char_class_add_named(CharClass *class, Str name)
{
    enum { LAST_SPACE = 0x3000, NAME_MAX_LEN = 31 };
    if (str_equals_ignoring_case(name, STR("whitespace"))) {
        for (UChar32 c = 0; c <= LAST_SPACE; c++)
            if (u_isWhitespace(c))
                uset_add(class->set, c);
        return true;
    }
    char terminated[NAME_MAX_LEN + 1] = {0};
    if (name.len == 0 || name.len > NAME_MAX_LEN)
        return false;
    memcpy(terminated, name.ptr, name.len);
    int32_t mask = u_getPropertyValueEnum(UCHAR_GENERAL_CATEGORY_MASK, terminated);
    if (mask == UCHAR_INVALID_CODE)
        return false;
    UErrorCode status = U_ZERO_ERROR;
    USet *category = uset_openEmpty();
    uset_applyIntPropertyValue(category, UCHAR_GENERAL_CATEGORY_MASK, mask, &status);
    uset_addAll(class->set, category);
    uset_close(category);
    return U_SUCCESS(status);
}

void char_class_add_chars(CharClass *class, Str chars)
{
    for (size_t at = 0; at < chars.len;)
        uset_add(class->set, unicode_next(chars, &at));
}

void char_class_seal(CharClass *class)
{
    uset_freeze(class->set);
    for (UChar32 c = 0; c < 128; c++)
        class->ascii[c] = uset_contains(class->set, c);
}
