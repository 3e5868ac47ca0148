//! Code whose meaning is decided by something that the build script cannot read.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use freia::Image;
use library::others::{Late, Pool, Rig};

#[freia::accelerate]
mod traits {
    use std::sync::Arc;

    use freia::Connexity::Eight;
    use freia::{Image, View};
    use library::others::{ByValue, InPlace, Leveled, OnPointers, OnViews, Reading};

    pub fn by_value(frame: &Image<u8>) -> i32 {
        frame.not().dilate(Eight, 1).global_vol()
    }

    fn grow(frame: &Image<u8>) -> Image<u8> {
        frame.not().dilate(Eight, 1)
    }

    pub fn in_a_callee(frame: &Image<u8>) -> i32 {
        grow(frame).not().global_vol()
    }

    pub fn on_a_view(frame: View<u8>) -> i32 {
        frame.add_const(frame.global_max()).global_vol()
    }

    pub fn in_place(frame: &mut Image<u8>) -> i32 {
        frame.log2().not().global_vol()
    }

    pub fn on_a_pointer(frame: Arc<Image<u8>>) -> i32 {
        frame.mul_const(3).not().global_vol()
    }

    #[allow(unused_mut)]
    pub fn before_a_write(frame: &Image<u8>) -> i32 {
        let mut image = frame.not();
        image.fill(9);
        image.not().global_vol()
    }

    #[derive(Clone, Copy)]
    pub struct Dial(pub i32);

    impl Dial {
        fn level(&self) -> i32 {
            self.0
        }
    }

    pub fn before_our_own(frame: &Image<u8>, dial: Dial) -> [i32; 2] {
        [frame.not().add_const(dial.level()).global_vol(), Dial::level(&dial)]
    }

    pub fn by_a_bound(frame: &impl library::others::Shrinking) -> i32 {
        frame.erode(Eight, 2).not().global_vol()
    }
}

/// Its callers are in another module, where the trait is not in scope.
mod elsewhere {
    use freia::{Connexity::Eight, Image};
    use library::others::*;

    pub fn grow(frame: &Image<u8>) -> Image<u8> {
        frame.not().dilate(Eight, 1)
    }
}

#[allow(dead_code)]
mod defaults {
    pub const OFFSET: i32 = 1;
}

#[freia::accelerate]
#[allow(dead_code, unused_imports, unused_variables)]
mod names {
    use freia::Image;

    use super::defaults::*;

    type Level = i32;
    const GAIN: i32 = 1;

    macro_rules! offset {
        ($name:ident) => {
            const $name: i32 = 9;
        };
    }

    offset!(OFFSET);

    fn soften(image: &Image<u8>) -> Image<u8> {
        image.not()
    }

    pub fn constant(frame: &Image<u8>) -> i32 {
        library::at_night!();
        frame.not().add_const(GAIN).global_vol()
    }

    pub fn traced(frame: &Image<u8>) -> i32 {
        let gain = GAIN;
        std::hint::black_box(());
        let volume = frame.not().add_const(gain).global_vol();
        library::at_night!();
        volume
    }

    pub fn function(frame: &Image<u8>) -> i32 {
        library::at_night!();
        soften(frame).add_const(1).global_vol()
    }

    pub fn alias(frame: &Image<u8>) -> i32 {
        library::at_night!();
        frame.not().div_const(frame.global_vol() as Level as i32).global_vol()
    }

    pub fn glob_in_a_block(frame: &Image<u8>) -> i32 {
        use library::others::night::*;
        frame.not().add_const(GAIN).global_vol()
    }

    pub fn before_a_glob(frame: &Image<u8>) -> i32 {
        frame.not().add_const(OFFSET).global_vol()
    }

    pub fn variables(frame: &Image<u8>) -> i32 {
        let level: i32 = 1;
        let negative = frame.not().add_const(1);
        procedural::meddle!();
        frame.not().add_const(level).global_vol()
    }

    #[procedural::multiplying]
    pub fn rewritten(frame: &Image<u8>) -> i32 {
        frame.not().add_const(3).global_vol()
    }

    pub fn calls_rewritten(frame: &Image<u8>) -> i32 {
        frame.not().sub_const(rewritten(frame)).global_vol()
    }

    pub fn calls_elsewhere(frame: &Image<u8>) -> i32 {
        super::elsewhere::grow(frame).not().global_vol()
    }
}

#[freia::accelerate]
mod impls {
    use freia::Image;

    #[derive(Clone, Copy, procedural::AllEqual)]
    pub enum Mode {
        Day,
        Night,
    }

    #[derive(procedural::Loud)]
    struct Derived(i32);

    #[derive(procedural::Loud)]
    enum Phase {
        Begun,
    }

    struct InConst {
        level: i32,
    }

    const _: () = {
        impl Drop for InConst {
            fn drop(&mut self) {
                println!("InConst ends");
            }
        }
    };

    struct ByMacro {
        level: i32,
    }

    struct Outer {
        inner: ByMacro,
    }

    library::noisy_drop!(ByMacro);

    pub fn compared(frame: &Image<u8>, mode: Mode) -> i32 {
        frame.not().add_const(if mode == Mode::Day { 30 } else { 1 }).global_vol()
    }

    pub fn made(frame: &Image<u8>) -> i32 {
        let made = InConst { level: 2 };
        let volume = frame.not().add_const(made.level).global_vol();
        std::hint::black_box(());
        println!("after the region");
        volume
    }

    pub fn variant(frame: &Image<u8>) -> i32 {
        let _phase = Phase::Begun;
        frame.not().global_vol()
    }

    pub fn moved(frame: &Image<u8>) -> i32 {
        let outer = std::hint::black_box(Outer { inner: ByMacro { level: 3 } });
        let (outer, derived): (Outer, Derived) = (outer, Derived(1));
        let volume = {
            let moved = outer;
            frame.not().add_const(moved.inner.level + derived.0).global_vol()
        };
        println!("{:?}", "after the block");
        volume
    }
}

#[freia::accelerate]
mod values {
    use freia::{Connexity::Eight, Image};
    use library::others::{Calibration, Late, Pool, Rig, Shape};

    pub fn late(frame: &Image<u8>, calibration: &Late<Calibration>, is_set: bool) -> i32 {
        let negative = frame.not();
        negative.add_const(if is_set { calibration.level } else { 0 }).global_vol()
    }

    pub fn late_inside(frame: &Image<u8>, rig: &Rig, level: Late<i32>, is_set: bool) -> [i32; 2] {
        let by_field = || frame.not().add_const(if is_set { rig.calibration.level } else { 0 }).global_vol();
        [std::hint::black_box(by_field)(), frame.not().add_const(if is_set { *level } else { 0 }).global_vol()]
    }

    pub fn late_before_a_panic(frames: &[Image<u8>], calibration: &Late<Calibration>) {
        std::hint::black_box((calibration.level, frames[1].erode(Eight, 1).not().global_vol()));
    }

    fn is_free(_: i32, _: i32, pool: &Pool) -> bool {
        pool.0.try_lock().is_ok()
    }

    pub fn guard(pool: &Pool) -> bool {
        is_free(pool.acquire().erode(Eight, 1).not().global_vol(), 0, pool)
    }

    pub fn guard_as_operand(frame: &Image<u8>, pool: &Pool) -> bool {
        is_free(frame.add(&pool.acquire()).global_vol(), frame.not().global_vol(), pool)
    }

    pub fn guard_like_a_window(frame: &Image<u8>, pool: &Pool) -> bool {
        is_free(frame.add(&pool.view(0, 0, 1, 1)).not().global_vol(), 0, pool)
    }

    /// Its operands are coerced, and a macro follows a value that is taken out of its statement.
    pub fn coerced(frame: &&Image<u8>, pool: &Pool) -> i32 {
        let sum = frame.not().add(&frame).add(&pool.view(0, 0, 1, 1)).global_vol();
        let negative = Image::not(&frame.not()).add_const(library::others::night::GAIN);
        library::note!("coerced");
        sum + negative.not().global_vol()
    }

    pub fn guard_in_a_variable(pool: &Pool) -> bool {
        let held = Some(pool.acquire());
        is_free(held.unwrap().erode(Eight, 1).not().global_vol(), 0, pool)
    }

    pub fn lookalike(frame: &Image<u8>) -> i32 {
        let whole = Shape(50);
        let smaller = whole.open(Eight, 1);
        let consumed = smaller.open(Eight, 2);
        let area = consumed.close(Eight, 7).global_vol() + frame.not().global_vol();
        println!("{:?}", [whole.open(Eight, 3).open(Eight, 4).global_vol()]);
        area
    }

    pub fn lookalike_in_a_closure(sizes: &[u32]) {
        sizes.iter().for_each(|&size| {
            let whole = Shape(size);
            let smaller = whole.open(Eight, 1);
            let area = smaller.open(Eight, 2).global_vol();
            println!("{:?}", [area]);
        });
    }

    /// Only the overflow ends it, on a frame that never erodes away.
    pub fn ended_by_overflow(frame: &Image<u8>) -> u8 {
        let (mut steps, mut rest) = (0_u8, frame.sup_const(1));
        while rest.global_max() > 0 {
            rest = rest.erode(Eight, 1);
            steps += 1;
        }
        steps
    }

    pub fn overflow_before_a_loop(frame: &Image<u8>) -> i32 {
        let (floor, mut rest) = (frame.inf_const(0).global_min() as u8 - 1, frame.not());
        while rest.global_min() <= floor as i32 {
            rest = rest.dilate(Eight, 1);
        }
        rest.global_vol()
    }

    pub fn overflow_in_a_size(frame: &Image<u8>) -> i32 {
        let size = frame.inf_const(0).global_min() as u32 - 1;
        frame.not().erode(Eight, size).global_vol()
    }

    pub fn printing(out: &mut Image<u8>, counts: &mut [i32; 2], frame: &Image<u8>) {
        counts[0] = frame.not().global_vol();
        println!("{}", counts[0]);
        counts[1] = 7;
        out.copy_from(&frame.not().add_const(1));
    }
}

/// For a standard output that cannot be written.
pub fn print_in_vain(frame: &Image<u8>) {
    let (mut out, mut counts) = (frame.clone(), [0; 2]);
    panic::set_hook(Box::new(|_| ()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| values::printing(&mut out, &mut counts, frame)));
    assert!(outcome.is_err());
    assert_eq!((&out, counts), (frame, [frame.not().global_vol(), 0]));
}

pub fn run(frame: &Image<u8>) {
    use library::with_unread_module as module;

    let (pool, rig) = (Pool(Mutex::new(frame.clone())), Rig { calibration: Box::new(Late(Default::default())) });
    macro_rules! show {
        ($($call:expr,)*) => { $(println!("{} = {:?}", stringify!($call), $call);)* };
    }
    show! {
        traits::by_value(frame),
        traits::in_a_callee(frame),
        traits::on_a_view(frame.as_view()),
        traits::in_place(&mut frame.clone()),
        traits::on_a_pointer(Arc::new(frame.clone())),
        traits::before_a_write(frame),
        traits::before_our_own(frame, traits::Dial(4)),
        traits::by_a_bound(frame),
        names::constant(frame),
        names::traced(frame),
        names::function(frame),
        names::alias(frame),
        names::glob_in_a_block(frame),
        names::before_a_glob(frame),
        names::variables(frame),
        names::rewritten(frame),
        names::calls_rewritten(frame),
        names::calls_elsewhere(frame),
        impls::compared(frame, impls::Mode::Night),
        impls::made(frame),
        impls::variant(frame),
        impls::moved(frame),
        module::by_trait(frame),
        module::by_comparison(frame, module::Shift::Night),
        module::by_destructor(frame),
        values::late(frame, &rig.calibration, false),
        values::late_inside(frame, &rig, Late(Default::default()), false),
        panic::catch_unwind(|| values::late_before_a_panic(&[], &Late(Default::default()))).ok(),
        values::guard(&pool),
        values::guard_as_operand(frame, &pool),
        values::guard_like_a_window(frame, &pool),
        values::coerced(&frame, &pool),
        values::guard_in_a_variable(&pool),
        values::lookalike(frame),
        values::lookalike_in_a_closure(&[9]),
        panic::catch_unwind(|| values::ended_by_overflow(frame)).ok(),
        panic::catch_unwind(|| values::overflow_before_a_loop(frame)).ok(),
        panic::catch_unwind(|| values::overflow_in_a_size(frame)).ok(),
    }
}
