/* One run of a routine on the device: the `freia_rt_cl_` functions of `freia_helper.h`. */

RT_PUBLIC freia_rt_cl *freia_rt_cl_begin(const freia_rt_cl_program *program, uint64_t pixels, freia_rt_cl_timer *timer)
{
    const rt_cl_built *built;
    freia_rt_cl *cl = NULL;
    rt_cl_caller saved;
    if (rt_load(&rt_cl_is_off))
        return NULL;
    if (!rt_cl_place(program, pixels, timer))
        return rt_cl_start_timer(timer), NULL;
    rt_cl_enter_driver(&saved);
    if (rt_cl_begin_run()) {
        if (rt_cl_has_device(program) && (built = rt_cl_get_program(program)) && (cl = rt_cl_take_workspace())) {
            cl->program = program, cl->built = built, cl->used_buffers = RT_CL_TOTALS + 1;
            cl->timer = timer, cl->launches = 0;
            cl->has_failed = !rt_cl_get_instances(cl);
        } else {
            rt_cl_end_run();
        }
    }
    rt_cl_leave_driver(&saved);
    if (!cl)
        timer->times = NULL;
    rt_cl_start_timer(timer);
    return cl;
}

/* Takes a step, unless one has failed. */
#define RT_CL_ATTEMPT(cl, step) \
    do { \
        rt_cl_caller saved; \
        if ((cl)->has_failed) \
            break; \
        rt_cl_enter_driver(&saved); \
        (cl)->has_failed = !(step); \
        rt_cl_leave_driver(&saved); \
    } while (0)

/* Where a frame's last row ends in its buffer. */
static size_t rt_cl_frame_end(rt_cl_layout layout)
{
    return RT_CL_MARGIN + layout.pitch * layout.rows;
}

static bool rt_cl_add_frame(freia_rt_cl *cl, uint32_t width, uint32_t height, uint32_t pixel_bytes)
{
    /* Kernels count pixels, and go some way past a frame, in 32-bit integers. */
    enum { MOST_PIXELS = 1 << 28 };
    const uint64_t padded = ((uint64_t)width + RT_CL_LANES - 1) / RT_CL_LANES * RT_CL_LANES;
    const uint64_t bytes = padded * height * pixel_bytes + 2 * RT_CL_MARGIN;
    const rt_cl_layout layout = {(size_t)width * pixel_bytes, (size_t)padded * pixel_bytes, height};
    if (padded * height > MOST_PIXELS || bytes > rt_cl_device.buffer_bytes || bytes != (size_t)bytes)
        return rt_cl_fall_back(RT_CL_THIS_RUN, "an image of %lux%lu is too large for \"%s\"", (unsigned long)width,
            (unsigned long)height, rt_cl_device.name);
    if (!rt_cl_reserve(cl, cl->used_buffers, (size_t)bytes))
        return false;
    cl->buffers[cl->used_buffers].layout = layout;
    cl->buffers[cl->used_buffers++].is_stored = false;
    return true;
}

RT_PUBLIC int32_t freia_rt_cl_frame(freia_rt_cl *cl, uint32_t width, uint32_t height, uint32_t pixel_bytes)
{
    const size_t number = cl->used_buffers;
    RT_CL_ATTEMPT(cl, rt_cl_add_frame(cl, width, height, pixel_bytes));
    return (int32_t)number;
}

static bool rt_cl_load_frame(freia_rt_cl *cl, const rt_cl_buffer *buffer, const freia_rt_image *image)
{
    char *mapped = rt_cl_map(&cl->queue, buffer->object, rt_cl_frame_end(buffer->layout), false);
    if (!mapped)
        return false;
    rt_cl_copy_rows(image, mapped, buffer->layout, false);
    return rt_cl_unmap(&cl->queue, buffer->object, mapped);
}

RT_PUBLIC bool freia_rt_cl_load(freia_rt_cl *cl, int32_t frame, const freia_rt_image *image)
{
    RT_CL_ATTEMPT(cl, rt_cl_load_frame(cl, &cl->buffers[frame], image));
    return !cl->has_failed;
}

typedef struct {
    freia_rt_cl *cl;
    const freia_rt_cl_kernel *kernel;
    rt_cl_instance *instance;
    const int32_t *arguments;
    uint32_t size[2];
    size_t groups[2];
} rt_cl_launch_job;

static bool rt_cl_start_kernel(const rt_cl_launch_job *job)
{
    const rt_cl_object kernel = job->instance->object;
    const rt_cl_buffer *buffers = job->cl->buffers;
    const uint32_t frames = job->kernel->frames;
    uint32_t at;
    bool is_set = RT_CL_CALL(clSetKernelArg, kernel, 0, sizeof *job->size, &job->size[0])
        && RT_CL_CALL(clSetKernelArg, kernel, 1, sizeof *job->size, &job->size[1])
        && RT_CL_CALL(clSetKernelArg, kernel, 2, sizeof(rt_cl_object), &buffers[RT_CL_TOTALS].object);
    for (at = 0; is_set && at < frames + job->kernel->scalars; at++)
        is_set = at < frames
            ? RT_CL_CALL(clSetKernelArg, kernel, 3 + at, sizeof(rt_cl_object), &buffers[job->arguments[at]].object)
            : RT_CL_CALL(clSetKernelArg, kernel, 3 + at, sizeof *job->arguments, &job->arguments[at]);
    if (!is_set || !rt_cl_enqueue_kernel(&job->cl->queue, kernel, job->groups, job->instance->items))
        return false;
    freia_rt_count(FREIA_RT_DEVICE_PASSES, 1);
    return true;
}

static bool rt_cl_finish_kernel(void *job)
{
    return rt_cl_start_kernel(job) && rt_cl_wait(&((rt_cl_launch_job *)job)->cl->queue);
}

/* A driver may compile a kernel again for each size, on a thread of its own. */
static bool rt_cl_start_or_set_up_kernel(rt_cl_launch_job *job)
{
    rt_cl_instance *instance = job->instance;
    size_t(*grids)[2], at;
    for (at = 0; at < instance->grid_count; at++)
        if (memcmp(instance->grids[at], job->groups, sizeof job->groups) == 0)
            return rt_cl_start_kernel(job);
    if (!(grids = realloc(instance->grids, (at + 1) * sizeof *grids)))
        return rt_cl_lacks_memory();
    memcpy(grids[at], job->groups, sizeof job->groups);
    instance->grids = grids, instance->grid_count++;
    if (!rt_cl_set_up(rt_cl_finish_kernel, job))
        return false;
    if (at == 0)
        rt_cl_precede_exit_handlers();
    /* Compiling is paid for once, and says nothing of later runs. */
    rt_cl_start_timer(job->cl->timer);
    return true;
}

/* Each group has left each total as two words, the high one first. Sums are added, and of keys the least is kept. */
static void rt_cl_combine(const freia_rt_cl_kernel *kernel, const uint32_t *words, size_t groups, int64_t *totals)
{
    const uint32_t count = kernel->sums + kernel->keys;
    uint32_t slot;
    for (slot = 0; slot < count; slot++)
        totals[slot] = slot < kernel->sums ? 0 : INT64_MAX;
    for (; groups; groups--)
        for (slot = 0; slot < count; slot++, words += 2) {
            const int64_t own = (int64_t)((uint64_t)words[0] << 32 | words[1]);
            totals[slot] = slot < kernel->sums ? totals[slot] + own : own < totals[slot] ? own : totals[slot];
        }
}

static bool rt_cl_launch_kernel(freia_rt_cl *cl, int32_t number, uint32_t width, uint32_t height,
    const int32_t *arguments, int64_t *totals)
{
    const rt_cl_tile tile = cl->built->tiles[number];
    rt_cl_launch_job job = {cl, &cl->program->kernels[number], &cl->instances->kernels[number], arguments,
        {width, height}, {(width + tile.width - 1) / tile.width, (height + tile.height - 1) / tile.height}};
    const size_t groups = job.groups[0] * job.groups[1];
    const size_t bytes = groups * (job.kernel->sums + job.kernel->keys) * sizeof *totals;
    const bool is_tested = rt_cl_device.cuts_loops;
    void *mapped;
    if (!rt_cl_reserve(cl, RT_CL_TOTALS, bytes + (is_tested ? sizeof *totals : 0))
        || (is_tested && !rt_cl_clear_loop_test(&cl->queue, cl->buffers[RT_CL_TOTALS].object, bytes))
        || !rt_cl_start_or_set_up_kernel(&job)
        || (is_tested && !rt_cl_passed_loop_test(&cl->queue, cl->buffers[RT_CL_TOTALS].object, bytes)))
        return false;
    if (!totals)
        return true;
    if (!(mapped = rt_cl_map(&cl->queue, cl->buffers[RT_CL_TOTALS].object, bytes, true)))
        return false;
    rt_cl_combine(job.kernel, mapped, groups, totals);
    return rt_cl_unmap(&cl->queue, cl->buffers[RT_CL_TOTALS].object, mapped);
}

RT_PUBLIC bool freia_rt_cl_launch(freia_rt_cl *cl, int32_t kernel, uint32_t width, uint32_t height,
    const int32_t *arguments, int64_t *totals)
{
    if (!cl->has_failed && rt_cl_is_losing(cl->timer, ++cl->launches, cl->program->count))
        cl->has_failed = true;
    RT_CL_ATTEMPT(cl, rt_cl_launch_kernel(cl, kernel, width, height, arguments, totals));
    return !cl->has_failed;
}

RT_PUBLIC void freia_rt_cl_store(freia_rt_cl *cl, int32_t frame, const freia_rt_image *image)
{
    if (!cl->has_failed)
        cl->buffers[frame].output = *image, cl->buffers[frame].is_stored = true;
}

/* Every output is mapped before the first is stored, so that a failure leaves them all alone. */
static bool rt_cl_store_outputs(freia_rt_cl *cl)
{
    rt_cl_buffer *const end = cl->buffers + cl->used_buffers, *it;
    for (it = cl->buffers; it < end; it++)
        if (it->is_stored && !(it->mapped = rt_cl_map(&cl->queue, it->object, rt_cl_frame_end(it->layout), true)))
            return false;
    for (it = cl->buffers; it < end; it++)
        if (it->is_stored)
            rt_cl_copy_rows(&it->output, it->mapped, it->layout, true);
    /* The images are stored now, whatever becomes of the device. */
    for (it = cl->buffers; it < end; it++)
        if (it->is_stored && !rt_cl_unmap(&cl->queue, it->object, it->mapped))
            break;
    return true;
}

RT_PUBLIC bool freia_rt_cl_end(freia_rt_cl *cl)
{
    rt_cl_caller saved;
    bool stored;
    rt_cl_enter_driver(&saved);
    stored = !cl->has_failed && rt_cl_store_outputs(cl);
    /* A driver may crash if the process exits while it has commands to run. */
    rt_cl_wait(&cl->queue);
    rt_cl_time_device(cl->timer, stored);
    rt_cl_give_back_workspace(cl);
    rt_cl_end_run();
    rt_cl_leave_driver(&saved);
    return stored;
}
