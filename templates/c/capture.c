/* Preloaded into the programs that `cargo freia compare` runs. It keeps what they write in the
 * folder __FREIA_CAPTURE, away from the user's files, and lets them read it back.
 *
 * In that folder each version of a file has a name of its own. `latest-HASH` is a link to the
 * newest version of a path, which dangles once the path is removed. `journal` has a record for
 * each step: a letter, then a version's name and a path, each ended by a NUL.
 *
 *   W  the path was written     R  it was removed     M  it was really made, and must go afterwards
 */
#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

typedef char Path[PATH_MAX + 64];

/* Starts a function that stands in for the C library's `name`, whatever its headers declare. */
#define REPLACE(type, name, parameters) \
    type our_##name parameters __asm__(#name); \
    type our_##name parameters
#define REAL(name) ((__typeof__(&our_##name))dlsym(RTLD_NEXT, #name))

static char folder[PATH_MAX];
/* What is below the folder's parent is the command's own. */
static size_t own_prefix;
static int is_hurried;

__attribute__((constructor)) static void start(void)
{
    const char *seconds = getenv("__FREIA_HURRY"), *name = getenv("__FREIA_CAPTURE");
    if (name && strrchr(name, '/')) {
        snprintf(folder, sizeof folder, "%s", name);
        own_prefix = strrchr(name, '/') + 1 - name;
    }
    is_hurried = seconds != NULL;
    if (is_hurried)
        alarm(atoi(seconds));
}

static int raw_open(const char *path, int flags)
{
    return syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

static int allows(const char *path, int mode) { return syscall(SYS_faccessat, AT_FDCWD, path, mode) == 0; }
static int fail(int cause) { return errno = cause, -1; }

static void record(char step, const char *version, const char *name)
{
    char text[2 * sizeof(Path)];
    snprintf(text, sizeof text, "%s/journal", folder);
    int journal = raw_open(text, O_WRONLY | O_APPEND);
    int length = snprintf(text, sizeof text, "%c%s%c%s", step, version, 0, name) + 1;
    if (write(journal, text, length) != length)
        abort();
    close(journal);
}

/* A path that the program has named. */
typedef struct {
    Path name, link;
    int is_captured, is_special, may_write;
} Place;

/* False for paths that are left alone: the command's, the kernel's, and those that lead nowhere. */
static int locate(Place *place, int at, const char *path)
{
    Path whole;
    struct stat kind;
    if (!*folder || !path || !*path || strlen(path) >= PATH_MAX)
        return 0;
    if (at == AT_FDCWD || *path == '/')
        snprintf(whole, sizeof whole, "%s%s", *path == '/' ? "/" : "./", path);
    else
        snprintf(whole, sizeof whole, "/proc/self/fd/%d/%s", at, path);
    place->is_special = 0;
    if (fstatat(AT_FDCWD, whole, &kind, 0) == 0) {
        if (!realpath(whole, place->name))
            return 0;
        place->is_special = !S_ISREG(kind.st_mode);
        place->may_write = allows(whole, W_OK);
    } else {
        char *slash = strrchr(whole, '/');
        *slash = 0;
        if (errno != ENOENT || !slash[1] || !realpath(whole, place->name))
            return 0;
        place->may_write = allows(whole, W_OK);
        size_t end = strlen(place->name);
        snprintf(place->name + end, sizeof(Path) - end, "/%s", slash + 1);
    }
    if (!strncmp(place->name, folder, own_prefix) || !strncmp(place->name, "/proc/", 6) ||
        !strncmp(place->name, "/sys/", 5))
        return 0;
    uint64_t hash = 14695981039346656037u;
    for (const char *c = place->name; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 1099511628211u;
    snprintf(place->link, sizeof(Path), "%s/latest-%llx", folder, (unsigned long long)hash);
    place->is_captured = fstatat(AT_FDCWD, place->link, &kind, AT_SYMLINK_NOFOLLOW) == 0;
    return 1;
}

static const char *current(const Place *place) { return place->is_captured ? place->link : place->name; }

static void point(Place *place, char step, const char *version)
{
    syscall(SYS_unlinkat, AT_FDCWD, place->link, 0);
    place->is_captured = 1;
    if (symlink(version, place->link) != 0 && errno != EEXIST)
        abort();
    record(step, version, place->name);
}

/* Gives the place a new version: a copy of `source`, or an empty file if that is null. */
static void begin_version(Place *place, const char *source)
{
    static unsigned count;
    char version[32], block[4096];
    Path file;
    snprintf(version, sizeof version, "%d-%u", getpid(), __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED));
    snprintf(file, sizeof file, "%s/%s", folder, version);
    int to = raw_open(file, O_WRONLY | O_CREAT | O_TRUNC);
    if (source) {
        int from = raw_open(source, O_RDONLY);
        for (ssize_t length; (length = read(from, block, sizeof block)) > 0;)
            if (write(to, block, length) != length)
                abort();
        close(from);
    }
    close(to);
    point(place, 'W', version);
}

/* What to open in place of `path`, and with which flags. */
static const char *divert(Place *place, int at, const char *path, int *flags)
{
    int cause = errno;
    if (locate(place, at, path) && !place->is_special) {
        int exists = allows(current(place), F_OK);
        int writes = (*flags & O_ACCMODE) != O_RDONLY || *flags & (O_CREAT | O_TRUNC);
        int succeeds = place->may_write && (exists ? !(*flags & O_CREAT && *flags & O_EXCL) : *flags & O_CREAT);
        int keeps = exists && !(*flags & O_TRUNC);
        if (writes && succeeds && !(keeps && place->is_captured)) {
            begin_version(place, keeps ? current(place) : NULL);
            *flags &= ~O_EXCL;
        }
        if (place->is_captured) {
            path = place->link;
            *flags &= ~O_NOFOLLOW;
        }
    }
    errno = cause;
    return path;
}

static const char *for_flags(Place *place, int at, const char *path, int flags) { return divert(place, at, path, &flags); }

static int open_at(int at, const char *path, int flags, int mode)
{
    Place place;
    path = divert(&place, at, path, &flags);
    return syscall(SYS_openat, at, path, flags | O_LARGEFILE, mode);
}

#define OPEN(name, at, ...) \
    REPLACE(int, name, (__VA_ARGS__, int flags, ...)) \
    { \
        va_list rest; \
        va_start(rest, flags); \
        int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
        va_end(rest); \
        return open_at(at, path, flags, mode); \
    } \
    REPLACE(int, __##name##_2, (__VA_ARGS__, int flags)) { return open_at(at, path, flags, 0); }
OPEN(open, AT_FDCWD, const char *path)
OPEN(open64, AT_FDCWD, const char *path)
OPEN(openat, at, int at, const char *path)
OPEN(openat64, at, int at, const char *path)

/* As `divert`, for the modes of `fopen`. */
static const char *divert_stream(Place *place, const char *path, const char *mode, char *new_mode)
{
    int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT : 0;
    flags |= (flags || strchr(mode, '+') ? O_RDWR : O_RDONLY) | (strchr(mode, 'x') ? O_EXCL : 0);
    path = divert(place, AT_FDCWD, path, &flags);
    for (; *mode; mode++)
        if (*mode != 'x' || flags & O_EXCL)
            *new_mode++ = *mode;
    *new_mode = 0;
    return path;
}

#define STREAM(name, parameters, ...) \
    REPLACE(FILE *, name, parameters) \
    { \
        Place place; \
        char new_mode[strlen(mode) + 1]; \
        return REAL(name)(divert_stream(&place, path, mode, new_mode), __VA_ARGS__); \
    }

#define FOR_BOTH_SIZES(bits) \
    STREAM(fopen##bits, (const char *path, const char *mode), new_mode) \
    STREAM(freopen##bits, (const char *path, const char *mode, FILE *stream), new_mode, stream) \
    REPLACE(int, creat##bits, (const char *path, mode_t mode)) \
    { \
        return open_at(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode); \
    } \
    REPLACE(int, truncate##bits, (const char *path, off##bits##_t length)) \
    { \
        Place place; \
        return REAL(truncate##bits)(for_flags(&place, AT_FDCWD, path, O_WRONLY), length); \
    } \
    REPLACE(int, stat##bits, (const char *path, void *answer)) \
    { \
        Place place; \
        return REAL(stat##bits)(for_flags(&place, AT_FDCWD, path, O_RDONLY), answer); \
    } \
    REPLACE(int, mkstemp##bits, (char *path)) { return note_made(REAL(mkstemp##bits)(path), path); }

static int note_made(int result, const char *path)
{
    Place place;
    if (result >= 0 && locate(&place, AT_FDCWD, path))
        record('M', "", place.name);
    return result;
}

FOR_BOTH_SIZES()
FOR_BOTH_SIZES(64)

REPLACE(int, mkdir, (const char *path, mode_t mode))
{
    Place place;
    /* A folder that the program believes it has removed is still there. */
    if (locate(&place, AT_FDCWD, path) && place.is_special && place.is_captured)
        return syscall(SYS_unlinkat, AT_FDCWD, place.link, 0);
    return note_made(REAL(mkdir)(path, mode), path);
}

REPLACE(int, access, (const char *path, int mode))
{
    Place place;
    return REAL(access)(for_flags(&place, AT_FDCWD, path, O_RDONLY), mode);
}

REPLACE(int, statx, (int at, const char *path, int flags, unsigned mask, void *answer))
{
    Place place;
    const char *diverted = for_flags(&place, at, path, O_RDONLY);
    return syscall(SYS_statx, at, diverted, diverted == path ? flags : flags & ~AT_SYMLINK_NOFOLLOW, mask, answer);
}

static int forget(Place *place)
{
    if (!allows(current(place), F_OK))
        return fail(ENOENT);
    point(place, 'R', "removed");
    return 0;
}

REPLACE(int, unlinkat, (int at, const char *path, int flags))
{
    Place place;
    return locate(&place, at, path) ? forget(&place) : syscall(SYS_unlinkat, at, path, flags);
}

REPLACE(int, unlink, (const char *path)) { return our_unlinkat(AT_FDCWD, path, 0); }
REPLACE(int, remove, (const char *path)) { return our_unlinkat(AT_FDCWD, path, 0); }
REPLACE(int, rmdir, (const char *path)) { return our_unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }

REPLACE(int, renameat2, (int from_at, const char *from, int to_at, const char *to, unsigned flags))
{
    Place source, target;
    int ours = locate(&source, from_at, from) + locate(&target, to_at, to);
    if (ours == 0)
        return syscall(SYS_renameat2, from_at, from, to_at, to, flags);
    if (ours == 1 || source.is_special || target.is_special)
        return fail(EXDEV);
    if (!allows(current(&source), F_OK))
        return fail(ENOENT);
    if (flags && allows(current(&target), F_OK))
        return fail(EEXIST);
    if (!strcmp(source.name, target.name))
        return 0;
    begin_version(&target, current(&source));
    return forget(&source);
}

REPLACE(int, renameat, (int from_at, const char *from, int to_at, const char *to))
{
    return our_renameat2(from_at, from, to_at, to, 0);
}

REPLACE(int, rename, (const char *from, const char *to)) { return our_renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }

/* In a hurried run the clocks race, so that whatever is printed from them changes for certain. The
 * factor is not round, or the last digits of a time might stay. */
enum { HURRY = 1237, BILLION = 1000000000 };

REPLACE(int, clock_gettime, (clockid_t clock, struct timespec *now))
{
    static __typeof__(&our_clock_gettime) real;
    static int64_t first[16];
    if (!real)
        real = REAL(clock_gettime);
    int status = real(clock, now);
    if (status == 0 && is_hurried && (unsigned)clock < 16) {
        int64_t time = (int64_t)now->tv_sec * BILLION + now->tv_nsec;
        first[clock] = first[clock] ? first[clock] : time;
        time += (time - first[clock]) * HURRY + (int64_t)HURRY * HURRY * HURRY * BILLION / 64;
        *now = (struct timespec){time / BILLION, time % BILLION};
    }
    return status;
}

REPLACE(int, gettimeofday, (struct timeval *now, void *zone))
{
    struct timespec exact;
    if (!is_hurried || !now)
        return REAL(gettimeofday)(now, zone);
    our_clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}

REPLACE(time_t, time, (time_t *copy))
{
    struct timespec now;
    our_clock_gettime(CLOCK_REALTIME, &now);
    return copy ? *copy = now.tv_sec : now.tv_sec;
}

REPLACE(clock_t, clock, (void)) { return REAL(clock)() * (is_hurried ? HURRY : 1); }
