/* The APIs that read and write documents by id. */
#pragma once
#include "rest/call.h"

extern const RouteList document_routes;
