/* What the handlers that change indices share. */
#pragma once
#include "cluster/template/recipe.h"
#include "node/admin/aliases.h"
#include "node/admin/alter.h"
#include "rest/call.h"

/* The parameter `index`, with the request's options laid over `defaults`. */
bool selection_read(const RestCall *call, IndicesOptions defaults, IndexSelection *selection,
                    Error *err);
/* Refuses wildcards while `action.destructive_requires_name` is set. */
bool selection_check_named(const RestCall *call, const IndexSelection *selection, Error *err);

/* The indices and data streams that the parameter `index` names. */
bool rest_alias_holders(RestCall *call, IndicesOptions defaults, AliasHolders *holders, Error *err);

/* The members of the body, but for `other`, which may be NULL. `api` is for errors. */
bool recipe_from_body(const Json *body, const char *other, const char *api, Arena *arena,
                      IndexRecipe *recipe, Error *err);

/* `wait_for_active_shards`: a number, or ALL_COPIES. */
bool wanted_copies_read(const RestCall *call, int *copies, Error *err);
/* Waits, until the request's `timeout`, for that many copies of each shard to serve. */
bool wanted_copies_await(RestCall *call, int copies, const IndexMeta *meta);
/* The reply to the creation of an index. Returns true. */
bool reply_created(RestCall *call, const IndexMeta *meta, int copies);
