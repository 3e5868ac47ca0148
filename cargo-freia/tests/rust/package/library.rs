#![forbid(unsafe_code)]
#![deny(warnings)]

use freia::{Connexity, Image, Pixel};

pub struct Shore(pub u32);

impl Shore {
    pub fn dilate(&self, _: Connexity, years: u32) -> Shore {
        Shore(self.0 * 10 + years)
    }
}

#[freia::accelerate]
pub fn edges<P: Pixel>(image: &Image<P>) -> Image<P> {
    image.gradient(Connexity::Eight, 1).threshold(20, 255, true)
}

pub fn forgotten(image: &Image<u8>) -> i32 {
    image.open(Connexity::Four, 2).global_vol()
}
