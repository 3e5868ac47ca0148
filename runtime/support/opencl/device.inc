/* The one device that a process uses: how it is chosen, and what it can do. */

enum { RT_CL_CPU = 1 << 1, RT_CL_GPU = 1 << 2, RT_CL_ACCELERATOR = 1 << 3 };

/* What a device reports. */
typedef struct {
    rt_cl_object platform, id;
    char name[RT_CL_TEXT_BYTES];
    uint64_t kinds, local_bytes, buffer_bytes, parameter_bytes, group_items, floats;
    bool shares_memory;
    /* See `short_loops.inc`. */
    bool cuts_loops;
    /* Why no kernel can run on it, or NULL. */
    const char *lack;
} rt_cl_device_info;

/* Set once, under the lock. A run may read them without it. */
static rt_cl_device_info rt_cl_device;
static rt_cl_object rt_cl_context;
/* It also guards the lists of programs and of idle workspaces. */
static pthread_mutex_t rt_cl_device_lock = PTHREAD_MUTEX_INITIALIZER;

static bool rt_cl_is_processor(const rt_cl_device_info *device)
{
    return (device->kinds & (RT_CL_CPU | RT_CL_GPU | RT_CL_ACCELERATOR)) == RT_CL_CPU;
}

/* Whether a group is one work-item, which walks a large tile. */
static bool rt_cl_works_alone(const rt_cl_device_info *device)
{
    return rt_cl_is_processor(device) && !device->cuts_loops;
}

/* One answer of `clGetDeviceInfo`. */
typedef union {
    uint32_t narrow;
    uint64_t wide;
    size_t sizes[1];
    char text[RT_CL_TEXT_BYTES];
} rt_cl_answer;

/* Returns the answer as a number. If there is none, it clears `answers` and returns 0. */
static uint64_t rt_cl_ask(rt_cl_object device, uint32_t key, rt_cl_answer *answer, bool *answers)
{
    size_t bytes = 0;
    memset(answer, 0, sizeof *answer);
    if (rt_cl_api.call.clGetDeviceInfo(device, key, sizeof *answer - 1, answer, &bytes) != 0)
        return *answers = false;
    return bytes == sizeof answer->narrow ? answer->narrow : answer->wide;
}

/* False if the device does not answer. */
static bool rt_cl_describe(rt_cl_device_info *device)
{
    enum {
        KEY_TYPE = 0x1000, KEY_GROUP_SIZE = 0x1004, KEY_ITEM_SIZES = 0x1005, KEY_ALLOC_SIZE = 0x1010,
        KEY_PARAMETER_SIZE = 0x1017, KEY_BASE_ALIGN = 0x1019, KEY_FP_CONFIG = 0x101b, KEY_LOCAL_SIZE = 0x1023,
        KEY_LITTLE_ENDIAN = 0x1026, KEY_AVAILABLE = 0x1027, KEY_COMPILER = 0x1028, KEY_NAME = 0x102b,
        KEY_UNIFIED_MEMORY = 0x1035, KEY_C_VERSION = 0x103d
    };
    /* The widest vector in memory, of sixteen 32-bit pixels. */
    enum { VECTOR_BITS = 512 };
    const uint16_t one = 1;
    const rt_cl_object id = device->id;
    rt_cl_answer answer;
    bool answers = true, ignored;
    rt_cl_ask(id, KEY_NAME, &answer, &answers);
    rt_cl_copy_trimmed(device->name, answer.text);
    device->cuts_loops = strstr(device->name, "llvmpipe") != NULL;
    device->kinds = rt_cl_ask(id, KEY_TYPE, &answer, &answers);
    device->local_bytes = rt_cl_ask(id, KEY_LOCAL_SIZE, &answer, &answers);
    device->buffer_bytes = rt_cl_ask(id, KEY_ALLOC_SIZE, &answer, &answers);
    device->parameter_bytes = rt_cl_ask(id, KEY_PARAMETER_SIZE, &answer, &answers);
    device->floats = rt_cl_ask(id, KEY_FP_CONFIG, &answer, &ignored);
    /* OpenCL 2.0 deprecates this question. */
    device->shares_memory = rt_cl_ask(id, KEY_UNIFIED_MEMORY, &answer, &ignored) != 0;
    device->group_items = rt_cl_ask(id, KEY_GROUP_SIZE, &answer, &answers);
    rt_cl_ask(id, KEY_ITEM_SIZES, &answer, &answers);
    if (answer.sizes[0] < device->group_items)
        device->group_items = answer.sizes[0];

    device->lack = NULL;
    if (!rt_cl_ask(id, KEY_AVAILABLE, &answer, &answers))
        device->lack = "is not available";
    else if (!rt_cl_ask(id, KEY_COMPILER, &answer, &answers))
        device->lack = "has no compiler";
    else if (rt_cl_ask(id, KEY_C_VERSION, &answer, &answers), strcmp(answer.text, "OpenCL C 1.2") < 0)
        device->lack = "has no OpenCL C 1.2";
    else if (!rt_cl_ask(id, KEY_LITTLE_ENDIAN, &answer, &answers) != !*(const char *)&one)
        device->lack = "has another byte order";
    else if (rt_cl_ask(id, KEY_BASE_ALIGN, &answer, &answers) < VECTOR_BITS)
        device->lack = "does not align its buffers";
    return answers;
}

/* Lists the devices of every platform that answers, and returns their number. The caller frees the list. */
static size_t rt_cl_list_devices(rt_cl_device_info **list)
{
    enum { MOST = 64 };
    const uint64_t any_kind = 0xffffffff;
    rt_cl_object platforms[MOST], ids[MOST];
    uint32_t platform_count = 0, id_count, platform, at;
    rt_cl_device_info *grown;
    size_t count = 0;
    if (rt_cl_api.call.clGetPlatformIDs(MOST, platforms, &platform_count) != 0)
        return 0;
    for (platform = 0; platform < platform_count && platform < MOST; platform++) {
        if (rt_cl_api.call.clGetDeviceIDs(platforms[platform], any_kind, MOST, ids, &id_count) != 0)
            continue;
        for (at = 0; at < id_count && at < MOST && (grown = realloc(*list, (count + 1) * sizeof *grown)); at++) {
            *list = grown;
            grown[count].platform = platforms[platform], grown[count].id = ids[at];
            count += rt_cl_describe(&grown[count]);
        }
    }
    return count;
}

static bool rt_cl_is_wanted(const rt_cl_device_info *device, size_t number, const char *wanted)
{
    const char *rest = device->name;
    if (rt_cl_is_word(wanted, "cpu"))
        return device->kinds & RT_CL_CPU;
    if (rt_cl_is_word(wanted, "gpu"))
        return device->kinds & RT_CL_GPU;
    if (rt_cl_is_word(wanted, "accelerator"))
        return device->kinds & RT_CL_ACCELERATOR;
    /* A longer number is part of a name, as in "Adreno 630". */
    if (*wanted >= '0' && *wanted <= '9' && !wanted[1])
        return number == (size_t)(*wanted - '0');
    while (*rest && !rt_cl_starts_with(rest, wanted))
        rest++;
    return *rest || !*wanted;
}

/* Lower is better: a usable device, then a GPU, then anything but a processor, then one that ends its loops. */
static int rt_cl_rank(const rt_cl_device_info *device)
{
    return 8 * (device->lack != NULL) + 4 * !(device->kinds & RT_CL_GPU) + 2 * rt_cl_is_processor(device)
        + device->cuts_loops;
}

static void rt_cl_append_quoted(char text[RT_CL_TEXT_BYTES], const char *name)
{
    rt_cl_append(text, "\"");
    for (; *name; name++)
        rt_cl_append(text, *name == '"' || *name == '\\' ? "\\%c" : "%c", *name);
    rt_cl_append(text, "\"");
}

/* The first of the best devices that `wanted` names, or else NULL and the cause. */
static const rt_cl_device_info *rt_cl_choose(const rt_cl_device_info *devices, size_t count, const char *wanted,
    char cause[RT_CL_TEXT_BYTES])
{
    const rt_cl_device_info *best = NULL;
    size_t at;
    for (at = 0; at < count; at++)
        if (rt_cl_is_wanted(&devices[at], at, wanted) && (!best || rt_cl_rank(&devices[at]) < rt_cl_rank(best)))
            best = &devices[at];
    if (best && !best->lack)
        return best;
    *cause = '\0';
    if (best) {
        rt_cl_append_quoted(cause, best->name);
        rt_cl_append(cause, " %s", best->lack);
    } else if (!count) {
        rt_cl_append(cause, "there is no device");
    } else {
        rt_cl_append(cause, "no device is ");
        rt_cl_append_quoted(cause, wanted);
        for (at = 0; at < count; at++) {
            rt_cl_append(cause, "%s %zu ", at ? "," : " (there are:", at);
            rt_cl_append_quoted(cause, devices[at].name);
        }
        rt_cl_append(cause, ")");
    }
    return NULL;
}

typedef struct {
    const freia_rt_cl_program *program;
    char wanted[RT_CL_TEXT_BYTES];
} rt_cl_opening;

static bool rt_cl_open_device(void *context)
{
    enum { PROPERTY_PLATFORM = 0x1084 };
    const rt_cl_opening *opening = context;
    const rt_cl_device_info *chosen;
    rt_cl_device_info *all = NULL;
    intptr_t properties[3] = {PROPERTY_PLATFORM, 0, 0};
    char cause[RT_CL_TEXT_BYTES];
    int32_t status = 0;
    size_t count;
    if (!rt_cl_find_functions(opening->program->lookup))
        return false;
    count = rt_cl_list_devices(&all);
    if ((chosen = rt_cl_choose(all, count, opening->wanted, cause)))
        rt_cl_device = *chosen;
    else
        rt_cl_fall_back(RT_CL_FOR_GOOD, "%s", cause);
    free(all);
    properties[1] = (intptr_t)rt_cl_device.platform;
    return !rt_load(&rt_cl_is_off)
        && RT_CL_MAKE(rt_cl_context, status, clCreateContext, properties, 1, &rt_cl_device.id, NULL, NULL);
}

/* Whether there is a device to use. The first call chooses it. */
static bool rt_cl_has_device(const freia_rt_cl_program *program)
{
    rt_cl_opening opening;
    if (!rt_cl_is_owner())
        return rt_cl_fall_back(RT_CL_FOR_GOOD, "the device was opened before fork");
    pthread_mutex_lock(&rt_cl_device_lock);
    if (!rt_cl_context && !rt_load(&rt_cl_is_off)) {
        opening.program = program;
        if (rt_cl_wants_device(opening.wanted, program)) {
            rt_cl_set_up(rt_cl_open_device, &opening);
            rt_cl_precede_exit_handlers();
        } else {
            rt_store(&rt_cl_is_off, 1);
        }
    }
    pthread_mutex_unlock(&rt_cl_device_lock);
    return !rt_load(&rt_cl_is_off);
}
