/* Notes the order of writes, and keeps each frame that the program is about to write over. A file that
 * the sandbox does not let it open is written aside, so that it is compared all the same. */

/* A path that the program has named: without links, and as the place where its contents are. */
typedef struct {
    Path name, current;
    Name aside;
} Place;

static int has_type(const char *path, mode_t type)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* False for a path that leads nowhere, or to one of the kernel's files. */
static int locate(Place *place, int at, const char *path)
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
    for (size_t end = strlen(whole); end > 2 && whole[end - 1] == '/';)
        whole[--end] = 0;
    if (!realpath(whole, place->name)) {
        char *slash = strrchr(whole, '/');
        *slash = 0;
        if (errno != ENOENT || !realpath(whole, place->name))
            return 0;
        sprintf(place->name + (place->name[1] ? strlen(place->name) : 0), "/%s", slash + 1);
    }
    uint64_t hash = 14695981039346656037u;
    for (const char *c = place->name; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 1099511628211u;
    snprintf(place->aside, sizeof(Name), "aside-%llx", (unsigned long long)hash);
    if (access(own(place->current, place->aside), F_OK) != 0)
        strcpy(place->current, place->name);
    return strncmp(place->name, "/proc/", 6) && strncmp(place->name, "/sys/", 5);
}

/* Only what this run has written is a result. It began when `start` was made. */
static void keep_version(const Place *place)
{
    struct stat file, start;
    Path path;
    Name name;
    if (stat(place->current, &file) || !S_ISREG(file.st_mode) || !file.st_size || stat(own(path, "start"), &start))
        return;
    if (file.st_mtime != start.st_mtime ? file.st_mtime < start.st_mtime : file.st_mtim.tv_nsec < start.st_mtim.tv_nsec)
        return;
    snprintf(name, sizeof name, "%u", next_number("versions"));
    copy_as(name, place->current);
    record('S', name, place->name);
}

/* Whether the last call failed only because of the sandbox, which `access` does not know about. */
static int was_refused(const Place *place)
{
    Path parent;
    int cause = errno;
    strcpy(parent, place->name);
    strrchr(parent, '/')[1] = 0;
    const char *asked = access(place->name, F_OK) == 0 ? place->name : parent;
    int is_refused = cause == EOVERFLOW || (cause == EACCES && access(asked, W_OK) == 0);
    return errno = cause, is_refused;
}

static int writes(int flags) { return (flags & O_ACCMODE) != O_RDONLY && (flags & O_TMPFILE) != O_TMPFILE; }

/* What to open for `path`. */
static const char *before_open(Place *place, int at, const char *path, int flags)
{
    int cause = errno;
    const char *originals = getenv("__FREIA_ORIGINALS");
    if (!locate(place, at, path)) {
        *place->name = 0;
    } else if (originals && has_type(place->name, S_IFIFO)) {
        /* A named pipe that is seen through an overlay is not joined to the original. */
        snprintf(place->current, sizeof(Path), "%s%s", originals, place->name);
        path = has_type(place->current, S_IFIFO) ? place->current : path;
    } else {
        if (writes(flags) && !(flags & O_EXCL) && (flags & O_TRUNC || (flags & (O_ACCMODE | O_APPEND)) == O_WRONLY))
            keep_version(place);
        path = strcmp(place->current, place->name) ? place->current : path;
    }
    return errno = cause, path;
}

/* True if the file is to be opened again, as `place->current`. */
static int after_open(Place *place, int flags, int has_failed)
{
    if (!*place->name || !writes(flags))
        return 0;
    if (!has_failed)
        return record('W', "", place->name), 0;
    if (errno != EROFS && !was_refused(place))
        return 0;
    int is_file = has_type(place->name, S_IFREG);
    if (!is_file && access(place->name, F_OK) == 0)
        return record('X', "", place->name), errno = EACCES, 0;
    if (is_file)
        copy_as(place->aside, flags & O_TRUNC ? "/dev/null" : place->name);
    record('A', place->aside, place->name);
    own(place->current, place->aside);
    return 1;
}

static int open_at(int at, const char *path, int flags, int mode)
{
    Place place;
    int file = syscall(SYS_openat, at, before_open(&place, at, path, flags), flags | O_LARGEFILE, mode);
    return after_open(&place, flags, file < 0) ? syscall(SYS_openat, at, place.current, flags | O_LARGEFILE, mode) : file;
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

static int flags_for(const char *mode)
{
    int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    return flags | (flags || strchr(mode, '+') ? O_RDWR : O_RDONLY) | (strchr(mode, 'x') ? O_EXCL : 0);
}

/* Brackets a call that makes, replaces or removes the name `path`. */
#define ON_NAME(function, parameters, at, replaces, arguments) \
    REPLACE(int, function, parameters) \
    { \
        Place place; \
        int is_located = locate(&place, at, path); \
        if (is_located && replaces) \
            keep_version(&place); \
        int status = REAL(function) arguments, cause = errno; \
        if (is_located && (status == 0 || was_refused(&place) || strcmp(place.current, place.name))) \
            record(status == 0 ? 'W' : 'X', "", place.name); \
        return errno = cause, status; \
    }

ON_NAME(mkdir, (const char *path, mode_t mode), AT_FDCWD, 0, (path, mode))
ON_NAME(mkdirat, (int at, const char *path, mode_t mode), at, 0, (at, path, mode))
ON_NAME(remove, (const char *path), AT_FDCWD, 1, (path))
ON_NAME(unlink, (const char *path), AT_FDCWD, 1, (path))
ON_NAME(unlinkat, (int at, const char *path, int flags), at, 1, (at, path, flags))
ON_NAME(rename, (const char *from, const char *path), AT_FDCWD, 1, (from, path))
ON_NAME(renameat, (int from_at, const char *from, int at, const char *path), at, 1, (from_at, from, at, path))
ON_NAME(renameat2, (int from_at, const char *from, int at, const char *path, unsigned flags), at, !flags,
        (from_at, from, at, path, flags))

/* Temporary names are numbered, so that they are the same in every run. */
static int make_temporary(char *path, int suffix, int flags)
{
    int start = (int)strlen(path) - suffix - 6, result;
    if (suffix < 0 || start < 0 || strncmp(path + start, "XXXXXX", 6))
        return errno = EINVAL, -1;
    do {
        char digits[8];
        snprintf(digits, sizeof digits, "%06x", (*folder ? next_number("names") : (unsigned)random()) & 0xffffff);
        memcpy(path + start, digits, 6);
        result = flags & O_DIRECTORY ? our_mkdir(path, 0700)
                                     : open_at(AT_FDCWD, path, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, 0600);
    } while (result < 0 && errno == EEXIST);
    return result;
}

REPLACE(char *, mkdtemp, (char *path)) { return make_temporary(path, 0, O_DIRECTORY) == 0 ? path : NULL; }

#define FOR_BOTH_SIZES(bits) \
    OPEN(open##bits, AT_FDCWD, const char *path) \
    OPEN(openat##bits, at, int at, const char *path) \
    REPLACE(int, creat##bits, (const char *path, mode_t mode)) \
    { \
        return open_at(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode); \
    } \
    REPLACE(FILE *, fopen##bits, (const char *path, const char *mode)) \
    { \
        Place place; \
        FILE *file = REAL(fopen##bits)(before_open(&place, AT_FDCWD, path, flags_for(mode)), mode); \
        return after_open(&place, flags_for(mode), !file) ? REAL(fopen##bits)(place.current, mode) : file; \
    } \
    /* A failure would close the stream, so the file is tried first. */ \
    REPLACE(FILE *, freopen##bits, (const char *path, const char *mode, FILE *stream)) \
    { \
        Place place; \
        int flags = flags_for(mode); \
        if (path && writes(flags) && !(flags & O_EXCL) && !has_type(path, S_IFIFO)) \
            close(open_at(AT_FDCWD, path, flags & ~O_TRUNC, 0666)); \
        return REAL(freopen##bits)(before_open(&place, AT_FDCWD, path, flags), mode, stream); \
    } \
    /* The C library would use /tmp, whatever TMPDIR says. */ \
    REPLACE(FILE *, tmpfile##bits, (void)) \
    { \
        int file = raw_open(folder, O_RDWR | O_TMPFILE); \
        return file < 0 ? REAL(tmpfile##bits)() : fdopen(file, "w+"); \
    } \
    REPLACE(int, mkstemp##bits, (char *path)) { return make_temporary(path, 0, 0); } \
    REPLACE(int, mkstemps##bits, (char *path, int suffix)) { return make_temporary(path, suffix, 0); } \
    REPLACE(int, mkostemp##bits, (char *path, int flags)) { return make_temporary(path, 0, flags); } \
    REPLACE(int, mkostemps##bits, (char *path, int suffix, int flags)) { return make_temporary(path, suffix, flags); }

FOR_BOTH_SIZES()
FOR_BOTH_SIZES(64)
