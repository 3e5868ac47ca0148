//! One version's attempt to run its helper, and the code that follows if it does.

use super::HelperCall;
use super::spelling::{Access, RustSpeller, SOME, SegmentContext, kind, passes_variant};
use crate::frontend::rust::{InsertionSite, OVERFLOW, PRINTED, SiteKind, VariableEvent};
use crate::ir::{Jump, Member, RecordId, Ty, VarId};
use crate::library::Format;
use crate::region::place::{LiveIn, Place, Projection, Root, Symbolic};
use crate::region::{Assignment, FusedWork, Print, Reason, SegmentExit, SegmentVersion};
use freia_graph::Id;

fn tag_of(record: RecordId) -> Projection {
    Projection::Member(Member::Field(record, 0))
}

pub(super) struct VersionWriter<'a> {
    pub context: &'a SegmentContext<'a>,
    pub version: &'a SegmentVersion,
    pub speller: RustSpeller<'a>,
    /// The slots of all versions so far.
    slots: &'a mut Vec<String>,
    /// The code that fills slots once the helper has run, and the scalars that its `$0` stands for.
    pub pending: Vec<(String, Vec<Id>)>,
}

impl<'a> VersionWriter<'a> {
    pub fn new(
        context: &'a SegmentContext<'a>,
        version: &'a SegmentVersion,
        slots: &'a mut Vec<String>,
    ) -> Self {
        let speller = RustSpeller::new(context, version);
        VersionWriter {
            context,
            version,
            speller,
            slots,
            pending: vec![],
        }
    }

    /// Spells the attempt. Returns the code that follows its success, or `None` if the version only
    /// runs the user's statements.
    pub fn version(
        &mut self,
        call: &HelperCall,
        outputs: &[VarId],
        last: &InsertionSite,
    ) -> Result<Option<String>, Reason> {
        let glue = &self.context.glue;
        // Every entry is read, even an unused one, since it may be out of bounds or of another
        // type.
        for number in 0..self.version.live_ins.len() {
            self.speller.entry(number)?;
        }
        for &guard in &self.version.guards {
            let holds = self.speller.scalar(guard)?;
            self.speller.give_up_if(format!("{holds} == 0"));
        }
        let Some(work) = &self.version.work else {
            return Ok(None);
        };
        let is_overflow = |store: &&Assignment| store.place.root == Root::Variable(OVERFLOW);
        let (mut arm, mut conditions) = (String::new(), Vec::new());
        for store in work.stores.iter().filter(|store| !is_overflow(store)) {
            let whole = self.replaced_enum(work, &store.place);
            if whole
                .as_ref()
                .is_some_and(|it| store.place != it.0.then(tag_of(it.1)))
            {
                continue;
            }
            let target = whole.as_ref().map_or(&store.place, |it| &it.0);
            self.check_assignable(work, target)?;
            let place = self.speller.spelt_place(target, Access::Assign)?;
            let mut code = if let Some((whole, record)) = &whole {
                // Where the store may not happen, the value is the old one.
                let ty = Ty::Record(*record);
                let value = self.value(work, &self.gathered(&work.stores, whole, &ty), &ty)?;
                format!("{place} = {value};")
            } else if self.version.scalars.as_constant(store.when) == Some(1) {
                format!("{place} = {}.take();", self.slot(work, &store.value)?)
            } else {
                let slot = self.slot(work, &store.value)?;
                conditions.push((slot.clone(), store.when));
                format!("if let {SOME}(__freia_kept) = {slot}.kept() {{ {place} = __freia_kept; }}")
            };
            // This keeps rustc from warning that the assigned value is never read.
            code += &format!("let _ = &{place};");
            arm += &match passes_variant(&place) {
                true => format!("'__freia_store: {{ {code} }}"),
                false => code,
            };
        }
        // The statements would have consumed the temporaries that were hoisted out of them.
        let (lowered, span) = (self.context.lowered, self.context.span);
        for (_, site) in lowered.sites.range(..span.start) {
            if let SiteKind::Hoisted { var, .. } = site.kind
                && lowered.uses_in(span).any(|it| it.path.var == var)
            {
                arm += &format!("::core::mem::drop({});", lowered.program[var].name);
            }
        }
        arm += &self.ending(work, outputs, last)?;
        let overflow = work
            .stores
            .iter()
            .find(is_overflow)
            .and_then(|store| match store.value {
                Symbolic::Int(id) => Some(id),
                _ => None,
            });
        self.run(work, call, overflow)?;
        work.prints.iter().try_for_each(|print| self.print(print))?;
        for (code, values) in std::mem::take(&mut self.pending) {
            let values = values.into_iter().map(|it| self.speller.scalar(it));
            let values = values.collect::<Result<Vec<_>, _>>()?.join(", ");
            self.speller.lines.push(code.replace("$0", &values) + ";");
        }
        for (slot, when) in conditions {
            let when = self.speller.scalar(when)?;
            self.speller.lines.push(format!(
                "{glue}::OutputSlot::keep_if(&mut {slot}, {when} != 0);"
            ));
        }
        Ok(Some(arm))
    }

    /// The outermost enum around a place that gets a new tag, and so is assigned whole.
    fn replaced_enum(&self, work: &FusedWork, place: &Place) -> Option<(Place, RecordId)> {
        place.path.iter().enumerate().find_map(|(at, step)| {
            let Projection::Member(Member::Field(record, _)) = *step else {
                return None;
            };
            let (root, path) = (place.root.clone(), place.path[..at].to_vec());
            let (whole, is_enum) = (
                Place { root, path },
                !self.context.lowered.program[record].variants.is_empty(),
            );
            let tag = whole.then(tag_of(record));
            (is_enum && work.stores.iter().any(|it| it.place == tag)).then_some((whole, record))
        })
    }

    /// A store is spelt outside the attempt's block, where computed indices are out of scope. It
    /// also cannot go through a view, or through a reference whose type is only guessed.
    fn check_assignable(&self, work: &FusedWork, place: &Place) -> Result<(), Reason> {
        let is_fixed = place
            .indices()
            .all(|index| self.version.scalars.as_constant(index).is_some());
        let local = |var: VarId| &self.context.lowered.locals[var.0];
        match place.root {
            _ if !is_fixed => Err(Reason::UntracedPointer),
            // A variable that the statements assign whole may have been moved before, and then its
            // parts cannot be assigned.
            Root::Variable(var)
                if !place.path.is_empty()
                    && local(var).has(VariableEvent::Rebuilt, self.context.span) =>
            {
                Err(Reason::UnsupportedType)
            }
            Root::Pointee { pointer, .. } => match &self.version.live_ins[pointer] {
                LiveIn::Pointer(holder, _) => match holder.root {
                    Root::Variable(var) if local(var).is_view => Err(Reason::UnsupportedType),
                    // The pointer may be gone by the time of the store.
                    _ if self.replaced_enum(work, holder).is_some() => Err(Reason::UntracedPointer),
                    _ => self.check_assignable(work, holder),
                },
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// The value of the statements, or the jump that they end in.
    fn ending(
        &mut self,
        work: &FusedWork,
        outputs: &[VarId],
        last: &InsertionSite,
    ) -> Result<String, Reason> {
        let succeeded = |success: Option<&str>, value: String| {
            success.map_or(value.clone(), |it| format!("{it}({value})"))
        };
        Ok(match &work.exit {
            SegmentExit::Jump(Jump::Break) => "break;".to_owned(),
            SegmentExit::Jump(_) => "continue;".to_owned(),
            SegmentExit::Return(None) => format!(
                "return {};",
                succeeded(self.context.source.success, "()".to_owned())
            ),
            SegmentExit::Return(Some(value)) => {
                let value = self.value(work, value, &self.context.source.result)?;
                format!("return {};", succeeded(self.context.source.success, value))
            }
            SegmentExit::FallThrough => {
                let mut values = Vec::new();
                for &var in outputs {
                    let ty = &self.context.lowered.program[var].ty;
                    let value =
                        self.gathered(&work.declared, &Place::whole(Root::Variable(var)), ty);
                    values.push(self.value(work, &value, ty)?);
                }
                match last.kind {
                    // Clippy would report a closing `()` in the user's crate.
                    SiteKind::Statement | SiteKind::Value { success: None, .. }
                        if values.is_empty() =>
                    {
                        String::new()
                    }
                    SiteKind::Value { success, .. } => {
                        succeeded(success, values.pop().unwrap_or("()".to_owned()))
                    }
                    _ => format!(
                        "({})",
                        String::from_iter(values.into_iter().map(|it| it + ","))
                    ),
                }
            }
        })
    }

    pub fn new_slot(&mut self) -> String {
        self.slots.push(format!("__freia_slot{}", self.slots.len()));
        self.slots[self.slots.len() - 1].clone()
    }

    /// Declares a slot for a value. The version is abandoned at once if the user's code expects
    /// another type.
    pub fn slot(&mut self, work: &FusedWork, value: &Symbolic) -> Result<String, Reason> {
        let (slot, glue) = (self.new_slot(), &self.context.glue);
        match value {
            &Symbolic::Int(id) | &Symbolic::Real(id) => {
                let kind = kind(
                    self.version.scalars.int(id),
                    matches!(value, Symbolic::Real(_)),
                );
                let code = format!("{glue}::OutputSlot::put_number(&mut {slot}, $0, {kind})");
                self.speller.bind(code.replace("$0", "0"));
                self.pending.push((code, vec![id]));
            }
            Symbolic::Address(
                place @ Place {
                    root: Root::Created(image),
                    ..
                },
                _,
            ) => {
                let creation = work.creations.iter().find(|it| it.image == *image);
                let [code, width, height] = creation.ok_or(Reason::UnsupportedType)?.shape;
                let [width, height] = [self.speller.scalar(width)?, self.speller.scalar(height)?];
                let new = match self.version.scalars.as_constant(code) {
                    Some(code) if work.library.image.is_interleaved() => {
                        (self.context).put_buffer(&slot, Format::of_code(code), &width, &height)
                    }
                    _ => {
                        let code = self.speller.scalar(code)?;
                        format!(
                            "{glue}::OutputSlot::put_image(&mut {slot}, {code}, {width}, {height})"
                        )
                    }
                };
                let lent = self.speller.bind(new);
                self.speller.lent.insert(place.clone(), lent);
            }
            _ => return Err(Reason::UnsupportedType),
        }
        Ok(slot)
    }

    fn print(&mut self, print: &Print) -> Result<(), Reason> {
        let mut arguments = String::new();
        for (number, argument) in print.args.iter().enumerate() {
            let (&Symbolic::Int(id) | &Symbolic::Real(id)) = argument else {
                return Err(Reason::UnsupportedType);
            };
            let value = self
                .speller
                .typed(id, matches!(argument, Symbolic::Real(_)))?;
            arguments += &format!("let {PRINTED}{number} = {value};");
        }
        let (when, call) = (self.speller.scalar(print.when)?, &print.function);
        self.speller
            .lines
            .push(format!("if {when} != 0 {{ {arguments} {call}; }}"));
        Ok(())
    }

    /// Calls the helper. If `overflow` is set afterwards, all that it wrote is undone.
    fn run(
        &mut self,
        work: &FusedWork,
        call: &HelperCall,
        overflow: Option<Id>,
    ) -> Result<(), Reason> {
        let glue = &self.context.glue;
        let is_zero = |id: Id| {
            let mut results = work.results.iter().zip(&call.zero_results);
            self.version.scalars.as_constant(id) == Some(0)
                || results.any(|(&it, &zero)| it == id && zero)
        };
        let overflow = overflow.filter(|&id| !is_zero(id));
        let (mut parameters, mut arguments, mut undo) =
            (String::new(), String::new(), String::new());
        for (image, &written) in work.images.iter().zip(&work.helper.written) {
            let lent = self.speller.image(image)?;
            parameters += "_: *const ::core::ffi::c_void,";
            let pointer = if call.needs_rows {
                "with_rows"
            } else {
                "as_ptr"
            };
            arguments += &format!("{glue}::Lent::{pointer}(&{lent}),");
            if written && image.is_external() && overflow.is_some() {
                let backup =
                    format!("let {lent}_old = unsafe {{ {glue}::Lent::back_up(&{lent}) }};");
                self.speller.lines.push(backup);
                undo += &format!("unsafe {{ {glue}::Lent::restore(&{lent}, &{lent}_old) }};");
            }
        }
        for table in &work.tables {
            let table = self.speller.table(table)?;
            parameters += "_: *const ::core::ffi::c_void, _: ::core::primitive::usize,";
            arguments += &format!("<[_]>::as_ptr(&{table}).cast(), <[_]>::len(&{table}),");
        }
        for &argument in &work.arguments {
            parameters += "_: ::core::primitive::i64,";
            arguments += &format!("{} as _,", self.speller.scalar(argument)?);
        }
        let name = &call.name;
        self.speller.lines.push(format!(
            "unsafe extern \"C\" {{ fn {name}({parameters} _: *mut ::core::primitive::i64) \
             -> ::core::ffi::c_int; }} \
             let mut __freia_result = [0i64; {}];",
            work.results.len().max(1)
        ));
        self.speller.give_up_if(format!(
            "(unsafe {{ {name}({arguments} (&raw mut __freia_result).cast()) }}) == 0"
        ));
        if let Some(overflow) = overflow {
            let overflow = self.speller.scalar(overflow)?;
            self.speller.lines.push(format!(
                "if {overflow} != 0 {{ {undo} break '__freia_version }}"
            ));
        }
        Ok(())
    }
}
