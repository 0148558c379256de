#include "analysis/recipe.h"
#include "analysis/unicode.h"
#include <glib.h>
#include <stdarg.h>
#include <stdio.h>

Recipe recipe_begin(Workshop *shop, Str name, Str type, const Settings *options)
{
    Recipe recipe = {.shop = shop, .arena = shop->arena, .name = name, .type = type};
    if (options)
        recipe.options = *options;
    recipe.read = arena_array(shop->arena, bool, recipe.options.len + 1);
    Str given = recipe_text(&recipe, "type", NULL);
    if (given.ptr)
        recipe.type = given;
    return recipe;
}

bool recipe_finish(Recipe *recipe)
{
    for (size_t i = 0; i < recipe->options.len; i++)
        if (!recipe->read[i])
            recipe_refuse(recipe, "option [%.*s] of [%.*s] is not supported by type [%.*s]",
                          STR_ARG(recipe->options.items[i].name), STR_ARG(recipe->name),
                          STR_ARG(recipe->type));
    return recipe_within_budget(recipe);
}

bool recipe_within_budget(Recipe *recipe)
{
    Workshop *shop = recipe->shop;
    shop->failed = shop->failed || !budget_check(arena_budget(shop->arena), shop->err);
    return !shop->failed;
}

void *recipe_refuse(Recipe *recipe, const char *format, ...)
{
    if (recipe->shop->failed)
        return NULL;
    char reason[2 * ERROR_TEXT_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    recipe->shop->failed = !error_set(recipe->shop->err, ERR_ILLEGAL_ARGUMENT, "%s", reason);
    return NULL;
}

static const SettingEntry *take(Recipe *recipe, const char *option)
{
    const SettingEntry *entry = settings_find(&recipe->options, str_from(option));
    if (entry)
        recipe->read[entry - recipe->options.items] = true;
    return entry && !entry->is_null ? entry : NULL;
}

bool recipe_has(const Recipe *recipe, const char *option)
{
    const SettingEntry *entry = settings_find(&recipe->options, str_from(option));
    return entry && !entry->is_null;
}

Str recipe_text(Recipe *recipe, const char *option, const char *fallback)
{
    const SettingEntry *entry = take(recipe, option);
    return !entry ? str_from(fallback) : entry->value.ptr ? entry->value : STR("");
}

unsigned recipe_choice(Recipe *recipe, const char *option, const char *choices)
{
    Str value = recipe_text(recipe, option, NULL), rest = str_from(choices), choice;
    for (unsigned i = 0; value.ptr && str_split_next(&rest, ',', &choice); i++)
        if (str_equals_ignoring_case(value, choice))
            return i;
    if (value.ptr)
        recipe_refuse(recipe, "[%s] of [%.*s] must be one of [%s], but was [%.*s]", option,
                      STR_ARG(recipe->name), choices, STR_ARG(value));
    return 0;
}

bool recipe_bool(Recipe *recipe, const char *option, bool fallback)
{
    return recipe_choice(recipe, option, fallback ? "true,false" : "false,true") != fallback;
}

uint32_t recipe_count(Recipe *recipe, const char *option, uint32_t fallback, uint32_t min)
{
    Str text = recipe_text(recipe, option, NULL);
    int64_t value = 0;
    if (text.ptr && str_to_int64(text, &value) && value >= min && value <= INT32_MAX)
        return (uint32_t)value;
    if (text.ptr)
        recipe_refuse(recipe, "[%s] of [%.*s] must be an integer of at least %u, but was [%.*s]",
                      option, STR_ARG(recipe->name), min, STR_ARG(text));
    return fallback;
}

StrList recipe_list(Recipe *recipe, const char *option)
{
    const SettingEntry *entry = take(recipe, option);
    if (!entry)
        return (StrList){0};
    return entry->list.items ? entry->list : arena_split(recipe->arena, entry->value, ',');
}

static void require(Recipe *recipe, const char *option)
{
    Str path = arena_format(recipe->arena, "%s_path", option);
    if (recipe_has(recipe, path.ptr))
        recipe_refuse(recipe, "[%s] of [%.*s] is not supported: give the list in [%s]", path.ptr,
                      STR_ARG(recipe->name), option);
    if (!recipe_has(recipe, option))
        recipe_refuse(recipe, "[%.*s] of type [%.*s] requires [%s]", STR_ARG(recipe->name),
                      STR_ARG(recipe->type), option);
}

StrList recipe_required_list(Recipe *recipe, const char *option)
{
    require(recipe, option);
    return recipe_list(recipe, option);
}

const Regex *recipe_regex(Recipe *recipe, const char *option, const char *fallback)
{
    Workshop *shop = recipe->shop;
    if (!fallback)
        require(recipe, option);
    Str pattern = recipe_text(recipe, option, fallback), names = recipe_text(recipe, "flags", "");
    unsigned flags = 0;
    const Regex *regex = NULL;
    if (!shop->failed && regex_parse_flags(names, &flags, shop->err))
        regex = regex_compile(recipe->arena, pattern, flags, shop->err);
    shop->failed = !regex;
    return regex;
}

/* The unit of a `\uXXXX` at `at`, or -1. */
static UChar32 escaped_unit(Str text, size_t at)
{
    if (at + 6 > text.len || !str_starts_with(str_skip(text, at), STR("\\u")))
        return -1;
    UChar32 unit = 0;
    for (size_t i = at + 2; i < at + 6; i++) {
        if (!g_ascii_isxdigit(text.ptr[i]))
            return -1;
        unit = unit << 4 | g_ascii_xdigit_value(text.ptr[i]);
    }
    return unit;
}

Str recipe_unescape(Recipe *recipe, Str text)
{
    static const char letters[] = "ntrbf", controls[] = "\n\t\r\b\f";
    char *out = arena_alloc_raw(recipe->arena, text.len + 1);
    size_t len = 0;
    for (size_t at = 0; at < text.len;) {
        if (text.ptr[at] != '\\') {
            out[len++] = text.ptr[at++];
        } else if (at + 1 < text.len && text.ptr[at + 1] != 'u') {
            const char *letter = memchr(letters, text.ptr[at + 1], sizeof letters - 1);
            out[len++] = *(letter ? &controls[letter - letters] : &text.ptr[at + 1]);
            at += 2;
        } else {
            UChar32 c = escaped_unit(text, at), trail = escaped_unit(text, at + 6);
            bool is_pair = U16_IS_LEAD(c) && U16_IS_TRAIL(trail);
            if (c < 0 || (U_IS_SURROGATE(c) && !is_pair)) {
                recipe_refuse(recipe, "Invalid escaped char in [%.*s]", STR_ARG(text));
                break;
            }
            len += unicode_put(out + len, is_pair ? U16_GET_SUPPLEMENTARY(c, trail) : c);
            at += is_pair ? 12 : 6;
        }
    }
    return (Str){out, len};
}

bool recipe_arrow_rule(Recipe *recipe, Str rule, Str *from, Str *to)
{
    for (size_t end = rule.len; end >= 2; end--) {
        if (rule.ptr[end - 2] == '=' && rule.ptr[end - 1] == '>') {
            *from = recipe_unescape(recipe, str_trim(str_slice(rule, 0, end - 2)));
            *to = recipe_unescape(recipe, str_trim(str_skip(rule, end)));
            if (from->len)
                return !recipe->shop->failed;
            break;
        }
    }
    return recipe_refuse(recipe, "Invalid Mapping Rule : [%.*s]", STR_ARG(rule));
}

void recipe_check_spread(Recipe *recipe, const Setting *limit, int64_t spread, const char *what)
{
    long long allowed = setting_int(limit, recipe->shop->settings);
    if (recipe->shop->check_limits && spread > allowed)
        recipe_refuse(recipe,
                      "%s must be less than or equal to: [%lld] but was [%lld]. This limit can be "
                      "set by changing the [%s] index level setting.",
                      what, allowed, (long long)spread, limit->name);
}
