//! Spells the borrow that passes an image to a helper.
//!
//! An image's variable may be of a type that is only guessed, or that rustc has yet to infer. So it
//! is used as the statements use it, which also makes a closure capture it in the same way.

use super::borrows::origin;
use super::spelling::{Access, RustSpeller, prefixed};
use crate::frontend::rust::{LocalInfo, VariableEvent};
use crate::region::Reason;
use crate::region::place::{LiveIn, Place, Projection, Root};
use freia_graph::Span;

impl<'a> RustSpeller<'a> {
    /// If a place is the whole target of a pointer, the variable or field that holds that pointer.
    fn holder(&self, place: &Place) -> Option<&'a Place> {
        match (&place.root, place.path.len()) {
            (&Root::Pointee { pointer, .. }, 1) => match &self.version.live_ins[pointer] {
                LiveIn::Pointer(holder, _) => Some(holder),
                _ => None,
            },
            _ => None,
        }
    }

    /// Lends an image, for writing if the helper writes it. Returns the name of the variable that
    /// describes it.
    pub fn image(&mut self, image: &Place) -> Result<String, Reason> {
        if let Some(known) = self.lent.get(image) {
            return Ok(known.clone());
        }
        if let Some(&Projection::Window(bounds)) = image.path.last() {
            let (whole, mut operands) = (self.image(&image.parent())?, String::new());
            for bound in bounds {
                operands += &(self.scalar(bound)? + ",");
            }
            let name = self.bind(format!(
                "{}::Lent::window(&{whole}, [{operands}])",
                self.context.glue
            ));
            self.lent.insert(image.clone(), name.clone());
            return Ok(name);
        }
        let loan = self.loan(image)?;
        let described = match self.version.formats.get(image) {
            Some(&format) => self.context.lend_buffer(&loan, format),
            None => format!("{}::Loan::image({loan})", self.context.glue),
        };
        let name = self.bind(described);
        self.lent.insert(image.clone(), name.clone());
        Ok(name)
    }

    fn loan(&mut self, image: &Place) -> Result<String, Reason> {
        let (context, version) = (self.context, self.version);
        let (glue, locals) = (&context.glue, &context.lowered.locals);
        let mut images = version
            .work
            .iter()
            .flat_map(|it| it.images.iter().zip(&it.helper.written));
        let is_written = images.any(|(place, &written)| written && place.whole_image() == *image);
        let start = origin(context.lowered, version, image).ok_or(Reason::UntracedPointer)?;
        let (root, name) = (
            &locals[start.var.0],
            &context.lowered.program[start.var].name,
        );

        let holder = self.holder(image).unwrap_or(image);
        let own = match holder.root {
            Root::Variable(var) if holder.path.is_empty() => Some(&locals[var.0]),
            _ => None,
        };
        let is_view = own.is_some_and(|it| it.is_view);
        if is_written && !may_write(root, is_view, context.span) {
            return Err(Reason::UntracedPointer);
        }
        let access = if is_written {
            Access::Write
        } else {
            Access::Read
        };
        let text = self.spelt_place(
            if own.is_some() && !is_view {
                image
            } else {
                holder
            },
            access,
        )?;
        let is = |event| is_view && own.is_some_and(|it| it.has(event, context.span));
        let is_borrowed = [true, false]
            .into_iter()
            .any(|unique| is(VariableEvent::Borrowed { unique }));
        Ok(match is_written {
            // rustc reborrows an argument only once it knows it to be a `&mut`, and otherwise moves
            // it. The dead first call settles its type.
            _ if is(VariableEvent::Passed { unique: true }) => {
                let call = format!("{glue}::image_mut({text})");
                format!("({{ if false {{ {call}; ::core::unreachable!() }} {call} }})")
            }
            true if is(VariableEvent::Borrowed { unique: true }) => {
                format!("{glue}::image_mut({})", prefixed("&mut", &text))
            }
            true => format!("{text}.__freia_lend()"),
            false if is(VariableEvent::Passed { unique: false }) => {
                format!("{glue}::image({text})")
            }
            false if is_borrowed || !root.captured => {
                format!("{glue}::image({})", prefixed("&", &text))
            }
            // The closure would capture the `&mut` itself, and might not outlive it.
            false if is_view && root.unique && start.fields.is_empty() => {
                return Err(Reason::Borrowed(name.clone()));
            }
            false => format!("{text}.__freia_look()"),
        })
    }
}

/// Whether an image can be borrowed exclusively through the variable that it is reached from.
fn may_write(root: &LocalInfo, is_view: bool, span: Span) -> bool {
    // An immutable variable that is moved into a `let mut` is written there, not under its own
    // name.
    let is_moved = !root.mutable && root.has(VariableEvent::Moved, span);
    // Another type's `copy_from` may take `&self`.
    !(is_moved || (is_view && root.shared_only))
}
