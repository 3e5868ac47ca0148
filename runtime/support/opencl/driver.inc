/* The functions of OpenCL 1.2 that are used, and queues of commands. Every status is checked. */

/* Any OpenCL object. */
typedef void *rt_cl_object;

#define RT_CL_FUNCTIONS(F) \
    F(int32_t, clGetPlatformIDs, (uint32_t, rt_cl_object *, uint32_t *)) \
    F(int32_t, clGetDeviceIDs, (rt_cl_object, uint64_t, uint32_t, rt_cl_object *, uint32_t *)) \
    F(int32_t, clGetDeviceInfo, (rt_cl_object, uint32_t, size_t, void *, size_t *)) \
    F(rt_cl_object, clCreateContext, (const intptr_t *, uint32_t, const rt_cl_object *, void *, void *, int32_t *)) \
    F(rt_cl_object, clCreateCommandQueue, (rt_cl_object, rt_cl_object, uint64_t, int32_t *)) \
    F(rt_cl_object, clCreateProgramWithSource, (rt_cl_object, uint32_t, const char **, const size_t *, int32_t *)) \
    F(int32_t, clBuildProgram, (rt_cl_object, uint32_t, const rt_cl_object *, const char *, void *, void *)) \
    F(int32_t, clGetProgramBuildInfo, (rt_cl_object, rt_cl_object, uint32_t, size_t, void *, size_t *)) \
    F(rt_cl_object, clCreateKernel, (rt_cl_object, const char *, int32_t *)) \
    F(int32_t, clGetKernelWorkGroupInfo, (rt_cl_object, rt_cl_object, uint32_t, size_t, void *, size_t *)) \
    F(int32_t, clSetKernelArg, (rt_cl_object, uint32_t, size_t, const void *)) \
    F(rt_cl_object, clCreateBuffer, (rt_cl_object, uint64_t, size_t, void *, int32_t *)) \
    F(int32_t, clEnqueueNDRangeKernel, (rt_cl_object, rt_cl_object, uint32_t, const size_t *, const size_t *, \
        const size_t *, uint32_t, const rt_cl_object *, rt_cl_object *)) \
    F(void *, clEnqueueMapBuffer, (rt_cl_object, rt_cl_object, uint32_t, uint64_t, size_t, size_t, uint32_t, \
        const rt_cl_object *, rt_cl_object *, int32_t *)) \
    F(int32_t, clEnqueueUnmapMemObject, (rt_cl_object, rt_cl_object, void *, uint32_t, const rt_cl_object *, \
        rt_cl_object *)) \
    F(int32_t, clWaitForEvents, (uint32_t, const rt_cl_object *)) \
    F(int32_t, clReleaseEvent, (rt_cl_object)) \
    F(int32_t, clReleaseMemObject, (rt_cl_object)) \
    F(int32_t, clReleaseKernel, (rt_cl_object)) \
    F(int32_t, clReleaseProgram, (rt_cl_object)) \
    F(int32_t, clReleaseCommandQueue, (rt_cl_object)) \
    F(int32_t, clReleaseContext, (rt_cl_object))

#define RT_CL_FIELD(result, name, parameters) result(*name) parameters;
typedef struct {
    RT_CL_FUNCTIONS(RT_CL_FIELD)
} rt_cl_functions;

enum { RT_CL_FUNCTION_COUNT = sizeof(rt_cl_functions) / sizeof(void *) };

/* Filled once, while the device is opened. */
static union {
    rt_cl_functions call;
    void *addresses[RT_CL_FUNCTION_COUNT];
} rt_cl_api;

/* `lookup` is a helper's `dlopen` and `dlsym`. If the runtime called them, every static link would get a warning. */
static bool rt_cl_find_functions(void *(*lookup)(const char *library, const char *name))
{
#define RT_CL_NAME(result, name, parameters) #name,
    static const char *const names[] = {RT_CL_FUNCTIONS(RT_CL_NAME)};
    /* What the program has loaded already, as under Oclgrind; the installable loader; a driver that is
     * installed without one; and Apple's framework. */
    static const char *const libraries[] = {
        NULL, "libOpenCL.so.1", "libOpenCL.so", "/System/Library/Frameworks/OpenCL.framework/OpenCL"};
    size_t at, library;
    for (at = 0; at < RT_CL_FUNCTION_COUNT; at++) {
        for (library = 0; library < sizeof libraries / sizeof *libraries && !rt_cl_api.addresses[at]; library++)
            rt_cl_api.addresses[at] = lookup(libraries[library], names[at]);
        if (!rt_cl_api.addresses[at])
            return rt_cl_fall_back(RT_CL_FOR_GOOD, "no libOpenCL.so.1 with %s was found", names[at]);
    }
    return true;
}

static const char *rt_cl_meaning(int32_t status)
{
    switch (status) {
    case -2: return " (the device is not available)";
    case -4: return " (out of device memory)";
    case -5: return " (out of resources)";
    case -6: return " (out of host memory)";
    case -14: return " (a command failed on the device)";
    default: return "";
    }
}

static bool rt_cl_check(const char *function, int32_t status)
{
    return status == 0
        || rt_cl_fall_back(RT_CL_FOR_GOOD, "%s failed with status %d%s", function, (int)status, rt_cl_meaning(status));
}

/* Both give whether the call succeeded. The second is for a function that returns what it makes, and
 * takes a place for its status last. */
#define RT_CL_CALL(name, ...) rt_cl_check(#name, rt_cl_api.call.name(__VA_ARGS__))
#define RT_CL_MAKE(made, status, name, ...) \
    ((made) = rt_cl_api.call.name(__VA_ARGS__, &(status)), rt_cl_check(#name, status) || ((made) = NULL, false))

static bool rt_cl_lacks_memory(void)
{
    return rt_cl_fall_back(RT_CL_THIS_RUN, "the host is out of memory");
}

/* Bounds the memory that a long loop of launches takes. */
enum { RT_CL_MOST_PENDING = 256 };

/* Runs its commands in order. */
typedef struct {
    rt_cl_object object;
    /* The events of commands that are not known to have succeeded. */
    rt_cl_object pending[RT_CL_MOST_PENDING];
    uint32_t count;
} rt_cl_queue;

/* Fails if any command has, which `clFinish` would not tell. */
static bool rt_cl_wait(rt_cl_queue *queue)
{
    const bool succeeded = !queue->count || RT_CL_CALL(clWaitForEvents, queue->count, queue->pending);
    while (queue->count)
        rt_cl_api.call.clReleaseEvent(queue->pending[--queue->count]);
    return succeeded;
}

/* Follows a command that has left its event in the first free place. */
static bool rt_cl_note_command(rt_cl_queue *queue)
{
    return ++queue->count < RT_CL_MOST_PENDING || rt_cl_wait(queue);
}

/* Launches columns and rows of work-groups, of `items` each. */
static bool rt_cl_enqueue_kernel(rt_cl_queue *queue, rt_cl_object kernel, const size_t groups[2], size_t items)
{
    const size_t all[2] = {groups[0] * items, groups[1]}, group[2] = {items, 1};
    return RT_CL_CALL(clEnqueueNDRangeKernel, queue->object, kernel, 2, NULL, all, group, 0, NULL,
               &queue->pending[queue->count])
        && rt_cl_note_command(queue);
}

/* The first `bytes` of a buffer, once all commands have succeeded: to read, or else to replace. NULL on failure. */
static char *rt_cl_map(rt_cl_queue *queue, rt_cl_object buffer, size_t bytes, bool reads)
{
    enum { MAP_TO_READ = 1, MAP_TO_REPLACE = 4 };
    int32_t status = 0;
    void *start;
    return RT_CL_MAKE(start, status, clEnqueueMapBuffer, queue->object, buffer, 1,
               reads ? MAP_TO_READ : MAP_TO_REPLACE, 0, bytes, 0, NULL, NULL)
            && rt_cl_wait(queue)
        ? start
        : NULL;
}

static bool rt_cl_unmap(rt_cl_queue *queue, rt_cl_object buffer, void *start)
{
    return RT_CL_CALL(clEnqueueUnmapMemObject, queue->object, buffer, start, 0, NULL, &queue->pending[queue->count])
        && rt_cl_note_command(queue);
}
