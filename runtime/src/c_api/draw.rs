//! `freiaCommonDraw.h`

use super::image_functions;
use super::types::Out;
use crate::kernels::draw::{DrawPoint, DrawnShape};
use crate::ops::paint;

image_functions! {
    [image: Out] (x1: i32, y1: i32, x2: i32, y2: i32, color: i32) {
        freia_common_draw_line => paint(image, DrawnShape::Line(at(x1, y1), at(x2, y2)), color),
        freia_common_draw_rect => paint(image, DrawnShape::Rectangle(at(x1, y1), at(x2, y2)), color),
        freia_common_draw_filled_rect =>
            paint(image, DrawnShape::FilledRectangle(at(x1, y1), at(x2, y2)), color),
    }
    [image: Out] (x: i32, y: i32, radius: i32, color: i32) {
        freia_common_draw_circle => paint(image, DrawnShape::Circle(at(x, y), radius.into()), color),
        freia_common_draw_disc => paint(image, DrawnShape::Disc(at(x, y), radius.into()), color),
    }
}

fn at(x: i32, y: i32) -> DrawPoint {
    [x.into(), y.into()]
}
