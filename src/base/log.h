/* One timestamped line on standard error for each call. Control characters are escaped. */
#pragma once
#include "base/compiler.h"

void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warn(const char *format, ...) PRINTF_LIKE(1, 2);
void log_error(const char *format, ...) PRINTF_LIKE(1, 2);
