#include "main.h"

#include <stdlib.h>

int main(void) {
    /* The caller's shell must not choose the strategy, or collect traces of tests. */
    unsetenv("AE_TIMER");
    unsetenv("AE_TRACE");
    /* libcheck's own four seconds are too few on a loaded machine. */
    setenv("CK_DEFAULT_TIMEOUT", "60", 0);

    SRunner *runner = srunner_create(testSuite());
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
