// The memory floor of an OpenCV workload: moves the bytes that it has to, with next to no work.
#include "workload.hpp"

double workload(const cv::Mat &frame, cv::Mat &out)
{
    // Bytes a pixel: of the output, and of what is kept from frame to frame and is read or written.
    static const int outBytes = setting("out", 1), keptRead = setting("kept_read", 0),
                     keptWritten = setting("kept_written", 0);
    static const int width = frame.cols, height = frame.rows * setting("percent_of_rows", 100) / 100;
    static cv::Mat kept(height, width * keptRead, CV_8U, cv::Scalar(0));

    out.create(height, width * outBytes, CV_8U);
    for (int y = 0; y < height; y++) {
        uchar all = 0;
        const auto read = [&all](const uchar *row, int count) {
            uchar bits = 0;
            for (int x = 0; x < count; x++)
                bits |= row[x];
            all |= bits;
        };
        read(frame.ptr(y), width * frame.channels());
        if (keptRead)
            read(kept.ptr(y), kept.cols);
        if (keptWritten)
            std::memset(kept.ptr(y), all, width * keptWritten);
        std::memset(out.ptr(y), all, out.cols);
    }
    return 0;
}
