/* The field in which a document lists who may read it. One without it is public. */
#pragma once

#define ACCESS_FIELD "_allow_access_control"
