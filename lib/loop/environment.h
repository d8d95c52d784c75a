/* The one place where the library reads its environment. */
#ifndef AETIMERS_ENVIRONMENT_H
#define AETIMERS_ENVIRONMENT_H

/* The variable's value. NULL if it is unset or empty, if the program has privileges that its
 * caller lacks, or if the library was built with -Denvironment=false. */
const char *aeEnvironmentValue(const char *name);

#endif
