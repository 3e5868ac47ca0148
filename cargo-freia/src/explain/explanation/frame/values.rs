//! What the values of `--set` make of a version's guards and of its helper's scalars.

use std::collections::BTreeSet;

use freia_backends::estimate::fold;
use freia_graph::encode_real;
use freia_graph::{Id, Int, Op};
use freia_regions::emit::{RunTimeValue, RunTimeValues, ValueKind};

use crate::explain::scenario::Scenario;
use crate::options::UsageError;

/// The value of each of a version's scalar nodes, where it is known.
pub struct KnownScalars<'a> {
    source: &'a RunTimeValues,
    values: Vec<Option<i128>>,
}

impl<'a> KnownScalars<'a> {
    /// With `sized`, an image whose width or height is not set has the frame's.
    pub fn new(
        source: &'a RunTimeValues,
        scenario: &Scenario,
        sized: bool,
    ) -> Result<Self, UsageError> {
        let (graph, (width, height)) = (&source.graph, scenario.frame);
        let mut values: Vec<Option<i128>> = Vec::new();
        for id in graph.ids() {
            let Op::Param(number) = graph[id].op else {
                values.push(fold(graph, id, &|operand| values[operand.index()]));
                continue;
            };
            let Some(variable) = &source.variables[number] else {
                values.push(None);
                continue;
            };
            let mut given = scenario.values.iter().rev();
            let given = given.find(|(name, _)| is_named(variable, name));
            values.push(match (given, variable.kind) {
                (Some((_, text)), _) => Some(parse(variable, graph.int(id), text)?),
                (None, ValueKind::Width) if sized => Some(width as i128),
                (None, ValueKind::Height) if sized => Some(height as i128),
                _ => None,
            });
        }
        Ok(KnownScalars { source, values })
    }

    pub fn fails_a_guard(&self) -> bool {
        let mut guards = self.source.guards.iter();
        guards.any(|guard| self.values[guard.index()] == Some(0))
    }

    /// The helper's scalar parameters, by number.
    pub fn arguments(&self) -> Vec<Option<i128>> {
        let arguments = self.source.arguments.iter();
        arguments.map(|id| self.values[id.index()]).collect()
    }

    /// The variables without a value that these of the helper's parameters depend on.
    pub fn missing(&self, parameters: &[usize]) -> BTreeSet<String> {
        let (graph, variables) = (&self.source.graph, &self.source.variables);
        let name = |id: Id| match (graph[id].op, self.values[id.index()]) {
            (Op::Param(number), None) => Some(variables[number].as_ref()?.name.clone()),
            _ => None,
        };
        let needed = graph.needed_by(parameters.iter().map(|&at| self.source.arguments[at]));
        needed.into_iter().filter_map(name).collect()
    }
}

pub fn is_named(variable: &RunTimeValue, name: &str) -> bool {
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    squeezed(&variable.name) == squeezed(name)
}

fn parse(variable: &RunTimeValue, ty: Int, text: &str) -> Result<i128, UsageError> {
    let (value, expected) = match variable.kind {
        ValueKind::Real => {
            let value = text.parse().ok().filter(|it: &f64| it.is_finite());
            (value.map(|it| encode_real(ty, it)), "a number".to_owned())
        }
        _ => {
            let (low, high) = (ty.lowest(), ty.highest());
            let value = match (text, text.strip_prefix("0x")) {
                ("true" | "false", _) => Some((text == "true").into()),
                (_, Some(digits)) => i128::from_str_radix(digits, 16).ok(),
                _ => text.parse().ok(),
            };
            let expected = match ty {
                Int::BOOL => "true or false".to_owned(),
                _ => format!("a whole number from {low} to {high}"),
            };
            (value.filter(|it| (low..=high).contains(it)), expected)
        }
    };
    let name = &variable.name;
    value.ok_or_else(|| UsageError(format!("`--set`: `{name}` takes {expected}, not `{text}`")))
}
