#include "ledger.h"

#include "helpers.h"

#include <errno.h>
#include <string.h>

/* Blocks come and go filled with junk, and end in a fence, so that misuse shows with no sanitizer.
 */
enum { JUNK = 0xa5 };
static const char fence[] = "end of a block.";

typedef union Header {
    size_t size;
    max_align_t alignment;
} Header;

static void *allocate(void *context, size_t size) {
    Ledger *ledger = context;
    if (++ledger->requests == ledger->refusedRequest || ledger->exhausted) {
        ledger->refusals++;
        return NULL;
    }
    Header *header = orExit(malloc(sizeof(Header) + size + sizeof fence));
    char *block = (char *)(header + 1);
    header->size = size;
    memset(block, JUNK, size);
    memcpy(block + size, fence, sizeof fence);
    ledger->bytes += size;
    return block;
}

static void release(void *context, void *block, size_t size) {
    Ledger *ledger = context;
    Header *header = (Header *)block - 1;
    if (header->size != size) {
        ledger->misuse = "a block was released twice, or with another size than it was given";
        return;
    }
    if (memcmp((char *)block + size, fence, sizeof fence) != 0)
        ledger->misuse = "something was written past the end of a block";
    /* Through a volatile pointer, or the compiler would drop a store to memory about to be freed.
     */
    void *(*volatile fill)(void *, int, size_t) = memset;
    fill(header, JUNK, sizeof(Header) + size);
    ledger->bytes -= size;
    free(header);
    errno = EDOM; /* An allocator does not promise to keep it. */
}

aeAllocator ledgerAllocator(Ledger *ledger) {
    return (aeAllocator){allocate, release, ledger};
}
