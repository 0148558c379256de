/* A point in a cluster's history. A revision cannot name one: an etcd that is restored from a
 * backup counts on, and gives the lost revisions to other commits. But every commit leaves a
 * receipt under its writer's name, and the latest receipts together tell histories apart. */
#pragma once
#include "base/map.h"
#include "base/random.h"
#include "json/writer.h"

/* One unbroken life of a cluster's keys in etcd. Each rebuild starts the next generation. */
typedef struct Epoch {
    char id[UUID_LEN + 1]; /* Empty for none. */
    int64_t generation;
} Epoch;

typedef struct Position {
    Epoch epoch;
    int64_t revision;
    StrMap receipts; /* By writer: the int64_t revision of its last commit. */
} Position;

void position_note_receipt(Position *position, Str writer, int64_t revision, Arena *arena);
/* Whether `later` has the commits of `earlier`, and any others came after them. */
bool position_follows(const Position *later, const Position *earlier);
/* The same, or `later` is of a later generation. */
bool position_supersedes(const Position *later, const Position *earlier);

/* Members of an open object. */
void epoch_write(const Epoch *epoch, JsonWriter *out);
bool epoch_read(const Json *object, Epoch *epoch);
void position_write(const Position *position, JsonWriter *out);
bool position_read(const Json *object, Arena *arena, Position *position);
