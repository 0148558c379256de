/* A text field's length in one byte, rounded as Elasticsearch rounds it. Order is kept. */
#pragma once
#include "base/compiler.h"

uint8_t norm_encode(uint32_t length);
uint32_t norm_decode(uint8_t norm);
