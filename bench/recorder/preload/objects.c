#include "objects.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const Elf64_Phdr *segmentOfType(const Object *object, uint32_t type) {
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type) return &object->dlpi_phdr[i];
    return NULL;
}

const Elf64_Phdr *segmentAround(const Object *object, uintptr_t address) {
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t offset = address - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz) return segment;
    }
    return NULL;
}

static uintptr_t dynamicValue(const Object *object, long tag) {
    const Elf64_Phdr *segment = segmentOfType(object, PT_DYNAMIC);
    if (!segment) return 0;
    const Elf64_Dyn *entry = (const void *)(object->dlpi_addr + segment->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The address of a table that the object's dynamic section lists. The dynamic linker has made it
 * absolute if that section is writable; otherwise it is still relative to the object's base. */
static void *dynamicTable(const Object *object, long tag) {
    uintptr_t address = dynamicValue(object, tag);
    return (void *)(address && address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

/* The symbols that may have the name: one chain of GNU's hash table or, with the older kind of
 * table, all of them. */
static void findCandidates(const Object *object, const char *name, size_t *first, size_t *end) {
    const uint32_t *table = dynamicTable(object, DT_GNU_HASH);
    if (!table) {
        table = dynamicTable(object, DT_HASH);
        *end = table ? table[1] : 0;
        return;
    }
    uint32_t hash = 5381, bucketCount = table[0], firstHashed = table[1], filterWords = table[2];
    while (*name)
        hash = hash * 33 + (unsigned char)*name++;
    const uint32_t *buckets = table + 4 + 2 * (size_t)filterWords, *chains = buckets + bucketCount;
    *first = *end = bucketCount ? buckets[hash % bucketCount] : 0;
    for (bool isLast = *first == 0; !isLast; ++*end)
        isLast = chains[*end - firstHashed] & 1;
}

static Elf64_Sym *findExport(const Object *object, const char *name) {
    Elf64_Sym *symbols = dynamicTable(object, DT_SYMTAB);
    const char *names = dynamicTable(object, DT_STRTAB);
    size_t index = 0, end = 0;
    for (findCandidates(object, name, &index, &end); index < end; index++)
        if (symbols[index].st_shndx && strcmp(names + symbols[index].st_name, name) == 0)
            return &symbols[index];
    return NULL;
}

AnyFunction functionIn(const Object *object, const char *name) {
    const Elf64_Sym *symbol = findExport(object, name);
    return symbol ? (AnyFunction)(object->dlpi_addr + symbol->st_value) : NULL;
}

/* Stores a word, and leaves its page protected as the dynamic linker had it. */
static bool overwrite(const Object *object, uintptr_t *word, uintptr_t value) {
    uintptr_t pageBytes = (uintptr_t)getpagesize(), page = (uintptr_t)word & -pageBytes;
    uint32_t flags = segmentAround(object, (uintptr_t)word)->p_flags;
    const Elf64_Phdr *sealed = segmentOfType(object, PT_GNU_RELRO);
    uintptr_t start = sealed ? object->dlpi_addr + sealed->p_vaddr : 0;
    bool isSealed =
        sealed && page + pageBytes > start && page + pageBytes <= start + sealed->p_memsz;
    int access = PROT_READ | (flags & PF_X ? PROT_EXEC : 0);
    bool isReadOnly = isSealed || !(flags & PF_W);
    if (isReadOnly && mprotect((void *)page, pageBytes, access | PROT_WRITE) != 0) return false;
    *word = value;
    if (isReadOnly) mprotect((void *)page, pageBytes, access);
    return true;
}

bool replaceExport(const Object *object, const char *name, AnyFunction replacement) {
    Elf64_Sym *symbol = findExport(object, name);
    return overwrite(object, &symbol->st_value, (uintptr_t)replacement - object->dlpi_addr);
}

bool rebind(const Object *object, const char *name, AnyFunction old, AnyFunction replacement) {
    static const long tableAndSizeTags[2][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const Elf64_Sym *symbols = dynamicTable(object, DT_SYMTAB);
    const char *names = dynamicTable(object, DT_STRTAB);
    bool hasReference = false;
    for (int kind = 0; kind < 2; kind++) {
        const Elf64_Rela *references = dynamicTable(object, tableAndSizeTags[kind][0]);
        size_t count = dynamicValue(object, tableAndSizeTags[kind][1]) / sizeof *references;
        for (size_t i = 0; i < count; i++) {
            size_t symbol = ELF64_R_SYM(references[i].r_info);
            if (!symbol || strcmp(names + symbols[symbol].st_name, name) != 0) continue;
            hasReference = true;
            uintptr_t *slot = (uintptr_t *)(object->dlpi_addr + references[i].r_offset);
            if (old ? *slot == (uintptr_t)old : *slot != (uintptr_t)replacement)
                overwrite(object, slot, (uintptr_t)replacement);
        }
    }
    return hasReference;
}
