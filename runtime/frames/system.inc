/* Reading and writing that outlast signals, short transfers and descriptors that do not block.
 *
 * It avoids stdio, which reads ahead, loses output at a signal, and can keep `exit` waiting for a
 * thread that waits for a frame. */

static bool reserve(byte_buffer *buffer, uint64_t room)
{
    uint8_t *bytes;
    if (room <= buffer->room)
        return true;
    if (room > PTRDIFF_MAX || !(bytes = realloc(buffer->bytes, (size_t)room)))
        return false;
    buffer->bytes = bytes;
    buffer->room = (size_t)room;
    return true;
}

/* Makes room for `count` more bytes, in steps that double. */
static bool reserve_more(byte_buffer *buffer, size_t count)
{
    const uint64_t needed = (uint64_t)buffer->used + count;
    return needed <= buffer->room || reserve(buffer, 2 * needed) || reserve(buffer, needed);
}

static bool append_bytes(void *context, const uint8_t *bytes, size_t count)
{
    byte_buffer *buffer = context;
    if (!reserve_more(buffer, count))
        return false;
    if (count)
        memcpy(buffer->bytes + buffer->used, bytes, count);
    buffer->used += count;
    return true;
}

static void adopt_descriptor(open_file *file, int descriptor, bool is_ours)
{
    struct stat about;
    file->descriptor = descriptor;
    file->is_regular = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode);
    file->can_seek = file->is_regular && is_ours;
    file->has_ended = false;
    file->error = 0;
    file->offset = file->promised = file->next = file->end = 0;
}

/* If it fails, `errno` says why. */
static bool open_path(open_file *file, const char *path, int flags)
{
    int descriptor;
    while ((descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666)) < 0)
        if (errno != EINTR)
            return false;
    adopt_descriptor(file, descriptor, true);
    return true;
}

/* False if data may have been lost. The standard streams stay open. */
static bool close_file(freia_rt_channel *channel)
{
    const int descriptor = channel->file.descriptor;
    channel->file.descriptor = -1;
    channel->has_header = false;
    return descriptor < 0 || channel->report.is_standard || close(descriptor) == 0 || errno == EINTR;
}

/* Whether a call that has just failed is to be repeated, now that the descriptor is ready. */
static bool should_retry(int descriptor, short event)
{
    struct pollfd wanted = {descriptor, event, 0};
    if (errno == EAGAIN || errno == EWOULDBLOCK)
        return poll(&wanted, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

/* Some systems refuse more in one call. */
static size_t transfer_size(size_t count)
{
    return count < 1u << 30 ? count : 1u << 30;
}

/* Waits only until there is something. 0 means the end or an error. */
static size_t read_some(open_file *file, uint8_t *bytes, size_t count)
{
    const size_t most = transfer_size(count);
    while (!file->has_ended) {
        const ssize_t got = file->can_seek ? pread(file->descriptor, bytes, most, (off_t)file->offset)
                                           : read(file->descriptor, bytes, most);
        if (got > 0) {
            file->offset += (size_t)got;
            return (size_t)got;
        }
        if (got == 0 || !should_retry(file->descriptor, POLLIN)) {
            file->error = got ? errno : 0;
            file->has_ended = true;
        }
    }
    return 0;
}

/* The next byte, or EOF. */
static int peek_byte(open_file *file)
{
    if (file->next == file->end) {
        const bool may_fill = file->can_seek || file->promised > sizeof file->ahead;
        const size_t count = may_fill ? sizeof file->ahead : file->promised + !file->promised;
        file->promised = file->next = 0;
        file->end = read_some(file, file->ahead, count);
    }
    return file->next < file->end ? file->ahead[file->next] : EOF;
}

static int next_byte(open_file *file)
{
    const int byte = peek_byte(file);
    file->next += byte != EOF;
    return byte;
}

/* Takes bytes for as long as they match. */
static bool take_text(open_file *file, const char *text)
{
    for (; *text; text++, file->next++)
        if (peek_byte(file) != (uint8_t)*text)
            return false;
    return true;
}

/* Returns less than `count` only at the end or an error. */
static size_t read_bytes(open_file *file, uint8_t *bytes, size_t count)
{
    size_t done = file->end - file->next < count ? file->end - file->next : count, got;
    memcpy(bytes, file->ahead + file->next, done);
    file->next += done;
    while (done < count && (got = read_some(file, bytes + done, count - done)))
        done += got;
    return done;
}

/* This and the next are for regular files. */
static uint64_t offset_in(const open_file *file)
{
    const uint64_t read_to = file->can_seek ? file->offset : (uint64_t)lseek(file->descriptor, 0, SEEK_CUR);
    return read_to - (file->end - file->next);
}

static uint64_t bytes_left(const open_file *file)
{
    const uint64_t offset = offset_in(file);
    struct stat about;
    if (fstat(file->descriptor, &about) != 0 || (uint64_t)about.st_size < offset)
        return 0;
    return (uint64_t)about.st_size - offset;
}

static void seek_to(open_file *file, uint64_t offset)
{
    file->next = file->end = 0;
    file->offset = offset;
    file->has_ended = false;
    file->error = 0;
}

static void write_bytes(open_file *file, const uint8_t *bytes, size_t count)
{
    while (count && !file->error) {
        const size_t most = transfer_size(count);
        const ssize_t put = file->can_seek ? pwrite(file->descriptor, bytes, most, (off_t)file->offset)
                                           : write(file->descriptor, bytes, most);
        if (put > 0)
            bytes += put, count -= (size_t)put, file->offset += (size_t)put;
        else if (put == 0 || !should_retry(file->descriptor, POLLOUT))
            file->error = put ? errno : EIO;
    }
}

static void unlock_stdout(void *unused)
{
    (void)unused;
    funlockfile(stdout);
}

/* Writes after all that the program has printed, and with none of that in between. */
static void write_to_stdout(open_file *file, const byte_buffer *buffer)
{
    flockfile(stdout);
    pthread_cleanup_push(unlock_stdout, NULL);
    fflush(stdout);
    write_bytes(file, buffer->bytes, buffer->used);
    pthread_cleanup_pop(1);
}

/* These two ignore the program's locale. */
static bool is_blank(int byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_digit(int byte)
{
    return byte >= '0' && byte <= '9';
}

/* Reads a decimal number and moves past it. False if there is none, or it needs over 32 bits. */
static bool take_number(const char **text, uint32_t *number)
{
    uint64_t value = 0;
    if (!is_digit(**text))
        return false;
    for (; is_digit(**text); ++*text)
        if ((value = value * 10 + (uint64_t)(**text - '0')) > UINT32_MAX)
            return false;
    *number = (uint32_t)value;
    return true;
}
