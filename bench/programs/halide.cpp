// Calls a pipeline of benchmark/halide_rewrites.py as a workload.
#include "HalideBuffer.h"
#include "workload.hpp"

extern "C" int pipeline(halide_buffer_t *frame, halide_buffer_t *previous, halide_buffer_t *out,
    halide_buffer_t *kept, halide_buffer_t *measure);

static Halide::Runtime::Buffer<uint8_t> bytes(const cv::Mat &image)
{
    return Halide::Runtime::Buffer<uint8_t>(image.data, image.cols * image.channels(), image.rows);
}

double workload(const cv::Mat &frame, cv::Mat &out)
{
    static const cv::Size keptSize = setting("kept_written", 0) ? frame.size() : cv::Size(1, 1);
    static cv::Mat previous(keptSize, CV_8U, cv::Scalar(0)), kept(keptSize, CV_8U);
    // The first frame is compared with itself, so it goes through twice.
    const int passes = out.empty() ? 2 : 1;
    int32_t measure = 0;

    out.create(frame.size(), CV_8U);
    for (int pass = 0; pass < passes; pass++) {
        pipeline(bytes(frame), bytes(previous), bytes(out), bytes(kept),
            Halide::Runtime::Buffer<int32_t>::make_scalar(&measure));
        cv::swap(previous, kept);
    }
    return measure;
}
