//! Shapes. Each is clipped to the image, so its points may lie outside.

#![forbid(unsafe_code)]

use super::{Image, Pixel};
use crate::ops::{DrawnShape, paint};

impl<P: Pixel, S: AsRef<[P]> + AsMut<[P]>> Image<P, S> {
    /// Draws a line with both its ends. Like every shape, it is clipped to the image.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::new(2, 2);
    /// image.draw_line((0, 0), (9, 9), 7);
    /// assert_eq!(image.as_raw(), [7, 0, 0, 7]);
    /// ```
    pub fn draw_line(&mut self, from: (i32, i32), to: (i32, i32), value: P) {
        self.draw(DrawnShape::Line, from, to, value);
    }

    /// Draws the outline of a rectangle, through two opposite corners.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::new(9, 9);
    /// image.draw_rect((1, 1), (3, 3), 1);
    /// assert_eq!(image.global_sum(), 8);
    /// ```
    pub fn draw_rect(&mut self, corner: (i32, i32), opposite: (i32, i32), value: P) {
        self.draw(DrawnShape::Rectangle, corner, opposite, value);
    }

    /// [`draw_rect`](Self::draw_rect), with the inside.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::new(9, 9);
    /// image.draw_filled_rect((1, 1), (3, 3), 1);
    /// assert_eq!(image.global_sum(), 9);
    /// ```
    pub fn draw_filled_rect(&mut self, corner: (i32, i32), opposite: (i32, i32), value: P) {
        self.draw(DrawnShape::FilledRectangle, corner, opposite, value);
    }

    /// Draws the outline of what [`draw_disc`](Self::draw_disc) draws.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::new(3, 3);
    /// image.draw_circle((1, 1), 1, 7);
    /// assert_eq!(image.as_raw(), [0, 7, 0, 7, 0, 7, 0, 7, 0]);
    /// ```
    pub fn draw_circle(&mut self, centre: (i32, i32), radius: i32, value: P) {
        self.draw(DrawnShape::Circle, centre, (radius, 0), value);
    }

    /// Sets the pixels that are at most `radius` from `centre`.
    ///
    /// ```
    /// let mut image = freia::Image::<u8>::new(3, 3);
    /// image.draw_disc((1, 1), 1, 7);
    /// assert_eq!(image.as_raw(), [0, 7, 0, 7, 7, 7, 0, 7, 0]);
    /// ```
    pub fn draw_disc(&mut self, centre: (i32, i32), radius: i32, value: P) {
        self.draw(DrawnShape::Disc, centre, (radius, 0), value);
    }

    fn draw(&mut self, shape: DrawnShape, from: (i32, i32), to: (i32, i32), value: P) {
        self.write(|image| paint(image, shape, [from.0, from.1, to.0, to.1], value.into()));
    }
}
