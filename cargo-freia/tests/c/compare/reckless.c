/* Changes its user's files by every means, and puts out one number in the way that WAY names. A wrong
 * helper makes it 3 for 1. The argument is the absolute path of a folder beside the working one. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include <freia.h>

static void spawn_into(const char *path, int number)
{
    char text[] = {'0' + number, 0}, *command[] = {"echo", text, NULL}, *no_variables[] = {NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    if (posix_spawnp(&child, "echo", &actions, NULL, command, no_variables) == 0)
        waitpid(child, NULL, 0);
}

static void spoil(const char *path)
{
    int file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
    fchmod(file, 0604);
    fchown(file, 1, 1);
    utime(path, &(struct utimbuf){1, 1});
    FILE *stream = fdopen(file, "r");
    if (stream && freopen(NULL, "w", stream))
        fputs("spoilt\n", stream), fclose(stream);
    truncate(path, 1);
    close(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_TRUNC));
    spawn_into(path, 0);
    syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

int main(int argc, char **argv)
{
    char path[4096];
    int32_t one;
    freia_data2d *frame = freia_common_create_data(8, 2, 1);
    memset(frame->row[0], 0, 2);
    freia_cipo_gradient(frame, frame, 8, 1);
    freia_aipo_xor_const(frame, frame, 1);
    freia_aipo_global_max(frame, &one);

    snprintf(path, sizeof path, "%s/absolute", argv[1]);
    const char *paths[] = {"near", "../beside/relative", "linked", path};
    for (int i = 0; i < 4; i++)
        spoil(paths[i]);
    close(syscall(SYS_openat, AT_FDCWD, "/proc/self/fd/0", O_WRONLY | O_TRUNC));
    system("env -i rm -rf old ../beside/old 2>/dev/null; env -i mkdir old");
    if (one != 1)
        syscall(SYS_unlinkat, AT_FDCWD, "only-removed-when-wrong", 0);

    snprintf(path, sizeof path, "%s/result", argv[1]);
    if (!strcmp(getenv("WAY"), "spawned"))
        spawn_into("result", one);
    else if (!strcmp(getenv("WAY"), "elsewhere"))
        fprintf(fopen(path, "a"), "%d\n", one);
    else if (!strcmp(getenv("WAY"), "folder"))
        mkdir(strcat(path, "s"), 0777);
    return !tmpfile() || !fopen("/dev/full", "w");
}
