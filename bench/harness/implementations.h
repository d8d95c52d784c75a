/* What is compared: the library's strategies, and the peers that this build has. */
#ifndef AETIMERS_BENCH_IMPLEMENTATIONS_H
#define AETIMERS_BENCH_IMPLEMENTATIONS_H

#include "catalogue.h"

/* A loop with every workload compiled against it. */
typedef struct Adapter {
    /* Runs once, first. Returns the version, or exits if the loop is unusable. */
    const char *(*prepare)(void);
    /* Optional. Why it cannot run the workload, or NULL. */
    const char *(*lacks)(const Workload *workload);
    void (*runTrial)(void);
} Adapter;

extern const Adapter aetimersAdapter, libevAdapter, libuvAdapter, libeventAdapter;
/* The calls of ae.h alone: on this library, and on the one given with --classic-ae. */
extern const Adapter ownClassicAdapter, loadedClassicAdapter;

typedef struct Implementation {
    const char *name;
    const char *strategy;   /* NULL for a peer. */
    const Adapter *adapter; /* NULL for a peer that this build lacks. */
    const char *version;    /* For a missing peer, its Debian package. */
} Implementation;

enum { MAX_IMPLEMENTATIONS = 16 };
extern Implementation implementations[MAX_IMPLEMENTATIONS];
extern size_t implementationCount;
/* The strategy of a loop that asks for none, which also runs under the name "twin". */
extern const char *defaultStrategy;

void implementationsFind(void);

#endif
