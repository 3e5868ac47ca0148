//! Rust lends a window of a camera's buffer to C, which finds flaws in it, and then rings them:
//! `mixed [PICTURE.png]`.

use std::env;
use std::error::Error;

use freia::ffi::FREIA_OK;
use freia::{Connexity, Image, View, ViewMut};

mod c {
    freia::include_bindings!("defects");
}

const WIDTH: u32 = 630;
const HEIGHT: u32 = 480;
const STRIDE: usize = 640;

/// Stands in for a driver, which gives padded rows: unevenly lit metal, with a pit and a scratch.
fn capture() -> Result<Vec<u8>, freia::Error> {
    let mut buffer = Vec::from_iter((0..STRIDE * HEIGHT as usize).map(lighting));
    let mut frame = ViewMut::from_raw_strided(WIDTH, HEIGHT, STRIDE, &mut buffer)?;
    frame.draw_disc((200, 150), 3, 30);
    frame.draw_line((400, 300), (459, 320), 90);
    Ok(buffer)
}

fn lighting(offset: usize) -> u8 {
    (120 + offset % STRIDE / 8) as u8
}

/// The safe face of the C function. No pixel is copied.
fn find_defects(mask: &mut Image<u8>, surface: View<u8>) -> Result<c::defects, String> {
    let contrast = c::DEFECTS_DEFAULT_CONTRAST as i32;
    let (mask, surface) = (mask.as_c_mut(), surface.as_c());
    let mut found = c::defects::default();
    // SAFETY: the function writes only `mask` and `found`, and keeps no pointer.
    match unsafe { c::find_defects(mask.as_ptr(), surface.as_ptr(), contrast, &mut found) } {
        FREIA_OK => Ok(found),
        status => Err(format!("find_defects failed with status {status}")),
    }
}

#[freia::accelerate]
fn ring(picture: &mut Image<u8>, surface: View<u8>, mask: &Image<u8>) {
    let around = mask.dilate(Connexity::Eight, 6);
    picture.copy_from(&around.outer_gradient(Connexity::Eight, 2).sup(&surface));
}

fn main() -> Result<(), Box<dyn Error>> {
    let buffer = capture()?;
    let frame = View::from_raw_strided(WIDTH, HEIGHT, STRIDE, &buffer)?;
    let surface = frame.view(100, 100, 400, 300);

    let mut mask = Image::new(400, 300);
    let found = find_defects(&mut mask, surface)?;
    println!("{} flawed pixels, up to {} deep", found.pixels, found.depth);

    let mut picture = Image::new(400, 300);
    ring(&mut picture, surface, &mask);
    if let Some(path) = env::args_os().nth(1) {
        picture.save(path)?;
    }
    Ok(())
}
