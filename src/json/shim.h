/* What the C++ libraries do for this folder: simdjson's vectorized scan, and exact conversions of
 * floating-point numbers. Plain C types only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For a Pool. */
void *shim_scanner_create(void);
void shim_scanner_destroy(void *scanner);

typedef enum ShimScan { SHIM_SCANNED, SHIM_MALFORMED, SHIM_NO_MEMORY } ShimScan;

/* Finds where each value and punctuation mark starts, and checks that the text is UTF-8 and that
 * its strings are closed and hold no control character. `starts[*count]` is `len`. The scanner owns
 * `starts`, and needs four bytes for each byte of text. */
ShimScan shim_scan(void *scanner, const char *text, size_t len, const uint32_t **starts,
                   size_t *count);

/* The shortest digits that read back the same, as in 1.5e+07. They return the length. */
size_t shim_format_double(double value, char *out, size_t capacity);
size_t shim_format_float(float value, char *out, size_t capacity);

typedef enum ShimNumber { SHIM_NUMBER, SHIM_NOT_A_NUMBER, SHIM_OUT_OF_RANGE } ShimNumber;

ShimNumber shim_parse_double(const char *text, size_t len, double *value);
ShimNumber shim_parse_float(const char *text, size_t len, float *value);

#ifdef __cplusplus
}
#endif
