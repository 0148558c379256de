/* A connector's `filtering`: for each domain, a draft and the active rules. Only the first domain
 * takes effect. An outside service validates and activates a draft; for its own sources Trawl does
 * both at once, and refuses rules that make no sense. */
#pragma once
#include "connector/record/shape.h"
#include "connector/record/store.h"

extern const Shape filtering_update_shape[], filtering_domain_shape[], filtering_validation_shape[];

const Json *filtering_default(Arena *arena);
/* The active half of the first domain. */
const Json *filtering_active(const Json *filtering);

bool filtering_update(Records *records, Draft *connector, const Json *body, Error *err);
bool filtering_set_validation(Records *records, Draft *connector, const Json *body, Error *err);
bool filtering_activate(Records *records, Draft *connector, const Json *body, Error *err);
