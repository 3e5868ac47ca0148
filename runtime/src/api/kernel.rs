//! The 3×3 neighbourhoods of erosion, dilation and the median.

/// Which of a pixel's 3×3 neighbours an erosion, a dilation or a median looks at.
///
/// ```
/// use freia::{Image, Kernel};
///
/// const EAST: Kernel = Kernel::new([[0, 0, 0], [0, 1, 1], [0, 0, 0]]);
/// assert_eq!(Image::<u8>::from_rows([[0, 9, 0]]).dilate_8c(EAST).as_raw(), [9, 9, 0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kernel(pub(crate) [i32; 9]);

impl Kernel {
    /// The pixel and its eight neighbours.
    pub const SQUARE: Self = Self([1; 9]);
    /// The pixel and its four neighbours.
    pub const CROSS: Self = Self([0, 1, 0, 1, 1, 1, 0, 1, 0]);
    /// The pixel and its six neighbours, for [`erode_6c`](crate::Image::erode_6c) and
    /// [`dilate_6c`](crate::Image::dilate_6c).
    pub const HEXAGON: Self = Self([0, 1, 1, 1, 1, 1, 0, 1, 1]);
    /// The pixel and those to its left and right.
    pub const HORIZONTAL: Self = Self::new([[0, 0, 0], [1, 1, 1], [0, 0, 0]]);
    /// The pixel and those above and below it.
    pub const VERTICAL: Self = Self::new([[0, 1, 0], [0, 1, 0], [0, 1, 0]]);

    /// The neighbours whose entry is not 0. The rows are from the top.
    ///
    /// ```
    /// # use freia::Kernel;
    /// assert_eq!(Kernel::new([[0, 1, 0], [1, 1, 1], [0, 1, 0]]), Kernel::CROSS);
    /// ```
    pub const fn new(rows: [[i32; 3]; 3]) -> Self {
        let mut entries = [0; 9];
        let mut at = 0;
        while at < entries.len() {
            entries[at] = (rows[at / 3][at % 3] != 0) as i32;
            at += 1;
        }
        Self(entries)
    }

    /// The opposite neighbours. Dilation does not mirror its kernel, so an opening or a closing by
    /// a lopsided kernel needs this for its second step.
    ///
    /// ```
    /// # use freia::Kernel;
    /// let east = Kernel::new([[0, 0, 0], [0, 1, 1], [0, 0, 0]]);
    /// assert_eq!(east.mirrored(), Kernel::new([[0, 0, 0], [1, 1, 0], [0, 0, 0]]));
    /// ```
    #[must_use]
    pub const fn mirrored(mut self) -> Self {
        self.0.reverse();
        self
    }
}
