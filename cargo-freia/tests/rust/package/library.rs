//! Of edition 2018. Its workspace gives `freia` another name.

#![forbid(unsafe_code)]
#![deny(warnings)]

use std::cell::Cell;

use vision::{Connexity, Image, Kernel, Pixel};

pub struct Shore(pub u32);

impl Shore {
    pub fn dilate(&self, _: Connexity, years: u32) -> Shore {
        Shore(self.0 * 10 + years)
    }
}

#[vision::accelerate]
pub fn edges<P: Pixel>(image: &Image<P>) -> Image<P> {
    image.gradient(Connexity::Eight, 1).threshold(20, 255, true)
}

pub fn forgotten(image: &Image<u8>) -> i32 {
    image.open(Connexity::Four, 2).global_vol()
}

#[allow(non_upper_case_globals)]
pub const mode_fast: i32 = 1;
#[allow(non_upper_case_globals)]
pub const mode_slow: i32 = 2;

#[repr(C, packed)]
pub struct Header {
    pub tag: u8,
    pub offset: i32,
    pub kernel: Kernel,
}

pub const HEADER: Header = Header { tag: 0, offset: 7, kernel: Kernel::CROSS };

#[derive(Default)]
pub struct Screen(pub Cell<i32>);

impl Screen {
    pub fn copy_from(&self, image: &Image<u8>) {
        self.0.set(image.global_vol());
    }
}

impl std::ops::Add<i32> for Screen {
    type Output = Screen;

    fn add(self, more: i32) -> Screen {
        Screen(Cell::new(self.0.get() + more))
    }
}

impl From<Screen> for Image<u8> {
    fn from(_: Screen) -> Self {
        Image::new(9, 7)
    }
}

pub trait Sink {
    fn copy_from(&mut self, image: &Image<u8>);
}

impl Sink for i32 {
    fn copy_from(&mut self, image: &Image<u8>) {
        *self = image.global_vol();
    }
}

struct Timer {
    level: i32,
}

macro_rules! noisy {
    ($name:ty) => {
        impl Drop for $name {
            fn drop(&mut self) {
                println!("timed {}", self.level);
            }
        }
    };
}

noisy!(Timer);

#[vision::accelerate]
pub fn made_by_macros(frame: &Image<u8>) -> i32 {
    let timer = Timer { level: 2 };
    frame.add_const(timer.level).global_vol()
}

#[vision::accelerate]
pub fn bound_by_value(frame: &Image<u8>, pair: &(i32, i32)) -> i32 {
    let (mut level, _) = pair;
    level += 1;
    frame.add_const(level).global_vol()
}

pub mod others;

pub mod with_unread_module {
    #[cfg_attr(all(), path = "platform.rs")]
    mod platform;

    use platform::Inverse;
    use vision::Image;

    #[derive(Clone, Copy)]
    pub enum Shift {
        Day,
        Night,
    }

    struct Lamp {
        level: i32,
    }

    #[vision::accelerate]
    pub fn by_trait(frame: &Image<u8>) -> i32 {
        frame.add_const(1).log2().global_vol()
    }

    #[vision::accelerate]
    pub fn by_comparison(frame: &Image<u8>, shift: Shift) -> i32 {
        frame.not().add_const(if shift == Shift::Day { 30 } else { 1 }).global_vol()
    }

    #[vision::accelerate]
    pub fn by_destructor(frame: &Image<u8>) -> i32 {
        let lamp = Lamp { level: 2 };
        frame.not().add_const(lamp.level).global_vol()
    }
}
