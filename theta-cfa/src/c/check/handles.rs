//! Calls the functions of `handles.c` around those of the library whose results must be given back, or live for a time.

use theta_core::Result;
use theta_core::syntax::Span;

use super::{Checker, Symbol};
use crate::c::tree::Expression;
use crate::c::types::Type;

impl Checker<'_> {
    /// Declares the variables of `handles.c` and `promises.c`.
    pub(super) fn declare_results(&mut self) {
        if !self.program.rules.is_open {
            return;
        }
        let (pointer, long) = (Type::Void.pointer(), Type::integer(8, true));
        let variables = [("result", &pointer), ("owner", &pointer), ("seconds", &long), ("nanos", &long)];
        for (name, ty) in variables {
            let id = self.add_thread_local(&format!("${name}"), ty.clone());
            self.scopes.declare(&format!("__theta_{name}"), Symbol::Variable(id));
        }
    }

    /// The result of a function of the library, after the steps of `handles.c` for the blocks that begin or end with it.
    pub(super) fn with_handles(
        &mut self,
        name: &str,
        result: Expression,
        arguments: &[Expression],
        steps: &mut Vec<Expression>,
        span: Span,
    ) -> Result<Expression> {
        match (name, arguments) {
            ("closedir", [directory]) => {
                steps.push(self.call_library("__end_directory", vec![directory.clone()], span)?)
            }
            ("readdir", [directory]) => {
                steps.push(self.call_library("__note_result", vec![result.clone(), directory.clone()], span)?);
            }
            ("setlocale", _) => {
                let none = self.integer(0, Type::INT, span);
                steps.push(self.call_library("__end_result", vec![none.clone()], span)?);
                steps.push(self.call_library("__note_result", vec![result.clone(), none], span)?);
            }
            ("opendir" | "fdopendir", _) if result.ty.pointee().is_some() => {
                let ty = result.ty.clone();
                let directory = self.call_library("__new_directory", vec![result], span)?;
                return self.convert(directory, &ty);
            }
            _ => {}
        }
        Ok(result)
    }
}
