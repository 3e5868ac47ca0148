/* The counts of all copies of the support in a process. Shared libraries that hide their symbols each have a copy, and
 * one may be unloaded before another is loaded. So they meet in a mapping, which they find by its name. */

#if defined(__linux__)
#include <sys/mman.h>
#include <sys/syscall.h>
#endif

#if defined(SYS_memfd_create)
#define RT_TOTALS_NAME "freia-stats-1"

/* NULL if there can be none. */
static uint64_t *rt_process_totals(void)
{
    const size_t bytes = FREIA_RT_COUNTERS * sizeof(uint64_t);
    FILE *mappings = fopen("/proc/self/maps", "re");
    void *totals = MAP_FAILED;
    char line[256];
    int file;
    if (!mappings)
        return NULL;
    while (totals == MAP_FAILED && fgets(line, sizeof line, mappings))
        if (strstr(line, " /memfd:" RT_TOTALS_NAME " "))
            totals = (void *)(uintptr_t)strtoull(line, NULL, 16);
    fclose(mappings);
    if (totals == MAP_FAILED && (file = (int)syscall(SYS_memfd_create, RT_TOTALS_NAME, 0)) >= 0) {
        if (ftruncate(file, (off_t)bytes) == 0)
            totals = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
        close(file);
    }
    return totals == MAP_FAILED ? NULL : totals;
}
#else
#define rt_process_totals() NULL
#endif
