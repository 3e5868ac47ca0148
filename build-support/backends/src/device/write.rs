//! The C of a file's passes and routines.

use std::collections::HashMap;

use super::tuning::PlannedGraph;
use super::{DevicePass, DeviceTarget, Piece, Resident, loops, storage};
use crate::Routine;
use crate::aipo::{self, plan::CallPlan, step::RoutineStep};
use crate::estimate::Timeline;
use crate::mapping::{HostCall, MappedPass, Mapping};
use crate::scalar::c_type;

pub(super) struct DeviceFile<'a> {
    pub device: &'a DeviceTarget,
    pub text: String,
    residents: Vec<Resident>,
    /// The number of each pass's function, by its parameters and body.
    functions: HashMap<String, usize>,
}

impl<'a> DeviceFile<'a> {
    pub fn new(device: &'a DeviceTarget) -> Self {
        DeviceFile {
            device,
            text: String::new(),
            residents: Vec::new(),
            functions: HashMap::new(),
        }
    }

    pub fn finish(self) -> String {
        let machine = &self.device.machine;
        let parameters = (!self.device.external).then(|| machine.parameters());
        let preamble = machine.preamble() + &machine.link(&self.residents);
        freia_templates::device_helper(parameters, &preamble) + &self.text
    }

    pub fn add(&mut self, routine: &Routine, planned: PlannedGraph) -> Mapping {
        let (legal, mut program) = (planned.legal, planned.plan);
        if planned.speculates {
            let last = legal.graph.results.len() - 1;
            program.steps.push(RoutineStep::Verify(last));
        }
        let machine = self.device.machine.name();
        let (mut passes, mut costs, mut host, mut nesting) = (vec![], vec![], vec![], 0);
        for step in &mut program.steps {
            match step {
                RoutineStep::Enter(_) => nesting += 1,
                RoutineStep::Repeat(_) => nesting -= 1,
                RoutineStep::Call { node, .. } => {
                    let is_rare = loops::is_overflow_fallback(&legal.graph, *node);
                    let why = match is_rare {
                        true => "only its end, and only if pixels times range reach 2^32".into(),
                        false => format!("{machine} {}", legal.host[node]),
                    };
                    let node = &legal.graph[*node];
                    let name = node.op.describe().name.to_owned();
                    let name = routine.sources.locate(name, node.origin);
                    host.push(HostCall {
                        name,
                        origin: node.origin,
                        why,
                        is_rare,
                    });
                }
                RoutineStep::Device(call) => {
                    let (mapped, number) = &program.passes[call.function];
                    let pass = &mapped.passes[*number];
                    call.function = self.function(&mapped.piece, pass);
                    costs.push(pass.cost.clone());
                    passes.push(MappedPass {
                        layout: pass.layout.clone(),
                        inputs: pass.inputs.len(),
                        outputs: pass.outputs.len(),
                        cycles: (pass.cost)(self.device.frame, &[]),
                        in_loop: nesting > 0,
                    });
                }
                _ => {}
            }
        }
        let widest = self.device.machine.widest();
        let mut timeline = Timeline::new(&legal.graph, &program.steps, costs, &host, widest);
        let unrolled = planned.unrolled.iter();
        timeline.unrolled = unrolled.map(|(&own, it)| (own, it.unrolling)).collect();
        host.dedup();
        let plan = CallPlan {
            temporaries: storage::allocate(&mut program.steps, &program.frames),
            graph: legal.graph,
            steps: program.steps,
        };
        let inner = format!("{}_passes", routine.name);
        self.text += &aipo::routine(&inner, &plan, widest);
        let run = format!("device_run({inner}, image, scalar, result)");
        self.text += &aipo::recoverable(&routine.name, &run, &plan);
        Mapping {
            machine,
            frame: self.device.frame,
            timeline,
            passes,
            host,
        }
    }

    /// Defines a pass's function, unless an equal one exists, and returns its number.
    fn function(&mut self, piece: &Piece, pass: &DevicePass) -> usize {
        let is_new = |new: &Resident| self.residents.iter().all(|it| it.name != new.name);
        self.residents.extend(pass.resident.clone().filter(is_new));
        let graph = &piece.graph;
        let outputs = (0..pass.outputs.len()).map(|at| format!("freia_data2d *out{at}"));
        let inputs = (0..pass.inputs.len()).map(|at| format!("const freia_data2d *in{at}"));
        let scalars = pass.parameters(graph).into_iter();
        let scalars = scalars.map(|id| format!("int32_t {}", piece.scalar(id)));
        let measures = pass.measures(graph).into_iter();
        let measures =
            measures.map(|id| format!("{} *{}", c_type(graph.int(id)), piece.result(id)));
        let parameters = Vec::from_iter(outputs.chain(inputs).chain(scalars).chain(measures));
        let lines = ["freia_status status = device_set_up();"].into_iter();
        let lines = lines.chain(pass.code.lines()).chain(["return status;"]);
        let indented = lines.map(|line| format!("    {line}").trim_end().to_owned() + "\n");
        let rest = format!(
            "({})\n{{\n{}}}\n",
            parameters.join(", "),
            String::from_iter(indented)
        );
        let number = self.functions.len();
        *self.functions.entry(rest).or_insert_with_key(|rest| {
            let summary = &pass.layout.summary;
            self.text += &format!("\n/* {summary} */\nstatic freia_status pass{number}{rest}");
            number
        })
    }
}
