//! The front end for C, as SV-COMP and gcc understand it. `docs/c.md` is its manual.
//!
//! The data flows through `input` (preprocess and parse), `check` (names and types, to the `tree`), `memory` (what
//! pointers reach) and `lower` (to an automaton). `evidence` is the way back to C.

mod check;
mod doubt;
mod evidence;
mod focus;
mod guess;
mod input;
mod lower;
mod memory;
mod operators;
mod partition;
mod procedural;
mod request;
mod rules;
mod shape;
mod staffing;
mod termination;
mod threads;
mod tree;
mod types;
mod vacuity;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use theta_core::automaton::{Automaton, LocationId, Reducer, Trace};
use theta_core::evidence::{Answer, Semantics, Validity};
use theta_core::first_order::{Decision, FirstOrder, FirstOrderModel, Premise, decide};
use theta_core::syntax::Source;
use theta_core::{Error, FrontEnd, Model, Property, Result, Run, Setting};

pub(crate) use self::procedural::register_engines;
pub use self::request::FOLLOW;

use self::input::{Specification, Violation};
use self::lower::{Inlining, Lowered, Note};
use self::request::Request;
use self::rules::{Check, Rules};
use self::tree::Program;
use crate::checks::{self, CHECKS};
use crate::unwind::{self, UNWIND};

/// Reads `.c` and `.i` files and SV-COMP task definitions.
pub struct CFrontEnd;

impl FrontEnd for CFrontEnd {
    fn name(&self) -> &'static str {
        "c"
    }

    fn about(&self) -> &'static str {
        "C programs, for assertions and run-time errors, and SV-COMP tasks"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["c", "i", "yml", "yaml"]
    }

    fn recognises(&self, path: &Path) -> bool {
        path.ends_with(input::DATABASE)
    }

    fn takes_several_files(&self) -> bool {
        true
    }

    fn settings(&self) -> Vec<Setting> {
        request::SETTINGS
            .into_iter()
            .chain([CHECKS, UNWIND, theta_core::threads::REDUCTION, crate::termination::ARGUMENT])
            .chain(crate::reduce::SETTINGS)
            .collect()
    }

    fn load(&self, paths: &[PathBuf], run: &Run) -> Result<Box<dyn Model>> {
        let request = Request::read(paths, run)?;
        let (is_bounded, wants_each) = (run.config.parsed::<u32>(&UNWIND)?.is_some(), request.wants_each);
        let ends = request.specifications.iter().any(|each| each.violation == Violation::Endless);
        Ok(match threads::ThreadedModel::new(request, run)? {
            Ok(_) if is_bounded => return Err(Error::usage("--unwind is not supported for a program with threads")),
            Ok(_) if wants_each => {
                return Err(Error::usage("--property each is not supported for a program with threads"));
            }
            Ok(model) => Box::new(model),
            Err(_) if ends && is_bounded => return Err(Error::usage("--unwind does not go with termination")),
            Err(request) if ends => {
                let model =
                    crate::stack::with_stack(request.stack_bytes, move || CModel::new(&request, Inlining::Full, run))?;
                Box::new(termination::WithTermination(FirstOrder(model)))
            }
            Err(request) => Box::new(procedural::ProceduralModel::new(*request, run)?),
        })
    }
}

/// A program, as an automaton for one property.
struct Question {
    specification: Specification,
    program: Program,
    lowered: Lowered,
}

/// A C program and the properties to check.
struct CModel {
    path: PathBuf,
    text: input::Text,
    questions: Vec<Question>,
    /// The names that the program's expressions mention, and whether they call them.
    names: IndexMap<String, bool>,
    /// The properties of the task that are not checked.
    warnings: Vec<String>,
}

impl CModel {
    fn new(request: &Request, inlining: Inlining, run: &Run) -> Result<Self> {
        crate::stack::with_stack(request.stack_bytes, || {
            let Request { path, unit, model, specifications, names, warnings, .. } = request;
            let question = |specification: &Specification| {
                let program = check::check(unit, *model, specification, rules(specification, run)?, &run.budget)?;
                Question::with_inlining(program, &unit.text, specification.clone(), inlining, run)
            };
            let questions = specifications.iter().map(question).collect::<Result<_>>()?;
            Ok(CModel {
                path: path.clone(),
                names: names.clone(),
                text: unit.text.clone(),
                questions,
                warnings: warnings.clone(),
            })
        })
    }
}

/// Finds an answer, and validates it if a part that is not built in has had a hand in it.
fn checked_if_in_doubt(
    model: &dyn Model,
    property: usize,
    run: &Run,
    find: impl FnOnce(&Run) -> Result<Answer>,
) -> Result<Answer> {
    let (is_in_doubt, mut thorough) = (run.registry.chooses_added_part(&run.config), run.clone());
    thorough.wants_evidence |= is_in_doubt;
    let mut answer = find(&thorough)?;
    if is_in_doubt {
        thorough.config.remove("solver");
        if let Validity::Rejected(cause) = model.validate(property, &answer, &thorough)? {
            return Err(Error::incomplete(format!("an added part led to a wrong proof: {cause}")));
        }
        answer.checked = true;
    }
    run.registry.check_names(&run.config).map(|()| answer)
}

/// The main file, and the headers from which some code comes.
fn sources<'q>(text: &input::Text, questions: impl Iterator<Item = &'q Question> + Clone) -> Vec<Source> {
    let witness = questions.clone().find_map(|each| Some(each.specification.witness.as_ref()?.source.clone()));
    let positions = questions.flat_map(|each| each.lowered.automaton.edges());
    let used: FxHashSet<&str> = positions.filter_map(|(_, edge)| Some(&*edge.position.as_ref()?.file)).collect();
    let mut seen = FxHashSet::default();
    let headers = text.files[1..].iter().filter(|header| used.contains(header.name()) && seen.insert(header.name()));
    text.files[..1].iter().chain(headers).cloned().chain(witness).collect()
}

impl FirstOrderModel for CModel {
    fn sources(&self) -> Vec<Source> {
        sources(&self.text, self.questions.iter())
    }

    fn properties(&self) -> Vec<Property> {
        self.questions.iter().map(|question| Property::safety(question.name())).collect()
    }

    fn automaton(&self, property: usize) -> &Automaton {
        &self.questions[property].lowered.automaton
    }

    fn reducers(&self) -> Vec<Reducer> {
        crate::reduce::REDUCERS.into()
    }

    fn decide(&self, property: usize, run: &Run) -> Result<Decision> {
        let bound = run.config.parsed(&UNWIND)?;
        doubt::decide(&self.questions[property].lowered, |automaton| match bound {
            Some(bound) => unwind::search(automaton, bound, &self.reducers(), run),
            None => decide(automaton, &self.reducers(), run),
        })
    }

    fn confirm(&self, property: usize, trace: &Trace) -> Result<(), String> {
        doubt::require_error(&self.questions[property].lowered, trace).map_err(|_| "the run ends in no error".into())
    }

    fn premises(&self, property: usize, _: &Run) -> Result<Vec<Premise>> {
        let question = &self.questions[property];
        let assumes = question.program.rules.is_open && vacuity::has_assumptions(&self.names);
        Ok(assumes.then(|| vacuity::premise(&question.lowered)).into_iter().collect())
    }

    fn describe(&self, property: usize, decision: &Decision, answer: &mut Answer, run: &Run) -> Result<()> {
        let question = &self.questions[property];
        let ((explanation, graph), trace) = match decision {
            Decision::Unsafe(trace) => {
                doubt::require_error(&question.lowered, trace)?;
                let steps = evidence::SourceTrace::new(question, &self.text, trace);
                ((steps.to_text(), steps.to_graph()), Some(trace))
            }
            Decision::Safe(certificate) => (evidence::explain_invariants(question, &self.text, certificate), None),
        };
        (answer.explanation, answer.graph) =
            (explanation, Some(graph).filter(|graph| run.wants_graph() && graph.nodes.len() > 1));
        answer.warnings.extend(self.warnings.iter().cloned().chain(evidence::assumptions(question, trace)));
        let can_fail = question.lowered.automaton.edges().any(|(_, edge)| edge.target == LocationId::ERROR);
        let is_mentioned = |name: &str| self.names.contains_key(name);
        let is_vacuous = match &question.specification.violation {
            Violation::Assertion if !question.program.rules.checks.is_empty() => false,
            Violation::Assertion => {
                !["reach_error", "__VERIFIER_error", "__assert_fail", "assert"].into_iter().any(is_mentioned)
            }
            Violation::Call(function) => !is_mentioned(function),
            _ => false,
        };
        if is_vacuous && !can_fail {
            answer.warnings.push("the program has no call that would violate the property".into());
        }
        Ok(())
    }

    fn witness_endings(&self) -> &'static [&'static str] {
        &["yml", "yaml", "c"]
    }

    fn witness(&self, property: usize, decision: &Decision, ending: &str) -> Result<Option<String>> {
        let question = &self.questions[property];
        match (decision, ending) {
            (Decision::Unsafe(trace), "c") => Ok(Some(evidence::harness(self, question, trace))),
            // The format has no target for a leak, which is at no statement.
            (Decision::Unsafe(trace), _) if question.ends_in_leak(trace) => Ok(None),
            (Decision::Unsafe(trace), _) => evidence::violation_witness(self, question, trace),
            (Decision::Safe(_), "c") => Ok(None),
            (Decision::Safe(certificate), _) => evidence::correctness_witness(self, question, certificate).map(Some),
        }
    }
}

impl Question {
    fn new(program: Program, text: &input::Text, specification: Specification, run: &Run) -> Result<Self> {
        Self::with_inlining(program, text, specification, Inlining::Full, run)
    }

    fn with_inlining(
        mut program: Program,
        text: &input::Text,
        specification: Specification,
        inlining: Inlining,
        run: &Run,
    ) -> Result<Self> {
        let lowered = lower::lower(&program, text, &specification, inlining, &run.budget)?;
        // Dropping the code recurses too, so it is done on this stack.
        program.functions.iter_mut().for_each(|function| function.body = None);
        Ok(Question { specification, program, lowered })
    }

    fn ends_in_leak(&self, trace: &Trace) -> bool {
        let notes = trace.steps().last().and_then(|step| self.lowered.notes.get(&step.edge));
        notes.is_some_and(|notes| notes.contains(&Note::Fails(Check::Leak)))
    }

    fn name(&self) -> String {
        match &self.specification.focus {
            Some(focus) => focus.name(),
            None if self.program.rules.is_open => "safety".into(),
            None => self.specification.result_name().into(),
        }
    }
}

/// SV-COMP's rules for its properties, and else those of a real machine with the checks that `--checks` leaves.
fn rules(specification: &Specification, run: &Run) -> Result<Rules> {
    let (is_first, named) = (run.semantics == Semantics::FIRST, checks::selected(&run.config, &Check::names())?);
    let is_open = specification.violation == Violation::Assertion && !is_first;
    if !is_open && named.as_ref().is_some_and(|names| !names.is_empty()) {
        return Err(Error::usage(format!("--checks does not go with SV-COMP's property {}", specification.name())));
    }
    let all = Check::names().into_iter().filter_map(Check::named);
    let checks = match &specification.violation {
        Violation::Memory(parts) => {
            all.filter(|check| check.part_of_memory_safety().is_some_and(|part| parts.contains(&part))).collect()
        }
        Violation::Cleanup => vec![Check::Leak],
        _ => all.filter(|check| is_open && named.as_ref().is_none_or(|names| names.contains(&check.name()))).collect(),
    };
    Ok(Rules {
        checks,
        is_open,
        is_first,
        must_free_all: specification.violation == Violation::Cleanup,
        summarises: specification.violation == Violation::Endless,
        threads: None,
    })
}

/// The automaton of a C file or task for the first property that the run's options select.
pub fn automaton(path: &Path, run: &Run) -> Result<Automaton> {
    let request = Request::read(&[path.into()], run)?;
    // Dropping the syntax recurses too.
    crate::stack::with_stack(request.stack_bytes, move || {
        Ok(CModel::new(&request, Inlining::Full, run)?.questions.swap_remove(0).lowered.automaton)
    })
}
