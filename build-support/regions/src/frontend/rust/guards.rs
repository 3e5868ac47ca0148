//! Tells whether an expression may make a temporary whose end can be noticed, such as a lock's guard.

use syn::Expr;
use syn::visit::{self, Visit};

use super::Lowerer;
use super::image::is_operation;
use super::infer::Type;
use super::items::{Def, Namespace};
use super::term::address_of;
use super::types::{last_segment, type_arguments};

/// Other crates' functions that give a guard, also with `try_` before them.
const LOCKS: [&str; 5] = ["borrow", "borrow_mut", "lock", "read", "write"];

/// The types that end as their first argument does.
const HOLDERS: [&str; 5] = ["Arc", "Box", "Option", "Rc", "Result"];

/// How many structs inside each other are looked into.
const NESTED_STRUCTS: usize = 3;

fn is_lock(name: &str) -> bool {
    LOCKS.contains(&name.trim_start_matches("try_"))
}

struct Search<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    /// What is not known to give no guard is taken to give one.
    is_strict: bool,
    found: bool,
}

impl Visit<'_> for Search<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        if self.lowerer.hoisted.contains_key(&address_of(expr)) {
            return;
        }
        self.found |= match expr {
            _ if self.lowerer.gives_plain_value(expr) => false,
            Expr::MethodCall(it) if is_operation(&it.method.to_string(), it.args.len()) => {
                self.is_strict && !self.lowerer.is_image_call(expr)
            }
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::Macro(_)
                if self.is_strict =>
            {
                !self.lowerer.memory.quiet_values.contains(&address_of(expr))
            }
            Expr::Call(it) => self.lowerer.callee_may_give_guard(&it.func),
            Expr::MethodCall(it) => self.lowerer.name_may_give_guard(&it.method.to_string()),
            _ => false,
        };
        visit::visit_expr(self, expr);
    }
}

impl Lowerer<'_> {
    /// Whether it is not known to make none.
    pub fn may_make_guard(&mut self, expr: &Expr) -> bool {
        self.search_for_guard(expr, true)
    }

    /// Going by names. If it does after all, rustc tells.
    pub fn seems_to_make_guard(&mut self, expr: &Expr) -> bool {
        self.search_for_guard(expr, false)
    }

    /// Notes a value whose type is known, and has nothing to do when it ends.
    pub fn note_if_quiet(&mut self, expr: &Expr, ty: &Type) {
        if matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_))
            && !self.inference.is_guess(ty)
        {
            let ty = self.inference.settled(ty);
            let is_quiet =
                ty.is_plain() || matches!(ty, Type::Kernel | Type::Connexity | Type::Ref(..));
            if is_quiet && self.memory.quiet_values.insert(address_of(expr)) {
                self.inference.note_change();
            }
        }
    }

    fn search_for_guard(&mut self, expr: &Expr, is_strict: bool) -> bool {
        let mut search = Search {
            lowerer: self,
            is_strict,
            found: false,
        };
        let first = search.lowerer.lowered.claims.len();
        search.visit_expr(expr);
        search.lowerer.lowered.claims.truncate(first);
        search.found
    }

    pub fn gives_plain_value(&self, call: &Expr) -> bool {
        self.memory.plain_calls.contains(&address_of(call))
    }

    fn callee_may_give_guard(&mut self, callee: &Expr) -> bool {
        let Expr::Path(syn::ExprPath { path, .. }) = callee else {
            return true;
        };
        let length = path.segments.len();
        let name = path.segments[length - 1].ident.to_string();
        let owner = match length {
            1 if self.look_up(&name).is_some() => return true,
            1 => Type::Other,
            _ => self.type_at(path, length - 1),
        };
        let def = match owner {
            Type::Other => {
                self.items
                    .resolve(path, length, Namespace::Values, &self.context)
                    .0
            }
            Type::Struct(_) | Type::Enum(_) => self.associated(&owner, &name),
            _ => return false,
        };
        match def {
            Def::Function(item) => self.result_may_be_guard(item),
            Def::External(_) => is_lock(&name),
            _ => self.name_may_give_guard(&name),
        }
    }

    /// For a call that may mean any function of this name.
    fn name_may_give_guard(&mut self, name: &str) -> bool {
        let items = self.items;
        let mut namesakes =
            (0..items.functions.len()).filter(|&at| items.functions[at].0.signature.ident == name);
        is_lock(name)
            || items.traits.have_default(name)
            || namesakes.any(|item| self.result_may_be_guard(item))
    }

    fn result_may_be_guard(&mut self, item: usize) -> bool {
        let (function, context) = &self.items.functions[item];
        let syn::ReturnType::Type(_, written) = &function.signature.output else {
            return false;
        };
        let mut written = &**written;
        while let Some(last) = last_segment(written)
            && HOLDERS.iter().any(|it| last.ident == it)
            && let Some(&held) = type_arguments(&last.arguments).first()
        {
            written = held;
        }
        if let syn::Type::Reference(_) = written {
            return false;
        }
        let result = self.elsewhere(context, Type::Other, |this| this.result_of_type(written));
        self.may_be_guard(&result, NESTED_STRUCTS)
    }

    fn may_be_guard(&mut self, ty: &Type, structs_left: usize) -> bool {
        match ty {
            Type::Other => true,
            Type::Array(inner, _) | Type::Fallible(inner, _) => {
                self.may_be_guard(inner, structs_left)
            }
            Type::Tuple(parts) => parts.iter().any(|it| self.may_be_guard(it, structs_left)),
            Type::Enum(at) => self.discriminants(*at).is_none() || self.implements(ty, "drop"),
            Type::Struct(_) => {
                let fields = self.fields(ty);
                structs_left == 0
                    || self.implements(ty, "drop")
                    || (fields.iter()).any(|it| self.may_be_guard(&it.1, structs_left - 1))
            }
            _ => false,
        }
    }
}
