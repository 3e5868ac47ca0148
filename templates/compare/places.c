/* Preloaded, with this folder's other files, into the programs that `cargo freia compare` runs.
 * It keeps what they write in the folder __FREIA_CAPTURE, away from the user's files.
 *
 * In that folder each version of a file has a name of its own. `latest-HASH` is a link to the
 * newest version of a path, which dangles once the path is removed. `journal` has a record for
 * each step: a letter, then a version's name and a path, each ended by a NUL.
 *
 *   W  the path was written           S  the version is a copy of what is about to be written over
 *   R  the path was removed           M  the path was really made, and must go afterwards
 *   C  a clock was read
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
#include <unistd.h>

typedef char Path[PATH_MAX + 64];
typedef char Version[32];

/* Starts a function that stands in for the C library's `name`, whatever its headers declare. */
#define REPLACE(type, name, parameters) \
    type our_##name parameters __asm__(#name); \
    type our_##name parameters
#define REAL(name) ((__typeof__(&our_##name))dlsym(RTLD_NEXT, #name))

static char folder[PATH_MAX];
/* What is below the folder's parent is the command's own. */
static size_t own_prefix;

/* Other libraries' constructors may open files before this one has run. */
__attribute__((constructor)) static void find_folder(void)
{
    const char *name = getenv("__FREIA_CAPTURE");
    if (name && strrchr(name, '/')) {
        snprintf(folder, sizeof folder, "%s", name);
        own_prefix = strrchr(name, '/') + 1 - name;
    }
}

static int raw_open(const char *path, int flags) { return syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666); }
static int allows(const char *path, int mode) { return syscall(SYS_faccessat, AT_FDCWD, path, mode) == 0; }
static int fail(int cause) { return errno = cause, -1; }

/* The type bits of what is at `path`, or 0. */
static mode_t type_of(const char *path, int flags)
{
    struct stat status;
    int file = raw_open(path, O_PATH | flags);
    if (file < 0)
        return 0;
    fstat(file, &status);
    close(file);
    return status.st_mode & S_IFMT;
}

/* A run that has lost some of its output must not pass for a whole one. */
static void give_up(void)
{
    perror("freia: cannot keep the program's output in TMPDIR");
    abort();
}

static int open_own(const char *name, int flags)
{
    Path path;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int file = raw_open(path, O_WRONLY | O_CREAT | flags);
    if (file < 0)
        give_up();
    return file;
}

static void record(char step, const char *version, const char *name)
{
    char text[sizeof(Version) + sizeof(Path) + 1];
    int journal = open_own("journal", O_APPEND);
    int length = snprintf(text, sizeof text, "%c%s%c%s", step, version, 0, name) + 1;
    if (write(journal, text, length) != length)
        give_up();
    close(journal);
}

/* Counts from 1, across all the threads and processes of a run. */
static unsigned next_number(const char *counter)
{
    int file = open_own(counter, O_APPEND);
    if (write(file, "", 1) != 1)
        give_up();
    unsigned number = lseek(file, 0, SEEK_CUR);
    close(file);
    return number;
}

/* A path that the program has named. */
typedef struct {
    Path name, link;
    int is_captured, is_special, may_write;
} Place;

enum { FOLLOW, NO_FOLLOW };

/* False for paths that are left alone: the command's, the kernel's, and those that lead nowhere. */
static int locate(Place *place, int at, const char *path, int links)
{
    Path whole;
    if (!*folder)
        find_folder();
    if (!*folder || !path || !*path || strlen(path) >= PATH_MAX)
        return 0;
    if (at == AT_FDCWD || *path == '/')
        snprintf(whole, sizeof whole, "%s%s", *path == '/' ? "/" : "./", path);
    else
        snprintf(whole, sizeof whole, "/proc/self/fd/%d/%s", at, path);
    mode_t type = type_of(whole, O_NOFOLLOW);
    if (type && type != S_IFLNK) {
        if (!realpath(whole, place->name))
            return 0;
    } else {
        char *slash = strrchr(whole, '/');
        *slash = 0;
        if ((!type && errno != ENOENT) || !slash[1] || !realpath(whole, place->name))
            return 0;
        size_t end = place->name[1] ? strlen(place->name) : 0;
        snprintf(place->name + end, sizeof(Path) - end, "/%s", slash + 1);
    }
    place->may_write = allows(whole, W_OK);
    place->is_special = type && type != S_IFREG && type != S_IFLNK;
    if (!strncmp(place->name, folder, own_prefix) || !strncmp(place->name, "/proc/", 6) ||
        !strncmp(place->name, "/sys/", 5))
        return 0;
    uint64_t hash = 14695981039346656037u;
    for (const char *c = place->name; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 1099511628211u;
    snprintf(place->link, sizeof(Path), "%s/latest-%llx", folder, (unsigned long long)hash);
    place->is_captured = type_of(place->link, O_NOFOLLOW) != 0;
    if (type == S_IFLNK && links == FOLLOW && !place->is_captured && type_of(place->name, 0))
        return realpath(place->name, whole) && locate(place, AT_FDCWD, whole, NO_FOLLOW);
    return 1;
}

static const char *current(const Place *place) { return place->is_captured ? place->link : place->name; }
static int exists(const Place *place) { return type_of(current(place), place->is_captured ? 0 : O_NOFOLLOW) != 0; }

static void point(Place *place, char step, const char *version)
{
    syscall(SYS_unlinkat, AT_FDCWD, place->link, 0);
    place->is_captured = 1;
    if (syscall(SYS_symlinkat, version, AT_FDCWD, place->link) != 0 && errno != EEXIST)
        give_up();
    record(step, version, place->name);
}

/* Makes a copy of `source`, or an empty file if that is null, and returns its name in `version`. */
static const char *new_version(Version version, const char *source)
{
    char block[4096];
    snprintf(version, sizeof(Version), "%u", next_number("versions"));
    int to = open_own(version, 0);
    if (source) {
        int from = raw_open(source, O_RDONLY);
        for (ssize_t length; (length = read(from, block, sizeof block)) > 0;)
            if (write(to, block, length) != length)
                give_up();
        close(from);
    }
    close(to);
    return version;
}

/* What to open in place of `path`, and with which flags. */
static const char *divert(Place *place, int at, const char *path, int *flags)
{
    Version version;
    int cause = errno;
    if (locate(place, at, path, FOLLOW) && !place->is_special) {
        int is_there = allows(current(place), F_OK);
        int writes = (*flags & O_ACCMODE) != O_RDONLY || *flags & (O_CREAT | O_TRUNC);
        int succeeds = place->may_write && (is_there ? !(*flags & O_CREAT && *flags & O_EXCL) : *flags & O_CREAT);
        int keeps = is_there && !(*flags & O_TRUNC);
        if (writes && succeeds && !(keeps && place->is_captured)) {
            point(place, 'W', new_version(version, keeps ? current(place) : NULL));
            *flags &= ~O_EXCL;
        } else if (succeeds && (*flags & (O_ACCMODE | O_APPEND)) == O_WRONLY) {
            record('S', new_version(version, place->link), place->name);
        }
        if (place->is_captured) {
            path = place->link;
            *flags &= ~O_NOFOLLOW;
        }
    }
    errno = cause;
    return path;
}
