//! A call that has only a definition runs on every target: expanded, or as the library's function.

use super::harness::check_on_library;
use crate::aipo::Aipo;
use crate::cpu::Cpu;
use crate::kalray::{mppa::Mppa, sigmac::Sigmac};
use crate::settings::TargetSettings;
use crate::spoc::Spoc;
use crate::{Target, terapix};
use freia_graph::arbitrary::Random;
use freia_graph::simplify::{Passes, simplify};
use freia_graph::{Call, Definition, Freia, Graph, Op, Operand, Prim};

/// A function that the library has, under a definition that no rule or machine knows.
static REPLACE: Definition = Definition {
    name: "freia_aipo_replace_const",
    operands: &[Operand::Image, Operand::Image, Operand::I32],
    expand: |core, args| {
        let (is_key, zero) = (core.map(Prim::Eq, &[args[0], args[2]]), core.number(0));
        core.map(Prim::Select, &[is_key, args[1], zero])
    },
};

#[test]
fn a_defined_call_runs_on_every_target() {
    let written = Graph::parse(
        "%x = input 0 : u8@0
         %y = input 2 : u8@0
         %low = and %x 1 : u8@0
         %sum = add %y 200 : u8@0
         %kept = replace %low %sum 1 : u8@0
         %grown = dilate %kept 511 1:u32 : u8@0
         store 0 %grown",
    );
    let defined = written.rebuild(|graph, mut node| {
        if node.op == Op::Freia(Freia::Replace) {
            node.op = Op::Call(Call(&REPLACE));
        }
        graph.keep(node)
    });
    let graphs = [simplify(&defined, &Passes::default()).0];
    assert!(graphs[0].to_string().contains(REPLACE.name));
    let machines = [terapix::target, Spoc::target, Mppa::target, Sigmac::target];
    let machines = machines.map(|make| make(&TargetSettings::default()));
    for target in machines
        .iter()
        .map(Box::as_ref)
        .chain([&Aipo as &dyn Target])
    {
        check_on_library(target, &graphs, &mut Random::new(40));
    }
    let expanded = |graph| super::harness::emit(&Cpu::default(), std::slice::from_ref(graph)).code;
    assert_eq!(expanded(&defined), expanded(&written));
}
