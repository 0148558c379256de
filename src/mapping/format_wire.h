/* A ValueFormat between nodes: by its patterns, so that the receiver needs no mapping. */
#pragma once
#include "codec/transfer.h"
#include "mapping/format.h"

void transfer_value_format(Transfer *t, ValueFormat *format);
