//! The SMV front end, after the language of NuSMV 2.5.

mod ast;
mod evaluate;
mod expressions;
mod formulas;
mod grammar;
mod hierarchy;
mod lexer;
mod lower;
mod operators;
mod parser;
mod term;

use std::path::PathBuf;
use std::rc::Rc;

use theta_core::automaton::{Automaton, Reducer};
use theta_core::evidence::{Answer, Semantics};
use theta_core::first_order::{Decision, FirstOrderModel, Premise};
use theta_core::syntax::{Source, Span};
use theta_core::{Error, FrontEnd, Model, Property, Result, Run, Setting, StateSpace};

use self::ast::{Claim, File, Item};
use self::hierarchy::{Design, Entry, Scope};
use self::lower::{Lowering, Reads};
use theta_engines::temporal::{self, Logic, Question, Temporal, TemporalModel};

pub(crate) struct Smv;

impl FrontEnd for Smv {
    fn name(&self) -> &'static str {
        "smv"
    }

    fn about(&self) -> &'static str {
        "SMV models with invariants, CTL and LTL"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["smv"]
    }

    fn settings(&self) -> Vec<Setting> {
        temporal::SETTINGS.into()
    }

    fn load(&self, paths: &[PathBuf], run: &Run) -> Result<Box<dyn Model>> {
        let source = Source::read(&paths[0])?;
        let questions = questions(&source, run)?;
        Ok(Box::new(Temporal::new(Module { source, questions, nothing: Automaton::default() }, run)?))
    }
}

/// A property's name with its question, or with the keyword of a kind that is not decided.
type Named = (String, Result<Question, String>);

fn questions(source: &Source, run: &Run) -> Result<Vec<Named>> {
    let (file, wanted) = (parser::parse(source)?, run.config.text(&Setting::PROPERTY).map(str::trim));
    let names = names(&file);
    let own: Vec<usize> = match wanted {
        None => (0..names.len()).collect(),
        Some(wanted) => {
            let by_number = (0..names.len()).filter(|&index| file.claims[index].logic.is_ok()).zip(1..);
            let by_number = by_number.filter(|&(_, number)| wanted.parse() == Ok(number)).map(|(index, _)| index);
            by_number.chain(names.iter().position(|name| name == wanted)).take(1).collect()
        }
    };
    let given = match wanted.filter(|_| own.is_empty()) {
        Some(wanted) if wanted.parse::<usize>().is_ok() => {
            let count = file.claims.iter().filter(|claim| claim.logic.is_ok()).count();
            return Err(Error::usage(format!("{} has no property `{wanted}` among its {count}", source.name())));
        }
        wanted => wanted.map(|wanted| Source::from_option("property", wanted)).transpose()?,
    };
    let given = given.as_ref().map(parser::parse_claims).transpose()?.unwrap_or_default();

    let mut lowering = Lowering::new(Design::new(&file, source)?)?;
    let mut scopes = vec![Vec::new(); names.len()];
    for &(item, scope) in &lowering.design.items {
        if let Item::Claim(index) = item {
            scopes[*index].push(scope);
        }
    }
    let mut claims: Vec<(String, &Claim, &[Scope])> = Vec::new();
    for index in own {
        match &scopes[index][..] {
            [] if wanted.is_some() => {
                return Err(file.claims[index].formula.error("this property's module has no instance"));
            }
            [] => {}
            scopes => claims.push((names[index].clone(), &file.claims[index], scopes)),
        }
    }
    for claim in &given.claims {
        // Evidence is tied to a property by its name, so that must say all.
        let keyword = claim.logic.map_or("", Logic::keyword);
        let within = claim.within.as_ref().map_or(String::new(), |path| format!(" IN {}", path.text()));
        let name = format!("{keyword} {}{within}", claim.formula.text());
        claims.extend(claims.iter().all(|(other, ..)| *other != name).then_some((name, claim, &[0][..])));
    }
    let mut specifications = Vec::new();
    for (name, claim, scopes) in claims {
        specifications.push(match claim.logic {
            Ok(logic) => (name, Ok(formulas::translate(&mut lowering, claim, logic, scopes)?)),
            Err(keyword) => (name, Err(keyword.to_owned())),
        });
    }
    refuse_bare_mod(&mut lowering, file.bare_mod.or(given.bare_mod), run)?;
    lowering.design.check_faults(run)?;
    let machine = Rc::new(lowering.machine);
    let ask = |specification| Question::new(machine.clone(), specification).needing_a_fair_run();
    Ok(specifications.into_iter().map(|(name, specification)| (name, specification.map(ask))).collect())
}

/// Refuses a `mod` whose operands depend on the version of SMV, if the model is written for an old one.
fn refuse_bare_mod(lowering: &mut Lowering, bare_mod: Option<(&Source, Span)>, run: &Run) -> Result<()> {
    let Some((source, span)) = bare_mod.filter(|_| run.semantics != Semantics::FIRST) else { return Ok(()) };
    evaluate_the_rest(lowering);
    if !lowering.design.evaluation.old_booleans.are_used() {
        return Ok(());
    }
    let message =
        "add brackets: the versions of SMV that take 0 and 1 for Booleans read `a + b mod c` as `(a + b) mod c`";
    Err(source.error(span, message))
}

/// A property that was not asked for and a definition that is not used show the version too. Their errors do not count.
fn evaluate_the_rest(lowering: &mut Lowering) {
    let (file, faults) = (lowering.design.file, lowering.design.evaluation.faults.len());
    for (item, scope) in lowering.design.items.clone() {
        if let &Item::Claim(index) = item
            && let Ok(logic) = file.claims[index].logic
        {
            _ = formulas::translate(lowering, &file.claims[index], logic, &[scope]);
        }
    }
    for place in 0..lowering.design.names.len() {
        if let Entry::Define(value, _) = lowering.design.names[place] {
            _ = lowering.design.named(place, value);
        }
    }
    lowering.design.evaluation.faults.truncate(faults);
}

/// A unique name for each property: its own, or its keyword and its number.
fn names(file: &File<'_>) -> Vec<String> {
    let (mut names, mut counts) = (indexmap::IndexSet::new(), [0, 0]);
    for claim in &file.claims {
        let count = &mut counts[usize::from(claim.logic.is_ok())];
        *count += 1;
        let numbered = format!("{} {count}", claim.logic.map(Logic::keyword).unwrap_or_else(|keyword| keyword));
        names.insert(claim.name.clone().filter(|name| !names.contains(name)).unwrap_or(numbered));
    }
    names.into_iter().collect()
}

struct Module {
    source: Source,
    questions: Vec<Named>,
    /// Stands in for the automaton of a specification that has none.
    nothing: Automaton,
}

impl TemporalModel for Module {
    fn question(&self, property: usize) -> Result<&Question> {
        self.questions[property].1.as_ref().map_err(|keyword| Error::incomplete(format!("{keyword} is not supported")))
    }
}

impl FirstOrderModel for Module {
    fn sources(&self) -> Vec<Source> {
        vec![self.source.clone()]
    }

    fn properties(&self) -> Vec<Property> {
        let property = |(name, question): &Named| match question {
            Ok(question) if question.specification.logic == Logic::Invariant => Property::safety(name),
            _ => Property::other(name),
        };
        self.questions.iter().map(property).collect()
    }

    fn automaton(&self, property: usize) -> &Automaton {
        self.question(property).map_or(&self.nothing, Question::automaton)
    }

    fn check_supported(&self, property: usize) -> Result<()> {
        self.question(property)?.check_supported()
    }

    fn reducers(&self) -> Vec<Reducer> {
        vec![crate::reduce::constants::reduce]
    }

    fn premises(&self, property: usize, _: &Run) -> Result<Vec<Premise>> {
        Ok(self.question(property)?.premises())
    }

    fn describe(&self, property: usize, decision: &Decision, answer: &mut Answer, run: &Run) -> Result<()> {
        self.question(property)?.describe(decision, answer, run)
    }

    fn state_space(&self, propositions: &[(Source, Span)], run: &Run) -> Result<StateSpace<'_>> {
        let file = parser::parse(&self.source)?;
        let nodes = propositions
            .iter()
            .map(|(source, span)| parser::parse_proposition(source, *span))
            .collect::<Result<Vec<_>>>()?;
        let mut lowering = Lowering::new(Design::new(&file, &self.source)?)?;
        let formulas =
            nodes.iter().map(|(node, _)| lowering.formula(node, 0, Reads::State)).collect::<Result<Vec<_>>>()?;
        let in_propositions = nodes.iter().find_map(|(node, bare_mod)| Some((node.source, (*bare_mod)?)));
        refuse_bare_mod(&mut lowering, file.bare_mod.or(in_propositions), run)?;
        lowering.design.check_faults(run)?;
        let is_fair = !lowering.machine.justice.is_empty() || !lowering.machine.compassion.is_empty();
        if is_fair && run.config.text(&Setting::PROPERTY).is_some() && run.semantics != Semantics::FIRST {
            return Err(Error::usage(format!(
                "{}: a mu-calculus property ranges over all paths, and the model has fairness constraints: \
                 use CTL or LTL, or move the constraints into the formula",
                self.source.name()
            )));
        }
        temporal::state_space(lowering.machine, &formulas, run)
    }

    fn witness_endings(&self) -> &'static [&'static str] {
        &["vcd"]
    }

    fn witness(&self, property: usize, decision: &Decision, _: &str) -> Result<Option<String>> {
        let (question, Decision::Unsafe(trace)) = (self.question(property)?, decision) else { return Ok(None) };
        question.trace_as_vcd(trace)
    }
}
