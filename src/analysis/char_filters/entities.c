#include "analysis/char_filters/entities.h"
#include <glib.h>

/* Names of consecutive characters; `-` stands for one without a name. */
static const struct {
    int32_t first;
    const char *names;
} runs[] = {
    {'&', "amp apos"},
    {'<', "lt - gt"},
    {'"', "quot"},
    {' ', "nbsp"},
    {0xA1,
     "iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn "
     "sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest "
     "Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave "
     "Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute "
     "Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave "
     "eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml "
     "divide oslash ugrave uacute ucirc uuml yacute thorn yuml"},
    {'&', "AMP"},
    {'<', "LT - GT"},
    {'"', "QUOT"},
    {0xA9, "COPY - - - - REG"},
    {0x152, "OElig oelig"},
    {0x160, "Scaron scaron"},
    {0x178, "Yuml"},
    {0x192, "fnof"},
    {0x2C6, "circ"},
    {0x2DC, "tilde"},
    {0x391, "Alpha Beta Gamma Delta Epsilon Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi "
            "Rho - Sigma Tau Upsilon Phi Chi Psi Omega"},
    {0x3B1, "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi "
            "rho sigmaf sigma tau upsilon phi chi psi omega"},
    {0x3D1, "thetasym upsih - - - piv"},
    {0x2002, "ensp emsp - - - - - thinsp - - zwnj zwj lrm rlm - - - ndash mdash - - - lsquo rsquo "
             "sbquo - ldquo rdquo bdquo - dagger Dagger bull - - - hellip"},
    {0x2030, "permil - prime Prime - - - - - lsaquo rsaquo - - - oline - - - - - frasl"},
    {0x20AC, "euro"},
    {0x2111, "image - - - - - - weierp - - - real - - - - - trade"},
    {0x2135, "alefsym"},
    {0x2190, "larr uarr rarr darr harr"},
    {0x21B5, "crarr"},
    {0x21D0, "lArr uArr rArr dArr hArr"},
    {0x2200, "forall - part exist - empty - nabla isin notin - ni - - - prod - sum minus - - - - "
             "lowast - - radic - - prop infin - ang - - - - - - and or cap cup int"},
    {0x2234, "there4"},
    {0x223C, "sim"},
    {0x2245, "cong - - asymp"},
    {0x2260, "ne equiv - - le ge"},
    {0x2282, "sub sup nsub - sube supe"},
    {0x2295, "oplus - otimes"},
    {0x22A5, "perp"},
    {0x22C5, "sdot"},
    {0x2308, "lceil rceil lfloor rfloor"},
    {0x2329, "lang rang"},
    {0x25CA, "loz"},
    {0x2660, "spades - - clubs - hearts diams"},
};

static int32_t numbered(Str digits)
{
    int base = digits.len && (digits.ptr[0] | 0x20) == 'x' ? 16 : 10;
    digits = str_skip(digits, base == 16);
    int32_t c = 0;
    for (size_t i = 0; i < digits.len; i++) {
        int digit = g_ascii_xdigit_value(digits.ptr[i]);
        if (digit < 0 || digit >= base || (c = c * base + digit) > 0x10FFFF)
            return -1;
    }
    return digits.len ? c : -1;
}

int32_t html_entity(Str name)
{
    if (str_starts_with(name, STR("#")))
        return numbered(str_skip(name, 1));
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        Str rest = str_from(runs[i].names), known;
        for (int32_t c = runs[i].first; str_split_next(&rest, ' ', &known); c++)
            if (str_equals(name, known))
                return c;
    }
    return -1;
}
