//! The atomic operations and the measures, as methods.

#![forbid(unsafe_code)]

use super::operate::{operations, succeed};
use super::{Image, Kernel, Pixel};
use crate::area::Area;
use crate::error::Result;
use crate::ops::Binary::*;
use crate::ops::Extreme::{self, Greatest, Least};
use crate::ops::MAX_SIDE;
use crate::ops::PixelGrid::{Hexagonal, Square};
use crate::ops::Unary::*;
use crate::ops::atomic::*;
use crate::stats::LIBRARY_OPS;

/// An atomic operation counts once in `library_ops`.
fn counted<T>(result: Result<T>) -> Result<T> {
    result.inspect(|_| LIBRARY_OPS.add(1))
}

operations! {
    /// The sum, wrapped.
    #[doc(alias = "wrapping_add")]
    fn add[other]() = |out, a, b| counted(binary(Add, out, a, b));
    [200, 6], [100, 10] () => [44, 16]

    /// The difference, wrapped.
    #[doc(alias = "wrapping_sub")]
    fn sub[other]() = |out, a, b| counted(binary(Sub, out, a, b));
    [200, 6], [100, 10] () => [100, 252]

    /// The product, wrapped.
    #[doc(alias = "wrapping_mul")]
    fn mul[other]() = |out, a, b| counted(binary(Mul, out, a, b));
    [200, 6], [100, 10] () => [32, 60]

    /// The quotient, towards zero. Dividing by 0 gives the greatest pixel value.
    fn div[other]() = |out, a, b| counted(binary(Div, out, a, b));
    [200, 6], [100, 10] () => [2, 0]

    /// The sum, saturated.
    #[doc(alias = "saturating_add")]
    fn addsat[other]() = |out, a, b| counted(binary(AddSat, out, a, b));
    [200, 6], [100, 10] () => [255, 16]

    /// The difference, saturated.
    #[doc(alias = "saturating_sub")]
    fn subsat[other]() = |out, a, b| counted(binary(SubSat, out, a, b));
    [200, 6], [100, 10] () => [100, 0]

    /// The absolute difference, saturated.
    #[doc(alias = "abs_diff")]
    fn absdiff[other]() = |out, a, b| counted(binary(AbsDiff, out, a, b));
    [200, 6], [100, 10] () => [100, 4]

    /// The lesser of each two pixels.
    #[doc(alias = "min")]
    fn inf[other]() = |out, a, b| counted(binary(Inf, out, a, b));
    [200, 6], [100, 10] () => [100, 6]

    /// The greater of each two pixels.
    #[doc(alias = "max")]
    fn sup[other]() = |out, a, b| counted(binary(Sup, out, a, b));
    [200, 6], [100, 10] () => [200, 10]

    /// The bitwise and.
    #[doc(alias = "bitand")]
    fn and[other]() = |out, a, b| counted(binary(And, out, a, b));
    [200, 6], [100, 10] () => [64, 2]

    /// The bitwise or.
    #[doc(alias = "bitor")]
    fn or[other]() = |out, a, b| counted(binary(Or, out, a, b));
    [200, 6], [100, 10] () => [236, 14]

    /// The bitwise exclusive or.
    #[doc(alias = "bitxor")]
    fn xor[other]() = |out, a, b| counted(binary(Xor, out, a, b));
    [200, 6], [100, 10] () => [172, 12]

    /// [`add`](Self::add) with a constant, which need not fit the pixel type.
    fn add_const(constant: i32) = |out, a| counted(unary(WithConstant(Add, constant), out, a));
    [200, 6] (100) => [44, 106]

    /// [`sub`](Self::sub) with a constant, which need not fit the pixel type.
    fn sub_const(constant: i32) = |out, a| counted(unary(WithConstant(Sub, constant), out, a));
    [200, 6] (100) => [100, 162]

    /// [`mul`](Self::mul) with a constant, which need not fit the pixel type.
    fn mul_const(constant: i32) = |out, a| counted(unary(WithConstant(Mul, constant), out, a));
    [200, 6] (100) => [32, 88]

    /// [`div`](Self::div) with a constant, which need not fit the pixel type.
    fn div_const(constant: i32) = |out, a| counted(unary(WithConstant(Div, constant), out, a));
    [200, 6] (100) => [2, 0]

    /// [`addsat`](Self::addsat) with a constant, which need not fit the pixel type.
    fn addsat_const(constant: i32) = |out, a| counted(unary(WithConstant(AddSat, constant), out, a));
    [200, 6] (100) => [255, 106]

    /// [`subsat`](Self::subsat) with a constant, which need not fit the pixel type.
    fn subsat_const(constant: i32) = |out, a| counted(unary(WithConstant(SubSat, constant), out, a));
    [200, 6] (100) => [100, 0]

    /// [`absdiff`](Self::absdiff) with a constant, which need not fit the pixel type.
    fn absdiff_const(constant: i32) = |out, a| counted(unary(WithConstant(AbsDiff, constant), out, a));
    [200, 6] (100) => [100, 94]

    /// [`inf`](Self::inf) with a constant, which need not fit the pixel type.
    fn inf_const(constant: i32) = |out, a| counted(unary(WithConstant(Inf, constant), out, a));
    [200, 6] (100) => [100, 6]

    /// [`sup`](Self::sup) with a constant, which need not fit the pixel type.
    fn sup_const(constant: i32) = |out, a| counted(unary(WithConstant(Sup, constant), out, a));
    [200, 6] (100) => [200, 100]

    /// [`and`](Self::and) with a constant, which need not fit the pixel type.
    fn and_const(constant: i32) = |out, a| counted(unary(WithConstant(And, constant), out, a));
    [200, 6] (100) => [64, 4]

    /// [`or`](Self::or) with a constant, which need not fit the pixel type.
    fn or_const(constant: i32) = |out, a| counted(unary(WithConstant(Or, constant), out, a));
    [200, 6] (100) => [236, 102]

    /// [`xor`](Self::xor) with a constant, which need not fit the pixel type.
    fn xor_const(constant: i32) = |out, a| counted(unary(WithConstant(Xor, constant), out, a));
    [200, 6] (100) => [172, 98]

    /// The constant minus each pixel, wrapped.
    fn const_sub(constant: i32) = |out, a| counted(unary(ConstantSub(constant), out, a));
    [200, 6] (100) => [156, 94]

    /// The constant minus each pixel, saturated.
    fn const_subsat(constant: i32) = |out, a| counted(unary(ConstantSubSat(constant), out, a));
    [200, 6] (100) => [0, 94]

    /// The constant divided by each pixel, as in [`div`](Self::div).
    fn const_div(constant: i32) = |out, a| counted(unary(ConstantDiv(constant), out, a));
    [200, 6, 0] (1000) => [5, 166, 255]

    /// The bitwise complement.
    #[doc(alias = "invert")]
    fn not() = |out, a| counted(unary(Not, out, a));
    [200, 6] () => [55, 249]

    /// The logarithm to base 2, rounded down. It is 0 for pixels below 1.
    fn log2() = |out, a| counted(unary(Log2, out, a));
    [200, 6, 0] () => [7, 2, 0]

    /// 0 outside `low..=high`. Inside, the greatest pixel value if `binarize`, else the pixel.
    fn threshold(low: i32, high: i32, binarize: bool) =
        |out, a| counted(unary(Threshold { low, high, binarize }, out, a));
    [5, 10, 20, 25] (10, 20, true) => [0, 255, 255, 0]

    /// This image where `mask` equals `constant`, and 0 elsewhere.
    fn replace_const[mask](constant: i32) = |out, a, mask| counted(select(out, mask, a, constant));
    [7, 8, 9], [1, 0, 1] (1) => [7, 0, 9]

    /// The least of the kernel's neighbours. Those outside the image are skipped.
    fn erode_8c(kernel: Kernel) = |out, a| counted(extreme(Least, Square, out, a, &kernel.0));
    [5, 9, 9, 9] (Kernel::HORIZONTAL) => [5, 5, 9, 9]

    /// The greatest of the kernel's neighbours. Those outside the image are skipped.
    fn dilate_8c(kernel: Kernel) = |out, a| counted(extreme(Greatest, Square, out, a, &kernel.0));
    [9, 5, 5, 5] (Kernel::HORIZONTAL) => [9, 9, 5, 5]

    /// [`erode_8c`](Self::erode_8c) on a hexagonal grid, whose odd rows sit half a pixel to the
    /// left. The kernel's two left corners are unused.
    fn erode_6c(kernel: Kernel) = |out, a| counted(extreme(Least, Hexagonal, out, a, &kernel.0));
    [5, 9, 9, 9] (Kernel::HEXAGON) => [5, 5, 9, 9]

    /// [`dilate_8c`](Self::dilate_8c) on the grid of [`erode_6c`](Self::erode_6c).
    fn dilate_6c(kernel: Kernel) = |out, a| counted(extreme(Greatest, Hexagonal, out, a, &kernel.0));
    [9, 5, 5, 5] (Kernel::HEXAGON) => [9, 9, 5, 5]

    /// The median of the kernel's neighbours inside the image: the upper one of an even count.
    #[doc(alias = "median")]
    fn median_8c(kernel: Kernel) = |out, a| counted(median(out, a, &kernel.0));
    [1, 1, 99, 2, 2] (Kernel::SQUARE) => [1, 1, 2, 2, 2]
}

impl<P: Pixel, S: AsRef<[P]>> Image<P, S> {
    /// The image at another depth. Like `as`, narrowing keeps the low byte.
    ///
    /// ```
    /// let wide = freia::Image::<u8>::from_rows([[200, 6]]).cast::<i16>().mul_const(2);
    /// assert_eq!(wide.as_raw(), [400, 12]);
    /// assert_eq!(wide.cast::<u8>().as_raw(), [144, 12]);
    /// ```
    #[must_use]
    pub fn cast<Q: Pixel>(&self) -> Image<Q> {
        self.transform(|out, a| counted(transfer(out, a)))
    }

    /// The weighted sum of each pixel's neighbours, divided by the sum of the weights that fall
    /// inside the image, or by 1 if that is 0. The result saturates.
    ///
    /// The weights are rows from the top, and are not mirrored. Sides that are even or longer than
    /// 63 do not compile.
    ///
    /// ```
    /// let image = freia::Image::<u8>::from_rows([[0, 0, 40, 0, 0]]);
    /// assert_eq!(image.convolution(&[[1, 2, 1]]).as_raw(), [0, 10, 20, 10, 0]);
    /// ```
    #[doc(alias = "filter3x3", alias = "blur", alias = "convolve")]
    #[must_use]
    pub fn convolution<const W: usize, const H: usize>(&self, weights: &[[i32; W]; H]) -> Image<P> {
        const {
            let valid = W % 2 == 1 && H % 2 == 1 && W <= MAX_SIDE && H <= MAX_SIDE;
            assert!(
                valid,
                "the sides of the weights must be odd, and at most 63"
            );
        }
        self.transform(|out, a| counted(convolve(out, a, weights.as_flattened(), W)))
    }

    /// The mean absolute difference between this image and each part of `reference`, as an image
    /// with sides of `2 * horizon + 1`. Its least pixel is at the corner of the best match.
    ///
    /// ```
    /// let scene = freia::Image::from_fn(6, 6, |x, y| (x * x + 20 * y) as u8);
    /// let differences = scene.view(2, 1, 4, 4).fast_correlation(&scene, 1);
    /// assert_eq!(differences.global_min_coord(), (0, 2, 1));
    /// ```
    ///
    /// # Panics
    /// Unless each side of `reference` is `2 * horizon` longer than this image's.
    #[must_use]
    #[track_caller]
    pub fn fast_correlation(
        &self,
        reference: &Image<P, impl AsRef<[P]>>,
        horizon: u32,
    ) -> Image<P> {
        let [needed, given] = [(self.dimensions(), horizon), (reference.dimensions(), 0)]
            .map(|((x, y), margin)| [x, y].map(|side| u64::from(side) + 2 * u64::from(margin)));
        assert!(
            needed == given,
            "the reference is {}x{}, and a horizon of {horizon} needs {}x{}",
            given[0],
            given[1],
            needed[0],
            needed[1]
        );
        let mut out = Image::new(2 * horizon + 1, 2 * horizon + 1);
        out.write(|out| counted(correlate(out, self.area(), reference.area(), horizon)));
        out
    }

    /// The least pixel.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::from_rows([[7, 3, 9]]).global_min(), 3);
    /// ```
    #[must_use]
    pub fn global_min(&self) -> i32 {
        self.extremum(Least).0
    }

    /// The greatest pixel.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::from_rows([[7, 3, 9]]).global_max(), 9);
    /// ```
    #[must_use]
    pub fn global_max(&self) -> i32 {
        self.extremum(Greatest).0
    }

    /// The least pixel and its first place in raster order, as `(value, x, y)`.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::from_rows([[7, 3, 3]]).global_min_coord(), (3, 1, 0));
    /// ```
    #[must_use]
    pub fn global_min_coord(&self) -> (i32, u32, u32) {
        self.extremum(Least)
    }

    /// The greatest pixel and its first place in raster order, as `(value, x, y)`.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::from_rows([[7, 3, 9]]).global_max_coord(), (9, 2, 0));
    /// ```
    #[must_use]
    pub fn global_max_coord(&self) -> (i32, u32, u32) {
        self.extremum(Greatest)
    }

    #[track_caller]
    fn measure<T>(&self, op: impl FnOnce(Area) -> Result<T>) -> T {
        succeed(counted(op(self.area())))
    }

    fn extremum(&self, which: Extreme) -> (i32, u32, u32) {
        let found = self.measure(|a| Ok(extremum(which, a)));
        (found.value, found.x, found.y)
    }

    /// The sum of the pixels.
    ///
    /// ```
    /// let white = freia::Image::<u8>::from_pixel(4000, 3000, 255);
    /// assert_eq!(white.global_sum(), 3_060_000_000);
    /// ```
    #[doc(alias = "sum")]
    #[must_use]
    pub fn global_sum(&self) -> i64 {
        self.measure(|a| Ok(volume(a)))
    }

    /// How many pixels are not 0. For a mask, that is its area.
    ///
    /// ```
    /// assert_eq!(freia::Image::<i16>::from_rows([[7, 0, -3]]).count_nonzero(), 2);
    /// ```
    #[doc(alias = "area", alias = "count_non_zero")]
    #[must_use]
    pub fn count_nonzero(&self) -> u64 {
        self.measure(|a| Ok(count_nonzero(a)))
    }

    /// The sum of the pixels in 32 bits, as C has it. Prefer [`global_sum`](Self::global_sum).
    ///
    /// # Panics
    ///
    /// If the sum does not fit, in every profile. 8.5 million white bytes are enough.
    ///
    /// ```
    /// assert_eq!(freia::Image::<u8>::from_rows([[200, 100]]).global_vol(), 300);
    /// ```
    #[doc(alias = "volume")]
    #[must_use]
    #[track_caller]
    pub fn global_vol(&self) -> i32 {
        let sum = self.global_sum();
        let Ok(narrow) = sum.try_into() else {
            panic!("the sum is {sum}, which overflows `global_vol`'s i32: use `global_sum`")
        };
        narrow
    }

    /// The sum of [`absdiff`](Self::absdiff).
    ///
    /// # Panics
    ///
    /// If the sum does not fit, in every profile. `absdiff(other).global_sum()` has 64 bits.
    ///
    /// ```
    /// # use freia::Image;
    /// assert_eq!(Image::<u8>::from_rows([[1, 9]]).global_sad(&Image::from_rows([[4, 4]])), 8);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn global_sad(&self, other: &Image<P, impl AsRef<[P]>>) -> u32 {
        self.assert_same_size(other);
        let sum = self.measure(|a| absolute_difference(a, other.area()));
        let Ok(narrow) = sum.try_into() else {
            panic!(
                "the sum is {sum}, which overflows `global_sad`'s u32: \
                 use `absdiff`, then `global_sum`"
            )
        };
        narrow
    }
}

impl<P: Pixel, S: AsRef<[P]> + AsMut<[P]>> Image<P, S> {
    /// Writes `source` into this image. This is how a result gets into an image or a view that
    /// exists; accelerated code computes it there, with no copy.
    ///
    /// ```
    /// let frame = freia::Image::<u8>::from_rows([[1, 2]]);
    /// let mut out = freia::Image::new(2, 1);
    /// out.copy_from(&frame.mul_const(10).add_const(1));
    /// assert_eq!(out.as_raw(), [11, 21]);
    /// ```
    #[doc(alias = "assign", alias = "copy")]
    #[track_caller]
    pub fn copy_from(&mut self, source: &Image<P, impl AsRef<[P]>>) {
        self.assert_same_size(source);
        self.write(|out| counted(transfer(out, source.area())));
    }

    /// Sets every pixel.
    ///
    /// ```
    /// let mut image = freia::Image::<i16>::new(2, 1);
    /// image.fill(-1);
    /// assert_eq!(image.as_raw(), [-1, -1]);
    /// ```
    #[doc(alias = "set_constant")]
    pub fn fill(&mut self, value: P) {
        self.write(|out| counted(fill(out, value.into())));
    }
}
