#include "support.h"

Suite *testSuite(void) {
    Suite *suite = suite_create("trace");
    suite_add_tcase(suite, readerTests());
    suite_add_tcase(suite, replayTests());
    suite_add_tcase(suite, recorderTests());
    return suite;
}
