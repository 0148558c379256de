#include "security/seal.h"
#include "base/file.h"
#include "codec/checksum.h"
#include "security/secret_file.h"
#include <pthread.h>
#include <sodium.h>

enum {
    KEY_BYTES = crypto_secretbox_KEYBYTES,
    KEY_ID_BYTES = 8,
    SEAL_FORMAT = 1,
    KEY_ID_AT = 1,
    NONCE_AT = KEY_ID_AT + KEY_ID_BYTES,
    HEAD_BYTES = NONCE_AT + crypto_secretbox_NONCEBYTES,
    OVERHEAD_BYTES = HEAD_BYTES + crypto_secretbox_MACBYTES,
    FILE_KEYS_MAX = 256,
    BASE64 = sodium_base64_VARIANT_ORIGINAL_NO_PADDING,
};

typedef struct Key {
    uint8_t bytes[KEY_BYTES];
} Key;

struct KeyRing {
    pthread_mutex_t lock;
    const char *folder, *path;
    bool has_shared;
    Key shared;
    size_t len;
    Key keys[FILE_KEYS_MAX];
};

static Key derive(const Key *key, const char *use, Str text)
{
    crypto_generichash_state state;
    Key derived;
    crypto_generichash_init(&state, key ? key->bytes : NULL, key ? KEY_BYTES : 0, KEY_BYTES);
    crypto_generichash_update(&state, (const uint8_t *)use, strlen(use) + 1);
    crypto_generichash_update(&state, (const uint8_t *)text.ptr, text.len);
    crypto_generichash_final(&state, derived.bytes, KEY_BYTES);
    return derived;
}

static bool has_id(const Key *key, const uint8_t *id)
{
    return memcmp(derive(key, "id", STR("")).bytes, id, KEY_ID_BYTES) == 0;
}

static bool add_keys(KeyRing *ring, Str keys, Error *err)
{
    if (keys.len % KEY_BYTES)
        return error_set(err, ERR_CORRUPT, "the keys for [%s] are damaged", ring->path);
    for (size_t at = 0; at < keys.len; at += KEY_BYTES) {
        bool known = false;
        for (size_t i = 0; i < ring->len; i++)
            known |= sodium_memcmp(ring->keys[i].bytes, keys.ptr + at, KEY_BYTES) == 0;
        if (known)
            continue;
        if (ring->len == FILE_KEYS_MAX)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] cannot hold more than %d keys",
                             ring->path, FILE_KEYS_MAX);
        memcpy(ring->keys[ring->len++].bytes, keys.ptr + at, KEY_BYTES);
    }
    return true;
}

static Str file_keys(const KeyRing *ring)
{
    return (Str){(const char *)ring->keys, ring->len * KEY_BYTES};
}

static bool write_file(const KeyRing *ring, Error *err)
{
    Buf bytes = {0};
    /* All at once, so that growing leaves no copy of a key behind. */
    buf_reserve(&bytes, 1 + sizeof ring->keys + sizeof(uint64_t));
    buf_append_char(&bytes, SEAL_FORMAT);
    buf_append_str(&bytes, file_keys(ring));
    checksum_append(&bytes, 0);
    bool ok = secret_file_replace(ring->folder, ring->path, buf_str(&bytes), err);
    sodium_memzero(bytes.data, bytes.len);
    buf_free(&bytes);
    return ok;
}

static bool add_file(KeyRing *ring, Str content, Error *err)
{
    Str body = checksum_covered(content);
    if (body.len <= 1 || !checksum_holds(content))
        return error_set(err, ERR_CORRUPT,
                         "[%s] is damaged; put back a copy, or delete it and enter the stored "
                         "secrets again",
                         ring->path);
    uint8_t format = (uint8_t)body.ptr[0];
    return format > SEAL_FORMAT ? error_newer_format(err, format, SEAL_FORMAT, "[%s]", ring->path)
                                : add_keys(ring, str_skip(body, 1), err);
}

static bool add_durably(KeyRing *ring, Str keys, Error *err)
{
    size_t before = ring->len;
    if (add_keys(ring, keys, err) && (ring->len == before || write_file(ring, err)))
        return true;
    ring->len = before;
    return false;
}

static void close_ring(void *subject)
{
    KeyRing *ring = subject;
    pthread_mutex_destroy(&ring->lock);
    sodium_memzero(ring, sizeof *ring);
}

KeyRing *key_ring_open(const char *folder, Str shared_secret, Arena *arena, Error *err)
{
    if (sodium_init() < 0) {
        error_set(err, ERR_INTERNAL, "libsodium cannot start");
        return NULL;
    }
    KeyRing *ring = arena_new(arena, KeyRing);
    pthread_mutex_init(&ring->lock, NULL);
    arena_defer(arena, close_ring, ring);
    ring->folder = arena_copy_str(arena, str_from(folder)).ptr;
    ring->path = arena_format(arena, "%s/keys", folder).ptr;
    ring->has_shared = shared_secret.len > 0;
    if (ring->has_shared)
        ring->shared = derive(NULL, "trawl seal", shared_secret);
    bool exists;
    Buf content = {0};
    bool ok = file_exists(ring->path, &exists, err) &&
              (!exists || (file_read_whole(ring->path, &content, err) &&
                           add_file(ring, buf_str(&content), err)));
    buf_free(&content);
    return ok ? ring : NULL;
}

Str key_ring_export(KeyRing *ring, Arena *arena)
{
    pthread_mutex_lock(&ring->lock);
    Str keys = arena_copy_str(arena, file_keys(ring));
    pthread_mutex_unlock(&ring->lock);
    return keys;
}

bool key_ring_import(KeyRing *ring, Str keys, Error *err)
{
    pthread_mutex_lock(&ring->lock);
    bool ok = add_durably(ring, keys, err);
    pthread_mutex_unlock(&ring->lock);
    return ok;
}

static bool sealing_key(KeyRing *ring, Key *key, Error *err)
{
    pthread_mutex_lock(&ring->lock);
    crypto_secretbox_keygen(key->bytes);
    bool ok = ring->has_shared || ring->len ||
              add_durably(ring, (Str){(const char *)key->bytes, KEY_BYTES}, err);
    *key = ring->has_shared ? ring->shared : ring->keys[0];
    pthread_mutex_unlock(&ring->lock);
    return ok;
}

bool seal(KeyRing *ring, Str purpose, Str secret, Arena *arena, Str *sealed, Error *err)
{
    Key key;
    if (!sealing_key(ring, &key, err))
        return false;
    size_t len = OVERHEAD_BYTES + secret.len, room = sodium_base64_encoded_len(len, BASE64);
    uint8_t *bytes = arena_alloc(arena, len), *nonce = bytes + NONCE_AT;
    bytes[0] = SEAL_FORMAT;
    memcpy(bytes + KEY_ID_AT, derive(&key, "id", STR("")).bytes, KEY_ID_BYTES);
    randombytes_buf(nonce, crypto_secretbox_NONCEBYTES);
    crypto_secretbox_easy(bytes + HEAD_BYTES, (const uint8_t *)(secret.ptr ? secret.ptr : ""),
                          secret.len, nonce, derive(&key, "box", purpose).bytes);
    *sealed = str_from(sodium_bin2base64(arena_alloc(arena, room), room, bytes, len, BASE64));
    return true;
}

static bool find_key(KeyRing *ring, const uint8_t *id, Key *key)
{
    *key = ring->shared;
    bool found = ring->has_shared && has_id(key, id);
    pthread_mutex_lock(&ring->lock);
    for (size_t i = 0; !found && i < ring->len; i++) {
        *key = ring->keys[i];
        found = has_id(key, id);
    }
    pthread_mutex_unlock(&ring->lock);
    return found;
}

typedef struct Opened {
    size_t len;
    uint8_t bytes[];
} Opened;

static void wipe(void *subject)
{
    Opened *opened = subject;
    sodium_memzero(opened->bytes, opened->len);
}

bool unseal(KeyRing *ring, Str purpose, Str sealed, Arena *arena, Str *secret, Error *err)
{
    uint8_t *bytes = arena_alloc(arena, sealed.len + 1);
    size_t len = 0;
    bool is_base64 = sealed.len > 0 && sodium_base642bin(bytes, sealed.len, sealed.ptr, sealed.len,
                                                         NULL, &len, NULL, BASE64) == 0;
    if (is_base64 && bytes[0] > SEAL_FORMAT)
        return error_newer_format(err, bytes[0], SEAL_FORMAT, "the sealed secret");
    if (!is_base64 || len < OVERHEAD_BYTES || bytes[0] != SEAL_FORMAT)
        return error_set(err, ERR_CORRUPT, "the sealed secret is damaged");
    Key key;
    if (!find_key(ring, bytes + KEY_ID_AT, &key))
        return error_set(err, ERR_NOT_FOUND, "it was sealed with a key that this node lacks");
    Opened *opened = arena_alloc(arena, sizeof *opened + len - OVERHEAD_BYTES + 1);
    opened->len = len - OVERHEAD_BYTES;
    arena_defer(arena, wipe, opened);
    if (crypto_secretbox_open_easy(opened->bytes, bytes + HEAD_BYTES, len - HEAD_BYTES,
                                   bytes + NONCE_AT, derive(&key, "box", purpose).bytes))
        return error_set(err, ERR_CORRUPT, "the sealed secret is damaged");
    *secret = (Str){(const char *)opened->bytes, opened->len};
    return true;
}
