//! Rust whose writes, returns, temporaries and borrows are easily overlooked.

use std::cell::RefCell;
use std::sync::Mutex;

use freia::Image;

#[freia::accelerate]
mod marked {
    use std::cell::RefCell;
    use std::sync::Mutex;

    use freia::Image;

    pub fn destructured(frame: &Image<u8>, range: Option<(i32, i32)>) -> i32 {
        let mut low = 0;
        let mut high = 255;
        if let Some(range) = range {
            (low, high) = range;
        }
        frame.threshold(low, high, true).not().global_vol()
    }

    fn gain() -> i32 {
        if let Some(part) = std::env::args().nth(1) {
            return part.len() as i32;
        }
        1
    }

    pub fn returned_early(frame: &Image<u8>) -> i32 {
        let gain = gain();
        frame.mul_const(gain).not().global_vol()
    }

    pub fn borrowed_twice(cell: &RefCell<Image<u8>>) -> u8 {
        let next = cell.borrow().add_const(1).not();
        *cell.borrow_mut() = next;
        cell.borrow().get_pixel(0, 0)
    }

    pub fn unlocked(shared: Mutex<Image<u8>>) -> (Image<u8>, Image<u8>) {
        let result = shared.lock().unwrap().add_const(1).not();
        (result, shared.into_inner().unwrap())
    }

    pub trait Boost {
        fn boost(&self) -> i32 {
            1
        }
    }

    impl Boost for Image<u8> {
        fn boost(&self) -> i32 {
            9
        }
    }

    impl Boost for Image<i16> {}

    pub fn by_default(frame: &Image<i16>) -> i32 {
        frame.add_const(frame.boost()).not().global_vol()
    }

    pub fn captured(frames: &[Image<u8>]) -> Vec<i32> {
        frames
            .iter()
            .flat_map(|frame| (1..3).map(|n| frame.add_const(n).not().global_max()))
            .collect()
    }

    pub struct Pool {
        pub buffers: Vec<Image<u8>>,
        pub level: i32,
    }

    impl Pool {
        fn slot(&mut self, key: &str) -> &mut Image<u8> {
            &mut self.buffers[key.len()]
        }

        pub fn run(&mut self, frame: &Image<u8>, key: String) -> i32 {
            let out = self.slot(&key);
            out.copy_from(&frame.not().add_const(1));
            frame.add_const(self.level).not().global_max()
        }
    }

    pub fn windowed(mut frame: Image<u8>, other: &Image<u8>, on: bool) -> Image<u8> {
        let mut out = other.clone();
        let mut left = frame.view_mut(0, 0, 2, 1);
        if on {
            left.fill(0);
            out.copy_from(&frame.add(other).not());
        }
        out
    }

    #[repr(C, packed)]
    pub struct Header {
        pub tag: u8,
        pub offset: i32,
    }

    pub fn packed(frame: &Image<u8>, header: &Header) -> Image<u8> {
        frame.add_const(header.offset).not()
    }

    pub fn moved(frame: &Image<u8>, mut pair: (Image<u8>, Image<u8>)) -> (usize, i32) {
        let mut all = vec![pair];
        pair = (frame.not(), frame.add_const(1));
        let peak = pair.0.add(&pair.1).global_max();
        all.push(pair);
        (all.len(), peak)
    }
}

pub fn run() {
    use marked::*;

    let frame = Image::<u8>::from_rows([[1, 50, 100, 250]]);
    let mut pool = Pool {
        buffers: vec![frame.clone()],
        level: 3,
    };
    println!(
        "{:?}",
        (
            destructured(&frame, Some((40, 120))),
            returned_early(&frame),
            borrowed_twice(&RefCell::new(frame.clone())),
            unlocked(Mutex::new(frame.clone())),
            by_default(&frame.cast()),
            captured(&[frame.clone()]),
            pool.run(&frame, String::new()),
            windowed(frame.clone(), &frame, true),
            packed(&frame, &Header { tag: 0, offset: 7 }),
            moved(&frame, (frame.clone(), frame.clone())),
        )
    );
}
