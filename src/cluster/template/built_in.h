/* The templates that every cluster has. A stored one of the same name takes its place. */
#pragma once
#include "cluster/definition.h"

const Definitions *built_in_templates(DefinitionKind kind);
