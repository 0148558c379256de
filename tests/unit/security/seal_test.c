#include "base/file.h"
#include "security/seal.h"
#include "support/test.h"
#include <sys/stat.h>

#define PURPOSE STR("tests")
#define SECRET "correct horse"

typedef struct Fixture {
    Arena *arena;
    char *folder;
} Fixture;

static int setup(void **state)
{
    Arena *arena = arena_create(NULL);
    *state = arena_copy(arena, &(Fixture){arena, temp_folder_create()}, sizeof(Fixture));
    return 0;
}

static int teardown(void **state)
{
    Fixture *fixture = *state;
    temp_folder_remove(fixture->folder);
    arena_free(fixture->arena);
    return 0;
}

static const char *path_of(Fixture *fixture, const char *name)
{
    return arena_format(fixture->arena, "%s/%s", fixture->folder, name).ptr;
}

static KeyRing *ring_of(Fixture *fixture, const char *name, const char *shared)
{
    Error err;
    KeyRing *ring = key_ring_open(path_of(fixture, name), str_from(shared), fixture->arena, &err);
    assert_ok(ring, err);
    return ring;
}

static Str sealed_by(Fixture *fixture, KeyRing *ring)
{
    Str sealed;
    Error err;
    assert_ok(seal(ring, PURPOSE, STR(SECRET), fixture->arena, &sealed, &err), err);
    return sealed;
}

static ErrorKind try_open(Fixture *fixture, KeyRing *ring, Str purpose, Str sealed)
{
    Str secret;
    Error err;
    if (!unseal(ring, purpose, sealed, fixture->arena, &secret, &err))
        return err.kind;
    assert_str_is(secret, SECRET);
    return ERR_NONE;
}

static void a_private_key_file_is_made_on_first_use(void **state)
{
    Fixture *fixture = *state;
    KeyRing *ring = ring_of(fixture, "a", NULL);
    struct stat status;
    assert_int_equal(stat(path_of(fixture, "a"), &status), -1);
    Str sealed = sealed_by(fixture, ring);
    assert_false(str_equals(sealed, sealed_by(fixture, ring)));
    assert_int_equal(stat(path_of(fixture, "a/keys"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_int_equal(try_open(fixture, ring_of(fixture, "a", NULL), PURPOSE, sealed), ERR_NONE);
    assert_int_equal(try_open(fixture, ring_of(fixture, "b", NULL), PURPOSE, sealed),
                     ERR_NOT_FOUND);
}

static void any_change_is_refused(void **state)
{
    Fixture *fixture = *state;
    KeyRing *ring = ring_of(fixture, "a", NULL);
    Str sealed = sealed_by(fixture, ring);
    assert_int_equal(try_open(fixture, ring, STR("other"), sealed), ERR_CORRUPT);
    for (size_t i = 0; i < sealed.len; i++) {
        char *copy = arena_copy(fixture->arena, sealed.ptr, sealed.len);
        copy[i] = copy[i] == 'A' ? 'Q' : 'A';
        assert_int_not_equal(try_open(fixture, ring, PURPOSE, (Str){copy, sealed.len}), ERR_NONE);
        assert_int_not_equal(try_open(fixture, ring, PURPOSE, str_slice(sealed, 0, i)), ERR_NONE);
    }
}

static void a_newer_format_is_named(void **state)
{
    Fixture *fixture = *state;
    KeyRing *ring = ring_of(fixture, "a", NULL);
    assert_int_equal(try_open(fixture, ring, PURPOSE, STR("AgAA")), ERR_NEWER_FORMAT);
}

static void a_damaged_key_file_is_refused(void **state)
{
    Fixture *fixture = *state;
    sealed_by(fixture, ring_of(fixture, "a", NULL));
    const char *folder = path_of(fixture, "a"), *path = path_of(fixture, "a/keys");
    Buf sound = {0};
    Error err;
    assert_ok(file_read_whole(path, &sound, &err), err);
    for (size_t i = 0; i < sound.len; i++) {
        char *flipped = arena_copy(fixture->arena, sound.data, sound.len);
        flipped[i] ^= 1;
        Str contents[] = {{flipped, sound.len}, str_slice(buf_str(&sound), 0, i)};
        for (size_t kind = 0; kind < COUNT_OF(contents); kind++) {
            assert_ok(file_replace(path, contents[kind], &err), err);
            assert_null(key_ring_open(folder, STR_NONE, fixture->arena, &err));
            assert_int_equal(err.kind, ERR_CORRUPT);
        }
    }
    buf_free(&sound);
}

static void a_shared_secret_needs_no_file(void **state)
{
    Fixture *fixture = *state;
    KeyRing *ring = ring_of(fixture, "a", "one");
    Str sealed = sealed_by(fixture, ring);
    assert_int_equal(key_ring_export(ring, fixture->arena).len, 0);
    assert_int_equal(try_open(fixture, ring_of(fixture, "b", "one"), PURPOSE, sealed), ERR_NONE);
    assert_int_equal(try_open(fixture, ring_of(fixture, "c", "two"), PURPOSE, sealed),
                     ERR_NOT_FOUND);
}

static void a_single_node_brings_its_key_to_a_cluster(void **state)
{
    Fixture *fixture = *state;
    Str sealed = sealed_by(fixture, ring_of(fixture, "a", NULL));
    KeyRing *joined = ring_of(fixture, "a", "one"), *other = ring_of(fixture, "b", "one");
    assert_int_equal(try_open(fixture, joined, PURPOSE, sealed), ERR_NONE);
    assert_int_equal(try_open(fixture, other, PURPOSE, sealed), ERR_NOT_FOUND);
    Error err;
    Str keys = key_ring_export(joined, fixture->arena);
    assert_false(key_ring_import(other, str_skip(keys, 1), &err));
    for (int round = 0; round < 2; round++)
        assert_ok(key_ring_import(other, keys, &err), err);
    KeyRing *restarted = ring_of(fixture, "b", "one");
    assert_int_equal(key_ring_export(restarted, fixture->arena).len, keys.len);
    assert_int_equal(try_open(fixture, restarted, PURPOSE, sealed), ERR_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_private_key_file_is_made_on_first_use, setup, teardown),
        cmocka_unit_test_setup_teardown(any_change_is_refused, setup, teardown),
        cmocka_unit_test_setup_teardown(a_newer_format_is_named, setup, teardown),
        cmocka_unit_test_setup_teardown(a_damaged_key_file_is_refused, setup, teardown),
        cmocka_unit_test_setup_teardown(a_shared_secret_needs_no_file, setup, teardown),
        cmocka_unit_test_setup_teardown(a_single_node_brings_its_key_to_a_cluster, setup, teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
