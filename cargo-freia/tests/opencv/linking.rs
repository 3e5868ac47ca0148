//! A helper stands only for the functions that were read.

use crate::support::{Folder, Run};
use crate::{LIBRARIES, headers};

const PIPELINE: &str = r#"
#include <opencv2/imgproc.hpp>
void step(cv::Mat &image) { cv::bitwise_not(image, image); }
int count()
{
    cv::Mat image(40, 64, CV_8U, cv::Scalar(9));
    image.at<uchar>(5, 5) = 0;
    cv::erode(image, image, cv::Mat());
    step(image);
    return cv::countNonZero(image == 255);
}"#;

const MAIN: &str = "#include <cstdio>\nint count();\nint main() { std::printf(\"%d\", count()); }";

const OTHER_EROSION: &str = r#"
#include <opencv2/imgproc.hpp>
void cv::erode(InputArray source, OutputArray result, InputArray, Point, int, int, const Scalar &)
{
    source.copyTo(result);
}"#;

const OTHER_STEP: &str = r#"
#include <opencv2/core.hpp>
void step(cv::Mat &image) { image.at<uchar>(0, 0) = 255 - image.at<uchar>(4, 4); }"#;

#[test]
fn a_replaced_function_is_still_called() {
    let folder = Folder::new();
    folder
        .write("pipeline.cpp", PIPELINE)
        .write("main.cpp", MAIN);
    folder
        .write("erosion.cpp", OTHER_EROSION)
        .write("step.cpp", OTHER_STEP);
    let plain = |line: &str| {
        Run::of(
            folder
                .command("g++")
                .args(headers())
                .args(line.split(' '))
                .args(LIBRARIES),
        )
        .succeeded()
    };
    Run::of(
        folder
            .freia(&["c++", "-fPIC", "-c", "pipeline.cpp"])
            .args(headers()),
    )
    .succeeded();
    plain("-fPIC -c main.cpp erosion.cpp step.cpp");
    plain("-shared pipeline.o -o pipeline.so");
    plain("-shared erosion.o -o erosion.so");
    for (inputs, count, helper_runs) in [
        ("./pipeline.so", "9", 1),
        ("pipeline.o erosion.o", "1", 0),
        ("pipeline.o ./erosion.so", "1", 0),
        ("step.o ./pipeline.so", "1", 0),
    ] {
        plain(&format!("main.o {inputs}"));
        let run = Run::with_stats(&mut folder.command(folder.path("a.out"))).succeeded();
        assert_eq!(
            (&*run.stdout, run.stat("helper_runs")),
            (count, helper_runs),
            "{inputs}"
        );
    }
}
