use crate::frontend::rust::source::{self, Config};
use crate::frontend::rust::{LoweredCrate, lower};
use crate::ir::Ty;

fn lowered(text: &str) -> LoweredCrate {
    let files = source::load("lib.rs".as_ref(), &mut |_| Some(text.to_owned()));
    lower(&files, &Config::default(), true)
}

fn type_of(lowered: &LoweredCrate, name: &str) -> Ty {
    let mut variables = lowered.program.variables.iter();
    variables.find(|it| it.name == name).unwrap().ty.clone()
}

#[test]
fn array_lengths_are_evaluated_or_unknown() {
    let items = "const SIDE: u8 = 3; const AREA: usize = (SIDE * SIDE) as usize;
        const CYCLE: usize = CYCLE + 1; struct Taps; impl Taps { const COUNT: usize = AREA - 4; }";
    for (length, expected) in [
        ("AREA / 2", Some(4)),
        ("Taps::COUNT", Some(5)),
        ("u8::MAX as usize + 1", Some(256)),
        ("-1i32 as u8 as usize", Some(255)),
        ("(1f32 / 2f32 * 4f32) as usize", None),
        ("1 / 0", None),
        ("CYCLE", None),
        ("other::LENGTH", None),
    ] {
        let lowered = lowered(&format!("{items} fn f(array: [i32; {length}]) {{}}"));
        let Ty::Array(_, found) = type_of(&lowered, "array") else {
            panic!("{length} is not that of an array");
        };
        assert_eq!(found, expected, "{length}");
    }
}

/// rustc rejects such a struct, but the build script reads it first.
#[test]
fn a_struct_that_holds_itself_is_lowered() {
    let lowered = lowered("struct Node(Node, Node); fn f(node: Node) { let moved = node; }");
    assert!(matches!(type_of(&lowered, "moved"), Ty::Record(_)));
}
