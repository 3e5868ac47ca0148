use freia::Connexity::{self, Eight};
use freia::Image;

/// Has methods that are named as an image's.
#[derive(Debug)]
struct Coast(u32);

impl Coast {
    fn erode(&self, _: Connexity, years: u32) -> Coast {
        println!("eroding {self:?}");
        Coast(self.0 - years)
    }
}

#[cfg(feature = "wide")]
const SIZE: u32 = 3;
#[cfg(not(feature = "wide"))]
const SIZE: u32 = 1;

#[cfg(test)]
fn polish(image: &Image<u8>) -> Image<u8> {
    image.not().not()
}
#[cfg(not(test))]
fn polish(image: &Image<u8>) -> Image<u8> {
    image.add_const(1).not()
}

fn twice(image: &Image<u8>) -> Image<u8> {
    image.mul_const(2).add_const(1)
}

mod own {
    pub struct Image(pub u32);
    pub const SIZE: u32 = 7;
}

macro_rules! rebind {
    ($name:ident) => {
        let $name = $name.log2();
    };
}

#[freia::accelerate]
fn with_unfusable_closure(image: &Image<u8>) -> Image<u8> {
    let shift = |image: &Image<u8>| image.add_const(std::env::args().count() as i32);
    shift(image)
}

#[freia::accelerate]
pub fn run(image: &Image<u8>) {
    println!("{:?}", with_unfusable_closure(image));
    println!("{:?}", Coast(9).erode(Eight, 2).erode(Eight, 3));
    let shore = library::Shore(5);
    println!("{}", shore.dilate(Eight, 1).dilate(Eight, 2).0);
    println!("{:?}", polish(&image.erode(Eight, SIZE).not()));
    {
        use own::{Image, SIZE};
        let twice = |image: &freia::Image<u8>| image.div_const(Image(2).0 as i32);
        println!("{:?}", twice(&image.dilate(Eight, SIZE)).not());
    }
    let level = image.not().add_const(3);
    #[cfg(feature = "wide")]
    let level = level.not();
    let level = twice(&level);
    rebind!(level);
    let mut copy = level.not().sub_const(2);
    let window = copy.view(0, 0, 9, 7);
    println!("{window:?}");
    copy.copy_from(&window.erode(Eight, 1).not());
    println!("{copy:?}");
}
