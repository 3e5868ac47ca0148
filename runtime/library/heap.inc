/* The calls that allocate for the program, which alone need `malloc`.
 *
 * An image, its pixels and its row table are three blocks, since programs free and replace them. */

#include "library.h"

/* A `no_std` Rust program has an allocator, and no `malloc`. */
#if defined(FREIA_RT_RUST_HEAP)
#define allocate freia_rt_allocate
#define release freia_rt_free

static void *allocate_zeros(size_t bytes)
{
    void *block = allocate(bytes);
    return block ? __builtin_memset(block, 0, bytes) : NULL;
}
#else
#define allocate __builtin_malloc
#define release __builtin_free
#define allocate_zeros(bytes) __builtin_calloc(bytes, 1)
#endif

LIB_HIDDEN __typeof__(freia_common_init_data) __freia_common_init_data;
LIB_HIDDEN __typeof__(freia_common_init_data_link) __freia_common_init_data_link;

LIB_BODY(freia_ptr, freia_common_alloc)(size_t bytes)
{
    lib_note_use();
    return allocate(bytes);
}

LIB_BODY(void, freia_common_free)(freia_ptr block)
{
    release(block);
}

/* Zeros. Where it can, this starts them on a cache line, since a vector that straddles two costs twice as much. */
static void *black_rows(size_t height, uint64_t stride)
{
    if (stride > SIZE_MAX / 2 / height)
        return NULL;
    const size_t bytes = height * (size_t)stride;
#if (defined(__unix__) || defined(__APPLE__)) && !defined(FREIA_RT_BARE)
    /* Larger images come from `calloc`, which leaves pages alone until they are used. */
    enum { MOST_ALIGNED_BYTES = 1 << 26 };
    extern int posix_memalign(void **block, size_t alignment, size_t bytes);
    void *block;
    if (bytes < MOST_ALIGNED_BYTES)
        return posix_memalign(&block, 64, bytes) ? NULL : __builtin_memset(block, 0, bytes);
#endif
    return allocate_zeros(bytes);
}

LIB_BODY(freia_data2d *, freia_common_create_data)(uint32_t bpp, uint32_t width, uint32_t height)
{
    lib_note_use();
    if ((bpp != 8 && bpp != 16) || !width || !height)
        return NULL;
    freia_data2d *image = allocate(sizeof *image);
    void *pixels = black_rows(height, (uint64_t)width * (bpp / 8));
    void **rows = pixels && (uint64_t)height * sizeof *rows < SIZE_MAX / 2 ? allocate(height * sizeof *rows) : NULL;
    if (__freia_common_init_data(image, pixels, rows, bpp, width, height) == FREIA_OK)
        return image->mppa_ptr = image;
    release(rows), release(pixels), release(image);
    return NULL;
}

LIB_BODY(freia_data2d *, freia_common_create_data_link)(freia_data2d *owner)
{
    freia_data2d *link = allocate(sizeof *link);
    if (__freia_common_init_data_link(link, owner) == FREIA_OK)
        return link->mppa_ptr = link;
    release(link);
    return NULL;
}

LIB_BODY(freia_status, freia_common_destruct_buffer)(freia_data2d *image)
{
    lib_note_use();
    LIB_REQUIRE(image);
    release(image->raw), release(image->row);
    image->raw = NULL, image->row = NULL;
    return FREIA_OK;
}

LIB_BODY(freia_status, freia_common_destruct_data_link)(freia_data2d *link)
{
    lib_note_use();
    LIB_REQUIRE(link);
    release(link);
    return FREIA_OK;
}

LIB_BODY(freia_status, freia_common_destruct_data)(freia_data2d *image)
{
    LIB_TRY(__freia_common_destruct_buffer(image));
    return __freia_common_destruct_data_link(image);
}

LIB_BODY(freia_status, freia_register_init_shutdown)(const char *name, freia_init_func_t init, freia_shutdown_func_t shutdown)
{
    lib_hooks *hooks = __freia_common_alloc(sizeof *hooks);
    (void)name;
    if (!hooks)
        return FREIA_POOL_EXHAUSTED;
    do
        *hooks = (lib_hooks){rt_load(&freia_lib_hooks), init, shutdown};
    while (!rt_replace(&freia_lib_hooks, hooks->earlier, hooks));
    return FREIA_OK;
}
