// Inspects made-up frames of a metal strip. Usage: scratches [FRAMES]
#include <cstdio>
#include <cstdlib>

#include <opencv2/imgproc.hpp>

#include "inspector.hpp"

static cv::Mat photograph_strip(cv::RNG &random)
{
    cv::Mat frame(720, 1280, CV_8UC3);
    random.fill(frame, cv::RNG::UNIFORM, 150, 190);
    const auto somewhere = [&] {
        const int x = random.uniform(0, frame.cols);
        return cv::Point(x, random.uniform(0, frame.rows));
    };
    for (int scratch = 0; scratch < 3; scratch++) {
        const cv::Point start = somewhere();
        cv::line(frame, start, somewhere(), cv::Scalar(90, 90, 100), 2);
    }
    return frame;
}

int main(int count, char **words)
{
    const int frames = count > 1 ? std::atoi(words[1]) : 5;
    cv::RNG random(7);
    Inspector inspector{Settings()};
    for (int number = 0; number < frames; number++) {
        const int area = inspector.inspect(photograph_strip(random));
        const cv::Moments moments = cv::moments(inspector.mask(), true);
        std::printf("frame %d: %d scratched pixels around %.3f, %.3f\n", number, area,
            moments.m10 / moments.m00, moments.m01 / moments.m00);
    }
}
