//! The front end for PLC programs in IEC 61131-3 Structured Text and Siemens SCL. `docs/plc.md` is its manual.
//!
//! The data flows through `syntax`, `check` (names and types, to the `tree`) and `lower` (to an automaton, with
//! `terms`). `interpret` replays a counterexample on the tree, and `cycles` shows it.

mod check;
mod cycles;
mod interpret;
mod lower;
mod options;
mod syntax;
mod terms;
#[cfg(test)]
mod tests;
mod tree;

use std::path::PathBuf;

use theta_core::automaton::{Automaton, Reducer, Trace, unfold};
use theta_core::evidence::Answer;
use theta_core::first_order::{Decision, FirstOrder, FirstOrderModel, decide, describe};
use theta_core::syntax::{Source, Span};
use theta_core::{Error, FrontEnd, Model, Property, Result, Run, Setting, StateSpace};

use self::cycles::Cycles;
use self::syntax::ast::Library;
use self::tree::{ASSUMPTIONS_MET, Program};

/// The passes recurse on the nesting of the program, which the parser and the checker bound.
const STACK_BYTES: usize = 256 << 20;

/// Reads `.st` and `.scl` files.
pub(crate) struct PlcFrontEnd;

impl FrontEnd for PlcFrontEnd {
    fn name(&self) -> &'static str {
        "st"
    }

    fn about(&self) -> &'static str {
        "PLC programs in IEC 61131-3 Structured Text and Siemens SCL"
    }

    fn extensions(&self) -> &'static [&'static str] {
        // The other languages are listed so that they are refused by name.
        &["st", "scl", "udt", "il", "awl", "ld", "lad", "fbd", "sfc"]
    }

    fn settings(&self) -> Vec<Setting> {
        options::SETTINGS.into_iter().chain(crate::reduce::SETTINGS).collect()
    }

    fn takes_several_files(&self) -> bool {
        true
    }

    fn load(&self, paths: &[PathBuf], run: &Run) -> Result<Box<dyn Model>> {
        let read = |path: &PathBuf| {
            let source = Source::read(path)?;
            let language = match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
                "il" => "instruction list (IL)",
                "awl" => "statement list (STL)",
                "ld" | "lad" => "ladder diagram (LD)",
                "fbd" => "function block diagram (FBD)",
                "sfc" => "sequential function chart (SFC)",
                _ => return Ok(source),
            };
            Err(source.error(0..0, format!("{language} is not supported, only Structured Text")))
        };
        let files = paths.iter().map(read).collect::<Result<_>>()?;
        Ok(Box::new(FirstOrder(crate::stack::with_stack(STACK_BYTES, || PlcModel::new(files, run))?)))
    }
}

/// One requirement of one program.
struct Goal {
    name: String,
    program: usize,
    requirement: usize,
    automaton: Automaton,
}

struct PlcModel {
    /// The files, then the standard blocks and the texts of options.
    sources: Vec<Source>,
    files: usize,
    programs: Vec<Program>,
    goals: Vec<Goal>,
    /// Why the model can only be drawn: it has several entries, or nothing to check.
    obstacle: Option<String>,
    has_assumptions: bool,
}

impl PlcModel {
    fn new(mut sources: Vec<Source>, run: &Run) -> Result<Self> {
        let (files, mut library, mut standard) = (sources.len(), Library::default(), Library::default());
        for (file, source) in sources.iter().enumerate() {
            syntax::parse(source, file, &mut library)?;
        }
        sources.push(Source::new("standard blocks", check::STANDARD));
        syntax::parse(&sources[files], files, &mut standard)?;
        let (question, number) = options::question(&run.config, &mut sources)?;
        let entries = options::entries(&run.config, &library, &sources)?;
        let names: Vec<_> = entries.iter().map(|entry| &*entry.name.text).collect();
        let mut obstacle = (names.len() > 1)
            .then(|| format!("several units could be the entry; pick one with --entry: {}", names.join(", ")));
        if let Some(obstacle) = obstacle.as_ref().filter(|_| question.property.is_some() || number.is_some()) {
            return Err(Error::usage(obstacle));
        }
        let (mut programs, mut goals) = (Vec::new(), Vec::new());
        for entry in entries {
            let program = check::check([&library, &standard], entry, &question, &sources, &run.budget)?;
            let mut wanted: Vec<_> = program.requirements.iter().map(|each| &each.name).zip(0..).collect();
            wanted.sort_by_key(|&(_, index): &(_, usize)| program.requirements[index].written);
            if let Some(number) = number {
                let assertions = wanted.split_off(question.checks.len());
                let missing =
                    || Error::usage(format!("there is no assertion {number}: the program has {}", assertions.len()));
                wanted.push(*assertions.get(number.wrapping_sub(1)).ok_or_else(missing)?);
            }
            if wanted.is_empty() {
                obstacle.get_or_insert(
                    "nothing to check: give --property or --checks, or write a //#ASSERT comment".into(),
                );
                wanted.push((&entry.name.text, 0));
            }
            for (name, requirement) in wanted {
                let automaton = lower::lower(&program, requirement, &sources, &run.budget)?;
                goals.push(Goal { name: name.clone(), program: programs.len(), requirement, automaton });
            }
            programs.push(program);
        }
        Ok(PlcModel { sources, files, programs, goals, obstacle, has_assumptions: !question.assumptions.is_empty() })
    }

    fn cycles(&self, property: usize, trace: &Trace) -> Result<(Cycles<'_>, interpret::Violation)> {
        let Goal { program, requirement, .. } = self.goals[property];
        let violation = cycles::replay(&self.programs[program], requirement, trace).map_err(Error::internal)?;
        Ok((Cycles::new(&self.programs[program], requirement, &violation), violation))
    }

    /// What a proof rests on that its reader may not expect.
    fn caveats(&self, program: &Program, run: &Run) -> Result<Vec<String>> {
        let caveat = |fault: &&str| match *fault {
            "division" => Some("an integer divided by zero is taken to be 0; --checks division looks for that".into()),
            "index" => {
                Some("an index out of range is taken to read 0 and write nothing; --checks index looks for one".into())
            }
            _ => None,
        };
        let mut caveats: Vec<String> = program.unchecked.iter().filter_map(caveat).collect();
        if self.has_assumptions {
            let start = lower::lower(program, ASSUMPTIONS_MET, &self.sources, &run.budget)?;
            let aside = Run::new(run.registry.clone(), run.config.clone()).with_budget(run.budget.clone());
            if let Ok(Decision::Safe(_)) = decide(&start, &self.reducers(), &options::with_defaults(&aside)) {
                caveats.push("no first cycle meets the assumptions, so every property holds".into());
            }
        }
        Ok(caveats)
    }
}

impl FirstOrderModel for PlcModel {
    fn sources(&self) -> Vec<Source> {
        self.sources[..self.files].into()
    }

    fn properties(&self) -> Vec<Property> {
        self.goals.iter().map(|goal| Property::safety(&goal.name)).collect()
    }

    fn automaton(&self, property: usize) -> &Automaton {
        &self.goals[property].automaton
    }

    fn check_supported(&self, _: usize) -> Result<()> {
        self.obstacle.as_ref().map_or(Ok(()), |obstacle| Err(Error::usage(obstacle)))
    }

    fn reducers(&self) -> Vec<Reducer> {
        // With nothing to check, they would leave nothing to draw.
        if self.obstacle.is_some() { Vec::new() } else { crate::reduce::REDUCERS.into() }
    }

    fn decide(&self, property: usize, run: &Run) -> Result<Decision> {
        decide(self.automaton(property), &self.reducers(), &options::with_defaults(run))
    }

    fn confirm(&self, property: usize, trace: &Trace) -> Result<(), String> {
        let goal = &self.goals[property];
        cycles::replay(&self.programs[goal.program], goal.requirement, trace).map(drop)
    }

    fn describe(&self, property: usize, decision: &Decision, answer: &mut Answer, run: &Run) -> Result<()> {
        let (goal, program) = (&self.goals[property], &self.programs[self.goals[property].program]);
        answer.warnings.extend(program.warnings.iter().cloned());
        let Decision::Unsafe(trace) = decision else {
            describe(&goal.automaton, decision, answer, run);
            answer.warnings.extend(self.caveats(program, run)?);
            return Ok(());
        };
        let (cycles, violation) = self.cycles(property, trace)?;
        let position = self.sources[violation.at.file].position(violation.at.span);
        let place = match violation.at.file < self.files {
            true => format!("at {}:{}:{} in", position.file, position.line, position.column),
            false => "at the end of".into(),
        };
        answer.explanation = format!("{}violated {place} cycle {}\n", cycles.to_table(), violation.cycles.len());
        answer.graph = run.wants_evidence.then(|| cycles.to_waveform().to_graph());
        let last = answer.graph.as_mut().and_then(|graph| graph.nodes.last_mut());
        if let Some(last) = last.filter(|_| violation.at.file < self.files) {
            *last = std::mem::take(last).with("file", &*position.file).with("line", position.line);
        }
        Ok(())
    }

    fn state_space(&self, propositions: &[(Source, Span)], run: &Run) -> Result<StateSpace<'_>> {
        let [program] = self.programs.as_slice() else {
            return Err(Error::usage("several units could be the entry; pick one with --entry"));
        };
        // No requirement has this number, so no cycle is cut short.
        let automaton = lower::lower(program, program.requirements.len(), &self.sources, &run.budget)?;
        unfold(&automaton, |location| automaton.name(location) == "cycle", propositions, run)
    }

    fn witness_endings(&self) -> &'static [&'static str] {
        &["csv", "vcd"]
    }

    fn witness(&self, property: usize, decision: &Decision, ending: &str) -> Result<Option<String>> {
        let Decision::Unsafe(trace) = decision else { return Ok(None) };
        let (cycles, _) = self.cycles(property, trace)?;
        Ok(Some(if ending == "csv" { cycles.to_csv() } else { cycles.to_waveform().to_vcd() }))
    }
}
