//! The scan cycle around the entry: time, inputs, assumptions, the call, and the properties.

use std::rc::Rc;

use theta_core::syntax::Source;
use theta_core::{Budget, Result};

use super::functions::{ADD, SUBTRACT};
use super::operators::Typed;
use super::types::named;
use super::{Checker, Frame, Object};
use crate::plc::syntax::ast::{At, Declaration, Expression, Library, Section, Unit, WrittenType};
use crate::plc::tree::{ASSUMPTIONS_MET, Datum, Kind, Operator, Place, Program, Requirement, Step, Style};

/// What the options say about the cycle.
pub struct Question {
    /// The property's name and text. If there is one, assertions are no requirements.
    pub property: Option<(String, Expression)>,
    pub assumptions: Vec<Expression>,
    pub inputs: Vec<Expression>,
    pub checks: Vec<&'static str>,
    /// In milliseconds.
    pub cycle_time: Option<i128>,
}

/// The program that calls `entry` in each cycle. Its requirements are the checks, then the property or the assertions.
pub fn check<'a>(
    [library, standard]: [&'a Library; 2],
    entry: &'a Unit,
    question: &'a Question,
    sources: &'a [Source],
    budget: &'a Budget,
) -> Result<Program> {
    let mut checker = Checker {
        library,
        standard,
        sources,
        question,
        budget,
        program: Program::default(),
        frame: Frame::default(),
        out: Vec::new(),
        globals: Default::default(),
        types: Default::default(),
        constants: Default::default(),
        enumerations: Vec::new(),
        calls: Vec::new(),
        assertions: Default::default(),
        history: Vec::new(),
        labels: 0,
        depth: 0,
        size: 0,
    };
    checker.cycle(entry)?;
    Ok(checker.program)
}

fn cells(object: &Object) -> std::ops::Range<usize> {
    object.place.cell..object.place.cell + object.of.cells.len()
}

impl<'a> Checker<'a> {
    fn cycle(&mut self, entry: &'a Unit) -> Result<()> {
        let (question, at) = (self.question, entry.name.at);
        let names = question.checks.iter().copied().chain(question.property.iter().map(|(name, _)| &**name));
        self.program.requirements =
            names.map(|name| Requirement { name: name.into(), written: None, cells: Vec::new() }).collect();
        let asked = self.program.requirements.len();
        self.declare_globals()?;
        let layout = self.layout(entry)?;
        let this = self.allocate("", layout, at)?;
        self.frame = Frame { unit: Some(entry), this: Some(this.clone()), ..Frame::default() };
        self.connect(&this)?;
        let lasting = self.program.cells.len();

        for assumption in &question.assumptions {
            let condition = self.observe(assumption)?;
            self.out.push(Step::Assume(condition));
        }
        self.out.push(Step::Require(ASSUMPTIONS_MET, Typed::truth(false).term, at));
        self.run(self.frame.clone(), at)?;
        if let Some((_, property)) = &question.property {
            self.require(asked - 1, property)?;
            self.program.requirements.truncate(asked);
        }
        self.program.scan = std::mem::take(&mut self.out);

        self.program.setup.extend(self.history.iter().cloned());
        self.out.extend(self.history.drain(..).rev());
        self.program.inputs.clone().into_iter().for_each(|cell| self.choose(cell));
        self.pass_time(lasting, at);
        self.program.sample = std::mem::take(&mut self.out);
        Ok(())
    }

    fn declare_globals(&mut self) -> Result<()> {
        let library = self.library;
        for declaration in library.types.values() {
            if let WrittenType::Enumeration(..) = *declaration.written {
                self.type_named(&declaration.name)?;
            }
        }
        for (key, declaration) in &library.globals {
            let of = self.declared(declaration)?;
            let object = self.allocate(&declaration.name.text, of, declaration.name.at)?;
            self.globals
                .insert(key.clone(), Object { is_constant: declaration.section == Section::Constant, ..object });
        }
        for (block, statements) in &library.start_values {
            // A data block's members are the variables of its assignments.
            let data = self.globals[&block.key].clone();
            let members = data.of.fields().map(|field| (field.declaration.name.key.clone(), data.member(field)));
            let end = self.label();
            let frame = Frame { aliases: members.collect(), end, ..Frame::default() };
            let steps = self.within(frame, |checker| checker.block(statements))?;
            self.program.setup.push(Step::Block(end, steps));
        }
        Ok(())
    }

    /// Finds the cells that are free in each cycle, and those that a counterexample shows as outputs.
    fn connect(&mut self, this: &Object<'a>) -> Result<()> {
        let of = Rc::clone(&this.of);
        let globals = self.library.globals.values().zip(self.globals.values().cloned());
        let variables: Vec<(&Declaration, _)> =
            of.fields().map(|field| (field.declaration, this.member(field))).chain(globals).collect();
        let mut addresses = rustc_hash::FxHashSet::default();
        for (declaration, object) in variables {
            let address = declaration.address.as_deref().unwrap_or("*");
            if !address.ends_with('*') && !addresses.insert(address.replace('X', "")) {
                return Err(self.error(declaration.name.at, "two variables at one address are not supported"));
            }
            if matches!(declaration.section, Section::Input | Section::InOut) || address.starts_with("%I") {
                self.program.inputs.extend(cells(&object));
            }
            if matches!(declaration.section, Section::Output | Section::InOut) || address.starts_with("%Q") {
                self.program.outputs.extend(cells(&object));
            }
        }
        for input in &self.question.inputs {
            let object = self.object(input)?;
            if object.is_constant || !object.place.subscripts.is_empty() || !self.out.is_empty() {
                return Err(self.error(input.at, "an input must be one fixed variable"));
            }
            let new: Vec<_> = cells(&object).filter(|cell| !self.program.inputs.contains(cell)).collect();
            self.program.inputs.extend(new);
        }
        Ok(())
    }

    /// Gives a cell any value of its type.
    fn choose(&mut self, cell: usize) {
        let value = self.read_cell(cell);
        self.out.push(Step::Choose(cell));
        let mut ranges: Vec<(i128, i128)> = value.kind.range.into_iter().collect();
        if let Style::Enumerated(values) = &value.kind.style {
            for &(_, number) in values.iter() {
                match ranges.last_mut() {
                    Some((_, high)) if *high + 1 == number => *high = number,
                    _ => ranges.push((number, number)),
                }
            }
        }
        let allowed =
            ranges.into_iter().map(|range| value.is_within(range)).reduce(|a, b| a.apply(Operator::Or, &[&b]));
        self.out.extend(allowed.map(|allowed| Step::Assume(allowed.term)));
    }

    /// Ages each running timer among the first cells by the time since the last cycle, up to the greatest `TIME`.
    fn pass_time(&mut self, lasting: usize, at: At) {
        let ages: Vec<usize> = (0..lasting).filter(|&cell| self.program.cells[cell].is_age).collect();
        if ages.is_empty() {
            return;
        }
        let (time, longest) = (named("TIME"), i128::from(i32::MAX));
        let passed = match self.question.cycle_time {
            Some(fixed) => Typed::of(&time, Datum::Integer(fixed)),
            None => {
                let (cell, passed) = self.temporary("", &Kind { range: Some((0, longest)), ..time });
                self.program.cells[cell].name = "(elapsed)".into();
                self.program.inputs.insert(0, cell);
                self.choose(cell);
                passed
            }
        };
        for cell in ages {
            let (age, running, longest) = (self.read_cell(cell), self.read_cell(cell + 1), passed.like(longest));
            let fits = age.apply(Operator::AtMost, &[&longest.apply(SUBTRACT, &[&passed])]);
            let older = fits.apply(Operator::Select, &[&age.apply(ADD, &[&passed]), &longest]);
            self.out.push(Step::Assign(Place::of(cell), running.apply(Operator::Select, &[&older, &age]).term, at));
        }
    }
}
