//! Ways of writing that must leave no operation to the library.

use std::cell::RefCell;
use std::sync::Arc;

use freia::Image;

/// Named as an operation, but with other arguments.
#[allow(dead_code)]
trait Stream {
    fn add_const(&mut self);
}

/// An operator, whose method is named as an operation too.
impl std::ops::Add<i32> for crate::TooSmall {
    type Output = i32;

    fn add(self, other: i32) -> i32 {
        other
    }
}

#[freia::accelerate]
mod marked {
    use std::cell::RefCell;
    use std::sync::Arc;

    use freia::Connexity::Four;
    use freia::Image;

    type Outcome<T> = Result<T, String>;

    /// Its methods are named as those that inserted code calls, and would be found first.
    #[allow(dead_code)]
    trait Everything: Sized {
        fn as_mut_ptr(self) {}
        fn as_ptr(self) {}
        fn back_up(self) {}
        fn connexity(self) {}
        fn is_none(self) {}
        fn keep_if(self) {}
        fn kernel(self) {}
        fn len(self) {}
        fn number(self) {}
        fn put_image(self) {}
        fn put_number(self) {}
        fn restore(self) {}
    }

    impl<T> Everything for T {}

    pub struct Camera {
        pub frame: Arc<Image<u8>>,
        pub settings: Box<crate::effects::Settings>,
    }

    impl Camera {
        fn latest(&self) -> Option<Arc<Image<u8>>> {
            Some(Arc::clone(&self.frame))
        }

        pub fn through_pointers(&self, other: Arc<crate::effects::Settings>) -> i32 {
            let volume = self.frame.add_const(self.settings.level).add_const(other.level).global_vol();
            std::cmp::max(self.latest().unwrap().add_const(1).global_vol(), volume)
        }
    }

    pub fn by_paths(frame: &Image<u8>) -> i32 {
        Image::global_vol(&Image::<u8>::add_const(frame, 1))
    }

    pub fn broken_off(frame: &Image<u8>) -> (Image<u8>, i32) {
        let (mut image, mut rounds) = (frame.clone(), 0);
        'rounds: loop {
            let next = image.erode(Four, 1);
            let lost = image.sub(&next);
            rounds += 1;
            if lost.global_max() < 20 {
                break 'rounds (lost.add(&next), rounds);
            }
            image = next;
        }
    }

    fn eroded_away(frame: &Image<u8>) -> Outcome<i32> {
        let mut image = frame.clone();
        loop {
            let next = image.erode(Four, 1);
            if next.global_max() < 100 {
                return Ok(next.global_vol());
            }
            image = next;
        }
    }

    pub fn returned(frame: &Image<u8>) -> Outcome<i32> {
        Ok(eroded_away(frame)? + 1)
    }

    pub fn flagged(frame: &Image<u8>, limit: u32) -> (bool, i32) {
        let (mut image, mut dark) = (frame.clone(), false);
        for _ in 0..limit {
            image = image.erode(Four, 1);
            if image.global_max() < 100 {
                dark = true;
                break;
            }
        }
        (dark, image.global_vol())
    }

    pub fn printing(frame: &Image<u8>, verbose: bool) -> i32 {
        let brighter = frame.add_const(1);
        let peak = brighter.global_max();
        println!("{{peak}} {peak:>5} {} {:.2}", peak > 3, (peak as f32).sqrt());
        if verbose {
            print!("halving, ");
        }
        brighter.sub_const(peak / 2).global_vol()
    }

    pub fn shared(frame: &Arc<Image<u8>>, cell: &RefCell<Image<u8>>) -> i32 {
        cell.borrow().add(frame).global_vol()
    }

    pub fn with_closures(frame: &Image<u8>, level: i32) -> i32 {
        let brighten = |image: &Image<u8>| image.add_const(level);
        let measure = |image: &Image<u8>| brighten(image).global_vol();
        measure(&brighten(frame))
    }

    pub fn configured(frame: &Image<u8>) -> i32 {
        let image = frame.clone();
        #[cfg(feature = "wide")]
        let image = image.not();
        #[cfg(not(feature = "wide"))]
        let image = image.add_const(1);
        image.global_vol()
    }

    pub fn in_pairs(frames: &[Image<u8>], levels: &[i32]) -> i32 {
        let mut sum = 0;
        for pair in frames.windows(2) {
            sum += pair[1].add(&pair[0]).global_vol();
        }
        let volumes = frames.iter().zip(levels).map(|(frame, level)| frame.add_const(*level).global_vol());
        sum + volumes.sum::<i32>()
    }
}

pub fn run(frame: &Image<u8>, other: &Image<u8>) {
    use marked::*;

    let settings = || crate::effects::Settings { level: 2 };
    let camera = Camera { frame: Arc::new(frame.clone()), settings: Box::new(settings()) };
    let numbers = [
        camera.through_pointers(Arc::new(settings())),
        by_paths(frame),
        printing(frame, true),
        printing(other, false),
        shared(&Arc::new(frame.clone()), &RefCell::new(other.clone())),
        with_closures(frame, 3),
        configured(frame),
        in_pairs(&[frame.clone(), other.clone()], &[1, 2]),
    ];
    println!("{numbers:?} {:?} {:?}", broken_off(frame), returned(frame));
    println!("{:?}", [0, 1, 40].map(|limit| flagged(frame, limit)));
}
