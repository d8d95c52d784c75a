/* A libcheck program defines testSuite, and gets a main that runs it and reports in TAP. */
#ifndef AETIMERS_TESTS_MAIN_H
#define AETIMERS_TESTS_MAIN_H

#include <check.h>

Suite *testSuite(void);

#endif
