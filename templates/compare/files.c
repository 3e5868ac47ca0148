/* The C library's calls on paths, diverted to the versions of places.c. */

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

/* A call on one `path`, which it takes as `open` does with `use`. The links to versions must be
 * followed, so `no_follow` is the flag to take away. */
#define ON_PATH(name, parameters, at, use, call) \
    REPLACE(int, name, parameters) \
    { \
        Place place; \
        const char *named = path; \
        path = for_flags(&place, at, named, use); \
        int no_follow = path == named ? 0 : AT_SYMLINK_NOFOLLOW; \
        return call; \
    }

static int note_made(int result, int at, const char *path)
{
    Place place;
    if (result == 0 && locate(&place, at, path, NO_FOLLOW))
        record('M', "", place.name);
    return result;
}

REPLACE(int, mkdirat, (int at, const char *path, mode_t mode))
{
    Place place;
    /* A folder that the program believes it has removed is still there. */
    if (locate(&place, at, path, NO_FOLLOW) && place.is_special && place.is_captured)
        return syscall(SYS_unlinkat, AT_FDCWD, place.link, 0);
    return note_made(syscall(SYS_mkdirat, at, path, mode), at, path);
}

/* Temporary names are numbered, so that they are the same in every run. */
static int make_temporary(char *path, int suffix, int flags)
{
    int start = (int)strlen(path) - suffix - 6, result;
    if (suffix < 0 || start < 0 || strncmp(path + start, "XXXXXX", 6))
        return fail(EINVAL);
    do {
        char digits[8];
        snprintf(digits, sizeof digits, "%06x", (*folder ? next_number("names") : (unsigned)random()) & 0xffffff);
        memcpy(path + start, digits, 6);
        result = flags & O_DIRECTORY ? our_mkdirat(AT_FDCWD, path, 0700)
                                     : open_at(AT_FDCWD, path, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, 0600);
    } while (result < 0 && errno == EEXIST);
    return result;
}

#define FOR_BOTH_SIZES(bits) \
    OPEN(open##bits, AT_FDCWD, const char *path) \
    OPEN(openat##bits, at, int at, const char *path) \
    STREAM(fopen##bits, (const char *path, const char *mode), new_mode) \
    STREAM(freopen##bits, (const char *path, const char *mode, FILE *stream), new_mode, stream) \
    REPLACE(int, creat##bits, (const char *path, mode_t mode)) \
    { \
        return open_at(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode); \
    } \
    ON_PATH(truncate##bits, (const char *path, off##bits##_t length), AT_FDCWD, O_WRONLY, \
            REAL(truncate##bits)(path, length)) \
    ON_PATH(stat##bits, (const char *path, void *answer), AT_FDCWD, O_RDONLY, REAL(stat##bits)(path, answer)) \
    ON_PATH(lstat##bits, (const char *path, void *answer), AT_FDCWD, O_RDONLY, \
            (no_follow ? REAL(stat##bits) : REAL(lstat##bits))(path, answer)) \
    ON_PATH(fstatat##bits, (int at, const char *path, void *answer, int flags), at, O_RDONLY, \
            REAL(fstatat##bits)(at, path, answer, flags & ~no_follow)) \
    REPLACE(int, mkstemp##bits, (char *path)) { return make_temporary(path, 0, 0); } \
    REPLACE(int, mkstemps##bits, (char *path, int suffix)) { return make_temporary(path, suffix, 0); } \
    REPLACE(int, mkostemp##bits, (char *path, int flags)) { return make_temporary(path, 0, flags); } \
    REPLACE(int, mkostemps##bits, (char *path, int suffix, int flags)) { return make_temporary(path, suffix, flags); }

FOR_BOTH_SIZES()
FOR_BOTH_SIZES(64)

ON_PATH(access, (const char *path, int mode), AT_FDCWD, O_RDONLY, REAL(access)(path, mode))
ON_PATH(faccessat, (int at, const char *path, int mode, int flags), at, O_RDONLY,
        REAL(faccessat)(at, path, mode, flags & ~no_follow))
ON_PATH(statx, (int at, const char *path, int flags, unsigned mask, void *answer), at, O_RDONLY,
        syscall(SYS_statx, at, path, flags & ~no_follow, mask, answer))
ON_PATH(chmod, (const char *path, mode_t mode), AT_FDCWD, O_RDWR, REAL(chmod)(path, mode))
ON_PATH(fchmodat, (int at, const char *path, mode_t mode, int flags), at, O_RDWR,
        REAL(fchmodat)(at, path, mode, flags & ~no_follow))

REPLACE(int, unlinkat, (int at, const char *path, int flags))
{
    Place place;
    if (!locate(&place, at, path, NO_FOLLOW))
        return syscall(SYS_unlinkat, at, path, flags);
    if (!exists(&place))
        return fail(ENOENT);
    point(&place, 'R', "removed");
    return 0;
}

/* Gives a file a second name. Both share a version, since the file may still be open. */
static int add_name(Place *source, Place *target, int may_replace)
{
    Version version = "";
    if (source->is_special || target->is_special)
        return fail(EXDEV);
    if (!exists(source))
        return fail(ENOENT);
    if (!may_replace && exists(target))
        return fail(EEXIST);
    if (!source->is_captured || readlink(source->link, version, sizeof version - 1) < 0)
        new_version(version, source->name);
    point(target, 'W', version);
    return 0;
}

REPLACE(int, renameat2, (int from_at, const char *from, int to_at, const char *to, unsigned flags))
{
    Place source, target;
    int ours = locate(&source, from_at, from, NO_FOLLOW) + locate(&target, to_at, to, NO_FOLLOW);
    if (ours < 2)
        return ours ? fail(EXDEV) : syscall(SYS_renameat2, from_at, from, to_at, to, flags);
    if (add_name(&source, &target, !flags) != 0)
        return -1;
    if (strcmp(source.name, target.name))
        point(&source, 'R', "removed");
    return 0;
}

REPLACE(int, linkat, (int from_at, const char *from, int to_at, const char *to, int flags))
{
    Place source, target;
    if (!locate(&target, to_at, to, NO_FOLLOW))
        return syscall(SYS_linkat, from_at, from, to_at, to, flags);
    return locate(&source, from_at, from, FOLLOW) ? add_name(&source, &target, 0) : fail(EXDEV);
}

REPLACE(int, symlinkat, (const char *to, int at, const char *path))
{
    return note_made(syscall(SYS_symlinkat, to, at, path), at, path);
}

REPLACE(int, mkfifo, (const char *path, mode_t mode)) { return note_made(REAL(mkfifo)(path, mode), AT_FDCWD, path); }
REPLACE(char *, mkdtemp, (char *path)) { return make_temporary(path, 0, O_DIRECTORY) == 0 ? path : NULL; }
REPLACE(int, mkdir, (const char *path, mode_t mode)) { return our_mkdirat(AT_FDCWD, path, mode); }
REPLACE(int, symlink, (const char *to, const char *path)) { return our_symlinkat(to, AT_FDCWD, path); }
REPLACE(int, link, (const char *from, const char *to)) { return our_linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }
REPLACE(int, unlink, (const char *path)) { return our_unlinkat(AT_FDCWD, path, 0); }
REPLACE(int, remove, (const char *path)) { return our_unlinkat(AT_FDCWD, path, 0); }
REPLACE(int, rmdir, (const char *path)) { return our_unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
REPLACE(int, rename, (const char *from, const char *to)) { return our_renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }

REPLACE(int, renameat, (int from_at, const char *from, int to_at, const char *to))
{
    return our_renameat2(from_at, from, to_at, to, 0);
}
