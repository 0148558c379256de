/* The input is the body of a call to every action of a running node. Shard 0 of its index leads,
 * and shard 1 is a replica of a primary that is away. A few bytes stand for what cannot be guessed.
 */
#include "node/admin/create.h"
#include "node/copy/messages.h"
#include "node/copy/primary.h"
#include "node/copy/reconcile.h"
#include "node/index/internal.h"
#include "node/search/pins.h"
#include "node/transport/actions.h"
#include "node/write/bulk.h"
#include "support/test.h"
#include <stdlib.h>

enum { INDEX_NAME = 0xf0, REPLICA_ADDRESS, OPEN_MESSAGE, CLOSE_MESSAGE, OPEN_STRING, CLOSE_STRING };
enum { REPLICA_TERM = 5, NESTING_MAX = 8, CALL_MILLIS = 200 };

static char *folder;
static Arena *lasting;
static Node *node;
static Index *books;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void write_book(const char *id)
{
    static const char source[64 + JSON_PADDING] = "{\"n\":1,\"text\":\"a b\"}";
    Task task;
    task_begin(&task, NULL, INT64_MAX);
    BulkItem item = {.index = books->name, .id = str_from(id), .body = str_from(source)};
    bulk_execute(node, &(Bulk){.items = &item, .len = 1, .refresh = REFRESH_NOW}, &task);
    require(!item.error);
    task_end(&task);
}

static void demote(LocalCopy *copy)
{
    Error err;
    ShardRoute *draft = route_draft(index_route(books, copy->number, lasting), lasting);
    route_primary(draft)->in_sync = false;
    Copy *away = route_add_copy(draft, STR("away"), lasting);
    away->in_sync = true;
    route_promote(draft, away, STR("its session"));
    draft->term = REPLICA_TERM;
    require(copy_commit_route(copy, draft, &err));
    backlog_await(&node->reconciling);
}

static void stop_node(void)
{
    arena_free(lasting);
    node_stop(node);
    temp_folder_remove(folder);
}

static void start_node(void)
{
    Error err;
    Settings settings = {0};
    IndexRecipe recipe = {0};
    folder = temp_folder_create();
    lasting = arena_create(NULL);
    settings_put(lasting, &settings, str_from(setting_path_data.name), str_from(folder));
    settings_put(lasting, &recipe.settings, STR("index.number_of_shards"), STR("2"));
    require((node = node_start(&settings, &err)) &&
            node_create_index(node, STR("books"), &recipe, lasting, &err) &&
            (books = node_index(node, STR("books"), lasting, &err)));
    for (char id[] = "0"; id[0] <= '7'; id[0]++)
        write_book(id);
    demote(&books->copies[1]);
    atexit(stop_node);
}

/* Up to the end of the input, or of the part that is open. */
static void expand(Str *input, int depth, Buf *out)
{
    const LocalCopy *replica = &books->copies[1];
    while (input->len) {
        uint8_t byte = (uint8_t)input->ptr[0];
        *input = str_skip(*input, 1);
        if (depth && (byte == CLOSE_MESSAGE || byte == CLOSE_STRING))
            return;
        if (byte == INDEX_NAME) {
            wire_put_str(out, books->name);
            wire_put_str(out, books->uuid);
        } else if (byte == REPLICA_ADDRESS) {
            wire_put_copy_address(out,
                                  &(CopyAddress){books->name, books->uuid, 1, str_from(replica->id),
                                                 REPLICA_TERM, replica->link});
        } else if (depth < NESTING_MAX && (byte == OPEN_MESSAGE || byte == OPEN_STRING)) {
            Buf part = {0};
            expand(input, depth + 1, &part);
            (byte == OPEN_MESSAGE ? wire_put_u64 : wire_put_varint)(out, part.len);
            buf_append_str(out, buf_str(&part));
            buf_free(&part);
        } else {
            buf_append_char(out, (char)byte);
        }
    }
}

static void call(const PeerAction *action, Str input)
{
    Arena *arena = arena_create(&node->request_budget);
    Buf body = {0};
    expand(&input, 0, &body);
    PeerCall made = {str_from(node->id), action, .body = buf_move_to_arena(&body, arena),
                     .timeout_millis = CALL_MILLIS};
    Error err;
    require(peer_call(node, &made, arena, &err) || err.kind != ERR_NONE);
    arena_free(arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!node)
        start_node();
    PeerActionTable actions = peer_action_table();
    VEC_FOR_EACH(action, &actions)
        call(*action, (Str){(const char *)data, size});
    for (int kind = 0; kind <= PIN_SEARCH; kind++)
        pins_close(node->pins, (PinKind)kind, STR("_all"));

    /* No message may cost the node its primary. */
    Arena *holder = arena_create(NULL);
    Error err;
    Shard *shard = index_latest_shard(books, 0, holder, &err);
    require(shard && shard_check(shard, &err));
    arena_free(holder);
    return 0;
}
