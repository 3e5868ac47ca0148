// Names that the build script takes for the crates' own, and that rustc knows to be something else.

use crate::Scene;

// helpers: 0
pub fn function_of_a_macro(it: &mut Scene) -> image::GrayImage {
    from_a_macro::run(it)
}

mod from_a_macro {
    use image::GrayImage;
    use imageproc::filter::*;

    lookalike::define_box_filter!();

    pub(super) fn run(it: &mut crate::Scene) -> GrayImage {
        let _ = median_filter::<image::Luma<u8>>;
        box_filter(&it.grey, 1, 1)
    }
}

// helpers: 0
pub fn function_of_a_glob(it: &mut Scene) -> image::GrayImage {
    from_a_glob::run(it)
}

mod from_a_glob {
    #[allow(unused_imports)]
    use imageproc::filter::box_filter;

    pub(super) fn run(it: &mut crate::Scene) -> image::GrayImage {
        use lookalike::*;
        box_filter(&it.grey, 1, 1)
    }
}

// helpers: 0
pub fn module_of_a_glob(it: &mut Scene) -> image::GrayImage {
    use lookalike::crates::*;
    imageproc::filter::box_filter(&it.grey, 1, 1)
}

// helpers: 0
pub fn constructor_of_a_glob(it: &mut Scene) {
    constructor::run(it);
}

mod constructor {
    #[allow(unused_imports)]
    use image::Luma;

    pub(super) fn run(it: &mut crate::Scene) {
        use lookalike::pixels::*;
        for pixel in it.grey.pixels_mut() {
            *pixel = Luma([(pixel[0] as f32 * 0.7) as u8]);
        }
    }
}

// helpers: 0
pub fn iterator_of_a_trait(it: &mut Scene) -> usize {
    use lookalike::EverySecond;
    it.grey.iter().filter(|level| **level > 99).count()
}

// helpers: 0
pub fn iterator_of_the_container(it: &mut Scene) -> usize {
    use lookalike::EveryThird;
    it.grey.as_raw().iter().filter(|level| **level > 99).count()
}

// helpers: 0
pub fn slice_iterator_of_a_trait(it: &mut Scene) -> u64 {
    use lookalike::ButFirst;
    it.grey.iter().map(|&level| u64::from(level)).sum::<u64>()
}

// helpers: 0
pub fn slice_iterator_of_the_container(it: &mut Scene) -> u64 {
    use lookalike::ButLast;
    it.grey.as_raw().iter().map(|&level| u64::from(level)).sum::<u64>()
}

// Another crate's trait is in scope, but none of its methods is found.
// helpers: 1
pub fn nothing_is_hidden(it: &mut Scene) -> (usize, u64, u64) {
    #[allow(unused_imports)]
    use lookalike::Saturating;
    for level in it.other.iter_mut() {
        *level /= 2;
    }
    let bright = it.other.pixels().filter(|pixel| pixel[0] > 99).count();
    let mut total = 0;
    for y in 0..it.rgb.height() {
        for x in 0..it.rgb.width() {
            total += u64::from(it.rgb.get_pixel(x, y)[1]);
        }
    }
    (bright, total, it.grey.as_raw().iter().map(|&level| u64::from(level)).sum::<u64>())
}

// helpers: 0
pub fn pixels_of_a_trait(it: &mut Scene) -> usize {
    use lookalike::FirstRow;
    let grey = &mut it.grey;
    grey.pixels().filter(|pixel| pixel[0] > 99).count()
}

// helpers: 0
pub fn conversion_of_another_type(it: &mut Scene) -> image::GrayImage {
    let frame = lookalike::Frame::of(&it.dynamic);
    frame.to_luma8()
}

// helpers: 0
pub fn number_method_of_a_trait(it: &mut Scene) {
    use lookalike::Saturating;
    for level in it.grey.iter_mut() {
        let old = &*level;
        *level = (old.saturating_add(100) as f32 * 0.7) as u8;
    }
}
