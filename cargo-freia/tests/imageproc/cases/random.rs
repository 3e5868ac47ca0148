// What the functions of `programs.grammar` use.

#![allow(warnings, arithmetic_overflow, unconditional_panic)]

use image::imageops::{brighten, grayscale, invert};
use image::{GrayImage, Luma, Rgb};
use imageproc::contrast::{ThresholdType, adaptive_threshold, equalize_histogram, otsu_level};
use imageproc::contrast::{stretch_contrast, threshold, threshold_mut};
use imageproc::distance_transform::Norm;
use imageproc::filter::{box_filter, filter_clamped, gaussian_blur_f32, horizontal_filter};
use imageproc::filter::{median_filter, sharpen3x3};
use imageproc::gradients::{horizontal_scharr, sobel_gradients};
use imageproc::kernel::Kernel;
use imageproc::map::{map_pixels, map_pixels2, map_subpixels, map_subpixels_mut};
use imageproc::morphology::{Mask, close, close_mut, dilate, dilate_mut, erode, erode_mut, open, open_mut};
use imageproc::morphology::{grayscale_close, grayscale_dilate, grayscale_erode, grayscale_open};

use crate::Scene;

