/* The buffers of the program's temporaries, kept so that the next frame need not allocate them. */

/* How many headers a buffer has, or -1 if a `UMat` has it too. */
inline int count_headers(const UMatData *buffer)
{
    enum { ACQUIRE = 2 };
    const int count = __atomic_load_n(&buffer->refcount, ACQUIRE);
    return buffer->urefcount ? -1 : count;
}

/* Each place that makes an output has at most one spare, which goes back only to that place. So an
 * image that the program keeps never takes one, and a change of size frees it. */
class Spares {
public:
    /* Does what `create` does for an image that needs a new buffer. */
    __attribute__((__noinline__)) void create(int place, Mat &image, int rows, int cols, int type)
    {
        Spare *spare = of_place(place);
        if (spare && spare->fits(image, rows, cols, type))
            image = static_cast<Mat &&>(spare->held);
        else if (spare)
            spare->held.release(), spare->allocator = image.allocator;
        image.create(rows, cols, type);
        if (spare)
            spare->buffer = image.u, spare->was_used = true;
    }

    /* Takes a header of a buffer that the program will never look at again, if it was made here. */
    __attribute__((__noinline__)) void keep(Mat &image)
    {
        for (int at = 0; at < count; at++)
            if (all[at].buffer == image.u && !image.isSubmatrix()) {
                all[at].held = static_cast<Mat &&>(image);
                return;
            }
    }

    /* Counts a region. Now and then, it frees the spares of code that no longer runs. */
    void age()
    {
        if (++regions % REGIONS_KEPT)
            return;
        for (int at = 0; at < count; at++) {
            if (!all[at].was_used)
                all[at].held.release(), all[at].buffer = nullptr;
            all[at].was_used = false;
        }
    }

private:
    enum { MOST = 64, REGIONS_KEPT = 256 };

    struct Spare {
        int place;
        bool was_used;
        /* The last one made here, which may be gone, and the allocator that its header had before. */
        const UMatData *buffer = nullptr;
        const MatAllocator *allocator = nullptr;
        Mat held;

        bool fits(const Mat &image, int rows, int cols, int type) const
        {
            return held.u && held.rows == rows && held.cols == cols && held.type() == type
                && allocator == image.allocator && count_headers(held.u) == 1;
        }
    };

    Spare *of_place(int place)
    {
        Spare *unused = count < MOST ? &all[count] : nullptr;
        for (int at = 0; at < count; at++) {
            if (all[at].place == place)
                return &all[at];
            unused = all[at].buffer ? unused : &all[at];
        }
        count += unused == all + count;
        if (unused)
            unused->place = place;
        return unused;
    }

    Spare all[MOST];
    int count = 0;
    unsigned regions = 0;
};
