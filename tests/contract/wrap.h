/* Stands in for a function that is named in a -Wl,--wrap= argument. */
#ifndef AETIMERS_TESTS_WRAP_H
#define AETIMERS_TESTS_WRAP_H

#define REAL_CALL(name) __real_##name

/* The body follows. NOLINTBEGIN(bugprone-macro-parentheses): these are parts of declarations. */
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
