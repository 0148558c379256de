/* Latin letters, digits and punctuation to the ASCII that they resemble. */
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include <pthread.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>

/* Here a character folds to its compatibility decomposition without marks, if that is ASCII. */
static const UChar decomposing[][2] = {
    {0xB2, 0xB3},     {0xB9, 0xB9},     {0xC0, 0x233},    {0x1D62, 0x1D65}, {0x1E00, 0x1EF9},
    {0x203C, 0x203C}, {0x2047, 0x2049}, {0x2070, 0x2093}, {0x2460, 0x24EA}, {0x2C7C, 0x2C7C},
    {0xFB00, 0xFB04}, {0xFB06, 0xFB06}, {0xFF01, 0xFF3F}, {0xFF41, 0xFF5B}, {0xFF5D, 0xFF5E}};

/* The rest: some ASCII, then the characters that fold to it. */
static const char lookalikes[] =
    "\"«»“”„″‶❝❞❮❯ %⁒ '‘’‚‛′‵‹›❛❜ (❨❪ ((⸨ )❩❫ ))⸩ *⁎ -‐‑‒–—⁻₋ /⁄ 0⓿ 1⓵❶➀➊ "
    "10⓾❿➉➓ 11⓫ 12⓬ 13⓭ 14⓮ 15⓯ 16⓰ 17⓱ 18⓲ 19⓳ 2⓶❷➁➋ 20⓴ 3⓷❸➂➌ 4⓸❹➃➍ 5⓹❺➄➎ "
    "6⓺❻➅➏ 7⓻❼➆➐ 8⓼❽➇➑ 9⓽❾➈➒ ;⁏ <❬❰ >❭❱ AƏȺᴀ AAꜲ AEÆǢǼᴁ AOꜴ AUꜶ AVꜸꜺ AYꜼ "
    "BƁƂɃʙᴃ CƇȻʗᴄ DÐĐƉƊƋᴅᴆꝹ EƎƐɆᴇⱻ FƑꜰꝻꟻ GƓǤǥǧɢʛꝽꝾ HĦʜⱧⱵ HVǶ IƖƗɪᵻꟾ JɈᴊ "
    "KƘᴋⱩꝀꝂꝄ LĿŁȽʟᴌⱠⱢꝆꝈꞀ LLỺ MƜᴍⱮꟽꟿ NŊƝȠɴᴎ OØƆƟǾᴏᴐꝊꝌ OEŒɶ OOꝎ OUȢᴕ PƤᴘⱣꝐꝒꝔ "
    "QɊꝖꝘ RɌʀʁᴙᴚⱤꝚꞂ Sꜱꞅ SSẞ TŦƬƮȾᴛꞆ THÞꝦ TZꜨ UɄᴜᵾ VƲɅᴠỼꝞꝨ VYꝠ WǷᴡⱲ YƳɎʏỾ "
    "ZƵȜȤᴢⱫꝢ [⁅❲ ]⁆❳ ^‸ aɐəɚᶏᶕẚₔⱥⱯ aaꜳ aeæǣǽᴂ aoꜵ auꜷ avꜹꜻ ayꜽ bƀƃɓᵬᶀ "
    "cƈȼɕↄꜾꜿ dðđƌȡɖɗᵭᶁᶑꝺ dbȸ dzʣʥ eǝɇɘɛɜɝɞʚᴈᶒᶓᶔⱸ fƒᵮᶂẛꝼ gɠɡᵷᵹᶃꝿ hħɥɦʮʯⱨⱶ "
    "hvƕ iıɨᴉᵼᶖ jȷɉɟʄʝ kƙʞᶄⱪꝁꝃꝅ lŀłƚȴɫɬɭᶅⱡꝇꝉꞁ llỻ lsʪ lzʫ mɯɰɱᵯᶆ nŉŋƞȵɲɳᵰᶇ "
    "oøǿɔɵᴖᴗᶗⱺꝋꝍ oeœᴔ ooꝏ ouȣ pƥᵱᵽᶈꝑꝓꝕꟼ qĸɋʠꝗꝙ qpȹ rɍɼɽɾɿᵲᵳᶉꝛꞃ sȿʂᵴᶊẜẝꞄ ssß "
    "tŧƫƭȶʇʈᵵⱦ tcʨ thþᵺꝧ tsʦ tzꜩ uʉᶙ ueᵫ vʋʌᶌⱱⱴꝟ vyꝡ wƿʍⱳ xᶍ yƴɏʎỿ "
    "zƶȝȥɀʐʑᵶᶎⱬꝣ {❴ }❵ ~⁓ ";

enum { FOLDED_MAX = 4 };

static char folded[0x10000][FOLDED_MAX];

static void learn_decomposition(UChar32 c)
{
    UErrorCode status = U_ZERO_ERROR;
    UChar parts[FOLDED_MAX];
    int32_t count =
        unorm2_getDecomposition(unorm2_getNFKDInstance(&status), c, parts, FOLDED_MAX, &status);
    char ascii[FOLDED_MAX] = {0};
    for (int32_t i = 0, len = 0; U_SUCCESS(status) && i < count; i++) {
        if (parts[i] < 0x80)
            ascii[len++] = (char)parts[i];
        else if (u_charType(parts[i]) != U_NON_SPACING_MARK)
            return;
    }
    memcpy(folded[c], ascii, FOLDED_MAX);
}

static void learn_foldings(void)
{
    for (size_t i = 0; i < COUNT_OF(decomposing); i++)
        for (UChar32 c = decomposing[i][0]; c <= decomposing[i][1]; c++)
            learn_decomposition(c);
    for (Str rest, all = str_from(lookalikes); str_split_next(&all, ' ', &rest);) {
        size_t len = 0;
        while ((uint8_t)rest.ptr[len] < 0x80)
            len++;
        for (size_t at = len; at < rest.len;)
            memcpy(memset(folded[unicode_next(rest, &at)], 0, FOLDED_MAX), rest.ptr, len);
    }
}

static Str fold(const TokenFilter *filter UNUSED, Analysis *run, Str term)
{
    if (unicode_is_ascii(term))
        return term;
    char *out = arena_alloc_raw(run->arena, 2 * term.len);
    size_t len = 0;
    for (size_t at = 0, start = 0; at < term.len; start = at) {
        UChar32 c = unicode_next(term, &at);
        Str piece = c <= 0xFFFF && folded[c][0] ? (Str){folded[c], strnlen(folded[c], FOLDED_MAX)}
                                                : str_slice(term, start, at);
        memcpy(out + len, piece.ptr, piece.len);
        len += piece.len;
    }
    return (Str){out, len};
}

static void fold_and_keep(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    TokenList out = analysis_successor(run, tokens);
    VEC_FOR_EACH(token, tokens) {
        Token plain = *token;
        plain.term = fold(filter, run, token->term);
        if (analysis_emit(run, &out, plain) && !str_equals(plain.term, token->term))
            analysis_emit(run, &out, *token);
    }
    *tokens = out;
}

const TokenFilter *ascii_folding_build(Recipe *recipe)
{
    static const TokenFilter replacing = {NULL, fold, FILTER_NORMALIZES},
                             keeping = {fold_and_keep, fold, FILTER_NORMALIZES};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, learn_foldings);
    return recipe_bool(recipe, "preserve_original", false) ? &keeping : &replacing;
}
