/* Hashes the bytes that Elasticsearch does: the salt, and then each key and value after a zero
 * byte. Fields and keys go in Java's order, and numbers are little-endian. */
#include "base/murmur_wide.h"
#include "base/vec.h"
#include "codec/base64.h"
#include "ingest/field.h"
#include <endian.h>
#include <gnutls/crypto.h>
#include <stdlib.h>

static const char *const method_names[] = {"SHA-1",   "MD5",         "SHA-256",
                                           "SHA-512", "MurmurHash3", NULL};
static const gnutls_digest_algorithm_t algorithms[] = {GNUTLS_DIG_SHA1, GNUTLS_DIG_MD5,
                                                       GNUTLS_DIG_SHA256, GNUTLS_DIG_SHA512};
enum { MURMUR = COUNT_OF(algorithms), DIGEST_MAX_BYTES = 64, INPUT_MAX_BYTES = 256 << 20 };

typedef struct Fingerprint {
    StrList fields;
    Str target, salt;
    int method;
    bool ignore_missing;
} Fingerprint;

typedef struct Member {
    Str key;
    ScriptValue value;
} Member;

/* In UTF-16, the characters from U+E000 to U+FFFF follow all others. */
static int utf16_rank(char byte)
{
    uint8_t lead = (uint8_t)byte;
    return lead == 0xEE || lead == 0xEF ? lead + 0x10 : lead;
}

static int compare_as_java(const void *left, const void *right)
{
    const Str *a = left, *b = right;
    for (size_t i = 0; i < MIN(a->len, b->len); i++)
        if (a->ptr[i] != b->ptr[i])
            return utf16_rank(a->ptr[i]) - utf16_rank(b->ptr[i]);
    return COMPARE(a->len, b->len);
}

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Fingerprint *print = config;
    print->target = STR("fingerprint");
    if (!ingest_option_required(options, "fields", err) ||
        !ingest_option_strings(options, "fields", &print->fields, arena, err) ||
        !ingest_option_string(options, "target_field", &print->target, err) ||
        !ingest_option_string(options, "salt", &print->salt, err) ||
        !ingest_option_choice(options, "method", method_names, &print->method, err) ||
        !ingest_option_bool(options, "ignore_missing", &print->ignore_missing, err))
        return false;
    if (print->fields.len == 0)
        return error_set(err, ERR_PARSE, "[fields] must specify at least one field");
    if (str_trim(print->salt).len == 0)
        print->salt = STR_NONE;
    qsort(print->fields.items, print->fields.len, sizeof(Str), compare_as_java);
    return true;
}

static bool add_bytes(IngestDoc *doc, const void *bytes, size_t len, Error *err)
{
    Buf *input = &doc->text.buf;
    if (input->len + len > INPUT_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a fingerprint may cover at most [%d] MB",
                         INPUT_MAX_BYTES >> 20);
    buf_append_char(input, 0);
    buf_append(input, bytes, len);
    return script_host_spend(doc->values, len, err);
}

static bool add_number(IngestDoc *doc, uint64_t bits, size_t len, Error *err)
{
    bits = htole64(bits);
    return add_bytes(doc, &bits, len, err);
}

static bool add_scalar(IngestDoc *doc, ScriptValue value, Error *err)
{
    union {
        float real;
        uint32_t bits;
    } single;
    switch (value.type) {
    case SCRIPT_NULL:
        return add_bytes(doc, NULL, 0, err);
    case SCRIPT_STRING:
        return add_bytes(doc, value.text, value.len, err);
    case SCRIPT_BOOLEAN:
        return add_number(doc, value.integer ? 1 : 2, 1, err);
    case SCRIPT_INT:
        return add_number(doc, (uint64_t)value.integer, sizeof(int32_t), err);
    case SCRIPT_LONG:
    case SCRIPT_DOUBLE: /* Its bits share their place with `integer`. */
        return add_number(doc, (uint64_t)value.integer, sizeof(int64_t), err);
    case SCRIPT_FLOAT:
        single.real = (float)value.real;
        return add_number(doc, single.bits, sizeof single, err);
    default:
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot convert object of type [%s] to bytes",
                         script_type_name(value.type));
    }
}

static bool add_value(IngestDoc *doc, ScriptValue value, unsigned depth, Error *err);

static bool add_members(IngestDoc *doc, ScriptValue map, unsigned depth, Error *err)
{
    VEC(Member) members = {0};
    ScriptValue key;
    Member member;
    for (uint32_t cursor = 0; script_map_next(map, &cursor, &key, &member.value);) {
        if (!script_text(doc->values, key, &member.key, err))
            return false;
        vec_push(doc->scratch, &members, member);
    }
    if (members.len)
        qsort(members.items, members.len, sizeof member, compare_as_java);
    VEC_FOR_EACH(next, &members)
        if (!add_bytes(doc, next->key.ptr, next->key.len, err) ||
            !add_value(doc, next->value, depth + 1, err))
            return false;
    return task_check(doc->task, err);
}

static bool add_value(IngestDoc *doc, ScriptValue value, unsigned depth, Error *err)
{
    if (depth > JSON_MAX_DEPTH)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a fingerprint's value may nest at most [%d] levels deep", JSON_MAX_DEPTH);
    if (value.type == SCRIPT_MAP)
        return add_members(doc, value, depth, err);
    if (value.type != SCRIPT_LIST)
        return add_scalar(doc, value, err);
    VEC_FOR_EACH(item, value.list)
        if (!add_value(doc, *item, depth + 1, err))
            return false;
    return script_host_spend_on(doc->values, value, err);
}

static bool digest_of(int method, Str input, char *digest, size_t *len, Error *err)
{
    if (method != MURMUR) {
        *len = gnutls_hash_get_len(algorithms[method]);
        return gnutls_hash_fast(algorithms[method], input.ptr, input.len, digest) == 0 ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "this system refuses the method [%s]",
                         method_names[method]);
    }
    Hash128 hash = murmur_wide(input);
    const uint64_t halves[] = {htobe64(hash.low), htobe64(hash.high)};
    memcpy(digest, halves, *len = sizeof halves);
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Fingerprint *print = config;
    IngestDoc *doc = run->doc;
    Buf *text = &doc->text.buf;
    text->len = 0;
    buf_append_str(text, print->salt);
    bool any = false;
    VEC_FOR_EACH(field, &print->fields) {
        const ScriptValue *value = ingest_find(doc, *field);
        bool present = value && value->type != SCRIPT_NULL;
        if (!present && !print->ignore_missing)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "missing field [%.*s] when calculating fingerprint", STR_ARG(*field));
        if (present && !add_value(doc, *value, 0, err))
            return false;
        any |= present;
    }
    if (!any)
        return true;
    char digest[DIGEST_MAX_BYTES];
    size_t len;
    if (!digest_of(print->method, buf_str(text), digest, &len, err))
        return false;
    text->len = 0;
    base64_print((Str){digest, len}, text);
    return ingest_set(doc, print->target, script_copy_string(doc->values, buf_str(text)), err);
}

const ProcessorType fingerprint_processor = {"fingerprint",
                                             "fields target_field salt method ignore_missing",
                                             sizeof(Fingerprint), compile, apply};
