/* The body of a search, from its parser to the last byte of the reply. */
#include "shared/sample_node.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str body = {(const char *)data, size};
    /* Stopping waits for a late search, so one that cannot be cancelled is a timeout. */
    if (!sample_node_call("POST", STR("/things/_search"), body) ||
        !sample_node_call("POST", STR("/series/_search"), body))
        sample_node_stop();
    return 0;
}
