/* All strategies against the model, on one seed in every SEED_STRIDE. On the virtual clock,
 * `ae-conformance --timer NAME --seed N` repeats a failure. */
#include "main.h"
#include "search.h"

enum { SEEDS_IN_A_CASE = 10 };

START_TEST(strategiesAgreeWithTheModel) {
    for (int seed = _i * SEEDS_IN_A_CASE; seed < (_i + 1) * SEEDS_IN_A_CASE; seed++)
        if (seed % SEED_STRIDE == 0)
            ck_assert_msg(seedPasses((uint64_t)seed, NULL), "seed %d fails: see stderr", seed);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("model");
    TCase *seeded = tcase_create("seeded");
    tcase_set_timeout(seeded, 300); /* Each seed has its own guard against a hang. */
    tcase_add_loop_test(seeded, strategiesAgreeWithTheModel, 0, SEEDS_IN_USE / SEEDS_IN_A_CASE);
    suite_add_tcase(suite, seeded);
    return suite;
}
