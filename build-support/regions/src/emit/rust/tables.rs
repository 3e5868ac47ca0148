//! Spells the questions that a version asks the glue, and the tables that it makes for its helper.

use super::spelling::{RustSpeller, prefixed};
use crate::region::{GlueCall, Reason, Table, TableSource};
use freia_graph::{Depth, Id, Op};

impl RustSpeller<'_> {
    /// Binds the answer, and abandons the version if there is none.
    pub fn answer(&mut self, question: &GlueCall) -> Result<String, Reason> {
        let code = self.context.expand(question.code);
        let mut code = code.replace("$real", "::core::primitive::f32::from_bits($0 as _)");
        for (at, &scalar) in question.scalars.iter().enumerate() {
            code = code.replace(&format!("${at}"), &self.scalar(scalar)?);
        }
        if let Some(place) = &question.place {
            code = code.replace("$place", &prefixed("&", &self.place(place)?));
        }
        Ok(self.bind(code))
    }

    /// The name of a variable that holds a slice or a `Vec` of the entries.
    pub fn table(&mut self, table: &Table) -> Result<String, Reason> {
        match &table.source {
            TableSource::Array { .. } => Err(Reason::UntracedPointer),
            TableSource::Glue(question) => self.answer(question),
            TableSource::Scalar { value, inputs } => self.tabulated(*value, inputs, table.depth),
        }
    }

    fn tabulated(&mut self, value: Id, inputs: &[Id], depth: Depth) -> Result<String, Reason> {
        let graph = &self.version.scalars;
        let (outer_lines, outer_scalars) = (std::mem::take(&mut self.lines), self.scalars.clone());
        // The variables that are no inputs stand for results that do not matter.
        let variables = graph.needed_by([value]).into_iter();
        let variables = variables.filter(|&it| matches!(graph[it].op, Op::Carried { .. }));
        self.scalars
            .extend(variables.map(|it| (it, "(0i128)".to_owned())));
        let mut bits = 0;
        for &input in inputs {
            let int = graph.int(input);
            let part = format!(
                "((__freia_index >> {bits}) as ::core::primitive::{int} as ::core::primitive::i128)"
            );
            self.scalars.insert(input, part);
            bits += int.bits;
        }
        let entry = self.scalar(value)?;
        let body = std::mem::replace(&mut self.lines, outer_lines).join(" ");
        self.scalars = outer_scalars;
        let (glue, int) = (&self.context.glue, depth.int());
        Ok(self.bind(format!(
            "{glue}::tabulate({bits}, |__freia_index| {{ {body} {entry} as ::core::primitive::{int} }})"
        )))
    }
}
