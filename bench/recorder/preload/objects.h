/* Reads and changes the dynamic linker's tables of an "object": a loaded program or library. */
#ifndef AETIMERS_RECORDER_OBJECTS_H
#define AETIMERS_RECORDER_OBJECTS_H

#include "hooks.h"

#include <link.h>

typedef struct dl_phdr_info Object;

/* The loaded segment in which the address lies, or NULL if that is not one of this object's. */
const Elf64_Phdr *segmentAround(const Object *object, uintptr_t address);
/* NULL unless this very object exports it. Unlike dlsym, it neither allocates nor sets dlerror. */
AnyFunction functionIn(const Object *object, const char *name);
/* Has the object export another address under the name. False if the system forbids that. */
bool replaceExport(const Object *object, const char *name, AnyFunction replacement);
/* Changes those of the object's references to the name that are bound to `old`, or all if that is
 * NULL. Returns whether it has any reference to the name, however that is bound. */
bool rebind(const Object *object, const char *name, AnyFunction old, AnyFunction replacement);

#endif
