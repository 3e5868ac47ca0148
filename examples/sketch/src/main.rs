//! Turns a photograph into a pen-and-wash sketch: `sketch [PICTURE.png [PHOTO]]`.

use std::env;
use std::ffi::{CString, NulError, c_char};
use std::process::ExitCode;

use freia as _;

const PHOTO: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../bench/workloads/camera.pgm"
);

unsafe extern "C" {
    fn sketch_file(picture: *const c_char, photo: *const c_char, milliseconds: &mut f64) -> bool;
}

fn main() -> Result<ExitCode, NulError> {
    let picture = env::args().nth(1).unwrap_or("sketch.png".into());
    let photo = env::args().nth(2).unwrap_or(PHOTO.into());
    let paths = (CString::new(picture.as_str())?, CString::new(photo)?);
    let mut milliseconds = 0.0;
    // SAFETY: both strings outlive the call, and no other thread reads the environment it sets.
    if !unsafe { sketch_file(paths.0.as_ptr(), paths.1.as_ptr(), &mut milliseconds) } {
        return Ok(ExitCode::FAILURE);
    }
    println!("{milliseconds:.3} ms per frame, picture in {picture}");
    Ok(ExitCode::SUCCESS)
}
