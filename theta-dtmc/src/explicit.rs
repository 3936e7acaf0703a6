//! Explicit chains: `.tra` and `.lab` files in the form of MRMC (states from 1) or of PRISM (states from 0).

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use theta_core::syntax::{Source, Span};
use theta_core::{Budget, Error, Result};

use crate::chain::{Chain, Edge, Rows, State, WeightId, Weights};
use crate::number::{decimal, parse_rational};
use crate::space::{DEADLOCK, INITIAL, Names, Space};

/// The most states without a transition that a header may announce.
const MAX_UNLISTED: usize = 1 << 24;

type Labels = IndexMap<String, FixedBitSet>;

/// A file, whose words are slices of its text and so know their place.
#[derive(Clone, Copy)]
struct File<'s>(&'s Source);

impl<'s> File<'s> {
    /// The lines that are neither blank nor comments.
    fn lines(self) -> impl Iterator<Item = &'s str> {
        let is_comment =
            |line: &str| line.starts_with(['%', '#']) && !line.starts_with("#DECLARATION") && !line.starts_with("#END");
        self.0.text().lines().map(str::trim).filter(move |line| !line.is_empty() && !is_comment(line))
    }

    fn error(self, part: &str, message: impl Into<String>) -> Error {
        self.0.error(self.0.span_of(part), message)
    }

    fn count(self, word: &str) -> Result<u32> {
        word.parse().map_err(|_| self.error(word, "expected a whole number of at most 32 bits"))
    }

    fn state(self, word: &str, header: &Header) -> Result<State> {
        self.count(word)?.checked_sub(header.first).filter(|&state| state < header.states).ok_or_else(|| {
            let last = header.states - 1 + header.first;
            self.error(word, format!("there is no state {word}: the states are {} to {last}", header.first))
        })
    }
}

struct Header<'s> {
    first: u32,
    states: u32,
    /// The word that gives the number of transitions.
    transitions: &'s str,
}

fn header<'s>(file: File<'s>, lines: &mut impl Iterator<Item = &'s str>) -> Result<Header<'s>> {
    let expected = "expected `STATES n` and `TRANSITIONS m`, or the two numbers `n m`";
    let line = lines.next().ok_or_else(|| file.0.error(0..0, expected))?;
    let words = |line: &'s str| line.split_whitespace().collect::<Vec<_>>();
    let (first, states, transitions) = match words(line)[..] {
        ["STATES", states] => match lines.next().map(words).as_deref() {
            Some(&["TRANSITIONS", transitions]) => (1, states, transitions),
            _ => return Err(file.error(line, expected)),
        },
        [states, transitions] => (0, states, transitions),
        ["mdp"] | [_, _, _] => {
            return Err(file.error(line, "this is the header of an MDP, and only DTMCs are supported"));
        }
        ["ctmc"] => return Err(file.error(line, "this is a CTMC, and only DTMCs are supported")),
        _ => return Err(file.error(line, expected)),
    };
    match file.count(states)? {
        0 => Err(file.error(states, "a chain has at least one state")),
        count if count as usize > file.0.text().len() + MAX_UNLISTED => {
            Err(file
                .error(states, format!("over {MAX_UNLISTED} of these states have no transition, which is the limit")))
        }
        states => Ok(Header { first, states, transitions }),
    }
}

pub(crate) fn read(transitions: &Source, labels: Option<&Source>, budget: &Budget) -> Result<Space> {
    let file = File(transitions);
    let mut lines = file.lines();
    let header = header(file, &mut lines)?;
    let (mut weights, mut known) = (Weights::default(), FxHashMap::default());
    let mut listed: Vec<(State, Edge, Span)> = Vec::new();
    for line in lines {
        if listed.len().is_multiple_of(4096) {
            budget.check()?;
        }
        let mut words = line.split_whitespace();
        // PRISM may add the name of an action.
        let [Some(from), Some(to), Some(probability), _, None] = std::array::from_fn(|_| words.next()) else {
            return Err(file.error(line, "expected a source, a target and a probability"));
        };
        let (from, to) = (file.state(from, &header)?, file.state(to, &header)?);
        let weight =
            known.entry(probability).or_insert_with(|| parse_rational(probability).map(|value| weights.intern(value)));
        let weight = weight.ok_or_else(|| file.error(probability, "expected a probability"))?;
        listed.push((from, Edge { to, weight }, file.0.span_of(line)));
    }
    if file.count(header.transitions)? as usize != listed.len() {
        return Err(file.error(header.transitions, format!("the file has {} transitions, not this many", listed.len())));
    }
    listed.sort_by_key(|(from, ..)| *from);

    let (mut rows, mut deadlocks, mut scaled) = (Rows::default(), FixedBitSet::new(), None);
    let mut groups = listed.chunk_by(|a, b| a.0 == b.0).peekable();
    for state in 0..header.states {
        let Some(group) = groups.next_if(|group| group[0].0 == state) else {
            deadlocks.grow_and_insert(state as usize);
            rows.push([Edge { to: state, weight: WeightId::ONE }])?;
            continue;
        };
        let name = || format!("state {}", state + header.first);
        let mut distribution: Vec<_> = group.iter().map(|(_, edge, _)| edge.weight).collect();
        let was_scaled = weights.normalise(&mut distribution).map_err(|sum| {
            let cause = format!("the probabilities of {} sum to {}, not to 1", name(), decimal(&sum));
            transitions.error(group[0].2, cause + " (CTMCs, which have rates, are not supported)")
        })?;
        scaled = scaled.or_else(|| was_scaled.then(name));
        let edges = group.iter().zip(distribution).map(|((_, edge, _), weight)| Edge { to: edge.to, weight });
        let mut row = edges.filter(|edge| edge.weight != WeightId::ZERO).collect();
        weights.merge(&mut row);
        rows.push(row)?;
    }

    let mut all = Labels::from([(INITIAL.into(), FixedBitSet::new()), (DEADLOCK.into(), deadlocks)]);
    labels.map_or(Ok(()), |labels| read_labels(File(labels), &header, &mut all))?;
    if all[INITIAL].is_clear() {
        all[INITIAL].grow_and_insert(0);
    }
    Ok(Space::new(Chain::new(rows, weights), all, Names::Numbers(header.first), scaled))
}

fn read_labels(file: File, header: &Header, labels: &mut Labels) -> Result<()> {
    let mut lines = file.lines();
    let Some(first) = lines.next() else { return Ok(()) };
    if first.starts_with("#DECLARATION") != (header.first == 1) {
        let wanted = if header.first == 1 { "MRMC's, from `#DECLARATION`" } else { "PRISM's, as `0=\"init\"`" };
        return Err(file.error(first, format!("the labels must have the form of the transitions: {wanted}")));
    }
    // The label for each word by which later lines name it.
    let mut declared = FxHashMap::default();
    let mut declare = |word, name: &str| {
        let entry = labels.entry(name.into());
        let index = entry.index();
        entry.or_default();
        declared.insert(word, index).map_or(Ok(()), |_| Err(file.error(word, format!("`{word}` is declared twice"))))
    };
    if header.first == 1 {
        loop {
            match lines.next().ok_or_else(|| file.error(first, "this is never closed by `#END`"))? {
                "#END" => break,
                line => line.split_whitespace().try_for_each(|name| declare(name, name))?,
            }
        }
    } else {
        let mut rest = first;
        while !rest.is_empty() {
            let parts = rest.split_once("=\"").and_then(|(number, rest)| Some((number, rest.split_once('"')?)));
            let (number, (name, after)) =
                parts.ok_or_else(|| file.error(rest, "expected a label such as `0=\"init\"`"))?;
            file.count(number).and_then(|_| declare(number, name))?;
            rest = after.trim_start();
        }
    }
    for line in lines {
        let (state, rest) = line.split_once([':', ' ', '\t']).unwrap_or((line, ""));
        let state = file.state(state, header)?;
        for word in rest.split_whitespace() {
            let label =
                declared.get(word).ok_or_else(|| file.error(word, format!("the label `{word}` is not declared")))?;
            labels[*label].grow_and_insert(state as usize);
        }
    }
    Ok(())
}
