/* A routine's kernels, built once for the device. */

/* Bytes before and after a frame's rows, so that a vector may straddle their ends. */
enum { RT_CL_MARGIN = 128 };

/* No name starts another, or Oclgrind would count the local memory of both for the shorter. */
#define RT_CL_KERNEL_NAME "k%u_"

typedef struct rt_cl_built {
    struct rt_cl_built *next;
    size_t key;
    /* Held while it is built, so that other threads wait only if they need the same program. */
    pthread_mutex_t lock;
    bool is_tried;
    /* NULL if it cannot be built. */
    rt_cl_object object;
    rt_cl_tile tiles[];
} rt_cl_built;

static rt_cl_built *rt_cl_programs;

/* FNV-1a. */
static uint64_t rt_cl_hash(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3u;
    while (*text++);
    return hash;
}

/* A hash of the kernels. Their address would not do: a plug-in that is loaded later may have other kernels there. */
static size_t rt_cl_key(const freia_rt_cl_program *program)
{
    if (!rt_load(program->key)) {
        uint64_t hash = rt_cl_hash(0xcbf29ce484222325u, program->common);
        uint32_t at;
        for (at = 0; at < program->count; at++)
            hash = rt_cl_hash(hash, program->kernels[at].source);
        rt_store(program->key, (size_t)(hash ^ hash >> 32));
    }
    return rt_load(program->key);
}

static bool rt_cl_lacks(const char *what)
{
    return rt_cl_fall_back(RT_CL_THIS_RUN, "\"%s\" has %s", rt_cl_device.name, what);
}

/* Chooses tiles for `room` bytes of local memory, if the device can run the program at all. */
static bool rt_cl_fit(const freia_rt_cl_program *program, rt_cl_tile *tiles, uint64_t room)
{
    rt_cl_device_info device = rt_cl_device;
    uint32_t at;
    device.local_bytes = room;
    if (program->floats & ~rt_cl_device.floats)
        return rt_cl_lacks("no exact floating point for a kernel");
    for (at = 0; at < program->count; at++) {
        const freia_rt_cl_kernel *kernel = &program->kernels[at];
        if (8 * (2 + kernel->frames) + 4 * kernel->scalars > rt_cl_device.parameter_bytes)
            return rt_cl_lacks("too little room for arguments for a kernel");
        if (!(tiles[at] = rt_cl_choose_tile(kernel, &device)).width)
            return rt_cl_lacks("too little local memory for a kernel");
    }
    return true;
}

/* The caller frees it. */
static char *rt_cl_source(const freia_rt_cl_program *program, const rt_cl_tile *tiles)
{
    enum { HEAD_BYTES = 128 + sizeof RT_CL_LOOP_TEST };
    size_t room = HEAD_BYTES + strlen(program->common), used;
    char *source;
    uint32_t at;
    for (at = 0; at < program->count; at++)
        room += HEAD_BYTES + strlen(program->kernels[at].source);
    if (!(source = malloc(room)))
        return NULL;
    used = (size_t)snprintf(source, room, "%s#define MARGIN %d\n%s",
        rt_cl_works_alone(&rt_cl_device) ? "#define ALONE\n" : "", RT_CL_MARGIN, program->common);
    for (at = 0; at < program->count; at++) {
        const freia_rt_cl_kernel *kernel = &program->kernels[at];
        used += (size_t)snprintf(source + used, room - used,
            "#undef TILE_SIZE\n#define TILE_SIZE TW = %u, TH = %u\n__kernel void " RT_CL_KERNEL_NAME "%s",
            (unsigned)tiles[at].width, (unsigned)tiles[at].height, (unsigned)at, kernel->source);
        if (rt_cl_device.cuts_loops) {
            used = (size_t)(strrchr(source, '}') - source);
            used += (size_t)snprintf(source + used, room - used, RT_CL_LOOP_TEST, (unsigned)(kernel->sums + kernel->keys));
        }
    }
    return source;
}

/* Reports the first line of the log that has an error. */
static void rt_cl_report_build(rt_cl_object program, int32_t status)
{
    enum { KEY_BUILD_LOG = 0x1183 };
    char *log = NULL, *error = NULL;
    size_t bytes = 0;
    if (rt_cl_api.call.clGetProgramBuildInfo(program, rt_cl_device.id, KEY_BUILD_LOG, 0, NULL, &bytes) == 0
        && (log = calloc(bytes + 1, 1))
        && rt_cl_api.call.clGetProgramBuildInfo(program, rt_cl_device.id, KEY_BUILD_LOG, bytes, log, NULL) == 0
        && (error = strstr(log, "error"))) {
        error[strcspn(error, "\r\n")] = '\0';
        while (error > log && error[-1] != '\n')
            error--;
    }
    rt_cl_fall_back(RT_CL_THIS_RUN, "clBuildProgram failed with status %d%s (%s)", (int)status, rt_cl_meaning(status),
        error ? error : "no error in its log");
    free(log);
}

typedef struct {
    const freia_rt_cl_program *program;
    rt_cl_built *built;
} rt_cl_building;

/* Builds the program for the tiles that have been chosen. */
static bool rt_cl_compile(const freia_rt_cl_program *program, rt_cl_built *built)
{
    /* Without `-w`, some drivers count their warnings on the program's standard error. */
    const char *options = program->floats & FREIA_RT_CL_EXACT_SQRT
        ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
        : "-cl-std=CL1.2 -w";
    int32_t status = 0;
    const char *text;
    char *source;
    if (!(text = source = rt_cl_source(program, built->tiles)))
        return rt_cl_lacks_memory();
    if (RT_CL_MAKE(built->object, status, clCreateProgramWithSource, rt_cl_context, 1, &text, NULL)
        && (status = rt_cl_api.call.clBuildProgram(built->object, 1, &rt_cl_device.id, options, NULL, NULL)) != 0)
        rt_cl_report_build(built->object, status);
    free(source);
    return built->object && status == 0;
}

/* A driver may need more local memory than a kernel declares: Rusticl counts each array twice. For each
 * kernel that does not fit, this lowers `room` in proportion. False if the driver does not answer. */
static bool rt_cl_check_local_memory(const freia_rt_cl_program *program, const rt_cl_built *built, uint64_t *room)
{
    enum { KEY_LOCAL_SIZE = 0x11b2 };
    uint32_t at;
    for (at = 0; at < program->count; at++) {
        uint64_t needed = 0, share;
        rt_cl_object kernel;
        int32_t status = 0;
        char name[16];
        bool answers;
        snprintf(name, sizeof name, RT_CL_KERNEL_NAME, (unsigned)at);
        if (!RT_CL_MAKE(kernel, status, clCreateKernel, built->object, name))
            return false;
        answers = RT_CL_CALL(clGetKernelWorkGroupInfo, kernel, rt_cl_device.id, KEY_LOCAL_SIZE, sizeof needed, &needed, NULL);
        rt_cl_api.call.clReleaseKernel(kernel);
        if (!answers)
            return false;
        if (needed <= rt_cl_device.local_bytes)
            continue;
        share = rt_cl_local_bytes(&program->kernels[at], built->tiles[at]) * rt_cl_device.local_bytes / needed;
        *room = share < *room ? share : *room;
    }
    return true;
}

static bool rt_cl_build(void *context)
{
    /* What has served before, so that only the first program is built twice. */
    static size_t usual_room;
    const freia_rt_cl_program *program = ((rt_cl_building *)context)->program;
    rt_cl_built *built = ((rt_cl_building *)context)->built;
    uint64_t room = rt_load(&usual_room) ? rt_load(&usual_room) : rt_cl_device.local_bytes, tried;
    bool is_built = true;
    /* Each round has less room than the last one's tiles took, so they end. */
    while (is_built && rt_cl_fit(program, built->tiles, tried = room)) {
        is_built = rt_cl_compile(program, built) && rt_cl_check_local_memory(program, built, &room);
        if (is_built && room == tried)
            return rt_store(&usual_room, (size_t)room), true;
        if (built->object)
            rt_cl_api.call.clReleaseProgram(built->object);
        built->object = NULL;
    }
    return false;
}

/* NULL if the program cannot be built, which is tried only once. */
static const rt_cl_built *rt_cl_get_program(const freia_rt_cl_program *program)
{
    const size_t key = rt_cl_key(program);
    rt_cl_built *built;
    pthread_mutex_lock(&rt_cl_device_lock);
    for (built = rt_cl_programs; built && built->key != key;)
        built = built->next;
    if (!built && (built = calloc(1, sizeof *built + program->count * sizeof *built->tiles))) {
        pthread_mutex_init(&built->lock, NULL);
        built->key = key, built->next = rt_cl_programs;
        rt_cl_programs = built;
    }
    pthread_mutex_unlock(&rt_cl_device_lock);
    if (!built)
        return rt_cl_lacks_memory(), NULL;
    pthread_mutex_lock(&built->lock);
    if (!built->is_tried) {
        rt_cl_set_up(rt_cl_build, &(rt_cl_building){program, built});
        rt_cl_precede_exit_handlers();
        built->is_tried = true;
    }
    pthread_mutex_unlock(&built->lock);
    return built->object ? built : NULL;
}

static void rt_cl_release_programs(void)
{
    rt_cl_built *built;
    while ((built = rt_cl_programs)) {
        rt_cl_programs = built->next;
        if (built->object)
            rt_cl_api.call.clReleaseProgram(built->object);
        pthread_mutex_destroy(&built->lock);
        free(built);
    }
}
