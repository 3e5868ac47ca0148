//! Serves as a test and as an example, and never names the package's library.

#[cfg(feature = "probed")]
const GAIN: i32 = 5;
#[cfg(not(feature = "probed"))]
const GAIN: i32 = 3;

#[vision::accelerate]
#[cfg_attr(test, test)]
fn main() {
    let image = vision::Image::<u8>::from_rows([[1, 9, 4]]);
    let volume = image.add_const(2).mul_const(GAIN).global_vol();
    println!("volume {}", volume);
}
