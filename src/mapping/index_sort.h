/* The `index.sort.*` settings, checked against the mapping whenever one is built. */
#pragma once
#include "mapping/mapping.h"
#include "segment/order.h"

/* Has no keys if the index is not sorted. It lives as long as the mapping. */
SegmentOrder mapping_index_sort(const Mapping *mapping);

extern const Setting setting_sort_field, setting_sort_order, setting_sort_mode,
    setting_sort_missing;
