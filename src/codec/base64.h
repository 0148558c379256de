#pragma once
#include "base/buf.h"

/* Takes the standard alphabet, with or without padding, and skips white space. */
bool base64_parse(Str text, Arena *arena, Str *bytes, Error *err);
void base64_print(Str bytes, Buf *out);
