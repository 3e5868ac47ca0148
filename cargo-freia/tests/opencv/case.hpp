// A case is a function of a colour frame and its grey. It shows the driver whatever must not change.
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

// These are in the driver, so the compiler knows nothing of them.
void see(const cv::Mat &image);
void see(double number);
int setting(int value);
void remember(const cv::Mat *header);
void remember(const unsigned char *pixel);
// These two return a copy of the grey frame.
cv::Mat grab();
std::vector<unsigned char> grab_bytes();
// Shows what was remembered.
void recall();
// Changes every pixel of the frames.
void scribble();

// Each has a way to its image that is in the driver.
class Elsewhere {
    cv::Mat image;

public:
    void step(const cv::Mat &frame);
    void show() const;
};

class Befriended {
    cv::Mat image;

public:
    void step(const cv::Mat &frame);
    friend void show(const Befriended &it);
};

struct Case {
    // `helpers` is how many helpers must run it, with nothing left to OpenCV. 0 asks only for equal results.
    Case(const char *name, int helpers, void (*run)(const cv::Mat &colour, const cv::Mat &grey));
};

#define CASE(name, helpers) \
    static void name(const cv::Mat &colour, const cv::Mat &grey); \
    static const Case name##_case(#name, helpers, name); \
    static void name(const cv::Mat &colour, const cv::Mat &grey)
