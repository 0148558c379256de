#include "mapping/values/address.h"
#include <arpa/inet.h>

enum { V4_START = 12, GROUPS = 8 };

static const uint8_t v4_prefix[V4_START] = {[10] = 0xFF, [11] = 0xFF};

static bool parse_bytes(Str text, uint8_t bytes[ADDRESS_LEN])
{
    bool is_v6 = str_find(text, ':') != STR_NOT_FOUND;
    if (is_v6) /* A scope, as in `fe80::1%eth0`, is no part of the address. */
        text.len = MIN(text.len, str_find(text, '%'));
    char terminated[INET6_ADDRSTRLEN];
    if (text.len == 0 || text.len >= sizeof terminated || memchr(text.ptr, '\0', text.len))
        return false;
    memcpy(terminated, text.ptr, text.len);
    terminated[text.len] = '\0';
    memcpy(bytes, v4_prefix, V4_START);
    return is_v6 ? inet_pton(AF_INET6, terminated, bytes)
                 : inet_pton(AF_INET, terminated, bytes + V4_START);
}

bool address_parse(Str text, Arena *arena, Str *term, Error *err)
{
    uint8_t *bytes = arena_alloc_raw(arena, ADDRESS_LEN);
    *term = (Str){(const char *)bytes, ADDRESS_LEN};
    return parse_bytes(text, bytes) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "'%.*s' is not an IP string literal.",
                     STR_ARG(text));
}

bool address_parse_block(Str text, Arena *arena, Str *first, Str *last, Error *err)
{
    size_t slash = str_find(text, '/');
    int64_t length;
    if (slash == STR_NOT_FOUND || !str_to_int64(str_skip(text, slash + 1), &length))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Expected [ip/prefix] but was [%.*s]",
                         STR_ARG(text));
    Str address;
    if (!address_parse(str_slice(text, 0, slash), arena, &address, err))
        return false;
    int bits = str_find(text, ':') == STR_NOT_FOUND ? 32 : 128;
    if (length < 0 || length > bits)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Illegal prefix length [%lld] in [%.*s]. Must be 0-32 for IPv4 ranges, "
                         "0-128 for IPv6 ranges",
                         (long long)length, STR_ARG(text));
    uint8_t *low = arena_copy(arena, address.ptr, ADDRESS_LEN),
            *high = arena_copy(arena, address.ptr, ADDRESS_LEN);
    for (int bit = 0; bit < bits - length; bit++) {
        low[ADDRESS_LEN - 1 - bit / 8] &= (uint8_t) ~(1U << bit % 8);
        high[ADDRESS_LEN - 1 - bit / 8] |= (uint8_t)(1U << bit % 8);
    }
    *first = (Str){(const char *)low, ADDRESS_LEN};
    *last = (Str){(const char *)high, ADDRESS_LEN};
    return true;
}

/* inet_ntop would write some addresses, such as ::102:304, with dots. */
static void print_v6(const uint8_t *bytes, Buf *out)
{
    unsigned groups[GROUPS];
    size_t gap = GROUPS, gap_len = 1;
    for (size_t i = 0, zeros = 0; i < GROUPS; i++) {
        groups[i] = (unsigned)bytes[2 * i] << 8 | bytes[2 * i + 1];
        zeros = groups[i] ? 0 : zeros + 1;
        if (zeros > gap_len) {
            gap = i + 1 - zeros;
            gap_len = zeros;
        }
    }
    for (size_t i = 0; i < GROUPS; i++) {
        if (i == gap)
            buf_append_str(out, STR("::"));
        else if (i < gap || i >= gap + gap_len)
            buf_format(out, "%s%x", i == 0 || i == gap + gap_len ? "" : ":", groups[i]);
    }
}

void address_print(Str term, Buf *out)
{
    uint8_t bytes[ADDRESS_LEN] = {0};
    if (term.len)
        memcpy(bytes, term.ptr, MIN(term.len, sizeof bytes));
    if (memcmp(bytes, v4_prefix, V4_START) == 0)
        buf_format(out, "%u.%u.%u.%u", bytes[12], bytes[13], bytes[14], bytes[15]);
    else
        print_v6(bytes, out);
}
