/* Randomness from the operating system, and the text form of ids. */
#pragma once
#include "base/buf.h"

enum { UUID_LEN = 22 };

void random_bytes(void *out, size_t len);
/* 128 random bits in URL-safe base64, terminated. */
void random_uuid(char out[UUID_LEN + 1]);
