//! A C program with threads as a [`Model`]: which threads it is given for each search, and its evidence.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use theta_core::evidence::{Answer, Validity, Verdict};
use theta_core::first_order::{ENGINE, accepts_vacuous, aside};
use theta_core::syntax::Source;
use theta_core::threads::{self, Effect, Goal, Threads, ThreadsDecision, ThreadsProof};
use theta_core::{Error, Model, Property, Result, Run};

use super::doubt::{self, Obstacle};
use super::input::{Specification, Violation};
use super::lower::Note;
use super::rules::{Check, Rules, ThreadRules};
use super::staffing::{Staffing, staff};
use super::{Question, Request, check, evidence, vacuity};

/// The bounds on the threads from one call, in the order in which they are tried.
const BOUNDS: [u32; 7] = [2, 3, 4, 6, 10, 20, 63];

/// The steps of the random runs in the first round. Each of the next rounds has as many more, up to the limit.
const EFFORT: usize = 10_000;
const MAX_EFFORT: usize = 500_000;

const NO_BOUND: &str = "no bound on the threads has led to an error or to a proof";

/// What a search is for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Property,
    /// A counterexample to the property with this number that takes no doubtful edge.
    Certainty(usize),
    /// A run that the assumptions leave.
    End,
}

/// A property, with the rules under which the program is read for it.
#[derive(Clone)]
struct Asked {
    specification: Specification,
    rules: Rules,
    purpose: Purpose,
}

/// The program with some threads, for one property.
struct Staffed {
    question: Question,
    staffing: Staffing,
    /// Whether another staffing would give it other threads.
    can_vary: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    threads: Staffing,
    proof: ThreadsProof,
}

pub(super) struct ThreadedModel {
    request: Request,
    asked: Vec<Asked>,
    known: RefCell<FxHashMap<(usize, Staffing), Rc<Staffed>>>,
}

impl Staffed {
    fn threads(&self) -> Threads<'_> {
        let lowered = &self.question.lowered;
        let goal = match self.question.specification.violation {
            Violation::Race => Goal::Race,
            Violation::Deadlock => Goal::Deadlock,
            _ => Goal::Error,
        };
        Threads { automaton: &lowered.automaton, threads: &lowered.threads, effects: &lowered.effects, goal }
    }

    fn is_usable(&self) -> bool {
        self.staffing != Staffing::Crowd || self.question.lowered.are_crowds_sound
    }
}

fn is_about_threads(specification: &Specification) -> bool {
    matches!(specification.violation, Violation::Race | Violation::Deadlock)
}

impl ThreadedModel {
    /// Gives the request back if the program starts no thread, and no property is about threads.
    pub fn new(request: Request, run: &Run) -> Result<Result<Self, Box<Request>>> {
        let is_needed = request.specifications.iter().any(is_about_threads);
        if !is_needed && !check::starts_threads(|name| request.names.contains_key(name)) {
            return Ok(Err(request.into()));
        }
        let asked = crate::stack::with_stack(request.stack_bytes, || asked(&request, run))?;
        let model = ThreadedModel { request, asked, known: RefCell::default() };
        for property in (0..model.asked.len()).filter(|&index| model.asked[index].purpose == Purpose::Property) {
            if model.staffed(property, Staffing::UpTo(BOUNDS[0]), run)?.question.program.pools.is_empty() && !is_needed
            {
                return Ok(Err(model.request.into()));
            }
        }
        Ok(Ok(model))
    }

    fn staffed(&self, property: usize, staffing: Staffing, run: &Run) -> Result<Rc<Staffed>> {
        if let Some(known) = self.known.borrow().get(&(property, staffing)) {
            return Ok(known.clone());
        }
        let (Request { unit, model, stack_bytes, .. }, Asked { specification, rules, purpose }) =
            (&self.request, &self.asked[property]);
        let staffed = crate::stack::with_stack(*stack_bytes, || {
            let mut program = check::check(unit, *model, specification, rules.clone(), &run.budget)?;
            let can_vary = staff(&mut program, staffing, &run.budget)?;
            let mut question = Question::new(program, &unit.text, specification.clone(), run)?;
            match purpose {
                Purpose::Property => {}
                Purpose::Certainty(_) => question.lowered.automaton = doubt::without_doubts(&question.lowered),
                Purpose::End => question.lowered.automaton = vacuity::with_error_at_ends(&question.lowered),
            }
            Ok::<_, Error>(Rc::new(Staffed { question, staffing, can_vary }))
        })?;
        self.known.borrow_mut().insert((property, staffing), staffed.clone());
        Ok(staffed)
    }

    /// Makes random runs, in turn with each bound, until the time is up.
    fn simulate(&self, property: usize, run: &Run) -> Result<(Rc<Staffed>, ThreadsDecision)> {
        let seed = run.seed()?.wrapping_shl(32);
        for round in 1_usize.. {
            // Each bound gets half as many turns as the one before.
            let mut staffed = self.staffed(property, Staffing::UpTo(BOUNDS[0]), run)?;
            if staffed.can_vary {
                let bound = BOUNDS[2 * round.trailing_zeros().min(3) as usize];
                staffed = self.staffed(property, Staffing::UpTo(bound), run)?;
            }
            if let found @ ThreadsDecision::Unsafe(_) =
                staffed.threads().simulate(seed + round as u64, MAX_EFFORT.min(EFFORT * round), run)?
            {
                return Ok((staffed, found));
            }
        }
        Err(Error::incomplete("no random run has met an error"))
    }

    /// The least bound that some random runs do not exceed.
    fn likely_bound(&self, property: usize, run: &Run) -> Result<Option<u32>> {
        for bound in BOUNDS {
            let staffed = self.staffed(property, Staffing::UpTo(bound), run)?;
            if !staffed.can_vary || !staffed.threads().soon_overflows(run)? {
                return Ok(Some(bound));
            }
            if bound > 6 {
                break;
            }
        }
        Ok(None)
    }

    /// The staffings to try, each with whether a proof is sought.
    fn attempts(&self, property: usize, run: &Run) -> Result<Vec<(Staffing, bool)>> {
        let from = |least: u32, seeks_proof: bool| {
            BOUNDS
                .into_iter()
                .filter(move |&bound| bound >= least)
                .map(move |bound| (Staffing::UpTo(bound), seeks_proof))
        };
        let is_bounded_search = run.config.given(ENGINE.name) == Some("bmc");
        let crowd = (!is_bounded_search).then_some((Staffing::Crowd, true));
        Ok(match self.likely_bound(property, run)? {
            Some(bound) if bound <= 4 => from(bound, true).take(2).chain(crowd).collect(),
            Some(bound) => crowd.into_iter().chain(from(bound, true)).collect(),
            None => crowd.into_iter().chain(from(0, false)).collect(),
        })
    }

    fn search_for(&self, purpose: Purpose) -> Option<usize> {
        self.asked.iter().position(|asked| asked.purpose == purpose)
    }

    fn without_doubts(&self, property: usize) -> usize {
        self.search_for(Purpose::Certainty(property)).unwrap_or(property)
    }

    fn decide(&self, property: usize, run: &Run) -> Result<(Rc<Staffed>, ThreadsDecision)> {
        let (staffed, decision) = self.search(property, run)?;
        let lowered = &staffed.question.lowered;
        let obstacle = match &decision {
            ThreadsDecision::Safe(_) => None,
            ThreadsDecision::Unsafe(interleaving) => {
                Obstacle::among(lowered, interleaving.trace.steps().iter().map(|step| step.edge))
            }
            ThreadsDecision::NeedsOtherThreads => {
                let bounds = lowered.notes.iter().filter(|(_, notes)| notes.contains(&Note::Does(Effect::Overflow)));
                Obstacle::among(lowered, bounds.map(|(&edge, _)| edge))
            }
        };
        let found = match obstacle {
            Some(obstacle) => {
                let search = self.search(self.without_doubts(property), run);
                obstacle.after(search, |(_, found)| matches!(found, ThreadsDecision::Safe(_)))?
            }
            None => (staffed, decision),
        };
        if matches!(found.1, ThreadsDecision::NeedsOtherThreads) { Err(Error::incomplete(NO_BOUND)) } else { Ok(found) }
    }

    fn search(&self, property: usize, run: &Run) -> Result<(Rc<Staffed>, ThreadsDecision)> {
        if run.config.given(ENGINE.name) == Some("sim") {
            return self.simulate(property, run);
        }
        // Mutexes, starts and joins alone often keep the accesses of any number of threads apart.
        let first = self.staffed(property, Staffing::UpTo(BOUNDS[0]), run)?;
        let widest = if first.can_vary { self.staffed(property, Staffing::Crowd, run)? } else { first };
        if widest.is_usable()
            && let Some(proof) = widest.threads().evident_proof(run)?
        {
            return Ok((widest, ThreadsDecision::Safe(proof)));
        }
        for (staffing, seeks_proof) in self.attempts(property, run)? {
            let staffed = self.staffed(property, staffing, run)?;
            if staffed.is_usable() {
                match threads::decide(&staffed.threads(), seeks_proof, &crate::reduce::REDUCERS, run)? {
                    ThreadsDecision::NeedsOtherThreads => {}
                    decision => return Ok((staffed, decision)),
                }
            }
        }
        Ok((widest, ThreadsDecision::NeedsOtherThreads))
    }

    /// Fails unless the program's assumptions leave it a run.
    fn require_a_run(&self, run: &Run) -> Result<()> {
        let Some(search) = self.search_for(Purpose::End) else { return Ok(()) };
        let first = self.staffed(search, Staffing::UpTo(BOUNDS[0]), run)?;
        if accepts_vacuous(run)? || matches!(first.threads().simulate(0, EFFORT, run)?, ThreadsDecision::Unsafe(_)) {
            return Ok(());
        }
        let mut side = aside(run);
        run.config.given(ENGINE.name).into_iter().for_each(|engine| side.config.set(ENGINE.name, engine));
        match self.search(search, &side)?.1 {
            ThreadsDecision::Unsafe(_) => Ok(()),
            ThreadsDecision::NeedsOtherThreads => Err(Error::incomplete(NO_BOUND)),
            ThreadsDecision::Safe(_) => Err(Error::vacuous(vacuity::BLOCKED)),
        }
    }

    fn answer(&self, staffed: &Staffed, decision: ThreadsDecision, run: &Run) -> Result<Answer> {
        let (question, threads) = (&staffed.question, staffed.staffing);
        let (mut answer, proof, trace) = match decision {
            ThreadsDecision::Unsafe(interleaving) => {
                let steps = evidence::SourceTrace::of_threads(question, &self.request.unit.text, &interleaving);
                let mut answer = Answer::new(Verdict::Fails);
                (answer.checked, answer.explanation, answer.graph) =
                    (true, steps.to_text(), run.wants_graph().then(|| steps.to_graph()));
                (answer, ThreadsProof::of_run(&interleaving), Some(interleaving.trace))
            }
            ThreadsDecision::Safe(proof) => (Answer::new(Verdict::Holds), proof, None),
            ThreadsDecision::NeedsOtherThreads => return Err(Error::internal("a search has ended with no answer")),
        };
        answer
            .warnings
            .extend(self.request.warnings.iter().cloned().chain(evidence::assumptions(question, trace.as_ref())));
        if run.wants_evidence {
            answer.set_proof(&Stored { threads, proof })?;
        }
        Ok(answer)
    }
}

/// The properties. With none given they are the run-time errors, races and deadlocks, all on a real machine.
fn asked(request: &Request, run: &Run) -> Result<Vec<Asked>> {
    let has_mutex_kinds = check::has_mutex_kinds(&request.unit);
    let detaches_and_joins = check::detaches_and_joins(&request.unit);
    let destroys_mutexes = check::destroys_mutexes(&request.unit);
    let mut all = Vec::new();
    for specification in &request.specifications {
        if specification.violation == Violation::Endless {
            return Err(Error::usage("termination is not supported for a program with threads"));
        }
        let rules = super::rules(specification, run)?;
        let further = [Violation::Race, Violation::Deadlock].into_iter().filter(|_| rules.is_open).map(|violation| {
            // The first property reports these errors. The others end a run, since nothing is known after them.
            let checks = rules
                .checks
                .iter()
                .copied()
                .filter(|check| !matches!(check, Check::Leak | Check::Uninitialised))
                .collect();
            let rules = Rules { checks, ..rules.clone() };
            Asked {
                specification: Specification { violation, ..specification.clone() },
                rules,
                purpose: Purpose::Property,
            }
        });
        let further: Vec<Asked> = further.collect();
        all.extend(
            [Asked { specification: specification.clone(), rules, purpose: Purpose::Property }]
                .into_iter()
                .chain(further),
        );
    }
    if let Some(first) = all.first().filter(|first| first.rules.is_open && vacuity::has_assumptions(&request.names)) {
        let rules = Rules { checks: Vec::new(), ..first.rules.clone() };
        all.push(Asked { specification: first.specification.clone(), rules, purpose: Purpose::End });
    }
    for Asked { specification, rules, .. } in &mut all {
        rules.threads = Some(ThreadRules {
            knows_sleepers: specification.violation == Violation::Deadlock,
            watches_races: specification.violation == Violation::Race,
            has_mutex_kinds,
            tracks_detached: rules.is_open && detaches_and_joins,
            tracks_destroyed: rules.is_open && destroys_mutexes,
        });
    }
    for property in 0..all.len() {
        all.push(Asked { purpose: Purpose::Certainty(property), ..all[property].clone() });
    }
    Ok(all)
}

impl Model for ThreadedModel {
    fn sources(&self) -> Vec<Source> {
        let known = self.known.borrow();
        let first = (0..self.asked.len()).filter_map(|property| known.get(&(property, Staffing::UpTo(BOUNDS[0]))));
        super::sources(&self.request.unit.text, first.map(|staffed| &staffed.question))
    }

    fn properties(&self) -> Vec<Property> {
        let name = |Asked { specification, rules, .. }: &Asked| {
            if rules.is_open && !is_about_threads(specification) { "safety" } else { specification.result_name() }
        };
        self.asked
            .iter()
            .filter(|asked| asked.purpose == Purpose::Property)
            .map(|asked| Property::safety(name(asked)))
            .collect()
    }

    fn features(&self, _: usize) -> Vec<&'static str> {
        vec!["threads"]
    }

    fn check(&self, property: usize, run: &Run) -> Result<Answer> {
        if let Some(answer) = run.registry.ask_portfolio(self, property, run) {
            return answer;
        }
        super::checked_if_in_doubt(self, property, run, |run| {
            let (staffed, decision) = self.decide(property, run)?;
            if matches!(decision, ThreadsDecision::Safe(_)) {
                self.require_a_run(run)?;
            }
            self.answer(&staffed, decision, run)
        })
    }

    fn validate(&self, property: usize, answer: &Answer, run: &Run) -> Result<Validity> {
        let Stored { threads: staffing, proof } = match answer.proof() {
            Ok(stored) => stored,
            Err(cause) => return Ok(Validity::Rejected(cause)),
        };
        let search = if answer.verdict == Verdict::Fails { self.without_doubts(property) } else { property };
        let staffed = self.staffed(search, staffing, run)?;
        if !staffed.is_usable() {
            return Ok(Validity::Rejected("a crowd cannot stand for the threads of this program".into()));
        }
        threads::validate(&staffed.threads(), &proof, answer.verdict, run)
    }

    fn convert(&self, format: &str, run: &Run) -> Result<String> {
        match format {
            "dot" => {
                Ok(self.staffed(0, Staffing::UpTo(BOUNDS[0]), run)?.question.lowered.automaton.to_graph().to_dot())
            }
            _ => Err(Error::usage("a program with threads can only be converted to dot")),
        }
    }
}
