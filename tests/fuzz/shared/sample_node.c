#include "sample_node.h"
#include "http/client.h"
#include "node/settings.h"
#include "rest/server.h"
#include "support/test.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { DOCS = 24, PATIENCE_MILLIS = 2000 };

/* In a value, # stands for a digit that differs between documents. */
static const struct {
    const char *type, *options, *value;
} fields[] = {
    {"keyword", "", "['a#','b']"},
    {"text", ",'store':true,'fielddata':true,'term_vector':'with_positions_offsets'",
     "'The quick fox #. A lazy dog and the sea'"},
    {"match_only_text", "", "'quick sea #'"},
    {"search_as_you_type", "", "'quick brown fox #'"},
    {"long", "", "[#,-1#]"},
    {"integer", "", "#"},
    {"short", ",'index':false", "#"},
    {"byte", ",'doc_values':false", "#"},
    {"unsigned_long", "", "1844674407370955160#"},
    {"double", "", "#.25"},
    {"float", "", "-#.5"},
    {"half_float", "", "0.#"},
    {"scaled_float", ",'scaling_factor':100", "#.01"},
    {"boolean", "", "true"},
    {"date", "", "'202#-03-31T01:30:00Z'"},
    {"date_nanos", "", "'2024-01-01T00:00:00.00000000#Z'"},
    {"ip", "", "['10.0.#.1','::#']"},
    {"geo_point", "", "[17#,-8#]"},
    {"long_range", "", "{'gte':#,'lt':2#}"},
    {"double_range", "", "{'gt':#.5}"},
    {"date_range", "", "{'gte':'202#-01-01','lte':'2030-01-01'}"},
    {"ip_range", "", "'10.#.0.0/16'"},
    {"flattened", "", "{'a':{'b':'c#'}}"},
    {"constant_keyword", ",'value':'a'", "'a'"},
    {"wildcard", "", "'/var/log/#.txt'"},
    {"binary", "", "'AAA#'"},
    {"version", "", "'1.#.0-beta'"},
    {"token_count", ",'analyzer':'standard'", "'a #'"},
    {"aggregate_metric_double", ",'metrics':['min','max'],'default_metric':'max'",
     "{'min':0,'max':#}"},
    {"histogram", "", "{'values':[0.#,5],'counts':[#,2]}"},
    {"completion", "", "'quick #'"},
    {"rank_feature", "", "1#"},
    {"rank_features", "", "{'a':1#}"},
    {"nested", ",'properties':{'long':{'type':'long'},'text':{'type':'text'}}",
     "[{'long':#,'text':'fox'},{'long':1}]"},
};

static const char SERIES[] =
    "{'settings':{'mode':'time_series','routing_path':['keyword']},'mappings':{'properties':{"
    "'@timestamp':{'type':'date'},'date':{'type':'alias','path':'@timestamp'},"
    "'keyword':{'type':'keyword','time_series_dimension':true},'text':{'type':'text'},"
    "'long':{'type':'long','time_series_metric':'counter'},"
    "'double':{'type':'double','time_series_metric':'gauge'}}}}";

static struct {
    Arena *arena;
    char *folder;
    Node *node;
    HttpServer *server;
    HttpClient *client;
} running;

Str sample_field_name(uint64_t choice)
{
    static const char *const others[] = {"nested.long", "nested.text", "flattened.a.b",
                                         "@timestamp"};
    choice %= COUNT_OF(fields) + COUNT_OF(others);
    return str_from(choice < COUNT_OF(fields) ? fields[choice].type
                                              : others[choice - COUNT_OF(fields)]);
}

static void require(bool holds, Str why)
{
    if (holds)
        return;
    fprintf(stderr, "sample node: %.*s\n", STR_ARG(why));
    abort();
}

/* A request may name two buckets alike. */
static bool is_json(Str text)
{
    Arena *arena = arena_create(NULL);
    Error err;
    bool parses = json_parse(arena, text, &err) || strcasestr(err.reason, "duplicate");
    arena_free(arena);
    return parses;
}

int sample_node_call(const char *method, Str target, Str body)
{
    sample_node();
    HttpCall call = {method, target, body.len ? "application/json" : NULL, body,
                     .timeout_millis = PATIENCE_MILLIS};
    HttpReply reply;
    if (!http_client_call(running.client, &call, &reply, &(Error){0}))
        return 0;
    require(reply.status != 500 && (!str_starts_with(reply.body, STR("{")) || is_json(reply.body)),
            reply.body);
    return reply.status;
}

int sample_node_ask(const char *method, const char *target, const char *body)
{
    Buf text = {0};
    for (; *body; body++)
        buf_append_char(&text, *body == '\'' ? '"' : *body);
    int status = sample_node_call(method, str_from(target), buf_str(&text));
    buf_free(&text);
    return status;
}

static void write_document(Buf *bulk, int number)
{
    buf_format(bulk, "{'index':{'_id':'%d'}}\n{'@timestamp':%d", number, number);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (number > 1 && (number + i) % 7 == 0)
            continue;
        buf_format(bulk, ",'%s':", fields[i].type);
        for (const char *c = fields[i].value; *c; c++)
            buf_append_char(bulk, *c == '#' ? (char)('0' + number % 10) : *c);
    }
    buf_append_str(bulk, STR("}\n"));
}

static void send_bulk(const char *index, Buf *bulk)
{
    char target[64];
    snprintf(target, sizeof target, "/%s/_bulk?refresh=true", index);
    buf_append_char(bulk, '\0');
    sample_node_ask("POST", target, bulk->data);
    buf_free(bulk);
    *bulk = (Buf){0};
}

void sample_node_fill(const char *index)
{
    Buf bulk = {0};
    for (int number = 0; number < DOCS; number++) {
        write_document(&bulk, number);
        if (number == DOCS / 2)
            send_bulk(index, &bulk);
    }
    buf_append_str(&bulk, STR("{'delete':{'_id':'3'}}\n"));
    send_bulk(index, &bulk);
}

static void create_indices(void)
{
    Buf text = {0};
    buf_append_str(&text, STR("{'settings':{'number_of_shards':2},'mappings':{'properties':{"));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buf_format(&text, "'%s':{'type':'%s'%s},", fields[i].type, fields[i].type,
                   fields[i].options);
    buf_append_str(&text, STR("'@timestamp':{'type':'date'}}}}\0"));
    sample_node_ask("PUT", "/things", text.data);
    sample_node_ask("PUT", "/series", SERIES);
    sample_node_fill("things");
    text.len = 0;
    for (int i = 0; i < DOCS; i++)
        buf_format(&text,
                   "{'create':{}}\n{'@timestamp':'2024-01-01T00:%02d:00Z','keyword':'a%d',"
                   "'long':%d,'double':%d.5,'text':'quick fox'}\n",
                   i, i % 3, i % 17, i);
    send_bulk("series", &text);
}

Node *sample_node(void)
{
    static bool has_run;
    if (running.node)
        return running.node;
    signal(SIGPIPE, SIG_IGN);
    Error err = {0};
    Settings settings = {0};
    running.arena = arena_create(NULL);
    running.folder = temp_folder_create();
    settings_put(running.arena, &settings, str_from(setting_path_data.name),
                 str_from(running.folder));
    settings_put(running.arena, &settings, str_from(setting_http_port.name), STR("0"));
    bool ok = (running.node = node_start(&settings, &err)) &&
              (running.server = rest_server_start(running.node, (TlsIdentity){0}, &err)) &&
              (running.client = http_client_create(http_server_url(running.server), &err));
    require(ok, str_from(err.reason));
    create_indices();
    if (!has_run) {
        require(sample_node_ask("GET", "/things/_doc/1", "") == 200,
                STR("[things] has no documents"));
        atexit(sample_node_stop);
    }
    has_run = true;
    return running.node;
}

void sample_node_stop(void)
{
    if (!running.node)
        return;
    http_client_free(running.client);
    node_interrupt(running.node);
    http_server_stop(running.server);
    node_stop(running.node);
    temp_folder_remove(running.folder);
    arena_free(running.arena);
    running.node = NULL;
}
