//! Serves as a test and as an example, and never names the package's library.

#[vision::accelerate]
#[cfg_attr(test, test)]
fn main() {
    let image = vision::Image::<u8>::from_rows([[1, 9, 4]]);
    assert_eq!(image.add_const(2).mul_const(3).global_vol(), 60);
}
