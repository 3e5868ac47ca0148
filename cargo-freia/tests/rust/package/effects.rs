//! Guards and `Deref`s whose effects must come when the statements have them.

use std::cell::LazyCell;
use std::ops::Deref;
use std::sync::{LazyLock, Mutex, MutexGuard};

use freia::Image;

type Held<'a> = MutexGuard<'a, Image<u8>>;

struct Shared(Mutex<Image<u8>>);

fn hold(shared: &Shared) -> Option<Held<'_>> {
    shared.0.lock().ok()
}

fn is_free(_: i32, _: i32, shared: &Shared) -> bool {
    shared.0.try_lock().is_ok()
}

pub struct Settings {
    pub level: i32,
}

fn load() -> Settings {
    println!("loading");
    Settings { level: 3 }
}

static GLOBAL: LazyLock<Settings> = LazyLock::new(load);

struct Loud(Settings);

impl Deref for Loud {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        println!("dereferencing");
        &self.0
    }
}

struct Stage {
    on_demand: LazyCell<Settings>,
    loud: Box<Loud>,
}

#[freia::accelerate]
impl Shared {
    fn guard(&self) -> Held<'_> {
        self.0.lock().unwrap()
    }

    fn held(&self, frame: &Image<u8>) -> [bool; 4] {
        let by_method = is_free(self.guard().add_const(1).global_vol(), 0, self);
        let by_function = is_free(hold(self).unwrap().add_const(1).global_vol(), 0, self);
        let take = || self.guard();
        let by_closure = is_free(take().add_const(1).global_vol(), 0, self);
        let as_operand = is_free(frame.add(&self.guard()).global_vol(), frame.not().global_vol(), self);
        [by_method, by_function, by_closure, as_operand]
    }
}

#[freia::accelerate]
impl Stage {
    fn in_fields(&self, frame: &Image<u8>) -> i32 {
        let volume = frame.not().global_vol();
        println!("before");
        let volume = volume + frame.add_const(self.on_demand.level).global_vol();
        println!("between");
        volume + frame.add_const(self.loud.level).global_vol()
    }
}

#[freia::accelerate]
fn in_variables(frame: &Image<u8>, number: LazyCell<i32>, wanted: bool) -> i32 {
    let (global, local) = (&GLOBAL, LazyCell::new(load));
    let mut image = frame.not();
    println!("before");
    image = image.add_const(global.level);
    if wanted {
        image = image.add_const(local.level).add_const(*number);
    }
    image.global_vol()
}

#[freia::accelerate]
fn in_generic<S: Deref<Target = Settings>>(frame: &Image<u8>, settings: S) -> i32 {
    let image = frame.not();
    println!("before");
    image.add_const(settings.level).global_vol()
}

pub fn run(frame: &Image<u8>) {
    println!("{:?}", Shared(Mutex::new(frame.clone())).held(frame));
    let stage = Stage { on_demand: LazyCell::new(load), loud: Box::new(Loud(load())) };
    println!("{}", stage.in_fields(frame));
    for wanted in [false, true] {
        println!("{}", in_variables(frame, LazyCell::new(|| load().level), wanted));
    }
    println!("{}", in_generic(frame, Loud(load())));
}
