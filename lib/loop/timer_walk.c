/* Walks the live timers, in the order of their slots. A timer keeps its slot, and its id names that
 * slot even after it has ended. So a walk needs no state but an id, and no help from a strategy. */
#include "loop.h"

long long aeNextTimeEvent(aeEventLoop *loop, long long id) {
    if (id < -1) return aeFail(EINVAL);
    const aeSlab *slab = &loop->timers.store.slab;
    uint64_t slot = id == -1 ? 0 : (uint64_t)aeSlotOf(id) + 1;
    for (uint64_t page = slot / AE_PAGE_SLOTS; page < slab->pageCount; page++) {
        for (; slot < slab->pages[page].endSlot && slab->pages[page].taken > 0; slot++) {
            const aeTimer *timer = aeSlabFind(slab, (uint32_t)slot);
            if (aeIsLive(timer)) return aeIdOf(timer);
        }
        slot = (page + 1) * AE_PAGE_SLOTS;
    }
    return aeFail(ENOENT);
}

int aeGetTimeEventHandler(aeEventLoop *loop, long long id, aeTimeProc **proc, void **data) {
    const aeTimer *timer = aeFindLiveTimer(&loop->timers, id);
    if (!timer) return aeFail(ENOENT);
    if (proc) *proc = timer->proc;
    if (data) *data = timer->data;
    return AE_OK;
}
