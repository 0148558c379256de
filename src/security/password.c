#include "security/password.h"
#include "base/cpu.h"
#include "base/wait.h"
#include <sodium.h>
#include <stdlib.h>

enum { MOST_AT_ONCE = 4, CORES_FOR_EACH = 4, TURN_MILLIS = 10000 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    unsigned running;
} gate = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void open_gate(void)
{
    if (sodium_init() < 0)
        abort();
    timed_condition_init(&gate.freed);
}

static bool enter_gate(Error *err)
{
    static pthread_once_t opened = PTHREAD_ONCE_INIT;
    pthread_once(&opened, open_gate);
    unsigned most = MIN(MAX(cpu_slot_count() / CORES_FOR_EACH, 1U), (unsigned)MOST_AT_ONCE);
    int64_t until = clock_millis() + TURN_MILLIS;
    pthread_mutex_lock(&gate.lock);
    while (gate.running >= most && clock_millis() < until)
        timed_condition_wait(&gate.freed, &gate.lock, until);
    bool entered = gate.running < most;
    gate.running += entered;
    pthread_mutex_unlock(&gate.lock);
    return entered ||
           error_set(err, ERR_REJECTED, "too many passwords are being checked; try again later");
}

static void leave_gate(void)
{
    pthread_mutex_lock(&gate.lock);
    gate.running--;
    pthread_cond_signal(&gate.freed);
    pthread_mutex_unlock(&gate.lock);
}

bool password_check_form(Str password, Error *err)
{
    if (password.len < PASSWORD_MIN_BYTES)
        return error_invalid_request(err, "passwords must be at least [%d] characters long",
                                     PASSWORD_MIN_BYTES);
    return password.len <= PASSWORD_MAX_BYTES ||
           error_invalid_request(err, "passwords must be at most [%d] bytes long",
                                 PASSWORD_MAX_BYTES);
}

static bool make_hash(Str password, char text[crypto_pwhash_STRBYTES])
{
    return crypto_pwhash_str_alg(text, password.len ? password.ptr : "", password.len,
                                 crypto_pwhash_OPSLIMIT_INTERACTIVE,
                                 crypto_pwhash_MEMLIMIT_INTERACTIVE,
                                 crypto_pwhash_ALG_ARGON2ID13) == 0;
}

bool password_hash(Str password, Arena *arena, Str *hash, Error *err)
{
    char text[crypto_pwhash_STRBYTES] = "";
    bool held = cpu_pause(), ok = enter_gate(err);
    if (ok) {
        ok = make_hash(password, text) ||
             error_set(err, ERR_REJECTED, "there is no memory to hash a password");
        leave_gate();
    }
    cpu_resume(held);
    *hash = arena_copy_str(arena, str_from(text));
    return ok;
}

bool password_verify(Str hash, Str password, bool *matches, Error *err)
{
    char text[crypto_pwhash_STRBYTES] = "";
    bool held = cpu_pause(), ok = enter_gate(err);
    *matches = false;
    if (ok && hash.len && hash.len < sizeof text) {
        memcpy(text, hash.ptr, hash.len);
        *matches =
            crypto_pwhash_str_verify(text, password.len ? password.ptr : "", password.len) == 0;
    } else if (ok) {
        make_hash(password, text);
    }
    if (ok)
        leave_gate();
    cpu_resume(held);
    return ok;
}

Str random_secret_hash(Str secret, Arena *arena)
{
    uint8_t hash[crypto_generichash_BYTES];
    crypto_generichash(hash, sizeof hash, (const uint8_t *)secret.ptr, secret.len, NULL, 0);
    size_t room = 2 * sizeof hash + 1;
    return str_from(sodium_bin2hex(arena_alloc(arena, room), room, hash, sizeof hash));
}
