/* The queue, buffers and kernels that a run leaves for the next. Each run has its own, so routines may run
 * on several threads at once. */

/* A kernel with its arguments, which only one thread may set. */
typedef struct {
    rt_cl_object object;
    size_t items;
    /* The columns and rows of groups that it has been launched with. */
    size_t (*grids)[2], grid_count;
} rt_cl_instance;

/* All the kernels of one program. */
typedef struct rt_cl_instances {
    struct rt_cl_instances *next;
    const rt_cl_built *built;
    uint32_t count;
    rt_cl_instance kernels[];
} rt_cl_instances;

/* A buffer, which only grows, and the frame that it holds in the present run. */
typedef struct {
    rt_cl_object object;
    size_t bytes;
    rt_cl_layout layout;
    /* The image that it is stored to at the end, if `is_stored`, and where it is mapped for that. */
    bool is_stored;
    freia_rt_image output;
    char *mapped;
} rt_cl_buffer;

/* The first buffer is for the totals of a launch. */
enum { RT_CL_TOTALS };

struct freia_rt_cl {
    /* Among the idle ones. */
    freia_rt_cl *next;
    rt_cl_queue queue;
    rt_cl_buffer *buffers;
    size_t buffer_count;
    rt_cl_instances *all_instances;

    /* The rest is about the present run. */
    const freia_rt_cl_program *program;
    const rt_cl_built *built;
    rt_cl_instances *instances;
    freia_rt_cl_timer *timer;
    size_t used_buffers, launches;
    /* A run that gives up, to be faster on the host, has failed too. */
    bool has_failed;
};

static freia_rt_cl *rt_cl_idle_workspaces;

/* Makes a buffer hold at least `bytes`. Its number is at most one more than the last's. */
static bool rt_cl_reserve(freia_rt_cl *cl, size_t number, size_t bytes)
{
    /* With the second, the buffer is in memory that the host maps without a copy. */
    enum { FOR_READ_AND_WRITE = 1, IN_HOST_MEMORY = 1 << 4 };
    const uint64_t flags = FOR_READ_AND_WRITE | (rt_cl_device.shares_memory ? IN_HOST_MEMORY : 0);
    rt_cl_buffer *buffer;
    int32_t status = 0;
    if (number == cl->buffer_count) {
        if (!(buffer = realloc(cl->buffers, (number + 1) * sizeof *buffer)))
            return rt_cl_lacks_memory();
        cl->buffers = buffer;
        memset(&buffer[cl->buffer_count++], 0, sizeof *buffer);
    }
    buffer = &cl->buffers[number];
    if (buffer->object && buffer->bytes >= bytes)
        return true;
    /* Commands in flight hold their own references. */
    if (buffer->object)
        rt_cl_api.call.clReleaseMemObject(buffer->object);
    buffer->bytes = bytes;
    return RT_CL_MAKE(buffer->object, status, clCreateBuffer, rt_cl_context, flags, bytes, NULL);
}

static void rt_cl_release_instances(rt_cl_instances *instances)
{
    uint32_t at;
    for (at = 0; at < instances->count; at++) {
        if (instances->kernels[at].object)
            rt_cl_api.call.clReleaseKernel(instances->kernels[at].object);
        free(instances->kernels[at].grids);
    }
    free(instances);
}

static void rt_cl_release_workspace(freia_rt_cl *cl)
{
    rt_cl_instances *instances;
    size_t at;
    if (cl->queue.object)
        rt_cl_api.call.clReleaseCommandQueue(cl->queue.object);
    for (at = 0; at < cl->buffer_count; at++)
        if (cl->buffers[at].object)
            rt_cl_api.call.clReleaseMemObject(cl->buffers[at].object);
    while ((instances = cl->all_instances))
        cl->all_instances = instances->next, rt_cl_release_instances(instances);
    free(cl->buffers);
    free(cl);
}

static bool rt_cl_make_queue(void *workspace)
{
    freia_rt_cl *cl = workspace;
    int32_t status = 0;
    return RT_CL_MAKE(cl->queue.object, status, clCreateCommandQueue, rt_cl_context, rt_cl_device.id, 0)
        && rt_cl_reserve(cl, RT_CL_TOTALS, RT_CL_MARGIN);
}

static freia_rt_cl *rt_cl_take_workspace(void)
{
    freia_rt_cl *cl;
    pthread_mutex_lock(&rt_cl_device_lock);
    if ((cl = rt_cl_idle_workspaces))
        rt_cl_idle_workspaces = cl->next;
    pthread_mutex_unlock(&rt_cl_device_lock);
    if (cl)
        return cl;
    if (!(cl = calloc(1, sizeof *cl)))
        return rt_cl_lacks_memory(), NULL;
    if (rt_cl_set_up(rt_cl_make_queue, cl))
        return cl;
    rt_cl_release_workspace(cl);
    return NULL;
}

static void rt_cl_give_back_workspace(freia_rt_cl *cl)
{
    if (rt_load(&rt_cl_is_off)) {
        rt_cl_release_workspace(cl);
        return;
    }
    pthread_mutex_lock(&rt_cl_device_lock);
    cl->next = rt_cl_idle_workspaces;
    rt_cl_idle_workspaces = cl;
    pthread_mutex_unlock(&rt_cl_device_lock);
}

static bool rt_cl_make_instance(rt_cl_instance *instance, const rt_cl_built *built, uint32_t number)
{
    enum { KEY_GROUP_SIZE = 0x11b0 };
    /* A size of work-group that embedded GPUs run well with 16-lane vectors in their registers. */
    enum { GPU_ITEMS = 128 };
    const rt_cl_object device = rt_cl_device.id;
    const uint32_t vectors = built->tiles[number].width * built->tiles[number].height / RT_CL_LANES;
    int32_t status = 0;
    size_t items = 0;
    char name[16];
    snprintf(name, sizeof name, RT_CL_KERNEL_NAME, (unsigned)number);
    if (!RT_CL_MAKE(instance->object, status, clCreateKernel, built->object, name)
        || !RT_CL_CALL(clGetKernelWorkGroupInfo, instance->object, device, KEY_GROUP_SIZE, sizeof items, &items, NULL))
        return false;
    items = items < GPU_ITEMS ? items : GPU_ITEMS;
    items = items < vectors ? items : vectors;
    items = items < rt_cl_device.group_items ? items : (size_t)rt_cl_device.group_items;
    instance->items = items && !rt_cl_works_alone(&rt_cl_device) ? items : 1;
    return true;
}

static bool rt_cl_make_instances(void *workspace)
{
    freia_rt_cl *cl = workspace;
    rt_cl_instances *made = calloc(1, sizeof *made + cl->program->count * sizeof *made->kernels);
    uint32_t at;
    if (!made)
        return rt_cl_lacks_memory();
    made->next = cl->all_instances, made->built = cl->built, made->count = cl->program->count;
    for (at = 0; at < made->count; at++)
        if (!rt_cl_make_instance(&made->kernels[at], cl->built, at))
            return rt_cl_release_instances(made), false;
    cl->instances = cl->all_instances = made;
    return true;
}

/* Finds or makes the kernels of the present run. */
static bool rt_cl_get_instances(freia_rt_cl *cl)
{
    for (cl->instances = cl->all_instances; cl->instances && cl->instances->built != cl->built;)
        cl->instances = cl->instances->next;
    return cl->instances || rt_cl_set_up(rt_cl_make_instances, cl);
}

/* Releases the device and all that is kept for it. */
static void rt_cl_close_device(void)
{
    freia_rt_cl *cl;
    if (pthread_mutex_trylock(&rt_cl_device_lock) != 0)
        return;
    while ((cl = rt_cl_idle_workspaces))
        rt_cl_idle_workspaces = cl->next, rt_cl_release_workspace(cl);
    rt_cl_release_programs();
    if (rt_cl_context)
        rt_cl_api.call.clReleaseContext(rt_cl_context);
    pthread_mutex_unlock(&rt_cl_device_lock);
}
