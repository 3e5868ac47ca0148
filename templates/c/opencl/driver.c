/* The launches whose number is known only at run time. Each function returns false once the device
 * has failed. */

/* Frames of one size and depth. A launch reads `from` and writes `to`, then `to` and `spare` swap. */
typedef struct {
    freia_rt_cl *cl;
    const freia_rt_image *like;
    int32_t kernel, from, to, spare;
} fc_chain;

enum { FC_CENTRE = 0020, FC_ACROSS = 0050, FC_DOWN = 0202, FC_CROSS = 0272, FC_HEX = 01000 };

static FREIA_SPARE void fc_swap(int32_t *a, int32_t *b)
{
    int32_t kept = *a;
    *a = *b;
    *b = kept;
}

static FREIA_SPARE int64_t fc_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* A total's least key, and where that first is as `y << 32 | x`. */
static FREIA_SPARE int32_t fc_key(int64_t total)
{
    return (int32_t)(total >> 32);
}

static FREIA_SPARE uint64_t fc_place(int64_t total, const freia_rt_image *like)
{
    return (uint64_t)((uint32_t)total / like->width) << 32 | (uint32_t)total % like->width;
}

static FREIA_SPARE int32_t fc_float_of_key(int32_t key)
{
    return key < 0 ? key ^ INT32_MAX : key;
}

/* Each total holds two counts. */
static FREIA_SPARE void fc_read_histogram(int32_t counts[256], const int64_t *totals)
{
    int bin;
    for (bin = 0; bin < 256; bin++)
        counts[bin] = (int32_t)(totals[bin / 2] >> (bin % 2 ? 0 : 32) & INT32_MAX);
}

static FREIA_SPARE bool fc_send(freia_rt_cl *cl, int32_t frame, const void *table, size_t bytes)
{
    const freia_rt_image row = {.pixels = (char *)table, .width = (uint32_t)bytes, .height = 1, .pixel_bytes = 1};
    return freia_rt_cl_load(cl, frame, &row);
}

static FREIA_SPARE bool fc_stage(fc_chain *chain, int32_t element, int64_t stride, int64_t reach,
    bool nearest)
{
    const int32_t arguments[] = {chain->from, chain->to, element, (int32_t)stride, (int32_t)reach, nearest};
    chain->from = chain->to;
    fc_swap(&chain->to, &chain->spare);
    return freia_rt_cl_launch(chain->cl, chain->kernel, chain->like->width, chain->like->height,
        arguments, NULL);
}

/* A line to one side or both, growing about fivefold a launch. Along an axis, the window at the
 * edge stands for those beyond it; a one-sided window that starts outside the image is empty. */
static FREIA_SPARE bool fc_line(fc_chain *chain, int32_t sides, int64_t length)
{
    const bool both = (sides & (sides - 1)) != 0;
    int64_t done, reach;
    for (done = 0; sides && done < length; done += reach) {
        const int64_t span = both ? 2 * done + 1 : done + 1;
        reach = fc_min((both ? 2 : 4) * span, length - done);
        if (!fc_stage(chain, sides | FC_CENTRE, span, reach, both))
            return false;
    }
    return true;
}

static FREIA_SPARE bool fc_steps(fc_chain *chain, int32_t element, int64_t steps)
{
    const int64_t width = chain->like->width, height = chain->like->height;
    const int32_t row = (element & FC_ACROSS) | FC_CENTRE, diagonal = element & ~FC_CENTRE;
    const int64_t settled = 4 * (width + height), slope = fc_min(steps, fc_min(width, height));
    int64_t done, reach;
    if (!steps)
        return fc_stage(chain, FC_CENTRE, 1, 1, false);
    if (steps > 2 && element != FC_CENTRE) {
        if (element == ((element & 0002 ? row >> 3 : 0) | row | (element & 0200 ? row << 3 : 0)))
            return fc_line(chain, element & FC_DOWN, fc_min(steps, height))
                && fc_line(chain, element & FC_ACROSS, fc_min(steps, width));
        if (element & FC_CENTRE && (!(diagonal & ~0401) || !(diagonal & ~0104)))
            return fc_line(chain, diagonal & 0007, slope) && fc_line(chain, diagonal & 0700, slope);
    }
    /* Steps of any element end up repeating, with a period that divides 12. */
    if (steps > settled)
        steps = settled + (steps - settled) % 12;
    for (done = 0; done < steps; done += reach) {
        /* The four corners of a diamond grow any diamond that is no smaller. */
        reach = element == FC_CROSS && done ? fc_min(done, steps - done) : 1;
        if (!fc_stage(chain, element, reach, reach, element == FC_CROSS))
            return false;
    }
    return true;
}

static FREIA_SPARE bool fc_morph(freia_rt_cl *cl, int32_t kernel, const freia_rt_image *like,
    int32_t from, int32_t *to, int32_t *spare, int32_t element, uint32_t steps)
{
    fc_chain chain = {cl, like, kernel, from, *to, *spare};
    if (!fc_steps(&chain, element & (element & FC_HEX ? 01676 : 0777), steps))
        return false;
    *to = chain.spare, *spare = chain.to;
    return true;
}

/* `spare` is a frame like the marker, and `moved` two with a byte for each block. */
static FREIA_SPARE bool fc_reconstruct(freia_rt_cl *cl, int32_t kernel, const freia_rt_image *like,
    int32_t *marker, int32_t *spare, int32_t mask, int32_t *moved, int32_t element)
{
    int64_t moves = 1;
    uint32_t round;
    for (round = 0; moves; round++) {
        const int32_t arguments[] = {
            *marker, *spare, mask, moved[0], moved[1], (int32_t)like->height, element, !round};
        /* Asking makes the host wait, which costs more than a round in which nothing moves. */
        if (!freia_rt_cl_launch(cl, kernel, like->width, (like->height + 15) / 16, arguments,
                round % 4 == 3 ? &moves : NULL))
            return false;
        fc_swap(marker, spare);
        fc_swap(&moved[0], &moved[1]);
    }
    return true;
}
