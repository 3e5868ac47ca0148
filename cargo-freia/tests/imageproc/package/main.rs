//! Runs each case as it is marked and as it is written, and prints those that differ.
//! With a case's name, it runs just that one, on the usual scenes.

#![forbid(unsafe_code)]

mod marked;
mod plain;
mod scene;

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};

pub use scene::Scene;

pub type Case = (&'static str, fn(&mut Scene) -> Box<dyn Debug>);

const USUAL: [(u32, u32); 6] = [(67, 21), (64, 16), (33, 9), (130, 7), (19, 40), (40, 12)];
const ODD: [(u32, u32); 10] = [(1, 1), (1, 7), (7, 1), (2, 2), (3, 5), (0, 0), (0, 3), (17, 4), (9, 9), (35, 6)];

/// The result or the panic's message, and what is left of the scene.
fn outcome(case: &Case, scene: &Scene) -> (String, Scene) {
    let mut scene = scene.clone();
    let result = match panic::catch_unwind(AssertUnwindSafe(|| case.1(&mut scene))) {
        Ok(result) => format!("{result:?}"),
        Err(cause) => format!("panic: {:?}", (cause.downcast_ref::<String>(), cause.downcast_ref::<&str>())),
    };
    (result, scene)
}

/// Where two texts part. As text, all NaNs are equal and the two zeros are not.
fn difference(one: &str, other: &str) -> Option<String> {
    let same = (one != other).then(|| one.bytes().zip(other.bytes()).take_while(|it| it.0 == it.1).count())?;
    let [one, other] = [one, other].map(|it| &it[same.saturating_sub(60)..it.len().min(same + 60)]);
    Some(format!("at byte {same}\n  marked:  {one}\n  written: {other}"))
}

fn main() {
    panic::set_hook(Box::new(|_| ()));
    let only = std::env::args().nth(1);
    let odd = ODD.iter().cycle().take(if only.is_some() { 0 } else { 60 });
    let sizes = USUAL.iter().map(|&it| (it, false)).chain(odd.map(|&it| (it, true)));
    let scenes = Vec::from_iter(sizes.zip(0..).map(|((size, is_odd), seed)| Scene::new(seed, size, is_odd)));
    for (marked, plain) in marked::CASES.iter().zip(plain::CASES) {
        if only.as_ref().is_some_and(|it| it != marked.0) {
            continue;
        }
        let fault = scenes.iter().enumerate().find_map(|(number, scene)| {
            let ((result, left), (right_result, right_left)) = (outcome(marked, scene), outcome(plain, scene));
            let in_scene = || difference(&format!("{left:?}"), &format!("{right_left:?}"));
            let found = difference(&result, &right_result).or_else(|| (left != right_left).then(in_scene)?)?;
            Some(format!("on scene {number}, {found}"))
        });
        if let Some(fault) = fault {
            println!("{} differs {fault}", marked.0);
        }
    }
    println!("done");
}
