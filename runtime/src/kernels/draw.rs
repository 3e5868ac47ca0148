//! Shapes, clipped to the image. The time taken depends on the image, never on the shape's size.

use std::ops::Range;

use crate::pixel::Pixel;
use crate::view::PlaneViewMut;

/// `[x, y]`, each within the range of `i32`.
pub(crate) type DrawPoint = [i64; 2];

#[derive(Clone, Copy, Debug)]
pub(crate) enum DrawnShape {
    Line(DrawPoint, DrawPoint),
    Rectangle(DrawPoint, DrawPoint),
    FilledRectangle(DrawPoint, DrawPoint),
    /// The pixels of the disc that have one of their four neighbours outside it.
    Circle(DrawPoint, i64),
    Disc(DrawPoint, i64),
}

pub(crate) fn draw<T: Pixel>(shape: DrawnShape, image: PlaneViewMut<T>, color: T) {
    let mut pen = Pen { image, color };
    match shape {
        DrawnShape::Line(from, to) => pen.line(from, to),
        DrawnShape::FilledRectangle(from, to) => pen.fill(from, to),
        DrawnShape::Rectangle(from @ [x1, y1], to @ [x2, y2]) => {
            for corner in [[x1, y2], [x2, y1]] {
                pen.fill(from, corner);
                pen.fill(to, corner);
            }
        }
        DrawnShape::Circle(centre, radius) => pen.round(centre, radius, |dy, outer| {
            half_chord(radius, dy.abs() + 1).min(outer - 1) + 1
        }),
        DrawnShape::Disc(centre, radius) => pen.round(centre, radius, |_, _| 0),
    }
}

struct Pen<'a, T> {
    image: PlaneViewMut<'a, T>,
    color: T,
}

impl<T: Pixel> Pen<'_, T> {
    fn fill(&mut self, [x1, y1]: DrawPoint, [x2, y2]: DrawPoint) {
        let columns = clip(x1, x2, self.image.width());
        for y in clip(y1, y2, self.image.height()) {
            self.image.row(y)[columns.clone()].fill(self.color);
        }
    }

    /// Bresenham's line in closed form, so that the part outside the image costs nothing.
    fn line(&mut self, from: DrawPoint, to: DrawPoint) {
        let delta = [to[0] - from[0], to[1] - from[1]];
        let (major, minor) = if delta[0].abs() >= delta[1].abs() {
            (0, 1)
        } else {
            (1, 0)
        };
        let run = i128::from(delta[major].abs().max(1));
        let rise = i128::from(delta[minor].abs());
        let size = [self.image.width(), self.image.height()];
        for along in clip(from[major], to[major], size[major]) {
            let mut point = [along as i64; 2];
            let steps = i128::from((point[major] - from[major]).abs());
            let across = ((2 * rise * steps + run) / (2 * run)) as i64;
            point[minor] = from[minor] + across * delta[minor].signum();
            self.fill(point, point);
        }
    }

    /// On each row of a disc, fills from `inner(dy, outer)` to `outer` on both sides of the centre.
    fn round(&mut self, [cx, cy]: DrawPoint, radius: i64, inner: impl Fn(i64, i64) -> i64) {
        if radius < 0 {
            return;
        }
        for y in clip(cy - radius, cy + radius, self.image.height()) {
            let y = y as i64;
            let outer = half_chord(radius, y - cy);
            let inner = inner(y - cy, outer);
            self.fill([cx - outer, y], [cx - inner, y]);
            self.fill([cx + inner, y], [cx + outer, y]);
        }
    }
}

/// The greatest `dx` inside a disc on the row `dy` from its centre, or -1 if the row misses it.
fn half_chord(radius: i64, dy: i64) -> i64 {
    (radius * radius - dy * dy).checked_isqrt().unwrap_or(-1)
}

/// The coordinates from `a` to `b`, in either order, that are in `0..size`.
fn clip(a: i64, b: i64, size: usize) -> Range<usize> {
    let limit = |coordinate: i64| coordinate.clamp(0, size as i64) as usize;
    limit(a.min(b))..limit(a.max(b) + 1)
}
