#include "base/file.h"
#include "base/memory.h"
#include "segment/file.h"
#include "support/test.h"

enum { DATA_SIZE = 700 * 1000, SMALL_SIZE = 9000 };

typedef struct Fixture {
    char *folder, *path;
    uint8_t data[DATA_SIZE];
    uint64_t start;
} Fixture;

static int set_up(void **state)
{
    Fixture *fixture = *state = memory_new(Fixture);
    fixture->folder = temp_folder_create();
    fixture->path = memory_format("%s/segment", fixture->folder);
    Rng rng = {1};
    for (size_t i = 0; i < DATA_SIZE; i++)
        fixture->data[i] = (uint8_t)rng_next(&rng);
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    temp_folder_remove(fixture->folder);
    free(fixture->path);
    free(fixture);
    return 0;
}

static SegmentFile *write_file(Fixture *fixture, const char *path, size_t size)
{
    Error err;
    Rng rng = {size};
    SegmentWriter *writer = segment_writer_create(path, &err);
    assert_ok(writer, err);
    segment_writer_align(writer, 200);
    fixture->start = segment_writer_offset(writer);
    assert_int_equal(fixture->start, 200);
    for (size_t done = 0, part; done < size; done += part) {
        part = rng_below(&rng, 2U << rng_below(&rng, 20));
        part = MIN(part, size - done);
        segment_writer_append(writer, fixture->data + done, part);
    }
    SegmentFile *file = segment_writer_finish(writer, STR("directory"), &err);
    assert_ok(file, err);
    return file;
}

static void check_content(const Fixture *fixture, const SegmentFile *file)
{
    Error err;
    Rng rng = {2};
    assert_str_is(segment_file_directory(file), "directory");
    for (int i = 0; i < 300; i++) {
        uint32_t len = rng_below(&rng, 2U << rng_below(&rng, 19));
        uint32_t at = rng_below(&rng, DATA_SIZE - len + 1);
        const uint8_t *bytes = segment_file_bytes(file, fixture->start + at, len);
        assert_non_null(bytes);
        assert_true(memcmp(bytes, fixture->data + at, len) == 0);
    }
    assert_ok(segment_file_check(file, &err), err);
}

static void a_file_reads_back_from_disk_memory_and_a_copy(void **state)
{
    Fixture *fixture = *state;
    Error err;
    SegmentFile *on_disk = write_file(fixture, fixture->path, DATA_SIZE);
    assert_false(segment_file_in_memory(on_disk));
    check_content(fixture, on_disk);
    uint64_t other_id = segment_file_id(on_disk);
    segment_file_close(on_disk);

    SegmentFile *in_memory = write_file(fixture, NULL, DATA_SIZE);
    assert_true(segment_file_in_memory(in_memory));
    check_content(fixture, in_memory);
    assert_ok(segment_file_save(in_memory, fixture->path, &err), err);
    SegmentFile *copy = segment_file_open(fixture->path, &err);
    assert_ok(copy, err);
    check_content(fixture, copy);
    assert_int_equal(segment_file_id(copy), segment_file_id(in_memory));
    assert_int_not_equal(segment_file_id(copy), other_id);
    segment_file_close(copy);
    segment_file_close(in_memory);
}

static void a_range_out_of_bounds_marks_the_file(void **state)
{
    Error err;
    SegmentFile *file = write_file(*state, NULL, SMALL_SIZE);
    assert_null(segment_file_bytes(file, segment_file_size(file) - SEGMENT_READ_PADDING, 1));
    assert_null(segment_file_bytes(file, 8, UINT64_MAX));
    assert_null(segment_file_bytes(file, UINT64_MAX, 2));
    assert_false(segment_file_check(file, &err));
    assert_int_equal(err.kind, ERR_CORRUPT);
    segment_file_close(file);
}

static void flip_bit(const File *raw, uint64_t at)
{
    Error err;
    uint8_t byte;
    assert_ok(file_read_at(raw, at, &byte, 1, &err), err);
    byte ^= (uint8_t)(1 << (at % 8));
    assert_ok(file_write_at(raw, at, &byte, 1, &err), err);
}

static void every_flipped_bit_that_matters_is_found(void **state)
{
    Fixture *fixture = *state;
    Error err;
    File raw;
    SegmentFile *file = write_file(fixture, fixture->path, SMALL_SIZE);
    uint64_t size = segment_file_size(file), footer = size - 32;
    segment_file_close(file);
    assert_ok(file_open(&raw, fixture->path, FILE_UPDATE, &err), err);
    for (uint64_t at = 0; at<size; at += at> 16 && at < SMALL_SIZE ? 61 : 1) {
        flip_bit(&raw, at);
        file = segment_file_open(fixture->path, &err);
        bool read = file && segment_file_bytes(file, fixture->start, SMALL_SIZE);
        assert_int_equal(read, at >= size - SEGMENT_READ_PADDING && at < footer);
        bool is_version = at >= 4 && at < 8;
        assert_true(read || ((!file || !segment_file_check(file, &err)) &&
                             err.kind == (is_version ? ERR_NEWER_FORMAT : ERR_CORRUPT)));
        segment_file_close(file);
        flip_bit(&raw, at);
    }
    file_close(&raw);
}

static void verified_neighbours_do_not_vouch_for_a_damaged_page(void **state)
{
    Fixture *fixture = *state;
    Error err;
    File raw;
    segment_file_close(write_file(fixture, fixture->path, DATA_SIZE));
    assert_ok(file_open(&raw, fixture->path, FILE_UPDATE, &err), err);
    for (uint64_t bad = 62; bad <= 65; bad++) {
        flip_bit(&raw, bad * SEGMENT_PAGE_SIZE);
        SegmentFile *file = segment_file_open(fixture->path, &err);
        assert_ok(file, err);
        for (uint64_t last = 0; last < 140; last++)
            for (uint64_t first = 0; first <= last; first++)
                assert_int_equal(!segment_file_bytes(file, (first + 1) * SEGMENT_PAGE_SIZE - 1,
                                                     MAX((last - first) * SEGMENT_PAGE_SIZE, 1)),
                                 first <= bad && bad <= last);
        segment_file_close(file);
        flip_bit(&raw, bad * SEGMENT_PAGE_SIZE);
    }
    file_close(&raw);
}

static void truncation_is_found_at_open(void **state)
{
    Fixture *fixture = *state;
    Error err;
    File raw;
    SegmentFile *file = write_file(fixture, fixture->path, 100);
    uint64_t size = segment_file_size(file);
    segment_file_close(file);
    assert_ok(file_open(&raw, fixture->path, FILE_UPDATE, &err), err);
    while (size-- > 0) {
        assert_ok(file_truncate(&raw, size, &err), err);
        assert_null(segment_file_open(fixture->path, &err));
        assert_int_equal(err.kind, ERR_CORRUPT);
    }
    file_close(&raw);
}

static void abandoning_removes_the_file(void **state)
{
    Fixture *fixture = *state;
    Error err;
    bool exists;
    SegmentWriter *writer = segment_writer_create(fixture->path, &err);
    segment_writer_append(writer, fixture->data, DATA_SIZE);
    segment_writer_abandon(writer);
    assert_ok(file_exists(fixture->path, &exists, &err), err);
    assert_false(exists);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_reads_back_from_disk_memory_and_a_copy),
        cmocka_unit_test(a_range_out_of_bounds_marks_the_file),
        cmocka_unit_test(every_flipped_bit_that_matters_is_found),
        cmocka_unit_test(verified_neighbours_do_not_vouch_for_a_damaged_page),
        cmocka_unit_test(truncation_is_found_at_open),
        cmocka_unit_test(abandoning_removes_the_file),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
