// Usage: driver [CASE]. Without a case, lists each with the helpers that it expects.
#include <cstdio>
#include <cstring>
#include <map>
#include <string>

#include "case.hpp"

namespace {
struct Entry {
    int helpers;
    void (*run)(const cv::Mat &, const cv::Mat &);
};

std::map<std::string, Entry> &cases()
{
    static std::map<std::string, Entry> all;
    return all;
}

cv::Mat colour, grey;
const cv::Mat *remembered_header;
const unsigned char *remembered_pixel;

// Patches with noise on them, which neither a threshold nor an erosion wipes out.
cv::Mat frame(int channels)
{
    cv::Mat image(45, 67, CV_8UC(channels));
    cv::RNG random(channels);
    for (int y = 0; y < image.rows; y++)
        for (int at = 0; at < image.cols * channels; at++)
            image.ptr(y)[at] = (y / 9 * 71 + at / channels / 11 * 53 + at % channels * 90) % 200 + random.uniform(0, 56);
    return image;
}
}

Case::Case(const char *name, int helpers, void (*run)(const cv::Mat &, const cv::Mat &))
{
    cases()[name] = {helpers, run};
}

void see(const cv::Mat &image)
{
    unsigned digest = 0;
    for (int y = 0; y < image.rows; y++)
        for (size_t at = 0; at < image.cols * image.elemSize(); at++)
            digest = digest * 31 + image.ptr(y)[at];
    std::printf("%dx%d type %d: %08x\n", image.cols, image.rows, image.type(), digest);
}

void see(double number) { std::printf("%.17g\n", number); }
int setting(int value) { return value; }
void remember(const cv::Mat *header) { remembered_header = header; }
void remember(const unsigned char *pixel) { remembered_pixel = pixel; }

void Elsewhere::show() const { see(image); }
void show(const Befriended &it) { see(it.image); }

cv::Mat grab() { return grey.clone(); }
std::vector<unsigned char> grab_bytes() { return {grey.datastart, grey.dataend}; }

void recall()
{
    if (remembered_header)
        see(*remembered_header);
    if (remembered_pixel)
        see(*remembered_pixel);
}

void scribble()
{
    colour += cv::Scalar::all(17);
    grey += 17;
}

int main(int argc, char **argv)
{
    colour = frame(3), grey = frame(1);
    if (argc < 2)
        for (const auto &it : cases())
            std::printf("%s %d\n", it.first.c_str(), it.second.helpers);
    else
        try {
            cases().at(argv[1]).run(colour, grey);
        } catch (const cv::Exception &error) {
            std::printf("%s\n", error.what());
        }
}
