//! Names that mean something other than they seem to.

use freia::Image;

const LEVEL: i32 = 1;

fn smooth(image: &Image<u8>) -> Image<u8> {
    image.add_const(LEVEL)
}

macro_rules! constant {
    ($name:ident = $value:expr) => {
        const $name: i32 = $value;
    };
}

macro_rules! first {
    ($name:ident) => {
        ($name, _)
    };
}

/// With a `&mut Image` or a `&&Image` as the receiver, this comes before the operation.
trait Everywhere {
    fn xor_const(&self, level: i32) -> Image<u8> {
        Image::from_pixel(1, 1, level as u8)
    }
}

impl<T> Everywhere for T {}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Level {
    value: i32,
}

trait Shared {
    fn level(&self) -> i32 {
        1
    }
}

impl Shared for Level {}

#[allow(dead_code)]
impl Level {
    fn level(&mut self) -> i32 {
        self.value
    }

    fn max(&self, _: Level) -> Level {
        Level { value: 100 }
    }
}

struct Wrapper(Level);

impl std::ops::Deref for Wrapper {
    type Target = Level;

    fn deref(&self) -> &Level {
        &self.0
    }
}

enum Phase {
    Begun,
}

impl Drop for Phase {
    fn drop(&mut self) {
        println!("the phase ends");
    }
}

mod one {
    const OFFSET: i32 = 1;
    include!("included.rs");
}

mod two {
    const OFFSET: i32 = 2;
    include!("included.rs");
}

#[freia::accelerate]
#[allow(non_snake_case, non_upper_case_globals)]
mod marked {
    use library::*;

    use super::*;

    pub fn imported_constants(frame: &Image<u8>, mode: i32) -> i32 {
        match mode {
            mode_fast if mode < 9 => frame.add_const(mode).global_vol(),
            mode_slow => frame.add_const(-mode).global_vol(),
            _ => 0,
        }
    }

    pub fn capital_bindings(frame: &Image<u8>, level: i32) -> i32 {
        match level {
            HIGH if HIGH > 5 => frame.add_const(HIGH).global_vol(),
            LOW => frame.add_const(-LOW).global_vol(),
        }
    }

    pub fn traits_first(frame: &mut Image<u8>) -> [i32; 3] {
        let level = Level { value: 9 };
        let shared = frame.add_const(level.level()).global_vol();
        let ordered = frame.add_const(level.max(level).value).global_vol();
        [shared, ordered, frame.xor_const(3).global_vol()]
    }

    pub(super) fn dereferenced(frame: &Image<u8>, wrapper: &mut Wrapper) -> i32 {
        wrapper.0.value = frame.add_const(1).global_vol();
        frame.add_const(wrapper.value).global_vol()
    }

    pub fn raw(frame: &Image<u8>) -> String {
        let r#ref = frame.add_const(1).global_vol();
        let r#level = 1;
        let level = level + 1;
        format!("{ref} {}", frame.add_const(r#level).global_vol())
    }

    pub fn hidden_function(frame: &Image<u8>) -> i32 {
        let before = smooth(frame).global_vol();
        #[allow(unused)]
        let smooth = |image: &Image<u8>| image.add_const(9);
        before + smooth(frame).global_vol()
    }

    pub fn hidden_by_macros(frame: &Image<u8>) -> i32 {
        constant!(LEVEL = 2);
        let extra = 1;
        let old = extra;
        let first!(extra) = (5, 6);
        frame.add_const(LEVEL + old + extra).global_vol()
    }

    pub fn destructor(frame: &Image<u8>) -> i32 {
        let _phase = Phase::Begun;
        frame.add_const(1).global_vol()
    }

    pub fn value_before_cfg(frame: &Image<u8>) -> i32 {
        #[cfg(not(feature = "wide"))]
        {
            frame.add_const(1).global_vol()
        }
        #[cfg(feature = "wide")]
        {
            0
        }
    }
}

pub fn run(frame: &Image<u8>) {
    use marked::*;

    let numbers = [
        imported_constants(frame, library::mode_slow),
        capital_bindings(frame, 2),
        dereferenced(frame, &mut Wrapper(Level { value: 1 })),
        hidden_function(frame),
        hidden_by_macros(frame),
        destructor(frame),
        value_before_cfg(frame),
        one::brighter(frame),
        two::brighter(frame),
        library::made_by_macros(frame),
        library::bound_by_value(frame, &(1, 2)),
    ];
    println!("{numbers:?} {:?} {}", traits_first(&mut frame.clone()), raw(frame));
}
