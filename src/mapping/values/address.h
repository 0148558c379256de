/* IP addresses as terms: 16 bytes in network order, with IPv4 mapped into IPv6. */
#pragma once
#include "base/arena.h"
#include "base/buf.h"

enum { ADDRESS_LEN = 16 };

bool address_parse(Str text, Arena *arena, Str *term, Error *err);
/* The first and last address of a CIDR block, such as `10.0.0.0/8`. */
bool address_parse_block(Str text, Arena *arena, Str *first, Str *last, Error *err);
/* Dotted for IPv4, and otherwise in the shortest form of RFC 5952. */
void address_print(Str term, Buf *out);
