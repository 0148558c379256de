/* The settings, analysis, mappings and aliases of a new index, which is then used and reopened. */
#include "shared/sample_node.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int status = sample_node_call("PUT", STR("/new"), (Str){(const char *)data, size});
    if (status == 200) {
        sample_node_fill("new");
        sample_node_ask("POST", "/new/_forcemerge?max_num_segments=1", "");
        sample_node_ask("POST", "/new/_close", "");
        sample_node_ask("POST", "/new/_open", "");
        sample_node_ask("POST", "/new/_search",
                        "{'query':{'query_string':{'query':'quick 1 OR *'}},'fields':['*'],"
                        "'highlight':{'fields':{'*':{}}}}");
        sample_node_ask("GET", "/new?include_defaults=true", "");
    }
    if (status == 0 || (status == 200 && sample_node_ask("DELETE", "/new", "") != 200))
        sample_node_stop();
    return 0;
}
