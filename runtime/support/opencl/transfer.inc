/* Copies an image's rows to and from a mapped buffer of the device. */

/* Where a frame's rows lie in its buffer, after the margin. */
typedef struct {
    size_t row_bytes, pitch, rows;
} rt_cl_layout;

typedef struct {
    const freia_rt_image *image;
    char *first_row;
    rt_cl_layout layout;
    size_t bands;
    bool stores;
} rt_cl_transfer;

static void rt_cl_copy_band(void *context, size_t band)
{
    const rt_cl_transfer *job = context;
    const uint64_t rows = job->layout.rows;
    size_t y;
    for (y = (size_t)(band * rows / job->bands); y < (band + 1) * rows / job->bands; y++) {
        char *host = freia_rt_row(job->image, y), *device = job->first_row + y * job->layout.pitch;
        memcpy(job->stores ? host : device, job->stores ? device : host, job->layout.row_bytes);
    }
}

/* Copies the bytes that both the image and the frame have, on several threads. */
static void rt_cl_copy_rows(const freia_rt_image *image, char *mapped, rt_cl_layout layout, bool stores)
{
    /* Copying fewer bytes than this takes less time than waking another thread. */
    enum { BAND_BYTES = 512 << 10 };
    rt_cl_transfer job = {image, mapped + RT_CL_MARGIN, layout, 0, stores};
    if (freia_rt_row_bytes(image) < layout.row_bytes)
        job.layout.row_bytes = freia_rt_row_bytes(image);
    if (image->height < layout.rows)
        job.layout.rows = image->height;
    job.bands = job.layout.rows * job.layout.row_bytes / BAND_BYTES;
    if (job.bands > freia_rt_threads())
        job.bands = freia_rt_threads();
    job.bands += !job.bands;
    freia_rt_parallel(job.bands, rt_cl_copy_band, &job);
}
