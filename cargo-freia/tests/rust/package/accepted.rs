//! Rust that stops compiling, or keeps a lock for another time, if code is inserted carelessly.

use std::sync::Mutex;

use freia::Image;

#[freia::accelerate]
mod marked {
    use std::sync::Mutex;

    use freia::{Image, ViewMut};
    use library::{Header, Screen, Sink};

    fn brighten(out: &mut Image<u8>, frame: &Image<u8>) {
        out.copy_from(&frame.add_const(1));
    }

    pub fn packed(frame: &Image<u8>, header: &Header) -> i32 {
        frame.add_const(header.offset).erode_8c(header.kernel).global_vol()
    }

    pub fn other_sinks(frame: &Image<u8>, screen: &Screen, sink: &mut dyn Sink) {
        screen.copy_from(&frame.add_const(1));
        sink.copy_from(&frame.add_const(1));
    }

    pub fn inferred_late(frame: &Image<u8>) -> i32 {
        let mut out = Screen::default().into();
        brighten(&mut out, frame);
        let write = |out| brighten(out, frame);
        write(&mut out);
        let read = |other| (0..2).map(|_| frame.add(other).global_vol()).sum();
        read(&out)
    }

    pub fn reads_unique(frame: &mut Image<u8>) -> impl Fn(i32) -> i32 {
        |level| frame.add_const(level).global_vol()
    }

    pub fn reads_each_unique(frames: &mut [Image<u8>]) -> i32 {
        let all = frames.iter_mut();
        let count = all.len() as i32;
        let volumes = all.flat_map(|frame| (0..2).map(|n| frame.add_const(n).global_vol()));
        count + volumes.sum::<i32>()
    }

    fn again<'a, 'b>(window: &'a mut ViewMut<'b, u8>, _: &str) -> &'a mut ViewMut<'b, u8> {
        window
    }

    pub fn reborrowed(window: &mut ViewMut<u8>, frame: &Image<u8>) -> i32 {
        let same = again(window, "");
        same.copy_from(&frame.add_const(1));
        window.add_const(1).global_vol()
    }

    pub fn pushed(mut out: Image<u8>, frame: &Image<u8>) -> i32 {
        let mut outs: Vec<&mut Image<u8>> = Vec::new();
        outs.push(&mut out);
        outs[0].copy_from(&frame.add_const(1));
        out.add_const(1).global_vol()
    }

    pub struct Pair(pub (Image<u8>, Image<u8>));

    pub fn rebuilt(frame: &Image<u8>, mut pair: Pair) -> [(Image<u8>, Image<u8>); 2] {
        let old = Some(pair.0);
        pair.0 = (frame.add_const(1), frame.add_const(2));
        [old.unwrap(), pair.0]
    }

    pub fn maybe_moved(frame: &Image<u8>, done: bool) -> Image<u8> {
        let mut image = frame.add_const(1);
        if done {
            drop(image);
        } else {
            image = image.add_const(1);
            let _ = image.global_vol();
        }
        let _volume = frame.global_vol();
        println!("{:?}", [done]);
        image = frame.clone();
        image
    }

    pub fn arm_without_comma(frame: &Image<u8>, level: Option<i32>) -> i32 {
        match level {
            Some(level) => if level > 0 { frame.add_const(level).global_vol() } else { 1 }
            None => 0,
        }
    }

    pub fn loop_with_value(frame: &Image<u8>) -> i32 {
        const FAST: bool = true;
        if FAST { frame.add_const(1).global_vol() } else { loop { break 3 } }
    }

    pub struct Options {
        #[deprecated]
        pub old: i32,
    }

    #[allow(deprecated)]
    fn old(options: &Options) -> i32 {
        options.old
    }

    pub fn deprecated(frame: &Image<u8>, options: &Options) -> i32 {
        frame.add_const(old(options)).global_vol()
    }

    const EMPTY: String = String::new();

    fn tied<'a>(_: &'a String, frame: &'a Image<u8>) -> &'a Image<u8> {
        frame
    }

    pub fn borrowed_constant(frame: &Image<u8>) -> i32 {
        tied(&EMPTY, frame).add_const(1).global_vol()
    }

    pub struct Canvas<'a> {
        pub window: ViewMut<'a, u8>,
    }

    fn paint(mut canvas: Canvas) {
        canvas.window.copy_from(&canvas.window.add_const(1));
    }

    pub fn moved_to_mut(canvas: Canvas, frame: &Image<u8>) -> i32 {
        paint(canvas);
        frame.add_const(1).global_vol()
    }

    pub fn like_a_number(frame: &Image<u8>) -> [Screen; 2] {
        let screen = Screen::default();
        let volume = frame.add_const(1).global_vol();
        let mut first = screen + volume;
        let second = first + frame.global_vol();
        println!("{:?}", second.0);
        first = Screen::default();
        [first, second]
    }

    fn is_free(_: i32, shared: &Mutex<Image<u8>>) -> bool {
        shared.try_lock().is_ok()
    }

    pub fn locked(shared: &Mutex<Image<u8>>) -> [bool; 4] {
        let in_call = is_free(shared.lock().unwrap().add_const(1).global_vol(), shared);
        let in_arm = match shared.lock().unwrap().add_const(1).global_vol() {
            0 => true,
            _ => shared.try_lock().is_ok(),
        };
        let guard = shared.lock().unwrap();
        let volume = {
            let moved = guard;
            moved.add_const(1).global_vol()
        };
        [in_call, in_arm, volume > 0, shared.try_lock().is_ok()]
    }
}

pub fn run(frame: &Image<u8>) {
    use marked::*;

    let (screen, mut sink) = (library::Screen::default(), 0);
    other_sinks(frame, &screen, &mut sink);
    #[allow(deprecated)]
    let options = Options { old: 4 };
    let numbers = [
        screen.0.get(),
        sink,
        packed(frame, &library::HEADER),
        inferred_late(frame),
        reads_unique(&mut frame.clone())(3),
        reads_each_unique(&mut [frame.clone()]),
        reborrowed(&mut frame.clone().as_view_mut(), frame),
        pushed(frame.clone(), frame),
        arm_without_comma(frame, Some(2)),
        loop_with_value(frame),
        deprecated(frame, &options),
        borrowed_constant(frame),
        moved_to_mut(Canvas { window: frame.clone().as_view_mut() }, frame),
        like_a_number(frame)[1].0.get(),
    ];
    println!("{numbers:?} {:?}", locked(&Mutex::new(frame.clone())));
    let pair = Pair((frame.clone(), frame.clone()));
    println!("{:?} {:?}", rebuilt(frame, pair), maybe_moved(frame, true));
}
