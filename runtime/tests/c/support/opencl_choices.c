/* Prints which of some made-up devices is chosen, and the tile that a kernel gets as local memory shrinks. */
#include "../../../support/freia_support.inc"

#include "../../../support/freia_opencl.inc"

static const rt_cl_device_info devices[] = {
    {.name = "Cortex", .kinds = RT_CL_CPU},
    {.name = "Old", .kinds = RT_CL_GPU, .lack = "has no OpenCL C 1.2"},
    {.name = "Adreno 630", .kinds = RT_CL_GPU},
};

static void choose(size_t count, const char *wanted)
{
    char cause[RT_CL_TEXT_BYTES];
    const rt_cl_device_info *chosen = rt_cl_choose(devices, count, wanted, cause);
    printf("'%s': %s\n", wanted, chosen ? chosen->name : cause);
}

static void tile(unsigned kibibytes)
{
    const freia_rt_cl_kernel kernel = {.pixel_bytes = 3, .halo_columns = 32, .halo_rows = 20};
    const rt_cl_device_info device = {.local_bytes = kibibytes << 10};
    const rt_cl_tile chosen = rt_cl_choose_tile(&kernel, &device);
    printf("%u KiB: %ux%u\n", kibibytes, (unsigned)chosen.width, (unsigned)chosen.height);
}

int main(void)
{
    choose(3, ""), choose(3, "GPU"), choose(3, "cpu"), choose(3, "0"), choose(3, "adreno"), choose(3, "630");
    choose(3, "1"), choose(1, "gpu"), choose(0, "");
    tile(32), tile(4), tile(1);
    return 0;
}
