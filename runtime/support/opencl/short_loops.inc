/* Mesa's llvmpipe gives a work-item 65535 iterations in all, and then leaves every loop after one more,
 * without an error. On it each kernel ends with a loop of two iterations, and sets a word after its totals
 * if that is cut short too. */

/* Takes the number of totals of a group, and stands for the kernel's last brace. */
#define RT_CL_LOOP_TEST \
    "uint trips = 0; while (trips * trips < 2 + (uint)w %% 2) trips++;\n" \
    "if (trips < 2) totals[get_num_groups(0) * get_num_groups(1) * %u].x = 1; }\n"

/* Clears that word, which lies `offset` bytes into the buffer. */
static bool rt_cl_clear_loop_test(rt_cl_queue *queue, rt_cl_object totals, size_t offset)
{
    char *mapped = rt_cl_map(queue, totals, offset + sizeof(int32_t), false);
    if (mapped)
        memset(mapped + offset, 0, sizeof(int32_t));
    return mapped && rt_cl_unmap(queue, totals, mapped);
}

static bool rt_cl_passed_loop_test(rt_cl_queue *queue, rt_cl_object totals, size_t offset)
{
    char *mapped = rt_cl_map(queue, totals, offset + sizeof(int32_t), true);
    int32_t was_cut = 0;
    if (mapped)
        memcpy(&was_cut, mapped + offset, sizeof was_cut);
    return mapped && rt_cl_unmap(queue, totals, mapped)
        && (!was_cut || rt_cl_fall_back(RT_CL_THIS_RUN, "\"%s\" cut a long loop short", rt_cl_device.name));
}
