//! `freiaCommonDraw.h`

use super::image_functions;
use super::types::Out;
use crate::kernels::draw::{Point, Shape};
use crate::ops::paint;

image_functions! {
    [image: Out] (x1: i32, y1: i32, x2: i32, y2: i32, color: i32) {
        freia_common_draw_line => paint(image, Shape::Line(at(x1, y1), at(x2, y2)), color),
        freia_common_draw_rect => paint(image, Shape::Rectangle(at(x1, y1), at(x2, y2)), color),
        freia_common_draw_filled_rect =>
            paint(image, Shape::FilledRectangle(at(x1, y1), at(x2, y2)), color),
    }
    [image: Out] (x: i32, y: i32, radius: i32, color: i32) {
        freia_common_draw_circle => paint(image, Shape::Circle(at(x, y), radius.into()), color),
        freia_common_draw_disc => paint(image, Shape::Disc(at(x, y), radius.into()), color),
    }
}

fn at(x: i32, y: i32) -> Point {
    [x.into(), y.into()]
}
