//! Shapes, inside, across and far outside the area.

use super::functions::*;
use super::scene::{Id, Scene, check};
use super::{SCENES, model};

fn paint(s: &mut Scene, image: Id, color: i32, covered: impl Fn(i64, i64) -> bool) {
    s.set(
        image,
        s.get(image)
            .map(|x, y, own| if covered(x, y) { color.into() } else { own }),
    );
}

#[test]
fn drawing() {
    check("lines", 3 * SCENES, |s| {
        let ([image], color) = (s.images(), s.constant());
        let [x1, y1, x2, y2] = [(); 4].map(|()| s.rng.i32(-25..40));
        call!(s, freia_common_draw_line, [image], x1, y1, x2, y2, color);
        let line = model::line([x1.into(), y1.into()], [x2.into(), y2.into()]);
        paint(s, image, color, |x, y| line.contains(&[x, y]));
    });
    check("the longest line", 10, |s| {
        let [image] = s.images();
        call!(
            s,
            freia_common_draw_line,
            [image],
            i32::MIN,
            i32::MIN,
            i32::MAX,
            i32::MAX,
            7
        );
        paint(s, image, 7, |x, y| x == y);
    });
    check("other shapes", 3 * SCENES, |s| {
        let [image] = s.images();
        let c = [(); 4].map(|()| {
            if s.rng.u32(..6) == 0 {
                s.constant()
            } else {
                s.rng.i32(-2..12)
            }
        });
        let [x1, y1, x2, y2] = c.map(i64::from);
        let in_box = |x: i64, y: i64| {
            (x - x1).signum() * (x - x2).signum() <= 0 && (y - y1).signum() * (y - y2).signum() <= 0
        };
        let square = |n: i64| i128::from(n).pow(2);
        let in_disc = |x, y| x2 >= 0 && square(x - x1) + square(y - y1) <= square(x2);
        let enclosed =
            |x, y| in_disc(x - 1, y) && in_disc(x + 1, y) && in_disc(x, y - 1) && in_disc(x, y + 1);
        call!(
            s,
            freia_common_draw_filled_rect,
            [image],
            c[0],
            c[1],
            c[2],
            c[3],
            1
        );
        paint(s, image, 1, in_box);
        call!(s, freia_common_draw_disc, [image], c[0], c[1], c[2], 2);
        paint(s, image, 2, in_disc);
        call!(
            s,
            freia_common_draw_rect,
            [image],
            c[0],
            c[1],
            c[2],
            c[3],
            3
        );
        paint(s, image, 3, |x, y| {
            in_box(x, y) && (x == x1 || x == x2 || y == y1 || y == y2)
        });
        call!(s, freia_common_draw_circle, [image], c[0], c[1], c[2], 4);
        paint(s, image, 4, |x, y| in_disc(x, y) && !enclosed(x, y));
    });
}
