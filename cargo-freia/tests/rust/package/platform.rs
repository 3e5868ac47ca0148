//! A module that the build script cannot read, since a `cfg_attr` chooses its file.

use vision::Image;

pub trait Inverse {
    fn log2(self) -> Self;
}

impl Inverse for Image<u8> {
    fn log2(self) -> Self {
        self.const_sub(100)
    }
}

impl PartialEq for super::Shift {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Drop for super::Lamp {
    fn drop(&mut self) {
        println!("the lamp goes out");
    }
}
