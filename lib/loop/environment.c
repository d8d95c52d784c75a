/* Reads environment variables, but not in a set-user-ID or otherwise privileged program, whose
 * caller must not get to choose what it does. Each system has its own test for that. */
#include "feature_macros.h"

#include "environment.h"

#include <stdlib.h>
#include <unistd.h>

#if defined AE_HAVE_SECURE_GETENV
static const char *trustedValue(const char *name) {
    return secure_getenv(name);
}
#elif defined __linux__
/* For Android, which lacks secure_getenv, and for a build that did not check for it. AT_SECURE is
 * the flag that secure_getenv tests. */
#include <sys/auxv.h>
static const char *trustedValue(const char *name) {
    return getauxval(AT_SECURE) ? NULL : getenv(name);
}
#else
static const char *trustedValue(const char *name) {
    return issetugid() ? NULL : getenv(name);
}
#endif

const char *aeEnvironmentValue(const char *name) {
    const char *value = trustedValue(name);
    return value && *value ? value : NULL;
}
