#[freia::accelerate]
pub fn brighter(frame: &freia::Image<u8>) -> i32 {
    frame.add_const(OFFSET).global_vol()
}
