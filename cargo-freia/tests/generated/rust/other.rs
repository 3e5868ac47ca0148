//! What generated functions meet around them. Much of it looks like ours, or comes before it.

use std::cell::{Ref, RefCell};
use std::ops::Deref;

use freia::{Connexity, Image, Pixel, View};

pub mod night {
    use freia::{Image, Pixel};

    pub const GAIN: i32 = 50;
    pub type Level = i16;

    pub fn soften<P: Pixel>(image: &Image<P>) -> Image<P> {
        image.xor_const(GAIN)
    }
}

pub const fn twice(number: i32) -> i32 {
    2 * number
}

#[macro_export]
macro_rules! exported_define {
    ($name:ident, $value:expr) => {
        const $name: i32 = $value;
    };
}

#[macro_export]
macro_rules! exported_at_night {
    ($pixel:ty) => {
        const GAIN: i32 = 33;
        type Level = i8;
        fn soften(image: &freia::Image<$pixel>) -> freia::Image<$pixel> {
            image.or_const(GAIN)
        }
    };
}

#[macro_export]
macro_rules! exported_note {
    ($value:expr) => {
        println!("noted {}", $value)
    };
}

#[macro_export]
macro_rules! exported_loud_drop {
    ($name:ident) => {
        impl Drop for $name {
            fn drop(&mut self) {
                println!("{} is dropped", self.level);
            }
        }
    };
}

// So that their paths are the same whether this is a crate or a module.
pub use {exported_at_night as at_night, exported_define as define};
pub use {exported_loud_drop as loud_drop, exported_note as note};

pub trait Unrelated {}

pub trait ByValue {
    fn log2(self) -> Self;
}

impl<P: Pixel> ByValue for Image<P> {
    fn log2(self) -> Self {
        self.const_sub(100)
    }
}

pub trait OnPointers<P: Pixel> {
    fn and_const(&self, level: i32) -> Image<P>;
}

impl<P: Pixel> OnPointers<P> for &mut Image<P> {
    fn and_const(&self, level: i32) -> Image<P> {
        self.xor_const(level)
    }
}

pub trait OnViews {
    fn global_min(self) -> i32;
}

impl<P: Pixel> OnViews for View<'_, P> {
    fn global_min(self) -> i32 {
        -1
    }
}

pub trait Leveled: Sized {
    fn level(self) -> i32 {
        77
    }
}

impl<T: Copy> Leveled for T {}

pub struct Calibration {
    pub level: i32,
}

/// Prints each time that it is gone through.
pub struct Counted<T>(pub T);

impl<T> Deref for Counted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        println!("dereferenced");
        &self.0
    }
}

pub struct Pool<P: Pixel>(RefCell<Image<P>>);

impl<P: Pixel> Pool<P> {
    pub fn new(image: Image<P>) -> Self {
        Pool(RefCell::new(image))
    }

    pub fn acquire(&self) -> Ref<'_, Image<P>> {
        self.0.borrow()
    }

    pub fn view(&self, _: u32, _: u32, _: u32, _: u32) -> Ref<'_, Image<P>> {
        self.0.borrow()
    }
}

pub fn unless_held<P: Pixel>(number: i32, pool: &Pool<P>) -> i32 {
    pool.0.try_borrow_mut().map_or(!number, |_| number)
}

pub struct Shape(pub u32);

impl Shape {
    pub fn erode(&self, _: Connexity, size: u32) -> Shape {
        Shape(self.0 - size)
    }

    pub fn global_vol(&self) -> i32 {
        self.0 as i32
    }
}

impl Drop for Shape {
    fn drop(&mut self) {
        println!("shape {} ends", self.0);
    }
}
