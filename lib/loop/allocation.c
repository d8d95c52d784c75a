/* Allocates and counts a loop's memory: from the user's allocator, or else calloc or mmap. */
#include "feature_macros.h"

#include "allocation.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A build may name two functions of the program, such as zmalloc and zfree, as the default. */
#if defined AETIMERS_ALLOCATE != defined AETIMERS_RELEASE
#error "Define both AETIMERS_ALLOCATE and AETIMERS_RELEASE, or neither"
#elif defined AETIMERS_ALLOCATE
void *AETIMERS_ALLOCATE(size_t size);
void AETIMERS_RELEASE(void *block);

static void *allocateByDefault(size_t bytes) {
    void *block = AETIMERS_ALLOCATE(bytes);
    return block ? memset(block, 0, bytes) : NULL;
}

static void releaseByDefault(void *block, size_t bytes) {
    (void)bytes;
    AETIMERS_RELEASE(block);
}
#else
/* malloc keeps freed blocks that lie below a live one, so the pages of a burst of timers would
 * stay resident. Blocks from this size up are mapped, and go straight back to the kernel. */
enum { MAPPED_FROM_BYTES = 8 * 1024 };

/* LeakSanitizer does not look for pointers in mapped blocks, so it would report the `data` of live
 * events as leaked. This function of its interface has an address only when it is in the process.
 */
#ifdef __ELF__
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((weak)) void __lsan_do_leak_check(void);
#define LEAK_SANITIZER_IS_PRESENT (__lsan_do_leak_check != NULL)
#else
#define LEAK_SANITIZER_IS_PRESENT false
#endif

static bool isMapped(size_t bytes) {
    return bytes >= MAPPED_FROM_BYTES && !LEAK_SANITIZER_IS_PRESENT;
}

static void *allocateByDefault(size_t bytes) {
    if (!isMapped(bytes)) return calloc(1, bytes);
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

static void releaseByDefault(void *block, size_t bytes) {
    if (!isMapped(bytes))
        free(block);
    else if (munmap(block, bytes) != 0)
        /* munmap fails if splitting a mapping would pass the kernel's limit on their number. The
         * pages can still be given back. */
        madvise(block, bytes, MADV_DONTNEED);
}
#endif

static void *allocateZeroed(const aeAllocator *allocator, size_t bytes) {
    if (!allocator->allocate) return allocateByDefault(bytes);
    void *block = allocator->allocate(allocator->context, bytes);
    return block ? memset(block, 0, bytes) : NULL;
}

/* Out of line, as is aeRelease: the amalgamation would otherwise repeat them at every call. */
__attribute__((noinline)) void *aeAllocate(aeMemory *memory, size_t count, size_t size) {
    void *block = count > SIZE_MAX / size ? NULL : allocateZeroed(&memory->allocator, count * size);
    if (!block) {
        errno = ENOMEM;
        return NULL;
    }
    memory->bytes += count * size;
    return block;
}

__attribute__((noinline)) void aeRelease(aeMemory *memory, void *block, size_t count, size_t size) {
    if (!block) return;
    int savedErrno = errno;
    size_t bytes = count * size;
    memory->bytes -= bytes;
    if (memory->allocator.release)
        memory->allocator.release(memory->allocator.context, block, bytes);
    else
        releaseByDefault(block, bytes);
    errno = savedErrno;
}
