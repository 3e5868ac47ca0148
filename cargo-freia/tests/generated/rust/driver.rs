//! Calls each generated function on many arguments, and prints all that can be seen of it.

#![forbid(unsafe_code)]
#![allow(unused, unconditional_panic, arithmetic_overflow, unreachable_patterns)]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};

use freia::Connexity::{self, Eight, Four, Six};
use freia::{Image, Kernel, Pixel, View, ViewMut};

mod cases;

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Sharp,
    Soft,
    Off,
}

struct Options {
    flag: bool,
    mode: Mode,
    radius: u32,
    level: Option<i32>,
    kernel: Kernel,
    grid: Connexity,
}

struct State<P> {
    background: Image<P>,
    total: i32,
    log: Vec<i32>,
}

#[derive(Debug)]
struct Failure(i32);

impl<P: Pixel> State<P> {
    fn absorb(&mut self, frame: &Image<P>, weight: i32) {
        self.background = self.background.sup(&frame.subsat_const(weight));
        self.total ^= self.background.global_max();
    }

    fn blend(&self, frame: &Image<P>) -> Image<P> {
        frame.div_const(2).add(&self.background.div_const(2))
    }
}

fn smooth<P: Pixel>(image: &Image<P>, size: u32, floor: i32) -> Image<P> {
    image.open(Eight, size).sup_const(floor)
}

/// Its result has a type that the front end cannot tell.
fn hide<T>(value: T) -> T {
    value
}

/// With the layout, which a program can see too.
fn digest<P: Pixel>(image: &Image<P>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (image.dimensions(), image.stride()).hash(&mut hasher);
    image.as_raw().iter().for_each(|&pixel| pixel.into().hash(&mut hasher));
    hasher.finish()
}

type Case<P> = fn(
    &mut State<P>,
    &mut Image<P>,
    ViewMut<P>,
    &Image<P>,
    View<P>,
    &[Image<P>],
    u32,
    i32,
    Options,
) -> Result<(Image<P>, i32), Failure>;

fn check<P: Pixel>(seed: u64, case: Case<P>, narrow: fn(i16) -> P) {
    for trial in 0..12_u32 {
        println!("seed {seed}, trial {trial}");
        let (width, height) = [(9, 7), (37, 5), (1, 1), (4, 11)][trial as usize % 4];
        let image = |salt: u32, margin: u32| {
            let noise = |x: u32, y: u32| (x * 31 + y * 17 + salt + trial).wrapping_mul(2654435761);
            let pixel = |x, y| narrow((noise(x / 2, y) >> 16) as i16 >> (trial % 3 * 4));
            Image::from_fn(width + margin, height + margin, pixel)
        };
        // The last trials have an operand of another size, too few frames, or padded rows.
        let mut a = image(1, u32::from(trial == 9));
        let frames = &[image(2, 0), image(3, 0)][..if trial == 10 { 1 } else { 2 }];
        let (mut out, mut canvas, b) = (image(4, 0), image(5, 3), image(6, 2));
        let mut state = State { background: image(7, 0), total: 5, log: vec![] };
        if trial == 11 {
            let padded = || Image::from_raw_strided(width, height, width as usize + 1, image(8, 1).into_raw());
            (a, out, state.background) = (padded().unwrap(), padded().unwrap(), padded().unwrap());
        }
        let options = Options {
            flag: trial % 2 == 0,
            mode: [Mode::Sharp, Mode::Soft, Mode::Off][trial as usize / 2 % 3],
            radius: trial % 3,
            level: (trial % 5 > 1).then_some(9),
            kernel: [Kernel::CROSS, Kernel::new([[1, 0, 0], [0, 0, 1], [0, 0, 0]])][trial as usize / 3 % 2],
            grid: [Four, Six, Eight][trial as usize % 3],
        };
        let (n, k) = ((trial + 1) % 4, [1, 3, 0, 20, -2, 7, i32::MAX][trial as usize % 7]);
        let (window, b) = (canvas.view_mut(1, 2, width, height), b.view(1, 1, width, height));
        let run = || case(&mut state, &mut out, window, &a, b, frames, n, k, options);
        if let Ok(result) = panic::catch_unwind(AssertUnwindSafe(run)) {
            println!("{:?}", result.map(|(image, number)| (digest(&image), number)));
        }
        let images = [&out, &canvas, &state.background].map(digest);
        println!("{images:x?} {} {:?}", state.total, state.log);
    }
}

fn main() {
    panic::set_hook(Box::new(|panic| println!("{panic}")));
    cases::check_all();
}
