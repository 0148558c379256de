/* Numbers in JSON values and strings, read without loss. */
#pragma once
#include "json/json.h"

/* A number as seen by an integer field. */
typedef struct Numeral {
    __int128 whole; /* Cut toward zero. Far beyond 64 bits, only its sign and that fact are kept. */
    int fraction;   /* The sign of the part that was cut. */
} Numeral;

/* These take a JSON number or a string, and fail with ERR_NUMBER_FORMAT. */
bool numeral_read(const Json *value, Numeral *numeral, Error *err);
/* Rounds once, to a float if `single`. May give an infinity or NaN. */
bool numeral_read_real(const Json *value, bool single, double *real, Error *err);

/* The same grammar, without the cost of a message. */
bool numeral_parse(Str text, Numeral *numeral);

static inline __int128 numeral_floor(Numeral numeral)
{
    return numeral.whole - (numeral.fraction < 0);
}

static inline __int128 numeral_ceiling(Numeral numeral)
{
    return numeral.whole + (numeral.fraction > 0);
}
