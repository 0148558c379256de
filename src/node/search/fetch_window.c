#include "node/search/fetch_window.h"
#include "node/live_settings.h"

size_t node_chunk_bytes(Node *node)
{
    return (size_t)node_setting_int(node, &setting_fetch_chunk_size);
}

FetchWindow node_fetch_window(Node *node)
{
    size_t chunk = node_chunk_bytes(node);
    return (FetchWindow){chunk, chunk * (size_t)node_setting_int(node, &setting_fetch_max_chunks)};
}
