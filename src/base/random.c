#include "base/random.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

void random_bytes(void *out, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t n = getrandom((char *)out + done, len - done, 0);
        if (n < 0 && errno != EINTR) {
            perror("getrandom");
            abort();
        }
        done += (size_t)MAX(n, 0);
    }
}

void random_uuid(char out[UUID_LEN + 1])
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    uint8_t bits[UUID_LEN];
    random_bytes(bits, sizeof bits);
    bits[UUID_LEN - 1] &= 0x30; /* The last digit carries only two of the 128 bits. */
    for (size_t i = 0; i < UUID_LEN; i++)
        out[i] = digits[bits[i] & 63];
    out[UUID_LEN] = '\0';
}
