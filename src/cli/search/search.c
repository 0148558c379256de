/* `trawl search`: one query_string search, shown as a table or as the server's JSON. */
#include "cli/api.h"
#include "cli/search/table.h"
#include "http/url.h"
#include "json/reshape.h"
#include "json/writer.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_SIZE = 10, DEFAULT_WIDTH = 100 };

static const Option options[] = {
    API_OPTIONS,
    {"size", "N", "How many hits to show (default: 10)"},
    {"sort", "FIELD[:desc],...", "Sort by these fields (default: best match first)"},
    {"fields", "FIELD,...", "Show only these fields; `_id` and `_score` count as fields"},
    {"json", NULL, "Print the server's JSON (the default when piped)"},
    {"table", NULL, "Print a table (the default on a terminal)"},
    {0},
};

static const char *const hit_fields[] = {"_index", "_id", "_score"};

static StrList list_option(const Arguments *arguments, const char *name)
{
    return arena_split(arguments->arena, str_from(arguments_get(arguments, name)), ',');
}

static Str search_target(const Arguments *arguments)
{
    Str sort = str_from(arguments_get(arguments, "sort"));
    Buf target = {0};
    buf_append_str(&target, api_target(arguments->arena, arguments->operands.items[0],
                                       sort.len ? "_search?sort=" : "_search"));
    url_append_escaped(&target, sort);
    return buf_move_to_arena(&target, arguments->arena);
}

static void write_request(const Arguments *arguments, int64_t size, JsonWriter *out)
{
    StrList fields = list_option(arguments, "fields");
    json_begin_object(out);
    json_put_int(out, "size", size);
    json_put_bool(out, "track_total_hits", true);
    api_put_query(arguments, out);
    if (fields.len) {
        json_put_array(out, "_source");
        VEC_FOR_EACH(field, &fields)
            json_string(out, *field);
        json_end_array(out);
    }
    json_end_object(out);
}

static void add_values(Table *table, size_t row, Buf *path, const Json *value)
{
    size_t path_len = path->len;
    if (!json_is_container(value) && value->type != JSON_NULL)
        table_add_value(table, row, buf_str(path), value->text,
                        value->type == JSON_INT || value->type == JSON_REAL);
    JSON_FOR_EACH(child, value) {
        if (value->type == JSON_OBJECT)
            buf_format(path, "%s%.*s", path_len ? "." : "", STR_ARG(child->key));
        add_values(table, row, path, child);
        path->len = path_len;
    }
}

static void add_hit(Table *table, size_t row, const Json *hit)
{
    Buf path = {0};
    const Json *source = json_get(hit, "_source");
    if (source)
        add_values(table, row, &path, source);
    for (size_t i = 0; i < COUNT_OF(hit_fields); i++) {
        const Json *value = json_get(hit, hit_fields[i]);
        if (!value || !str_map_get(&table->columns, value->key))
            continue;
        path.len = 0;
        buf_append_str(&path, value->key);
        add_values(table, row, &path, value);
    }
    buf_free(&path);
}

static size_t terminal_width(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
        return size.ws_col;
    int64_t columns = 0;
    bool is_set = str_to_int64(str_from(getenv("COLUMNS")), &columns) && columns > 0;
    return is_set ? (size_t)columns : DEFAULT_WIDTH;
}

static bool render_table(const Arguments *arguments, const Json *reply, Buf *out, Error *err)
{
    const Json *hits = json_get(json_get(reply, "hits"), "hits"), *took = json_get(reply, "took");
    const Json *total = json_get(json_get(json_get(reply, "hits"), "total"), "value");
    if (!json_expect(hits, JSON_ARRAY, err) || !json_expect(total, JSON_INT, err) ||
        !json_expect(took, JSON_INT, err))
        return error_wrap(err, ERR_PARSE, "unexpected reply from the server");
    Table table = {.arena = arguments->arena, .row_count = hits->len};
    StrList fields = list_option(arguments, "fields");
    VEC_FOR_EACH(field, &fields)
        if (str_find(*field, '*') == STR_NOT_FOUND)
            table_add_column(&table, *field);
    size_t row = 0;
    JSON_FOR_EACH(hit, hits)
        add_hit(&table, row++, hit);
    if (hits->len && table.columns.len)
        table_render(&table, terminal_width(), out);
    if (hits->len < total->integer)
        buf_format(out, "%u of ", hits->len);
    buf_format(out, "%.*s hit%s in %.*s ms\n", STR_ARG(total->text), total->integer == 1 ? "" : "s",
               STR_ARG(took->text));
    return true;
}

/* JSON escapes the ASCII control characters, but a terminal also obeys U+0080 to U+009F. */
static void render_json_for_terminal(Arena *arena, Str json, Buf *out)
{
    JsonReshaper *shaper = json_reshaper_create(arena, true, (StrList){0});
    for (size_t at; (at = str_find(json, '\xC2')) != STR_NOT_FOUND; json = str_skip(json, at + 2)) {
        uint8_t code = (uint8_t)json.ptr[at + 1];
        json_reshaper_feed(shaper, str_slice(json, 0, code < 0xA0 ? at : at + 2), out);
        if (code < 0xA0)
            json_reshaper_feed(shaper, arena_format(arena, "\\u%04X", code), out);
    }
    json_reshaper_feed(shaper, json, out);
}

static bool show(const Arguments *arguments, const Json *reply, Error *err)
{
    bool on_terminal = isatty(STDOUT_FILENO), ok = true;
    Buf out = {0};
    if (arguments_get(arguments, "table") || (on_terminal && !arguments_get(arguments, "json"))) {
        ok = render_table(arguments, reply, &out, err);
    } else if (on_terminal) {
        render_json_for_terminal(arguments->arena, reply->text, &out);
    } else {
        buf_append_str(&out, reply->text);
        buf_append_char(&out, '\n');
    }
    if (ok)
        fwrite(out.data, 1, out.len, stdout);
    buf_free(&out);
    const Json *failures = json_get(json_get(reply, "_shards"), "failures");
    if (ok && failures && failures->len)
        return error_set(err, ERR_IO, "some shards failed, so hits may be missing: %s",
                         reply_error_text(arguments->arena, json_get(failures + 1, "reason")).ptr);
    return ok;
}

static bool run_search(const Arguments *arguments, Error *err)
{
    int64_t size = DEFAULT_SIZE;
    if (!arguments_int(arguments, "size", 0, INT32_MAX, &size, err))
        return false;
    HttpClient *client = api_client_create(arguments, err);
    if (!client)
        return false;
    JsonWriter request = {0};
    write_request(arguments, size, &request);
    HttpCall call = {.method = "POST",
                     .target = search_target(arguments),
                     .content_type = "application/json",
                     .body = buf_str(&request.buf)};
    HttpReply reply;
    const Json *json = http_client_call(client, &call, &reply, err)
                           ? api_read_reply(arguments->arena, reply, err)
                           : NULL;
    bool ok = json && show(arguments, json, err);
    buf_free(&request.buf);
    http_client_free(client);
    return ok;
}

const Command search_command = {
    .name = "search",
    .operands = "INDEX [QUERY]",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "Search an index, as in: trawl search books 'sea AND year:>1850'",
    .options = options,
    .run = run_search,
};
