//! `runtime = "external"`: a target whose helpers are linked with a board's own library.

use super::{Emitted, Routine, Target};

pub(crate) struct External(pub Box<dyn Target>);

impl Target for External {
    fn emit(&self, routines: &[Routine]) -> Emitted {
        self.0.emit(routines)
    }

    fn takes_lone_calls(&self) -> bool {
        self.0.takes_lone_calls()
    }

    fn runtime_header(&self) -> &'static str {
        freia_templates::EXTERNAL
    }
}
