#include "rest/documents/bulk_body.h"
#include "rest/documents/write_reply.h"

#define MALFORMED "Malformed action/metadata line [%zu], "

enum { ITEMS_PER_CHECK = 256 };

typedef struct BodyParser {
    Str rest;
    size_t line_number;
    Arena *arena, *scratch;
    size_t capacity;
    int source_length; /* From the last action; 0 for a document of one line. */
} BodyParser;

/* Skips blank lines. Empty at the end. */
static Str next_line(BodyParser *parser)
{
    Str line;
    while (str_split_next(&parser->rest, '\n', &line)) {
        parser->line_number++;
        if ((line = str_trim(line)).len > 0)
            return line;
    }
    return STR_NONE;
}

/* A document whose length was given may hold line breaks. Empty if no line ends where it does. */
static Str next_document(BodyParser *parser)
{
    size_t length = (size_t)parser->source_length;
    if (length == 0)
        return next_line(parser);
    if (length >= parser->rest.len || parser->rest.ptr[length] != '\n')
        return STR_NONE;
    Str document = str_slice(parser->rest, 0, length);
    for (Str rest = document, line; str_split_next(&rest, '\n', &line);)
        parser->line_number++;
    parser->rest = str_skip(parser->rest, length + 1);
    return str_trim(document);
}

static bool read_action_name(const BodyParser *parser, const Json *root, WriteAction *action,
                             Error *err)
{
    size_t line = parser->line_number;
    if (root->type != JSON_OBJECT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         MALFORMED "expected START_OBJECT but found [%s]", line,
                         json_token_name(root));
    if (root->len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         MALFORMED "expected FIELD_NAME but found [END_OBJECT]", line);
    const Json *member = root + 1;
    for (*action = 0; !json_key_is(member, write_action_names[*action]); ++*action)
        if (*action == ACTION_DELETE)
            return error_set(
                err, ERR_ILLEGAL_ARGUMENT,
                MALFORMED "expected field [create], [delete], [index] or [update] but found [%.*s]",
                line, STR_ARG(member->key));
    if (member->type != JSON_OBJECT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         MALFORMED "expected START_OBJECT or END_OBJECT but found [%s]", line,
                         json_token_name(member));
    return root->len == 1 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     MALFORMED "expected END_OBJECT but found [FIELD_NAME]", line);
}

static bool read_fetch(BodyParser *parser, const Json *member, WriteOptions *options, Error *err)
{
    /* The filter points into its tokens, so those must last. */
    if (json_is_container(member) &&
        !(member = json_parse_padded(parser->arena, member->text, err)))
        return false;
    SourceFilter *filter = arena_new(parser->arena, SourceFilter);
    options->item.fetch = filter;
    return source_filter_parse(member, parser->arena, filter, err);
}

static bool read_templates(BodyParser *parser, const Json *member, BulkItem *item, Error *err)
{
    if (!json_expect(member, JSON_OBJECT, err))
        return false;
    if (member->len == 0)
        return true;
    if (item->action == ACTION_UPDATE || item->action == ACTION_DELETE)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "%s request in line [%zu] does not accept dynamic_templates",
                         item->action == ACTION_UPDATE ? "Update" : "Delete", parser->line_number);
    JSON_FOR_EACH(name, member)
        if (!json_expect(name, JSON_STRING, err))
            return false;
    item->templates = json_parse(parser->arena, member->text, err);
    return item->templates;
}

static bool read_option(BodyParser *parser, Str line, const Json *member, WriteOptions *options,
                        Error *err)
{
    Json scalar = *member;
    if (member->text.ptr < line.ptr || member->text.ptr > line.ptr + line.len)
        scalar.text = arena_copy_str(parser->arena, member->text); /* It was unescaped. */
    if (json_key_is(member, "_source"))
        return read_fetch(parser, json_is_container(member) ? member : &scalar, options, err);
    if (json_key_is(member, "dynamic_templates"))
        return read_templates(parser, member, &options->item, err);
    if (json_key_is(member, "source_length"))
        return json_read_int(member, 1, INT32_MAX, &parser->source_length, err);
    if (json_is_container(member))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         MALFORMED "expected a simple value for field [%.*s] but found [%s]",
                         parser->line_number, STR_ARG(member->key), json_token_name(member));
    bool known;
    return write_options_read(options, &scalar, &known, err) &&
           (known || error_set(err, ERR_ILLEGAL_ARGUMENT,
                               "Action/metadata line [%zu] contains an unknown parameter [%.*s]",
                               parser->line_number, STR_ARG(member->key)));
}

static bool read_action(BodyParser *parser, Str line, WriteOptions *options, Error *err)
{
    arena_reset(parser->scratch);
    parser->source_length = 0;
    const Json *root = json_parse_padded(parser->scratch, line, err);
    if (!root)
        return error_wrap(err, ERR_CONTENT_PARSE, MALFORMED "%s", parser->line_number, err->reason);
    if (!read_action_name(parser, root, &options->item.action, err))
        return false;
    JSON_FOR_EACH(member, root + 1)
        if (member->type != JSON_NULL && !read_option(parser, line, member, options, err))
            return false;
    return write_options_finish(options, parser->arena, err);
}

static BulkItem *add_item(BodyParser *parser, Bulk *bulk, Error *err)
{
    if (bulk->len == parser->capacity) {
        size_t capacity = MAX(parser->capacity * 2, 16);
        bulk->items = arena_try_grow(parser->arena, bulk->items, bulk->len * sizeof(BulkItem),
                                     capacity * sizeof(BulkItem), "bulk items", err);
        parser->capacity = capacity;
    }
    return bulk->items ? &bulk->items[bulk->len++] : NULL;
}

static bool read_items(BodyParser *parser, const WriteOptions *defaults, Task *task, Bulk *bulk,
                       Error *err)
{
    WriteOptions options = *defaults;
    /* Shippers repeat one action line for every document. */
    for (Str line, previous = STR_NONE; (line = next_line(parser)).len > 0; previous = line) {
        if (!str_equals(line, previous)) {
            options = *defaults;
            if (!read_action(parser, line, &options, err))
                return false;
        }
        BulkItem *item = add_item(parser, bulk, err);
        if (!item || (bulk->len % ITEMS_PER_CHECK == 0 && !task_check(task, err)))
            return false;
        *item = options.item;
        size_t action_line = parser->line_number;
        if (item->action != ACTION_DELETE && (item->body = next_document(parser)).len == 0)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Action/metadata line [%zu] is not followed by a document%s",
                             action_line, parser->source_length ? " of [source_length]" : "");
    }
    return bulk->len > 0 || error_invalid_request(err, "no requests added");
}

bool bulk_body_parse(Str body, const WriteOptions *defaults, Task *task, Bulk *bulk, Error *err)
{
    /* A body that was cut short must not pass for a whole one. */
    size_t last_newline = str_find_last(body, '\n');
    if (str_trim(last_newline == STR_NOT_FOUND ? body : str_skip(body, last_newline)).len > 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "The bulk request must be terminated by a newline [\\n]");
    BodyParser parser = {
        .rest = body, .arena = task->arena, .scratch = arena_create_child(task->arena)};
    bool ok = read_items(&parser, defaults, task, bulk, err);
    arena_free(parser.scratch);
    return ok;
}
