/* Preloaded, with this folder's other files, into the programs that `cargo freia compare` runs. The
 * sandbox protects the user's files, and shows how a run has left them. This library adds what only
 * the run itself can tell.
 *
 * `journal`, in the folder __FREIA_CAPTURE, has a record for each step: a letter, then the name of a
 * file in that folder and a path, each ended by a NUL.
 *
 *   W  the path was written           S  the file is a copy of what is about to be written over
 *   C  a clock was read               A  the file is written in place of the path
 *   X  the sandbox refused a change to the path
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

typedef char Path[2 * PATH_MAX];
typedef char Name[32];

/* Starts a function that stands in for the C library's `name`, whatever its headers declare. */
#define REPLACE(type, name, parameters) \
    type our_##name parameters __asm__(#name); \
    type our_##name parameters
#define REAL(name) ((__typeof__(&our_##name))dlsym(RTLD_NEXT, #name))

static char folder[PATH_MAX];

/* Other libraries' constructors may open files before this one has run. */
__attribute__((constructor)) static void find_folder(void)
{
    const char *name = getenv("__FREIA_CAPTURE");
    if (name)
        snprintf(folder, sizeof folder, "%s", name);
}

static const char *own(Path path, const char *name) { return snprintf(path, sizeof(Path), "%s/%s", folder, name), path; }
static int raw_open(const char *path, int flags) { return syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666); }

/* A run that has lost some of its output must not pass for a whole one. */
static void give_up(void)
{
    perror("freia: cannot keep the program's output in TMPDIR");
    abort();
}

static int open_own(const char *name, int flags)
{
    Path path;
    int file = raw_open(own(path, name), O_RDWR | O_CREAT | flags);
    if (file < 0)
        give_up();
    return file;
}

static void record(char step, const char *name, const char *path)
{
    char text[sizeof(Name) + sizeof(Path) + 1];
    int journal = open_own("journal", O_APPEND);
    int length = snprintf(text, sizeof text, "%c%s%c%s", step, name, 0, path) + 1;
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

static void copy_as(const char *name, const char *source)
{
    char block[4096];
    int from = raw_open(source, O_RDONLY), to = open_own(name, 0);
    for (ssize_t length; (length = read(from, block, sizeof block)) > 0;)
        if (write(to, block, length) != length)
            give_up();
    close(from);
    close(to);
}
