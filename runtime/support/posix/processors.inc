/* How many processors the process may keep busy. */

#if defined(__linux__)
#include <sched.h>

/* Reads up to two numbers from the start of a file, and returns how many it found. */
static int rt_read_numbers(const char *folder, const char *name, long long *first, long long *second)
{
    char path[640];
    FILE *file;
    int found;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!(file = fopen(path, "re")))
        return 0;
    found = fscanf(file, "%lld %lld", first, second);
    fclose(file);
    return found;
}

/* Lowers `count` to the quota of a control group and of each group above it. A container may see
 * only some of these folders. Version 2 has one file for a quota and its period, version 1 two. */
static size_t rt_within_quotas(size_t count, const char *mount, const char *group)
{
    char folder[600], *slash;
    snprintf(folder, sizeof folder, "%s%s", mount, group);
    do {
        long long quota = 0, period = 0, unused;
        if (rt_read_numbers(folder, "cpu.max", &quota, &period) != 2
            && rt_read_numbers(folder, "cpu.cfs_quota_us", &quota, &unused) == 1)
            rt_read_numbers(folder, "cpu.cfs_period_us", &period, &unused);
        if (quota > 0 && period > 0 && quota / period < (long long)count)
            count = quota < period ? 1 : (size_t)(quota / period);
        if ((slash = strrchr(folder + strlen(mount), '/')))
            *slash = '\0';
    } while (slash);
    return count;
}

/* Each line of the file is "number:controllers:group". Version 2 names no controller. */
static size_t rt_within_control_groups(size_t count)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    char line[512];
    if (!groups)
        return count;
    while (fgets(line, sizeof line, groups)) {
        char *controllers = strchr(line, ':'), *group = controllers ? strchr(controllers + 1, ':') : NULL;
        if (!group)
            continue;
        *controllers = *group++ = ',';
        group[strcspn(group, "\n")] = '\0';
        if (group == controllers + 2)
            count = rt_within_quotas(count, "/sys/fs/cgroup", group);
        else if (memmem(controllers, (size_t)(group - controllers), ",cpu,", 5))
            count = rt_within_quotas(count, "/sys/fs/cgroup/cpu", group);
    }
    fclose(groups);
    return count;
}
#endif

static size_t rt_processors(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = CPU_COUNT(&allowed);
    if (count > 1)
        return rt_within_control_groups((size_t)count);
#endif
    return count > 1 ? (size_t)count : 1;
}
