/* libFuzzer's hooks for a target whose input is JSON. They change one token at a time, so that the
 * result still parses. */
#include "base/vec.h"
#include "sample_node.h"
#include "support/test.h"
#include "json/writer.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

enum { TEXT_GROWTH = 16, DONOR_TRIES = 40 };

static const char EDGES[] =
    "[null,true,false,[],{},[[]],[null],\"\",\"*\",\".\",\"é\",\"\\u0000\",0,1,2,-1,-0.0,0.5,100,"
    "1025,10000,65536,2147483647,-2147483648,4294967296,9223372036854775807,-9223372036854775808,"
    "18446744073709551615,1e-300,1e38,1.7e308,-1.7e308,\"NaN\",\"Infinity\",\"-Infinity\",\"0s\","
    "\"1ms\",\"1nanos\",\"106751991167d\",\"-106751991167d\",\"1M\",\"now/w\",\"now+999999999y\","
    "\"0000-01-01\",\"9999-12-31\",\"Pacific/Apia\",\"-18:00\",\"-100%\",\"::/0\",[180,-90],"
    "\"_id\",\"_score\",\"_doc\",\"_key\",\"_count\",\"_index\",\"_tsid\",\"_seq_no\"]";

/* `target` is written as `key` and `value`; without a value it is left out. */
typedef struct Change {
    const Json *target, *value;
    Str key;
    bool keeps_target; /* The new member or element goes before it. */
} Change;

static void write_changed(JsonWriter *out, const Json *token, const Change *change)
{
    if (token == change->target) {
        if (change->value && token->key.ptr)
            json_key_str(out, change->key);
        if (change->value)
            json_value(out, change->value);
        if (!change->keeps_target)
            return;
    }
    if (token->key.ptr)
        json_key_str(out, token->key);
    if (!json_is_container(token)) {
        json_value(out, token);
        return;
    }
    (token->type == JSON_ARRAY ? json_begin_array : json_begin_object)(out);
    JSON_FOR_EACH(child, token)
        write_changed(out, child, change);
    (token->type == JSON_ARRAY ? json_end_array : json_end_object)(out);
}

/* Returns 0, for no change, if the result does not fit. */
static size_t emit(const Json *root, const Change *change, uint8_t *result, size_t room)
{
    JsonWriter out = {0};
    write_changed(&out, root, change);
    size_t size = out.buf.len <= room ? out.buf.len : 0;
    if (size)
        memcpy(result, out.buf.data, size);
    buf_free(&out.buf);
    return size;
}

/* NULL unless it has something inside. */
static const Json *parse(const uint8_t *data, size_t size, Arena *arena)
{
    const Json *root = json_parse(arena, (Str){(const char *)data, size}, &(Error){0});
    return root && root->span > 1 ? root : NULL;
}

static const Json *pick(const Json *root, Rng *rng)
{
    return root + 1 + rng_below(rng, root->span - 1);
}

static Str mutate_text(Str text, Arena *arena)
{
    uint8_t *bytes = arena_alloc(arena, text.len + TEXT_GROWTH);
    if (text.len)
        memcpy(bytes, text.ptr, text.len);
    return (Str){(const char *)bytes, LLVMFuzzerMutate(bytes, text.len, text.len + TEXT_GROWTH)};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    Arena *arena = arena_create(NULL);
    Rng rng = {seed};
    const Json *root = parse(data, size, arena);
    if (!root) {
        arena_free(arena);
        return LLVMFuzzerMutate(data, size, room);
    }
    const Json *target = pick(root, &rng);
    uint32_t kind = rng_below(&rng, 10);
    while (kind > 2 && target->span > 1)
        target = pick(target, &rng);
    Change change = {target, target, target->key, .keeps_target = kind == 0 && !target->key.ptr};
    Json text = json_of_string(STR_NONE, sample_field_name(rng_next(&rng)));
    if (kind == 0) {
        change.key = text.text;
    } else if (kind == 1) {
        change.value = NULL;
    } else if (kind > 5 && target->type == JSON_STRING) {
        text.text = kind > 7 ? text.text : mutate_text(target->text, arena);
        change.value = &text;
    } else {
        change.value = pick(json_parse(arena, str_from(EDGES), &(Error){0}), &rng);
    }
    size = emit(root, &change, data, room);
    arena_free(arena);
    return size;
}

static const Json *parent_of(const Json *token)
{
    const Json *parent = token - 1;
    while (parent + parent->span <= token)
        parent--;
    return parent;
}

/* Moves a member into an object of the same name, where it is likely to mean something. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *result, size_t room, unsigned seed)
{
    Arena *arena = arena_create(NULL);
    Rng rng = {seed};
    const Json *root = parse(data, size, arena), *donor = parse(other, other_size, arena);
    size_t made = 0;
    for (int i = 0; root && donor && !made && i < DONOR_TRIES; i++) {
        const Json *target = pick(root, &rng), *gift = pick(donor, &rng), *home = parent_of(target);
        if (!target->key.ptr || !gift->key.ptr || !str_equals(home->key, parent_of(gift)->key))
            continue;
        const Json *namesake = json_get_str(home, gift->key);
        Change change = {namesake ? namesake : target, gift, gift->key,
                         .keeps_target = !namesake && rng_below(&rng, 4)};
        made = emit(root, &change, result, room);
    }
    arena_free(arena);
    return made;
}
