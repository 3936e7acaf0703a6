//! Declares variables, functions and names for types.

use std::sync::Arc;

use lang_c::ast::{self, StorageClassSpecifier as Class};
use lang_c::span::Node;
use theta_core::Result;
use theta_core::syntax::Span;

use super::build::variable_dimension;
use super::declarator::{Declared, Specifiers, find_attribute};
use super::{Checker, START, Symbol};
use crate::c::tree::{Expression, Function, FunctionId, Instruction, Kind, Operator, Storage, VariableId};
use crate::c::types::{Length, Qualified, Signature, Type};

/// An initialiser of a variable at file level, which is checked only if the variable is used.
type Deferred<'n> = (VariableId, &'n Node<ast::Initializer>);

/// Of two definitions of a function, the stronger one counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Inline,
    Weak,
    Plain,
    Stub,
}

impl<'a> Checker<'a> {
    pub(super) fn external_declaration(&mut self, declaration: &'a ast::ExternalDeclaration) -> Result<()> {
        match declaration {
            ast::ExternalDeclaration::StaticAssert(assertion) => self.static_assertion(assertion)?,
            ast::ExternalDeclaration::Declaration(declaration) => {
                let deferred = self.declaration(declaration)?;
                self.unchecked_initializers.extend(deferred);
            }
            ast::ExternalDeclaration::FunctionDefinition(definition) => {
                let specifiers = Specifiers::of_declaration(&definition.node.specifiers);
                let (base, span) = (self.base_type(&specifiers)?, self.span(&definition.node.declarator));
                let declared = self.declarator(base, &specifiers, Some(&definition.node.declarator), false)?;
                let (Some(name), Type::Function(signature)) = (declared.name, &declared.ty) else {
                    return Err(self.error(span, "this has a body, but is not a function"));
                };
                self.refuse_attributes(&declared, span)?;
                let id = self.declare_function(name, signature.clone(), false);
                let strengths = self
                    .definitions
                    .get(&id)
                    .map(|&earlier| [earlier, definition].map(|each| self.strength(name, each)));
                let is_other_program = name == "main" && self.specification.entry != name && self.unit.parts.len() > 1;
                match strengths {
                    Some([earlier, later]) if earlier == later && later >= Strength::Plain && !is_other_program => {
                        return Err(self.error(span, format!("`{name}` is defined twice")));
                    }
                    Some([earlier, later])
                        if earlier > later || (earlier, later) == (Strength::Weak, Strength::Weak) =>
                    {
                        return Ok(());
                    }
                    _ => self.definitions.insert(id, definition),
                };
                let function = &mut self.program.functions[id.0];
                (function.signature, function.is_defined) = (signature.clone(), true);
            }
        }
        Ok(())
    }

    fn strength(&self, name: &str, definition: &Node<ast::FunctionDefinition>) -> Strength {
        let (specifiers, part) =
            (Specifiers::of_declaration(&definition.node.specifiers), self.unit.part_at(definition.span.start));
        let is_inline = |each: &Node<_>| matches!(&each.node, ast::DeclarationSpecifier::Function(word) if word.node == ast::FunctionSpecifier::Inline);
        match specifiers.storage {
            Some(Class::Static) => Strength::Plain,
            _ if definition.node.specifiers.iter().any(is_inline) => Strength::Inline,
            _ if self.unit.parts[part].is_stub => Strength::Stub,
            _ if self.linkage.is_weak(name, part) => Strength::Weak,
            _ => Strength::Plain,
        }
    }
}

impl Checker<'_> {
    pub(super) fn static_assertion(&mut self, assertion: &Node<ast::StaticAssert>) -> Result<()> {
        match self.constant_expression(&assertion.node.expression)? {
            0 => Err(self.error(self.span(assertion), "this static assertion fails")),
            _ => Ok(()),
        }
    }

    /// Refuses the attributes that would run code which no statement calls.
    fn refuse_attributes(&self, declared: &Declared, span: Span) -> Result<()> {
        let section = find_attribute(&declared.attributes, "section").and_then(|section| section.arguments.first());
        if let Some(ast::Expression::StringLiteral(parts)) = section.map(|argument| &argument.node)
            && let Some(name) = crate::c::input::CALLED_SECTIONS.iter().find(|name| parts.node.concat().contains(*name))
        {
            return Err(self.error(span, format!("the section `{name}` is not supported")));
        }
        let runs_code = ["constructor", "destructor", "ifunc"];
        match runs_code.iter().find(|name| find_attribute(&declared.attributes, name).is_some()) {
            Some(name) => Err(self.error(span, format!("the attribute `{name}` is not supported"))),
            None => Ok(()),
        }
    }

    pub(super) fn declare_function(
        &mut self,
        written: &str,
        signature: Arc<Signature>,
        never_returns: bool,
    ) -> FunctionId {
        let name = &self.linkage.principal(written).to_string();
        let symbol = self.linkage.symbol(name, self.part);
        let id = if let Some(Symbol::Function(id)) = self.linked.get(&symbol) {
            *id
        } else {
            self.program.functions.push(Function::declared(name, signature.clone()));
            FunctionId(self.program.functions.len() - 1)
        };
        let function = &mut self.program.functions[id.0];
        function.never_returns |= never_returns;
        if function.signature.parameters.is_empty() && !function.is_defined {
            function.signature = signature;
        }
        self.linked.insert(symbol, Symbol::Function(id));
        self.scopes.declare(written, Symbol::Function(id));
        id
    }

    pub(super) fn declaration<'n>(&mut self, declaration: &'n Node<ast::Declaration>) -> Result<Vec<Deferred<'n>>> {
        let specifiers = Specifiers::of_declaration(&declaration.node.specifiers);
        if declaration.node.declarators.is_empty() {
            self.declare_tag(&specifiers);
        }
        let base = self.base_type(&specifiers)?;
        let mut deferred = Vec::new();
        for item in &declaration.node.declarators {
            let span = self.span(item);
            let base = self.inferred_type(&base, &specifiers, item.node.initializer.as_ref())?;
            let declared = self.declarator(base, &specifiers, Some(&item.node.declarator), true)?;
            self.refuse_attributes(&declared, span)?;
            let (name, initializer) = (declared.name.unwrap_or(""), item.node.initializer.as_ref());
            let qualified = self.aligned(&declared, &specifiers, span)?;
            if specifiers.storage == Some(&Class::Typedef) {
                self.scopes.declare(name, Symbol::Type(qualified));
                continue;
            }
            if let Type::Function(signature) = &declared.ty {
                let never_returns =
                    specifiers.never_returns || find_attribute(&declared.attributes, "noreturn").is_some();
                let id = self.declare_function(name, self.without_transparent_unions(signature, span), never_returns);
                let function = &mut self.program.functions[id.0];
                function.is_from_c_library |= self.unit.text.is_from_c_library(span);
                function
                    .needed_pointers
                    .extend(super::declarator::nonnull_positions(&declared.attributes, signature.parameters.len()));
                self.note_deallocators(&declared.attributes);
                continue;
            }
            let (is_extern, is_static) =
                (specifiers.storage == Some(&Class::Extern), specifiers.storage == Some(&Class::Static));
            let is_constant = specifiers.qualifiers.is_const && !declared.qualifiers.is_volatile;
            let id = if self.scopes.at_file_level() || is_extern {
                let defines = (!is_extern || initializer.is_some()) && !self.linkage.is_alias(name);
                self.linked_variable(name, qualified, defines, is_static, span)
            } else if is_static {
                let full_name = format!("{}::{name}", self.program.functions[self.function.id.0].name);
                let id = self.add_variable(full_name, qualified.ty, Storage::Static);
                self.program.variables[id.0].qualifiers = qualified.qualifiers;
                self.scopes.declare(name, Symbol::Variable(id));
                id
            } else {
                self.local(name, qualified, initializer, is_constant, span)?;
                self.note_cleanup(&declared.attributes)?;
                continue;
            };
            self.program.variables[id.0].is_thread_local |= specifiers.is_thread_local;
            let Some(initializer) = initializer else { continue };
            if !self.initialized.insert(id) && self.scopes.at_file_level() {
                return Err(self.error(span, format!("`{name}` is given a first value twice")));
            }
            let ty = &self.variable(id).ty;
            let is_constant = is_constant && ty.is_integer();
            if self.scopes.at_file_level() && !is_constant && !matches!(ty, Type::Array(_, Length::Unknown)) {
                deferred.push((id, initializer));
                continue;
            }
            self.initialize_static(id, initializer)?;
            if let Some(value) =
                self.static_initializers.last().and_then(|(_, step)| self.assigned_constant(&step.kind))
                && is_constant
            {
                self.constants.insert(id, value);
            }
        }
        Ok(deferred)
    }

    /// The type for `__auto_type`, which the parser is given as `auto void`, and else the declared one.
    fn inferred_type(
        &mut self,
        base: &Qualified,
        specifiers: &Specifiers,
        initializer: Option<&Node<ast::Initializer>>,
    ) -> Result<Qualified> {
        let is_inferred = base.ty == Type::Void && specifiers.storage == Some(&Class::Auto);
        let Some(ast::Initializer::Expression(value)) = initializer.map(|given| &given.node).filter(|_| is_inferred)
        else {
            return Ok(base.clone());
        };
        Ok(Qualified { ty: super::declarator::adjusted(self.type_of(value)?).ty, qualifiers: base.qualifiers })
    }

    fn assigned_constant(&self, step: &Kind) -> Option<i128> {
        if let Kind::Assign { value, .. } = step { self.constant(value) } else { None }
    }

    fn linked_variable(
        &mut self,
        written: &str,
        Qualified { ty, qualifiers }: Qualified,
        defines: bool,
        is_static: bool,
        span: Span,
    ) -> VariableId {
        let name = &self.linkage.principal(written).to_string();
        let symbol = self.linkage.symbol(name, self.part);
        let known = if let Some(Symbol::Variable(id)) = self.linked.get(&symbol) { Some(*id) } else { None };
        let id = known.unwrap_or_else(|| self.add_variable(name, ty.clone(), Storage::Extern));
        let variable = &mut self.program.variables[id.0];
        variable.is_exported |= known.is_none() && !is_static;
        variable.qualifiers = variable.qualifiers.with(qualifiers);
        if defines && variable.storage == Storage::Extern && !matches!(ty, Type::Array(_, Length::Unknown)) {
            (variable.in_memory, variable.ty) = (variable.in_memory || !ty.is_scalar(), ty.clone());
        }
        if matches!(variable.ty, Type::Array(_, Length::Unknown)) && matches!(ty, Type::Array(..)) {
            variable.ty = ty;
        }
        if self.scopes.at_file_level() {
            variable.visible_from = variable.visible_from.min(span.end);
        }
        if defines {
            variable.storage = Storage::Static;
        }
        self.linked.insert(symbol, Symbol::Variable(id));
        self.scopes.declare(written, Symbol::Variable(id));
        id
    }

    pub(super) fn initialize_static(&mut self, id: VariableId, initializer: &Node<ast::Initializer>) -> Result<()> {
        let enclosing = std::mem::replace(&mut self.function.id, START);
        let steps = self.initializer(id, initializer, true)?;
        self.function.id = enclosing;
        let step = self.sequence(steps, self.span(initializer));
        self.static_initializers.push((id, step));
        Ok(())
    }

    /// Brings a local or parameter into scope.
    pub(super) fn declare_local(&mut self, name: &str, declared: Qualified) -> VariableId {
        let id = self.add_variable(name, declared.ty, Storage::Automatic(self.function.id));
        self.program.variables[id.0].qualifiers = declared.qualifiers;
        self.program.variables[id.0].outer = self.function.innermost.replace(id);
        self.function.blocks_of.insert(id, self.function.block);
        self.scopes.declare(name, Symbol::Variable(id));
        id
    }

    fn local(
        &mut self,
        name: &str,
        declared: Qualified,
        initializer: Option<&Node<ast::Initializer>>,
        is_const: bool,
        span: Span,
    ) -> Result<()> {
        if matches!(self.scopes.find_innermost(name), Some(Symbol::Variable(_))) {
            return Err(self.error(span, format!("`{name}` is declared twice in this block")));
        }
        let (id, ty) = (self.declare_local(name, declared.clone()), declared.ty.clone());
        if variable_dimension(&ty).is_some() {
            let size = Box::new(self.size_expression(&ty, span)?);
            self.assume_size_fits(&size, span)?;
            let dies_with = Some(self.function.block.id);
            let memory = self.node(Kind::Allocate { size, zeroed: false, dies_with }, ty.pointer(), span);
            let pointer =
                self.add_variable(format!("${name}"), declared.pointer(), Storage::Automatic(self.function.id));
            let place = self.place(pointer, span);
            let assignment = self.store(place, memory, span);
            self.function.body.code.push(Instruction::Evaluate(assignment));
            self.array_pointers.insert(id, pointer);
            self.program.variables[id.0].is_used = false;
            return Ok(());
        }
        self.program.variables[id.0].is_used = false;
        let steps = initializer.map(|initializer| self.initializer(id, initializer, false)).transpose()?;
        self.size_of(&self.variable(id).ty, span)?;
        if steps.is_none() || self.function.names_itself.take() == Some(id) {
            let reset = self.node(Kind::Reset { variable: id, zeroed: false }, Type::Void, span);
            self.function.body.code.push(Instruction::Evaluate(reset));
        }
        self.program.variables[id.0].is_used = true;
        if let Some(steps) = steps {
            let mut step = self.sequence(steps, span);
            step.span = span;
            if let Some(value) = self.assigned_constant(&step.kind).filter(|_| is_const && ty.is_integer()) {
                self.constants.insert(id, value);
            }
            self.function.body.code.push(Instruction::Initialize(id, step));
        }
        Ok(())
    }

    /// SV-COMP promises that no array is so long that its size wraps around.
    fn assume_size_fits(&mut self, size: &Expression, span: Span) -> Result<()> {
        let (rules, bits) = (&self.program.rules, 8 * u32::from(self.program.types.model.word_bytes()));
        if let (Kind::Binary(_, count, element), false) = (&size.kind, rules.is_open || rules.is_first)
            && let Some(bytes @ 2..) = self.constant(element)
        {
            let most = self.integer(((1 << (bits - 1)) - 1) / bytes, size.ty.clone(), span);
            let fits = self.binary(Operator::LessOrEqual, (**count).clone(), most, span)?;
            let assumption = self.node(Kind::Assume(fits.into()), Type::Void, span);
            self.function.body.code.push(Instruction::Evaluate(assumption));
        }
        Ok(())
    }
}
