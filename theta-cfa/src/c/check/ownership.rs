//! Whose a block is after a call without a body: what the function may free or return.

use heck::ToSnakeCase;
use lang_c::ast;
use theta_core::Result;

use super::aggregate::uncast;
use super::conventions::RETURNS_NO_ARGUMENT;
use super::declarator::position;
use super::{Checker, Symbol, library};
use crate::c::tree::{Expression, Function, FunctionId, Kind, Release};
use crate::c::types::Type;
use crate::words::is_listed;

/// A function frees its argument if the first or the last word of its name ends in one of these, as in `kfree`.
const FREEING_WORDS: [&str; 4] = ["free", "delete", "dealloc", "deallocate"];

/// With one of these in its name, it frees only what is not the caller's own allocation, as in `list_destroy(p); free(p)`.
const ENDING_WORDS: [&str; 3] = ["destroy", "dispose", "free"];

/// How a function that has the form and the name of a destructor may give its argument back.
fn release_by_name(function: &Function) -> Option<Release> {
    let name = function.name.to_snake_case();
    let words = Vec::from_iter(name.split('_'));
    let frees = |word: &&str| FREEING_WORDS.iter().any(|end| word.ends_with(end));
    let takes_own = words.first().into_iter().chain(words.last()).any(frees);
    let has_form = function.signature.result == Type::Void && function.signature.parameters.len() <= 1;
    (has_form && (takes_own || words.iter().any(|word| ENDING_WORDS.contains(word))))
        .then_some(Release::Possible { takes_own })
}

impl Checker<'_> {
    /// Notes the deallocators that an allocator names with gcc's attribute `malloc`.
    pub(super) fn note_deallocators(&mut self, attributes: &[&ast::Attribute]) {
        for attribute in attributes.iter().filter(|attribute| attribute.name.node.trim_matches('_') == "malloc") {
            if let [first, rest @ ..] = &attribute.arguments[..]
                && let ast::Expression::Identifier(name) = &first.node
                && let Some(&Symbol::Function(id)) = self.scopes.find(&name.node.name)
            {
                self.program.functions[id.0].freed_argument = rest.first().map_or(Some(0), position);
            }
        }
    }

    /// The position of the argument that a function of another file may free. `&s->m` and `&a[i]` are no blocks.
    pub(super) fn freed_argument(&self, id: FunctionId, arguments: &[Expression]) -> Option<(usize, Release)> {
        let function = &self.program.functions[id.0];
        let declared = function.freed_argument.map(|position| (position, Release::Possible { takes_own: true }));
        let is_block =
            |block: &Expression| block.ty.pointee().is_some() && !matches!(uncast(block).kind, Kind::Offset { .. });
        let found = declared.or_else(|| release_by_name(function).map(|release| (0, release)));
        found.filter(|(position, _)| arguments.get(*position).is_some_and(is_block))
    }

    /// Whether a function may return a pointer into its argument at a position, as the types go.
    pub(super) fn may_return(&self, id: FunctionId, position: usize) -> bool {
        let Function { name, signature, .. } = &self.program.functions[id.0];
        let result = signature.result.pointee().filter(|ty| !matches!(ty, Type::Function(_)));
        let result = result.filter(|_| !is_listed(RETURNS_NO_ARGUMENT, library::plain(name)));
        result.is_some() && signature.parameters.get(position).is_some_and(|ty| ty.pointee() == result)
    }

    /// A result that may also be one of the arguments, unless it would lose a `const`. They must be ones that `keep` gave.
    pub(super) fn or_an_argument(
        &mut self,
        id: FunctionId,
        mut result: Expression,
        arguments: &[Expression],
    ) -> Result<Expression> {
        let (signature, span) = (self.program.functions[id.0].signature.clone(), result.span);
        for (position, (argument, declared)) in arguments.iter().zip(&signature.parameters).enumerate() {
            let keeps_const = !declared.pointee_qualifiers().is_const || signature.result.pointee_qualifiers().is_const;
            if self.may_return(id, position) && keeps_const && self.constant(argument).is_none() {
                let (argument, is_this) = (
                    self.convert(argument.clone(), &signature.result)?,
                    self.node(Kind::Arbitrary(None), Type::Bool, span),
                );
                let is_given = self.convert(result.clone(), &Type::Bool)?;
                let is_this = self.node(Kind::And(is_given.into(), is_this.into()), Type::Bool, span);
                result = self.conditional(is_this, argument, result, span)?;
            }
        }
        Ok(result)
    }
}
