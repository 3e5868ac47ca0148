/* `freiaCommonIO.h`
 *
 * A `freia_dataio` owns nothing, so programs may copy one, set its `frameindex`, or never close it.
 * For files, each call makes a channel and frees it. A stream's channel is kept here, by its number. */

/* The list only grows, so finding a slot takes no lock. A program that uses only files has none. */
typedef struct channel_slot {
    struct channel_slot *next;
    uint32_t number;
    bool is_input;
    pthread_mutex_t lock;
    freia_rt_channel *kept;
} channel_slot;

static channel_slot *channel_slots;

typedef enum { OPEN, MOVE_FRAME, CLOSE } channel_action;

typedef struct {
    channel_action action;
    freia_dataio *io;
    freia_rt_image image;
    freia_status status;
} channel_call;

static channel_slot *find_slot(channel_slot *slot, const freia_dataio *io)
{
    while (slot && (slot->number != io->vidchan || slot->is_input != io->isinput))
        slot = slot->next;
    return slot;
}

/* NULL if memory has run out. */
static channel_slot *find_or_add_slot(const freia_dataio *io)
{
    channel_slot *fresh = malloc(sizeof *fresh), *found;
    if (!fresh)
        return NULL;
    *fresh = (channel_slot){NULL, io->vidchan, io->isinput, PTHREAD_MUTEX_INITIALIZER, NULL};
    while (!(found = find_slot(fresh->next = rt_load(&channel_slots), io)))
        if (rt_replace(&channel_slots, fresh->next, fresh))
            return fresh;
    free(fresh);
    return found;
}

/* Programs rarely look past a status being non-zero, so the cause goes to the standard error. The end
 * of the frames is how they leave their loop, so it has no message. */
static freia_status report_failure(freia_rt_channel *channel)
{
    if (!channel->report.status)
        return FREIA_TRANSMIT_ERROR;
    print_message(channel);
    return channel->report.status;
}

static freia_status report_no_memory(void)
{
    freia_rt_print_error(LINE_START "a channel is out of memory\n");
    return FREIA_TRANSMIT_ERROR;
}

static bool open_next_frame(freia_rt_channel *channel, freia_dataio *io)
{
    if (!freia_rt_channel_open_frame(channel, io->frameindex))
        return false;
    io->framewidth = channel->report.width;
    io->frameheight = channel->report.height;
    io->framebpp = 8 * channel->report.pixel_bytes;
    return true;
}

static void perform(freia_rt_channel *channel, channel_call *call)
{
    freia_dataio *io = call->io;
    bool has_worked = true;
    if (io->isinput)
        has_worked = open_next_frame(channel, io)
            && (call->action == OPEN || freia_rt_channel_read(channel, &call->image));
    else if (call->action == MOVE_FRAME)
        has_worked = freia_rt_channel_write(channel, io->frameindex, &call->image, io->framebpp == 16 ? 2 : 1);
    else if (channel->pattern.text)
        freia_rt_channel_open_output(channel);
    io->frameindex += has_worked && call->action == MOVE_FRAME;
    call->status = has_worked ? FREIA_OK : report_failure(channel);
}

/* Whether opening the file again would lose something. */
static bool is_worth_keeping(const freia_rt_channel *channel)
{
    if (channel->report.is_stream)
        return !channel->is_broken || channel->report.is_standard || channel->position;
    return channel->has_header && !channel->file.is_regular;
}

/* Whether a program that opens `fresh` goes on in the pipe that `kept` has open. */
static bool is_same_pipe(const freia_rt_channel *kept, const freia_rt_channel *fresh)
{
    const open_file *file = &kept->file;
    return file->descriptor >= 0 && !file->can_seek
        && (kept->report.is_standard || (!file->has_ended && !file->error && !kept->is_broken))
        && fresh->pattern.text && !strcmp(kept->pattern.text, fresh->pattern.text)
        && kept->format == fresh->format && kept->stated_width == fresh->stated_width
        && kept->stated_height == fresh->stated_height;
}

static void unlock_slot(void *slot)
{
    pthread_mutex_unlock(&((channel_slot *)slot)->lock);
}

/* A thread that is cancelled while it waits for a pipe may leave half a frame. */
static void abandon_slot(void *slot)
{
    freia_rt_channel *kept = ((channel_slot *)slot)->kept;
    if (kept && !kept->file.can_seek) {
        kept->is_broken = true;
        kept->file.error = ECANCELED;
    } else if (kept && kept->is_input) {
        lose_place(kept);
    }
    unlock_slot(slot);
}

/* With the slot's lock held. `fresh` is what OPEN has described. False if it has to make the call. */
static bool call_kept_channel(channel_slot *slot, channel_call *call, const freia_rt_channel *fresh)
{
    freia_rt_channel *kept = slot->kept;
    bool stays;
    if (!kept)
        return false;
    /* The standard streams outlive a close, with what is known of them. */
    stays = call->action == OPEN ? is_same_pipe(kept, fresh) : call->action != CLOSE || kept->report.is_standard;
    if (stays && call->action != CLOSE) {
        if (call->action == OPEN && kept->report.is_stream && kept->start < kept->position)
            kept->start = kept->position;
        perform(kept, call);
        if (kept->report.is_stream || is_worth_keeping(kept))
            return true;
    } else if (stays) {
        return true;
    }
    slot->kept = NULL;
    freia_rt_channel_free(kept);
    return stays;
}

static bool call_slot(channel_slot *slot, channel_call *call, const freia_rt_channel *fresh)
{
    /* The cleanup handler may be built on `setjmp`. */
    volatile bool is_done;
    pthread_mutex_lock(&slot->lock);
    pthread_cleanup_push(abandon_slot, slot);
    is_done = call_kept_channel(slot, call, fresh);
    pthread_cleanup_pop(0);
    unlock_slot(slot);
    return is_done;
}

/* Returns the channel that is left to be freed, or NULL. */
static freia_rt_channel *keep_channel(freia_rt_channel *channel, channel_call *call)
{
    channel_slot *slot = find_or_add_slot(call->io);
    if (!slot) {
        call->status = report_no_memory();
        return channel;
    }
    pthread_mutex_lock(&slot->lock);
    if (!slot->kept)
        slot->kept = channel, channel = NULL;
    unlock_slot(slot);
    return channel;
}

static freia_status call_channel(channel_call *call)
{
    const freia_dataio *io = call->io;
    channel_slot *slot = find_slot(rt_load(&channel_slots), io);
    freia_rt_channel *fresh;
    if ((call->action != OPEN && slot && call_slot(slot, call, NULL)) || call->action == CLOSE)
        return call->status;
    if (!(fresh = freia_rt_channel_new(io->isinput)))
        return report_no_memory();
    /* An output need lead nowhere until a frame is written. */
    if (!describe_channel(fresh, io->vidchan, io->isinput || call->action == MOVE_FRAME)) {
        call->status = report_failure(fresh);
    } else if (call->action != OPEN || !slot || !call_slot(slot, call, fresh)) {
        perform(fresh, call);
        if (is_worth_keeping(fresh))
            fresh = keep_channel(fresh, call);
    }
    freia_rt_channel_free(fresh);
    return call->status;
}

/* Every call makes sure that FREIA_STATS gets its file. */
static bool begin_call(const freia_dataio *io)
{
    freia_rt_count(FREIA_RT_LIBRARY_OPS, 0);
    return io != NULL;
}

static freia_status open_channel(freia_dataio *io, freia_dataio opened)
{
    channel_call call = {.action = OPEN, .io = io};
    if (!begin_call(io))
        return FREIA_NULL_PARAM;
    *io = opened;
    io->framecount = -1;
    return call_channel(&call);
}

static freia_status close_channel(freia_dataio *io)
{
    channel_call call = {.action = CLOSE, .io = io};
    return begin_call(io) ? call_channel(&call) : FREIA_NULL_PARAM;
}

static freia_status move_frame(const freia_data2d *im, freia_dataio *io, bool is_input)
{
    channel_call call = {.action = MOVE_FRAME, .io = io};
    char line[200];
    if (!begin_call(io) || !im || !im->row)
        return FREIA_NULL_PARAM;
    if (im->bpp != 8 && im->bpp != 16)
        return FREIA_INVALID_PARAM;
    if (!im->widthWa || !im->heightWa)
        return FREIA_SIZE_ERROR;
    if (io->isinput != is_input) {
        snprintf(line, sizeof line, LINE_START "channel %u is open for %s\n", io->vidchan,
            is_input ? "output, and cannot be read" : "input, and cannot be written");
        freia_rt_print_error(line);
        return FREIA_TRANSMIT_ERROR;
    }
    if (!is_input && (io->framewidth != im->widthWa || io->frameheight != im->heightWa)) {
        snprintf(line, sizeof line,
            LINE_START "output channel %u: the frame is %ux%u, but the image's working area is %ux%u\n",
            io->vidchan, io->framewidth, io->frameheight, im->widthWa, im->heightWa);
        freia_rt_print_error(line);
        return FREIA_SIZE_ERROR;
    }
    call.image = (freia_rt_image){.width = im->widthWa, .height = im->heightWa, .pixel_bytes = im->bpp / 8,
        .rows = (char *const *)im->row + im->yStartWa, .row_offset = (size_t)im->xStartWa * (im->bpp / 8)};
    return call_channel(&call);
}

RT_PRIVATE freia_status __freia_common_open_input(freia_dataio *io, uint32_t channel)
{
    return open_channel(io, (freia_dataio){.vidchan = channel, .isinput = true});
}

RT_PRIVATE freia_status __freia_common_open_output(freia_dataio *io, uint32_t channel, uint32_t width,
    uint32_t height, uint32_t bpp)
{
    return open_channel(io,
        (freia_dataio){.vidchan = channel, .framewidth = width, .frameheight = height, .framebpp = bpp});
}

RT_PRIVATE freia_status __freia_common_rx_image(freia_data2d *im, freia_dataio *io)
{
    return move_frame(im, io, true);
}

RT_PRIVATE freia_status __freia_common_tx_image(const freia_data2d *im, freia_dataio *io)
{
    return move_frame(im, io, false);
}

RT_PRIVATE freia_status __freia_common_close_input(freia_dataio *io)
{
    return close_channel(io);
}

RT_PRIVATE freia_status __freia_common_close_output(freia_dataio *io)
{
    return close_channel(io);
}
