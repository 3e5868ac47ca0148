//! What another crate may have that looks like ours, or comes before it.

use std::cell::OnceCell;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use vision::{Connexity, Image, View};

pub trait Unrelated {}

pub trait ByValue {
    fn dilate(self, connexity: Connexity, millimetres: usize) -> Image<u8>;
}

impl ByValue for Image<u8> {
    fn dilate(self, connexity: Connexity, millimetres: usize) -> Image<u8> {
        Image::dilate(&self, connexity, 2 * millimetres as u32)
    }
}

pub trait OnViews {
    fn global_max(self) -> i32;
}

impl OnViews for View<'_, u8> {
    fn global_max(self) -> i32 {
        -1
    }
}

pub trait InPlace {
    fn log2(&mut self) -> Image<u8>;
}

impl InPlace for Image<u8> {
    fn log2(&mut self) -> Image<u8> {
        self.fill(3);
        self.clone()
    }
}

pub trait OnPointers {
    fn mul_const(&self, level: i32) -> Image<u8>;
}

impl OnPointers for Arc<Image<u8>> {
    fn mul_const(&self, level: i32) -> Image<u8> {
        self.sub_const(level)
    }
}

pub trait Reading {
    fn fill(&self, _: u8) {
        println!("nothing is filled");
    }
}

impl Reading for Image<u8> {}

pub trait Leveled: Sized {
    fn level(self) -> i32 {
        77
    }
}

impl<T: Copy> Leveled for T {}

pub trait Shrinking {
    fn erode(&self, connexity: Connexity, size: u32) -> Image<u8>;
}

impl Shrinking for Image<u8> {
    fn erode(&self, _: Connexity, size: u32) -> Image<u8> {
        self.add_const(size as i32)
    }
}

#[macro_export]
macro_rules! at_night {
    () => {
        const GAIN: i32 = 40;
        type Level = u8;
        fn soften(image: &freia::Image<u8>) -> freia::Image<u8> {
            image.log2()
        }
    };
}

#[macro_export]
macro_rules! note {
    ($text:expr) => {
        std::hint::black_box($text)
    };
}

#[macro_export]
macro_rules! noisy_drop {
    ($name:ident) => {
        impl Drop for $name {
            fn drop(&mut self) {
                println!("{} ends", stringify!($name));
            }
        }
    };
}

pub mod night {
    pub const GAIN: i32 = 50;
}

pub struct Calibration {
    pub level: i32,
}

/// Its `Deref` panics until it is set.
pub struct Late<T>(pub OnceCell<T>);

impl<T> Deref for Late<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get().unwrap()
    }
}

pub struct Rig {
    pub calibration: Box<Late<Calibration>>,
}

pub struct Pool(pub Mutex<Image<u8>>);

impl Pool {
    pub fn view(&self, _: u32, _: u32, _: u32, _: u32) -> MutexGuard<'_, Image<u8>> {
        self.acquire()
    }

    pub fn acquire(&self) -> MutexGuard<'_, Image<u8>> {
        self.0.lock().unwrap()
    }

    pub fn snapshot(&self) -> Image<u8> {
        self.acquire().clone()
    }
}

pub struct Shape(pub u32);

impl Shape {
    pub fn open(&self, _: Connexity, size: u32) -> Shape {
        Shape(self.0 - size)
    }

    pub fn close(self, _: Connexity, size: u32) -> Shape {
        Shape(self.0 + size)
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
