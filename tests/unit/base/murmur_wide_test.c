#include "base/murmur_wide.h"
#include "support/test.h"

static void it_gives_the_published_values(void **state UNUSED)
{
    Hash128 word = murmur_wide(STR("hello"));
    Hash128 sentence = murmur_wide(STR("The quick brown fox jumps over the lazy dog"));
    assert_int_equal(word.low, 0xcbd8a7b341bd9b02ULL);
    assert_int_equal(word.high, 0x5b1e906a48ae1d19ULL);
    assert_int_equal(sentence.low, 0xe34bbc7bbc071b6cULL);
    assert_int_equal(sentence.high, 0x7a433ca9c49a9347ULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_gives_the_published_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
