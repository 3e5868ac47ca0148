// Usage: frames CASE. Runs many frames, and prints their results and then how it has used the heap.
#include <malloc.h>

#include <atomic>
#include <cstdio>
#include <string>
#include <thread>

#include <opencv2/imgproc.hpp>

using namespace cv;

static std::atomic<long> allocations, bytes;

static void *counted(void *block)
{
    allocations++, bytes += malloc_usable_size(block);
    return block;
}

extern "C" {
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_memalign(size_t, size_t), __libc_free(void *);
void *malloc(size_t size) noexcept { return counted(__libc_malloc(size)); }
void *calloc(size_t count, size_t size) noexcept { return counted(__libc_calloc(count, size)); }
int posix_memalign(void **block, size_t alignment, size_t size) noexcept
{
    return !(*block = counted(__libc_memalign(alignment, size)));
}
void free(void *block) noexcept { bytes -= malloc_usable_size(block), __libc_free(block); }
}

static Mat slope(const Mat &grey, int dx)
{
    Mat wide, size;
    Sobel(grey, wide, CV_16S, dx, 1 - dx);
    convertScaleAbs(wide, size);
    return size;
}

// It has temporaries that end before a region does and after it, and one that a measure has stored.
int edges(const Mat &frame, const Mat &element, Mat &mask)
{
    Mat grey, strength;
    cvtColor(frame, grey, COLOR_BGR2GRAY);
    strength = slope(grey, 0) | slope(grey, 1);
    equalizeHist(strength, strength);
    dilate(strength > 200, mask, element);
    blur(mask, mask, Size(3, 3));
    return countNonZero(mask);
}

// The program can count the headers of a temporary that is written again.
int reused(const Mat &frame)
{
    Mat grey, mask;
    cvtColor(frame, grey, COLOR_BGR2GRAY);
    const int count = countNonZero(grey > 100);
    cvtColor(frame, grey, COLOR_RGB2GRAY);
    return count + grey.u->refcount;
}

int cheap(const Mat &frame, Mat &mask)
{
    bitwise_not(frame, mask);
    threshold(mask, mask, 100, 255, THRESH_BINARY);
    return countNonZero(mask);
}

int main(int, char **arguments)
{
    const std::string name = arguments[1];
    const Mat element = getStructuringElement(MORPH_ELLIPSE, Size(5, 5));
    Mat frame(240, 320, CV_8UC3), grey(32, 32, CV_8U), mask;
    randu(frame, 0, 256), randu(grey, 0, 256);
    setNumThreads(1);
    long total = 0, first[2] = {};
    for (int number = 0; number < (name == "retired" ? 600 : 40); number++) {
        if (name == "steady")
            total += edges(frame, element, mask);
        else if (name == "sizes")
            total += edges(frame.rowRange(number, 240), element, mask);
        else if (name == "threads")
            std::thread([&] { total += edges(frame, element, mask); }).join();
        else if (name == "retired")
            total += number ? reused(frame) : edges(frame, element, mask);
        else
            total += cheap(grey, mask);
        frame.data[number * 99] ^= 255, grey.data[number] ^= 255;
        if (number == 0)
            first[0] = allocations, first[1] = bytes;
    }
    const long since[2] = {allocations - first[0], bytes - first[1]};
    std::printf("%ld\n%ld %ld\n", total, since[0], since[1]);
}
