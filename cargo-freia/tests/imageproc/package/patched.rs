#[freia::accelerate]
fn main() {
    let grey = image::GrayImage::from_raw(3, 1, vec![0, 90, 9]).unwrap();
    let smooth = imageproc::filter::box_filter(&grey, 1, 1);
    println!("{:?}", smooth.as_raw());
}
