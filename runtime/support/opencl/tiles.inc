/* The size of the tile that one work-group makes. */

/* The pixels of a vector. */
enum { RT_CL_LANES = 16 };

typedef struct {
    uint32_t width, height;
} rt_cl_tile;

/* What suits a kind of device. */
typedef struct {
    uint32_t most_pixels, most_width;
    /* A tile that takes more local memory than this counts as dearer. */
    uint32_t roomy_bytes;
    /* Starting a row costs as much as this many pixels. */
    uint32_t row_cost;
} rt_cl_tiling;

/* A tile's sum of 16-bit numbers must fit 32 bits. A processor's local memory is its cache, whatever the
 * driver says. Rows are dear, since memory is prefetched along them. */
static const rt_cl_tiling rt_cl_processor_tiling = {1 << 16, 1 << 11, 128 << 10, 256};

/* Enough groups to fill a GPU, each with a few vectors for every work-item. Work-items past the right edge
 * of the image stand idle. With half of the usual memory, one group can run while another is at a barrier. */
static const rt_cl_tiling rt_cl_gpu_tiling = {1 << 13, 256, 16 << 10, 16};

static uint64_t rt_cl_local_bytes(const freia_rt_cl_kernel *kernel, rt_cl_tile tile)
{
    /* For the kernel's totals, and for alignment. */
    enum { SPARE_BYTES = 256 };
    const uint64_t pixels = (uint64_t)(tile.width + kernel->halo_columns) * (tile.height + kernel->halo_rows);
    return kernel->pixel_bytes * (pixels + 2 * RT_CL_LANES) + kernel->other_bytes + SPARE_BYTES;
}

/* The square of the work for each pixel made, times how crowded the memory is. Starting a group costs a row. */
static double rt_cl_tile_cost(const freia_rt_cl_kernel *kernel, rt_cl_tile tile, const rt_cl_tiling *tiling)
{
    const double width = tile.width + kernel->halo_columns + tiling->row_cost;
    const double work = width * (tile.height + kernel->halo_rows + 1) / (tile.width * tile.height);
    const double crowding = (double)rt_cl_local_bytes(kernel, tile) / tiling->roomy_bytes;
    return work * work * (crowding > 1 ? crowding : 1);
}

/* The cheapest tile that fits the device. Its width is 0 if none does. */
static rt_cl_tile rt_cl_choose_tile(const freia_rt_cl_kernel *kernel, const rt_cl_device_info *device)
{
    enum { MOST_HEIGHT = 512 };
    const rt_cl_tiling *tiling = rt_cl_works_alone(device) ? &rt_cl_processor_tiling : &rt_cl_gpu_tiling;
    rt_cl_tile best = {0, 0}, tile;
    for (tile.width = RT_CL_LANES; tile.width <= tiling->most_width; tile.width *= 2)
        for (tile.height = 1; tile.height <= MOST_HEIGHT; tile.height *= 2)
            if (tile.width * tile.height <= tiling->most_pixels && rt_cl_local_bytes(kernel, tile) <= device->local_bytes
                && (!best.width || rt_cl_tile_cost(kernel, tile, tiling) < rt_cl_tile_cost(kernel, best, tiling)))
                best = tile;
    return best;
}
