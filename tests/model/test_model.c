/* All strategies against the model. To repeat a failure: ae-conformance --timer NAME --seed N */
#include "main.h"
#include "search.h"

enum { SEEDS_IN_A_CASE = 10 };

START_TEST(strategiesAgreeWithTheModel) {
    for (int seed = _i * SEEDS_IN_A_CASE; seed < (_i + 1) * SEEDS_IN_A_CASE; seed++)
        ck_assert_msg(seedPasses((uint64_t)seed, NULL), "seed %d fails: see stderr", seed);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("model");
    TCase *seeded = tcase_create("seeded");
    tcase_add_loop_test(seeded, strategiesAgreeWithTheModel, 0, SEEDS_IN_USE / SEEDS_IN_A_CASE);
    suite_add_tcase(suite, seeded);
    return suite;
}
