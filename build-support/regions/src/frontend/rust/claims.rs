//! The claims about names, types and values. Those about calls are in `probes`.

use super::Lowerer;
use super::check::{Check, Claim, Code, Need, Subject, code};
use super::infer::Type;
use super::items::{Def, Namespace};
use super::term::{Term, address_of};
use crate::ir::VarId;

/// How many of the standard pointers may stand before a field.
const POINTERS: usize = 3;

impl Lowerer<'_> {
    pub fn claim(&mut self, subject: Subject, check: Check) {
        let tick = self.tick(self.here.1.start);
        self.lowered.claims.push(Claim {
            tick,
            subject,
            check,
        });
    }

    /// Runs `lower` for an answer that no region relies on.
    pub fn unclaimed<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.lowered.claims.len();
        let answer = lower(self);
        self.lowered.claims.truncate(first);
        answer
    }

    /// That a path gives this value. The claims from number `first` on are those of its type and
    /// its initialiser, which serve instead where the path cannot be spelt.
    pub fn claim_constant(
        &mut self,
        path: &syn::Path,
        value: &Term,
        may_be_hidden: bool,
        first: usize,
    ) {
        let inner = Vec::from_iter(self.lowered.claims.drain(first..).map(|it| it.check));
        let text = self.path_as_written(path, path.segments.len(), Namespace::Values);
        let is_plain =
            path.segments.iter().all(|it| it.arguments.is_none()) && !self.may_be_deprecated(path);
        let comparison = self.comparison(text.clone(), &value.expr, &self.type_of(value));
        let mut checks = Vec::new();
        if let Some(comparison) = comparison.filter(|_| is_plain) {
            let guard = code![is_inert(text), " && ", comparison];
            // What was read needs no second opinion in every later region.
            let is_sure = !may_be_hidden && inner.is_empty();
            checks.push(Check::Guard(if is_sure {
                code![Need::Used, guard]
            } else {
                guard
            }));
        }
        checks.extend((!may_be_hidden).then_some(Check::All(inner)));
        self.claim(Subject::Constant, Check::First(checks));
    }

    /// That a region can read a constant of unknown type without making and dropping a value.
    pub fn claim_inert(&mut self, path: &str) {
        self.claim(Subject::Guess, Check::Guard(is_inert(path.into())));
    }

    /// That the first `length` segments of a path mean `def`. Tells whether that can be checked.
    pub fn claim_type(&mut self, path: &syn::Path, length: usize, def: &Def) -> bool {
        let (items, runtime) = (self.items, &self.items.config.runtime);
        let pixel = "<::core::primitive::u8>";
        let (meant, arguments): (Option<Code>, _) = match (def, def.in_runtime(items).as_deref()) {
            (_, Some([name @ ("Kernel" | "Connexity")])) => {
                (Some(format!("::{runtime}::{name}").into()), "")
            }
            (_, Some([name])) => (Some(format!("::{runtime}::{name}").into()), pixel),
            (&Def::Struct(at), _) => (self.type_as_code(&Type::Struct(at)), ""),
            (&Def::Enum(at), _) => (self.type_as_code(&Type::Enum(at)), ""),
            (&Def::Alias(at), _) => {
                let context = &items.aliases[at].1;
                let path = self.path_to(def, context.scope);
                (path.filter(|_| context.generics[0].params.is_empty()), "")
            }
            _ => match def.in_std() {
                Some(name) if name.ends_with("Vec") => (Some("::std::vec::Vec".into()), pixel),
                name => (name.map(|it| format!("::core::primitive::{it}").into()), ""),
            },
        };
        let Some(meant) = meant else {
            return false;
        };
        let text = self.path_as_written(path, length, Namespace::Types);
        let guard = code![
            "$glue::is_same::<",
            text,
            arguments,
            ",",
            meant,
            arguments,
            ">()"
        ];
        self.claim(Subject::Type, Check::Guard(guard));
        true
    }

    /// That no struct or enum in a value of this type has a `Drop`. A region may leave it unmade.
    pub fn claim_no_drop(&mut self, ty: &Type) {
        let items = self.items;
        let attributes = match ty {
            Type::Struct(at) => &items.structs[*at].0.attrs,
            Type::Enum(at) => &items.enums[*at].0.attrs,
            Type::Array(inner, _) | Type::Fallible(inner, _) => return self.claim_no_drop(inner),
            Type::Tuple(parts) => return parts.iter().for_each(|it| self.claim_no_drop(it)),
            _ => return,
        };
        if items.survey.derives(attributes, "Copy") || self.depth > crate::ir::NESTING_LIMIT {
            return;
        }
        if !self.lacks_foreign_impl(ty, Some("drop")) {
            let proof =
                |ty: Code| Check::Proof(code!["$glue::tag::<", ty, ">().__freia_has_no_drop()"]);
            self.claim(
                Subject::Drop,
                self.type_as_code(ty).map_or(Check::IMPOSSIBLE, proof),
            );
        }
        for (_, field, _) in self.fields(ty) {
            // What a `Vec` holds may be the struct itself, and no region makes or moves one.
            if !field.contains(&|it| matches!(it, Type::Array(_, None))) {
                self.claim_no_drop(&field);
            }
        }
    }

    /// That going through what these fields of a variable hold runs none of the user's code.
    pub fn claim_plain_deref(&mut self, var: VarId, fields: &[String]) {
        let mut tag = vec![exact_tag(var, fields)];
        if self.lowered.locals[var.0].is_reference {
            tag.push(captured_tag(var, fields));
        }
        let steps = ".__freia_pointee()".repeat(POINTERS) + ".__freia_has_no_deref()";
        self.claim(Subject::Deref, Check::Proof(code![Code::First(tag), steps]));
    }

    /// That a variable whose type is guessed is an image or a number, and no type that only has
    /// methods and operators like theirs. One that a region declares comes from one that it reads.
    pub fn claim_guess(&mut self, var: VarId) {
        let ty = &self.variable_types[var.0];
        let borrowed = || code!["$glue::tag_at(&", Code::Variable(var), ")"];
        let is_item = self.lowered.locals[var.0].is_item;
        let question = match self.inference.settled(ty) {
            _ if !self.inference.is_guess(ty) => return,
            Type::Image(_) | Type::View { .. } if is_item => {
                code![borrowed(), ".__freia_is_image()"]
            }
            Type::Image(_) | Type::View { .. } => {
                let tag = Code::First(vec![exact_tag(var, &[]), captured_tag(var, &[])]);
                code![tag, ".__freia_is_image()"]
            }
            Type::Var(_) => return,
            _ if is_item => code![borrowed(), ".__freia_is_scalar()"],
            _ => code![
                "$glue::tag_at(&raw const ",
                Code::Variable(var),
                ").__freia_is_scalar()"
            ],
        };
        self.claim(
            Subject::Guess,
            Check::First(vec![Check::Proof(question), Check::NEEDLESS]),
        );
    }

    /// That a value which was taken out of its statement can end before that statement does.
    pub fn claim_quiet(&mut self, hoisted: &syn::Expr) {
        let var = self.hoisted[&address_of(hoisted)];
        self.lowered.locals[var.0].must_be_quiet = true;
    }
}

fn is_inert(path: Code) -> Code {
    code!["$glue::is_inert(|| $glue::tag_at(&", path, "))"]
}

fn place(var: VarId, fields: &[String]) -> Code {
    code![
        Code::Variable(var),
        String::from_iter(fields.iter().map(|it| format!(" .{it} ")))
    ]
}

/// The type of some fields of a variable.
pub(super) fn exact_tag(var: VarId, fields: &[String]) -> Code {
    code![
        Need::Uncaptured(var),
        "$glue::tag_at(&raw const ",
        place(var, fields),
        ")"
    ]
}

/// The same, or the type that it is a `&` to.
fn captured_tag(var: VarId, fields: &[String]) -> Code {
    code![place(var, fields), ".__freia_tag()"]
}
