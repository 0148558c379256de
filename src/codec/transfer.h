/* Moves a structure to or from the wire (wire.h) by one function, which names its members in order.
 * The same function writes and reads, so the two cannot disagree:
 *
 *   static void transfer_span(Transfer *t, Span *span)
 *   {
 *       transfer_signed(t, &span->start);
 *       transfer_signed(t, &span->end);
 *       transfer_require(t, span->start <= span->end);
 *   }
 *
 * Writing changes nothing that it is given. Reading fills zeroed memory from untrusted bytes. After
 * a failure, numbers read as 0 and lists as empty, so only the end needs a check. */
#pragma once
#include "codec/wire.h"

/* For the sum of a message's counts, so that those of a thousand messages add up without overflow.
 */
#define TRANSFER_COUNT_MAX (INT64_C(1) << 53)

/* For each shard of one cluster, by its position there, its position among those of all clusters.
 */
typedef struct ShardPlaces {
    uint32_t *items;
    size_t len;
} ShardPlaces;

typedef struct Transfer {
    Buf *out; /* NULL when reading. */
    WireReader in;
    Arena *arena; /* For what is read, or scratch for writing. */
    Error *err;
    bool has_error; /* `err` already says why it failed. */
    size_t start;
    uint64_t counted;
    const ShardPlaces *places; /* For reading what another cluster wrote. Otherwise NULL. */
} Transfer;

/* A message is a u64 size and that many bytes. What is read of it lives in `arena` alone. */
Transfer transfer_begin_writing(Buf *out, Arena *scratch, Error *err);
Transfer transfer_begin_reading(WireReader *in, Arena *arena, Error *err);
/* Refuses a message that failed or has bytes left. `what` names it in the error. */
bool transfer_end(Transfer *t, const char *what);

static inline bool transfer_reads(const Transfer *t)
{
    return t->out == NULL;
}

static inline bool transfer_ok(const Transfer *t)
{
    return !t->in.failed;
}

static inline size_t transfer_bytes_left(const Transfer *t)
{
    return (size_t)(t->in.end - t->in.at);
}

/* Fails unless `holds`. Returns whether all is well so far. */
static inline bool transfer_require(Transfer *t, bool holds)
{
    if (UNLIKELY(!holds)) {
        t->in.failed = true;
        t->in.at = t->in.end;
    }
    return transfer_ok(t);
}

/* The same for the outcome of a call that was given `t->err`. */
static inline bool transfer_check(Transfer *t, bool succeeded)
{
    t->has_error |= !succeeded;
    return transfer_require(t, succeeded);
}

/* Returns `value` when writing, and what was read when reading. */
static inline uint64_t transfer_number(Transfer *t, uint64_t value, uint64_t max)
{
    if (t->out)
        wire_put_varint(t->out, value);
    else
        value = wire_get_varint(&t->in);
    return transfer_require(t, value <= max) ? value : 0;
}

/* Any integer, enum or bool within [0, max]. */
#define transfer_up_to(t, place, max)                                               \
    do {                                                                            \
        uint64_t moved = transfer_number(t, (uint64_t)(*(place)), (uint64_t)(max)); \
        if (transfer_reads(t))                                                      \
            *(place) = (__typeof__(*(place)))moved;                                 \
    } while (0)

static inline void transfer_bool(Transfer *t, bool *value)
{
    transfer_up_to(t, value, 1);
}

/* Of documents or values, which a merge adds up. */
static inline void transfer_count(Transfer *t, int64_t *count)
{
    transfer_up_to(t, count, TRANSFER_COUNT_MAX - t->counted);
    t->counted += (uint64_t)*count;
}

/* A shard's position in a search. */
static inline void transfer_position(Transfer *t, uint32_t *position)
{
    transfer_up_to(t, position, UINT32_MAX);
    if (t->places && transfer_require(t, *position < t->places->len))
        *position = t->places->items[*position];
}

/* Whether something optional is there. When reading, `is_present` is ignored. */
static inline bool transfer_presence(Transfer *t, bool is_present)
{
    return transfer_number(t, is_present, 1);
}

/* As its distance from `base`, which is short for a neighbour. */
static inline void transfer_near(Transfer *t, int64_t *value, int64_t base)
{
    if (t->out)
        wire_put_signed(t->out, (int64_t)((uint64_t)*value - (uint64_t)base));
    else
        *value = (int64_t)((uint64_t)wire_get_signed(&t->in) + (uint64_t)base);
}

static inline void transfer_signed(Transfer *t, int64_t *value)
{
    transfer_near(t, value, 0);
}

/* A count that may be negative. */
static inline void transfer_signed_count(Transfer *t, int64_t *count)
{
    transfer_signed(t, count);
    uint64_t size = *count < 0 ? -(uint64_t)*count : (uint64_t)*count;
    if (transfer_require(t, size <= TRANSFER_COUNT_MAX - t->counted))
        t->counted += size;
}

/* For memory without padding or pointers, of which every bit pattern is valid. */
static inline void transfer_bytes(Transfer *t, void *data, size_t size)
{
    if (t->out)
        buf_append(t->out, data, size);
    else if (size && transfer_require(t, size <= transfer_bytes_left(t)))
        memcpy(data, wire_get_bytes(&t->in, size).ptr, size);
}

static inline void transfer_double(Transfer *t, double *value)
{
    transfer_bytes(t, value, sizeof *value);
}

static inline void transfer_float(Transfer *t, float *value)
{
    transfer_bytes(t, value, sizeof *value);
}

static inline void transfer_str(Transfer *t, Str *value)
{
    if (t->out)
        wire_put_str(t->out, *value);
    else
        *value = wire_get_str(&t->in);
}

void transfer_strs(Transfer *t, StrList *list);
/* A terminated string. */
void transfer_text(Transfer *t, const char **text);
void transfer_error(Transfer *t, Error *error);

/* The struct that the pointer at `place` names, which reading first allocates. */
static inline void *transfer_object(Transfer *t, void *place, size_t size)
{
    void *object;
    if (t->out) {
        memcpy(&object, place, sizeof object);
        return object;
    }
    object = arena_alloc(t->arena, size);
    memcpy(place, &object, sizeof object);
    return object;
}

/* Moves the length of the array at `items`, which reading then allocates. The caller moves the
 * items, each in one byte or more. */
void transfer_length(Transfer *t, void *items, size_t *len, size_t item_size, size_t max);

/* For anything with `items` and `len`. */
#define transfer_list(t, list, max)                                                              \
    transfer_length(t, (void *)&(list)->items, &(list)->len, sizeof(__typeof__(*(list)->items)), \
                    max)

#define transfer_vec(t, vec, max)         \
    do {                                  \
        transfer_list(t, vec, max);       \
        if (transfer_reads(t))            \
            (vec)->capacity = (vec)->len; \
    } while (0)
