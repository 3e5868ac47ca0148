//! What `explain` says of the calls that stay with OpenCV.

use crate::headers;
use crate::support::{Folder, Run};

const SOURCE: &str = r#"
#include <opencv2/imgproc.hpp>
#undef CV_VERSION_MINOR
#define CV_VERSION_MINOR MINOR
template <class Image> void generic(Image &image) { cv::erode(image, image, cv::Mat()); }
void jumps(cv::Mat &image) { again: cv::erode(image, image, cv::Mat()); if (image.empty()) goto again; }
void window(const cv::Mat &frame, cv::Mat &mask)
{
    cv::threshold(frame, mask, 9, 255, cv::THRESH_BINARY);
    cv::dilate(mask, mask, cv::Mat());
    mask(cv::Rect(0, 0, 8, 8)).setTo(0);
}
#define HSV cv::cvtColor(image, image, cv::COLOR_BGR2HSV);
#define EIGHT(it) it it it it it it it it
void long_one(cv::Mat &image) { EIGHT(EIGHT(HSV)) }
"#;

#[test]
fn each_reason_is_named() {
    for (minor, codes) in [
        (
            "6",
            &["template", "unfollowed", "overlaps", "no-budget"][..],
        ),
        ("2", &["unknown-version"]),
    ] {
        let folder = Folder::new();
        folder.write("calls.cpp", SOURCE.replace(" MINOR", &format!(" {minor}")));
        let mut explain = folder.freia(&["explain", "calls.cpp"]);
        let said = Run::of(explain.args(headers())).succeeded().stdout;
        for code in codes {
            assert!(said.contains(&format!("[{code}]")), "{code}: {said}");
        }
    }
}
