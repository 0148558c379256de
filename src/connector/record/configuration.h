/* A connector's `configuration`: fields by name, each with a definition and a value. The value of a
 * sensitive field is a mask, and the secret is sealed in `internal.sealed`. */
#pragma once
#include "connector/record/shape.h"
#include "connector/record/store.h"
#include "connector/source.h"

extern const Shape configuration_field_shape[];

/* The fields of a source, with no values. */
const Json *configuration_of_source(const SourceType *source, Arena *arena);
/* Takes the body's `configuration` or `values`. A mask stands for the secret that is there. */
bool configuration_update(Records *records, Draft *connector, const Json *body, Error *err);
/* Fails with the name of a required field that has no value. */
bool configuration_check_complete(const SourceType *source, const Json *configuration, Error *err);
/* As a SourceSetup wants them. NULL on failure, such as a key that this node lacks. */
const Json *configuration_open(Node *node, const SourceType *source, const Json *connector,
                               Arena *arena, Error *err);
