//! Spells the values that a version leaves behind, from the slots of their numbers and images.

use super::version::VersionWriter;
use crate::frontend::rust::RecordKind;
use crate::ir::{Member, RecordId, Ty};
use crate::region::place::{Place, Projection, Symbolic};
use crate::region::{Assignment, FusedWork, Reason};

impl VersionWriter<'_> {
    /// The value that some stores give to the parts of a place.
    pub fn gathered(&self, stores: &[Assignment], place: &Place, ty: &Ty) -> Symbolic {
        let inside = stores
            .iter()
            .filter(|it| it.place.root == place.root && it.place.path.starts_with(&place.path));
        self.gathered_at(&Vec::from_iter(inside), place.path.len(), ty)
    }

    /// `stores` agree in their first `depth` projections, which lead to a `ty`.
    fn gathered_at(&self, stores: &[&Assignment], depth: usize, ty: &Ty) -> Symbolic {
        if ty.is_scalar() {
            return stores
                .first()
                .map_or(Symbolic::Unknown, |it| it.value.clone());
        }
        let (program, graph) = (&self.context.lowered.program, &self.version.scalars);
        let number = |store: &Assignment| match *store.place.path.get(depth)? {
            Projection::Member(Member::Field(_, at)) => Some(at),
            Projection::Index(at) => Some(graph.as_constant(at)? as usize),
            _ => None,
        };
        let parts = (0..)
            .map_while(|at| Some((at, program.part_type(ty, at)?)))
            .map(|(at, ty)| {
                let own =
                    Vec::from_iter(stores.iter().copied().filter(|it| number(it) == Some(at)));
                self.gathered_at(&own, depth + 1, ty)
            });
        Symbolic::Parts(parts.collect())
    }

    /// An expression that takes a value from new slots.
    pub fn value(&mut self, work: &FusedWork, value: &Symbolic, ty: &Ty) -> Result<String, Reason> {
        let Symbolic::Parts(parts) = value else {
            return Ok(self.slot(work, value)? + ".take()");
        };
        let record = match ty {
            Ty::Array(element, Some(_)) => {
                let elements = parts.iter().map(|it| self.value(work, it, element));
                return Ok(format!(
                    "[{}]",
                    elements.collect::<Result<Vec<_>, _>>()?.join(", ")
                ));
            }
            &Ty::Record(record) => record,
            _ => return Err(Reason::UnsupportedType),
        };
        let context = self.context;
        let (path, value) = match &context.lowered.records[record.0] {
            RecordKind::Made(constructor) => return self.made(value, constructor),
            RecordKind::Tuple => {
                let fields = self.fields(work, record, parts, 0..parts.len())?;
                return Ok(format!(
                    "({})",
                    String::from_iter(fields.into_iter().map(|it| it.1 + ","))
                ));
            }
            RecordKind::Struct(scopes, path) => {
                if let Some(at) = scopes
                    .iter()
                    .position(|it| !context.source.scopes.contains(it))
                {
                    return Err(Reason::OutOfScope(
                        context.lowered.program[record].fields[at].name.clone(),
                    ));
                }
                let path = context.path(path)?;
                let fields = self.named_fields(work, record, parts, 0..parts.len())?;
                (path.clone(), format!("{path} {{ {fields} }}"))
            }
            RecordKind::Enum(names, path) => (
                context.path(path)?,
                self.variant(work, record, parts, (&context.path(path)?, names))?,
            ),
            RecordKind::Option => {
                return self.variant(
                    work,
                    record,
                    parts,
                    ("::core::option::Option", &["None", "Some"]),
                );
            }
            _ => return Err(Reason::UnsupportedType),
        };
        // The name of the type may mean another where the user wrote it.
        let (slot, glue) = (self.new_slot(), &context.glue);
        self.speller
            .bind(format!("{glue}::OutputSlot::accepts::<{path}>(&{slot})"));
        Ok(format!("{glue}::OutputSlot::pass_on({slot}, {value})"))
    }

    fn fields(
        &mut self,
        work: &FusedWork,
        record: RecordId,
        parts: &[Symbolic],
        numbers: std::ops::Range<usize>,
    ) -> Result<Vec<(String, String)>, Reason> {
        let fields = &self.context.lowered.program[record].fields;
        let field = |at: usize| {
            Ok((
                fields[at].name.clone(),
                self.value(work, &parts[at], &fields[at].ty)?,
            ))
        };
        numbers.map(field).collect()
    }

    fn named_fields(
        &mut self,
        work: &FusedWork,
        record: RecordId,
        parts: &[Symbolic],
        numbers: std::ops::Range<usize>,
    ) -> Result<String, Reason> {
        let fields = self.fields(work, record, parts, numbers)?.into_iter();
        Ok(fields
            .map(|(name, value)| format!("{name}: {value},"))
            .collect())
    }

    /// One of an enum's variants. If only the helper can tell which, each gets slots.
    fn variant(
        &mut self,
        work: &FusedWork,
        record: RecordId,
        parts: &[Symbolic],
        (path, names): (&str, &[impl AsRef<str>]),
    ) -> Result<String, Reason> {
        let known = parts[0]
            .node()
            .and_then(|it| self.version.scalars.as_constant(it));
        let variants = self.context.lowered.program[record]
            .variants
            .iter()
            .enumerate();
        let mut arms = Vec::new();
        for (number, fields) in
            variants.filter(|it| known.is_none_or(|known| known == it.0 as i128))
        {
            let fields = self.named_fields(work, record, parts, fields.clone())?;
            arms.push(format!("{path}::{} {{ {fields} }}", names[number].as_ref()));
        }
        let last = arms.pop().ok_or(Reason::UnsupportedType)?;
        if arms.is_empty() {
            return Ok(last);
        }
        let arms = String::from_iter(
            arms.iter()
                .enumerate()
                .map(|(at, it)| format!("{at} => {it},")),
        );
        let (glue, tag) = (&self.context.glue, self.slot(work, &parts[0])?);
        Ok(format!(
            "match {glue}::OutputSlot::<::core::primitive::i64>::take({tag}) {{ {arms} _ => {last} }}"
        ))
    }

    /// A value that the glue makes of its numbers.
    fn made(&mut self, value: &Symbolic, constructor: &str) -> Result<String, Reason> {
        let numbers = value.leaves().into_iter().map(Symbolic::node);
        let numbers = numbers
            .collect::<Option<_>>()
            .ok_or(Reason::UnsupportedType)?;
        let slot = self.new_slot();
        let code = (self.context).expand(&format!(
            "$glue::OutputSlot::put(&mut {slot}, || {constructor})"
        ));
        self.speller
            .bind(code.replace("$0", "&[]") + ".map(|_| ())");
        self.pending.push((code.replace("$0", "&[$0]"), numbers));
        Ok(slot + ".take()")
    }
}
