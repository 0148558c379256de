/* The standard tokenizer, but a URL or a mail address is one token. */
#include "analysis/parts.h"
#include "analysis/tokenizers/words.h"
#include "analysis/unicode.h"
#include <glib.h>

/* A host without a scheme is a URL only under one of these. */
static const char top_level_domains[] =
    " ac ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bm bn bo br bs"
    " bt bv bw by bz ca cc cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec"
    " ee eg er es et eu fi fj fk fm fo fr ga gb gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy"
    " hk hm hn hr ht hu id ie il im in io iq ir is it je jm jo jp ke kg kh ki km kn kp kr kw ky kz"
    " la lb lc li lk lr ls lt lu lv ly ma mc md me mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx"
    " my mz na nc ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re"
    " ro rs ru rw sa sb sc sd se sg sh si sj sk sl sm sn so sr ss st su sv sx sy sz tc td tf tg th"
    " tj tk tl tm tn to tr tt tv tw tz ua ug uk us uy uz va vc ve vg vi vn vu wf ws ye yt za zm zw"
    " aero app arpa asia biz blog cat cloud club com coop dev edu email gov info int jobs link live"
    " mil mobi museum name net news online org page post pro shop site store tech tel top travel"
    " website wiki xyz ";

static size_t skip_while(Str text, size_t at, const char *marks)
{
    while (at < text.len &&
           (g_ascii_isalnum(text.ptr[at]) || (text.ptr[at] && strchr(marks, text.ptr[at]))))
        at++;
    return at;
}

static bool has_at(Str text, size_t at, char c)
{
    return at < text.len && text.ptr[at] == c;
}

static bool is_top_level(Str label)
{
    char needle[16] = " ";
    if (label.len + 2 > sizeof needle)
        return false;
    for (size_t i = 0; i < label.len; i++)
        needle[i + 1] = g_ascii_tolower(label.ptr[i]);
    needle[label.len + 1] = ' ';
    return memmem(top_level_domains, sizeof top_level_domains, needle, label.len + 2);
}

/* Where the longest host name at `at` ends, or 0. */
static size_t match_host(Str text, size_t at, bool needs_top_level)
{
    size_t longest = 0;
    for (size_t labels = 0; at < text.len && g_ascii_isalnum(text.ptr[at]); labels++) {
        size_t end = skip_while(text, at, "-");
        while (text.ptr[end - 1] == '-')
            end--;
        if (!needs_top_level || (labels && is_top_level(str_slice(text, at, end))))
            longest = end;
        if (!has_at(text, end, '.'))
            break;
        at = end + 1;
    }
    return longest;
}

#define URL_MARKS "-._~%!$&'()*+,;=:@/"

static size_t skip_url_tail(Str text, size_t at)
{
    size_t digits = at + 1;
    while (digits < text.len && digits <= at + 5 && g_ascii_isdigit(text.ptr[digits]))
        digits++;
    if (has_at(text, at, ':') && digits > at + 1)
        at = digits;
    if (has_at(text, at, '/'))
        at = skip_while(text, at, URL_MARKS);
    if (has_at(text, at, '?'))
        at = skip_while(text, at, URL_MARKS "?");
    return has_at(text, at, '#') ? skip_while(text, at + 1, URL_MARKS "?") : at;
}

static size_t match_url(Str text)
{
    size_t at = skip_while(text, 0, "");
    Str scheme = str_slice(text, 0, at);
    bool is_file = str_equals_ignoring_case(scheme, STR("file"));
    if (!str_starts_with(str_skip(text, at), STR("://")) ||
        !(is_file || str_equals_ignoring_case(scheme, STR("http")) ||
          str_equals_ignoring_case(scheme, STR("https")) ||
          str_equals_ignoring_case(scheme, STR("ftp")))) {
        size_t host = match_host(text, 0, true);
        return host && !has_at(text, host, '-') ? skip_url_tail(text, host) : 0;
    }
    at += strlen("://");
    size_t login = skip_while(text, at, "-._~%!$&'()*+,;=:");
    size_t host = has_at(text, login, '@') ? match_host(text, login + 1, false) : 0;
    host = host ? host : match_host(text, at, false);
    if (!host && has_at(text, at, '[') && has_at(text, skip_while(text, at + 1, ":."), ']'))
        host = skip_while(text, at + 1, ":.") + 1;
    return host ? skip_url_tail(text, host) : is_file ? skip_url_tail(text, at) : 0;
}

static size_t match_address(Str text)
{
    for (size_t at = 0;; at++) {
        size_t end = skip_while(text, at, "!#$%&'*+-/=?^_`{|}~");
        if (end > at && has_at(text, end, '@'))
            return match_host(text, end + 1, true);
        if (end == at || !has_at(text, end, '.'))
            return 0;
        at = end;
    }
}

static void url_email_run(const Tokenizer *tokenizer UNUSED, TokenSink *sink, Str text)
{
    for (size_t start = 0; start < text.len;) {
        Str rest = str_skip(text, start), near = str_slice(rest, 0, MIN(rest.len, sink->max_units));
        size_t word = words_match(rest, sink->max_units), url = match_url(near);
        size_t address = match_address(near), len = MAX(word, MAX(url, address));
        /* Failed matches read ahead, at most to the end of the run of visible characters. */
        const char *space = memchr(near.ptr, ' ', near.len);
        if (!analysis_spend(sink->run, space ? (size_t)(space - near.ptr) : near.len))
            return;
        if (len == 0) {
            unicode_next(text, &start);
            continue;
        }
        token_sink_add(sink, start, start + len);
        sink->tokens->items[sink->tokens->len - 1].type = len == url       ? TOKEN_URL
                                                          : len == address ? TOKEN_EMAIL
                                                                           : TOKEN_WORD;
        start += len;
    }
}

const Tokenizer *url_email_build(Recipe *recipe)
{
    return tokenizer_with_max_length(
        recipe, &(Tokenizer){.run = url_email_run, .classify = words_classify});
}
