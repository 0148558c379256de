#include "node/write/ids.h"
#include "base/clock.h"
#include "base/random.h"
#include <pthread.h>
#include <stdatomic.h>

enum { DIGIT_BITS = 6, TIME_DIGITS = 7, PROCESS_DIGITS = 6, COUNTER_DIGITS = 3 };
enum { COUNTER_BITS = COUNTER_DIGITS * DIGIT_BITS };

static _Atomic uint64_t next_serial;
static char process_digits[PROCESS_DIGITS];

static void write_digits(uint64_t value, char *out, int count)
{
    static const char digits[] = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
    for (int i = count - 1; i >= 0; i--, value >>= DIGIT_BITS)
        out[i] = digits[value % (1 << DIGIT_BITS)];
}

static void draw_process_digits(void)
{
    uint64_t value;
    random_bytes(&value, sizeof value);
    write_digits(value, process_digits, PROCESS_DIGITS);
}

uint64_t generated_ids_reserve(size_t count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, draw_process_digits);
    uint64_t now = (uint64_t)clock_epoch_millis() << COUNTER_BITS;
    uint64_t seen = next_serial, first;
    do
        first = MAX(seen, now);
    while (!atomic_compare_exchange_weak(&next_serial, &seen, first + count));
    return first;
}

Str generated_id_format(uint64_t serial, char out[GENERATED_ID_LEN])
{
    write_digits(serial >> COUNTER_BITS, out, TIME_DIGITS);
    memcpy(out + TIME_DIGITS, process_digits, PROCESS_DIGITS);
    write_digits(serial, out + TIME_DIGITS + PROCESS_DIGITS, COUNTER_DIGITS);
    return (Str){out, GENERATED_ID_LEN};
}
