//! Labelled transition systems in the Aldebaran format of CADP and mCRL2.

use std::path::PathBuf;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use theta_core::evidence::{Answer, Graph, Labels, Validity};
use theta_core::syntax::{Source, Span};
use theta_core::{Error, FrontEnd, Model, Property, Result, Run, Setting, StateSpace, Transition};

use super::Question;

const NO_DEADLOCK: &str = "[true*]<true>true";

pub(crate) struct Aldebaran;

impl FrontEnd for Aldebaran {
    fn name(&self) -> &'static str {
        "aut"
    }

    fn about(&self) -> &'static str {
        "Labelled transition systems, with mu-calculus formulas"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["aut"]
    }

    fn is_first_order(&self) -> bool {
        false
    }

    fn load(&self, paths: &[PathBuf], run: &Run) -> Result<Box<dyn Model>> {
        let property = run.config.text(&Setting::PROPERTY).unwrap_or(NO_DEADLOCK);
        Question::ask(property, || Ok(Box::new(System::parse(Source::read(&paths[0])?)?)))
    }
}

struct System {
    source: Source,
    initial: u32,
    states: u32,
    actions: IndexSet<String, FxBuildHasher>,
    /// Each with its source state and its line, in that order.
    transitions: Vec<(u32, u32, Transition)>,
}

/// Reads slices of a source's text.
struct Fields<'s>(&'s Source);

impl<'s> Fields<'s> {
    fn error(&self, part: &str, message: impl Into<String>) -> Error {
        self.0.error(self.0.span_of(part), message)
    }

    /// The parts of `(a, b, c)`, of which the second may hold commas.
    fn triple(&self, text: &'s str, form: &str) -> Result<[&'s str; 3]> {
        let split = || {
            let (first, rest) = text.trim().strip_prefix('(')?.strip_suffix(')')?.split_once(',')?;
            let (second, third) = rest.rsplit_once(',')?;
            Some([first, second, third].map(str::trim))
        };
        split().ok_or_else(|| self.error(text, format!("expected `{form}`")))
    }

    fn number(&self, text: &str) -> Result<u32> {
        text.parse().map_err(|_| match text.contains('/') {
            true => self.error(text, "probabilistic transitions are not supported"),
            false => self.error(text, "expected a number below 2^32"),
        })
    }

    fn state(&self, text: &str, states: u32) -> Result<u32> {
        match self.number(text)? {
            state if state < states => Ok(state),
            _ => Err(self.error(text, format!("the header has only {states} states, numbered from 0"))),
        }
    }

    fn action(&self, text: &'s str) -> Result<&'s str> {
        match text.strip_prefix('"') {
            Some(rest) => rest.strip_suffix('"').ok_or_else(|| self.error(text, "this string is never closed")),
            None if text.is_empty() => Err(self.error(text, "expected a label")),
            None => Ok(text),
        }
    }
}

impl System {
    fn parse(source: Source) -> Result<Self> {
        const HEADER: &str = "des (initial state, transitions, states)";
        let fields = Fields(&source);
        let mut lines = source.text().lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty());
        let header = lines.next().map_or(source.text(), |(line, _)| line);
        let rest = header.strip_prefix("des").ok_or_else(|| fields.error(header, format!("expected `{HEADER}`")))?;
        let [initial, promised, size] = fields.triple(rest, HEADER)?;
        let (count, states) = (fields.number(promised)?, fields.number(size)?);
        if states as usize > StateSpace::MAX_STATES {
            return Err(fields.error(size, format!("the limit is {} states", StateSpace::MAX_STATES)));
        }
        let initial = fields.state(initial, states)?;
        let (mut actions, mut transitions) = (IndexSet::<String, _>::default(), Vec::new());
        for (text, line) in lines {
            let [from, action, to] = fields.triple(text, "(state, \"label\", state)")?;
            let (from, action, target) =
                (fields.state(from, states)?, fields.action(action)?, fields.state(to, states)?);
            let event = actions.get_index_of(action).unwrap_or_else(|| actions.insert_full(action.into()).0) as u32;
            transitions.push((from, line, Transition { event, target }));
        }
        if transitions.len() != count as usize {
            return Err(fields.error(promised, format!("the file has {} transitions", transitions.len())));
        }
        transitions.sort_by_key(|&(from, ..)| from);
        Ok(System { source, initial, states, actions, transitions })
    }

    fn leaving(&self, state: u32) -> impl Iterator<Item = &(u32, u32, Transition)> {
        let first = self.transitions.partition_point(|&(from, ..)| from < state);
        self.transitions[first..].iter().take_while(move |&&(from, ..)| from == state)
    }
}

impl Model for System {
    fn sources(&self) -> Vec<Source> {
        vec![self.source.clone()]
    }

    fn properties(&self) -> Vec<Property> {
        Vec::new()
    }

    fn check(&self, _: usize, _: &Run) -> Result<Answer> {
        Err(Error::usage("a transition system has no property of its own"))
    }

    fn validate(&self, _: usize, _: &Answer, _: &Run) -> Result<Validity> {
        Ok(Validity::Rejected("a transition system has no property of its own".into()))
    }

    fn convert(&self, format: &str, _: &Run) -> Result<String> {
        if format != "dot" {
            return Err(Error::usage(format!("a transition system can be converted to `dot`, but not to `{format}`")));
        }
        let mut graph = Graph::new("lts");
        for state in 0..self.states {
            graph.add_node(Labels::default().with("state", state).with("initial", state == self.initial));
        }
        for &(from, _, Transition { event, target }) in &self.transitions {
            let labels = Labels::default().with("action", self.actions[event as usize].as_str());
            graph.add_edge(from as usize, target as usize, labels);
        }
        Ok(graph.to_dot())
    }

    fn state_space(&self, propositions: &[(Source, Span)], _: &Run) -> Result<StateSpace<'_>> {
        if let Some((source, span)) = propositions.first() {
            let message = "no fixpoint binds this, and the states of a `.aut` file have no propositions";
            return Err(source.error(*span, message));
        }
        let mut space = StateSpace::new(|state| {
            self.leaving(state).take(1).map(|&(_, line, _)| ("line", line)).collect::<Labels>()
        });
        space.initial = vec![self.initial];
        for action in &self.actions {
            space.add_event(Labels::default().with("action", action.as_str()));
        }
        let mut groups = self.transitions.chunk_by(|one, other| one.0 == other.0).peekable();
        for state in 0..self.states {
            let group = groups.next_if(|group| group[0].0 == state).unwrap_or_default();
            space.add_state(group.iter().map(|&(.., transition)| transition))?;
        }
        Ok(space)
    }
}
