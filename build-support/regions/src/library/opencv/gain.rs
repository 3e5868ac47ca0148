//! How the helper of each call compares with OpenCV's own code, before fusion saves any pass.
//!
//! It was measured with AVX2 at 640×480 and 1920×1080, against builds with IPP and without.

use freia_graph::Op;

use super::{Operand, Part, Recording, Row, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gain {
    Loss,
    None,
    /// Over some builds, or for some operands.
    Likely,
    Clear,
}

/// Whether a trace is faster than OpenCV on a large image, so that it need not be timed.
pub fn is_surely_faster(steps: &[Step]) -> bool {
    let count = |gain| steps.iter().filter(|it| it.gain == gain).count();
    steps.len() > 1 && count(Gain::Clear) > count(Gain::Loss)
}

/// `recording` ends with the nodes of the call, from number `first` on.
pub(super) fn gain(row: &Row, part: &Part, recording: &Recording, first: usize) -> Gain {
    let graph = &recording.graph;
    let computes = (graph.ids().skip(first)).any(|id| matches!(graph[id].op, Op::Map(_)));
    let operand = |k: usize| part.arguments.get(k).map(|it| &it.operand);
    let number = |k: usize| match operand(k) {
        Some(Operand::Numbers(all)) => all[0].known(),
        _ => None,
    };
    let is_image = |k: usize| matches!(operand(k), Some(Operand::Image(_)));
    let is_unknown =
        |k: usize| matches!(operand(k), Some(Operand::Image(it)) if it.entries.is_none());
    match row.name {
        "normalize" | "meanStdDev" if recording.is_measured() => Gain::Loss,
        "minMaxLoc" if number(2) != Some(0.0) => Gain::Loss,
        "cvtColor" if computes => Gain::Clear,
        "erode" | "dilate" if is_unknown(2) => Gain::Likely,
        "morphologyEx" if is_unknown(3) => Gain::Likely,
        "medianBlur" if number(2).is_none() => Gain::Likely,
        "equalizeHist" if recording.is_measured() => Gain::None,
        "erode" | "dilate" | "morphologyEx" | "medianBlur" | "GaussianBlur" | "blur"
        | "boxFilter" | "Sobel" | "Scharr" | "Laplacian" | "filter2D" | "adaptiveThreshold"
        | "inRange" | "LUT" | "equalizeHist" => Gain::Clear,
        "extractChannel" | "minMaxLoc" | "sum" | "mean" | "addWeighted" | "convertScaleAbs" => {
            Gain::Likely
        }
        // It scales, and keeps the depth or makes bytes.
        "Mat::convertTo" if number(3) != Some(1.0) && matches!(number(2), Some(..=0.0)) => {
            Gain::Likely
        }
        "add" | "subtract" | "absdiff" | "compare" if !is_image(0) || !is_image(1) => Gain::Likely,
        _ if row.signature.find('K').is_some_and(is_image) => Gain::Likely,
        _ => Gain::None,
    }
}
