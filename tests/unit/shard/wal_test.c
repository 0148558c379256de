#include "base/file.h"
#include "base/memory.h"
#include "shard/wal.h"
#include "support/test.h"

enum { GENERATION = 7 };

typedef struct Fixture {
    char *folder, *path;
    Buf bytes; /* Of a log with two synced records and two unsynced. */
    uint64_t ends[4];
    ErrorKind refusal; /* What a failed recovery must give. */
} Fixture;

static const char *const payloads[] = {"one,", "two,", "three,", "four,"};

static void append(Wal *wal, const char *payload)
{
    Error err;
    Buf records = {0};
    size_t start = wal_record_begin(&records);
    buf_append_str(&records, str_from(payload));
    wal_record_end(wal, &records, start);
    assert_ok(wal_append(wal, buf_str(&records), &err), err);
    buf_free(&records);
}

static int set_up(void **state)
{
    Error err;
    Fixture *fixture = *state = memory_new(Fixture);
    fixture->folder = temp_folder_create();
    fixture->path = memory_format("%s/log", fixture->folder);
    Wal *wal = wal_create(fixture->path, GENERATION, &err);
    for (size_t i = 0; i < COUNT_OF(payloads); i++) {
        append(wal, payloads[i]);
        fixture->ends[i] = wal_end(wal);
        if (i < 2)
            assert_ok(wal_sync(wal, &err), err);
    }
    wal_release(wal);
    assert_ok(file_read_whole(fixture->path, &fixture->bytes, &err), err);
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    buf_free(&fixture->bytes);
    free(fixture->path);
    temp_folder_remove(fixture->folder);
    free(fixture);
    return 0;
}

static void store(const Fixture *fixture, size_t len)
{
    Error err;
    File file;
    assert_ok(file_open(&file, fixture->path, FILE_CREATE, &err), err);
    assert_ok(file_write_at(&file, 0, fixture->bytes.data, len, &err), err);
    file_close(&file);
}

static bool collect(void *context, Str payload, Error *err UNUSED)
{
    buf_append_str(context, payload);
    return true;
}

/* `expected` is NULL for damage. `addition` may be NULL. */
static void recover(const Fixture *fixture, const char *expected, const char *addition)
{
    Error err;
    Buf seen = {0};
    Wal *wal = wal_recover(fixture->path, GENERATION, collect, &seen, &err);
    if (expected) {
        assert_ok(wal, err);
        assert_str_is(buf_str(&seen), expected);
        if (addition)
            append(wal, addition);
    } else {
        assert_null(wal);
        assert_int_equal(err.kind, fixture->refusal);
    }
    wal_release(wal);
    buf_free(&seen);
}

static const char *survivors(const Fixture *fixture, size_t first_bad_byte)
{
    return first_bad_byte < fixture->ends[1]   ? NULL
           : first_bad_byte < fixture->ends[2] ? "one,two,"
                                               : "one,two,three,";
}

static void a_cut_is_an_error_only_before_the_synced_end(void **state)
{
    Fixture *fixture = *state;
    for (size_t len = 0; len < fixture->bytes.len; len++) {
        store(fixture, len);
        fixture->refusal = ERR_CORRUPT;
        recover(fixture, survivors(fixture, len), NULL);
    }
}

static void a_changed_byte_is_an_error_only_before_the_synced_end(void **state)
{
    Fixture *fixture = *state;
    for (size_t at = 0; at < fixture->bytes.len; at++) {
        bool in_a_mark = at >= 8 && at < WAL_FIRST_OFFSET;
        fixture->bytes.data[at] ^= 0x10;
        store(fixture, fixture->bytes.len);
        fixture->refusal = at >= 4 && at < 8 ? ERR_NEWER_FORMAT : ERR_CORRUPT;
        recover(fixture, in_a_mark ? "one,two,three,four," : survivors(fixture, at), NULL);
        fixture->bytes.data[at] ^= 0x10;
    }
}

static void records_behind_a_torn_one_never_come_back(void **state)
{
    Fixture *fixture = *state;
    fixture->bytes.data[fixture->ends[2] - 1] ^= 1;
    store(fixture, fixture->bytes.len);
    recover(fixture, "one,two,", "THREE,");
    recover(fixture, "one,two,THREE,", NULL);
}

static void reads_a_record_by_its_offset(void **state)
{
    Fixture *fixture = *state;
    Error err;
    Buf payload = {0};
    Wal *wal = wal_recover(fixture->path, GENERATION, collect, &payload, &err);
    assert_ok(wal_read(wal, fixture->ends[1], &payload, &err), err);
    assert_str_is(buf_str(&payload), "three,");
    assert_false(wal_read(wal, fixture->ends[1] + 1, &payload, &err));
    wal_release(wal);
    assert_null(wal_recover(fixture->path, GENERATION + 1, collect, &payload, &err));
    buf_free(&payload);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_cut_is_an_error_only_before_the_synced_end),
        TEST(a_changed_byte_is_an_error_only_before_the_synced_end),
        TEST(records_behind_a_torn_one_never_come_back),
        TEST(reads_a_record_by_its_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
