//! Actions with data. mCRL2 evaluates their arguments and we compare text, so one that needs evaluating is refused.

use indexmap::IndexSet;
use theta_core::syntax::Source;
use theta_core::{Result, StateSpace};

use super::closure::{Closure, Operator};
use super::game::actions;
use super::parser::split_outside_brackets;

/// The name and the arguments of each part of a multi-action.
fn parts(action: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    split_outside_brackets(action, '|').into_iter().map(|part| match part.split_once('(') {
        Some((name, rest)) => (name, split_outside_brackets(rest.strip_suffix(')').unwrap_or(rest), ',')),
        None => (part, Vec::new()),
    })
}

fn is_bracket(c: char) -> bool {
    "()[]{},".contains(c)
}

fn is_number(argument: &str) -> bool {
    argument.parse::<i128>().is_ok_and(|number| number.to_string() == argument)
}

/// Whether an argument is written as the values are that the labels have in its place.
fn is_value(argument: &str, known: &[&str]) -> bool {
    let is_word = |word: &str| {
        is_number(word)
            || word.chars().all(|c| c.is_alphanumeric() || "_'".contains(c)) && !word.starts_with(char::is_numeric)
    };
    // A name before a bracket is a function, unless a label has it, and so shows it to be a constructor.
    let is_part = |part: &str| {
        let word = part.trim_end_matches(is_bracket);
        is_word(word) && (!part.ends_with('(') || known.iter().any(|value| value.contains(part)))
    };
    match known.iter().all(|value| is_number(value)) {
        true => is_number(argument),
        // A set or a bag has many spellings: `{2,1}` and `{1,2,2}` are both `{1,2}`.
        false if argument.contains('{') => known.contains(&argument),
        false => known.contains(&argument) || argument.split_inclusive(is_bracket).all(is_part),
    }
}

/// Refuses an action that no label has as text, though it may stand for one.
pub(super) fn refuse_expressions(formula: &Closure, source: &Source, space: &StateSpace) -> Result<()> {
    let labels: IndexSet<String> = actions(space).into_iter().collect();
    let named = formula.nodes.iter().flat_map(|node| match &node.operator {
        Operator::Modality { actions, .. } => actions.names(),
        _ => Vec::new(),
    });
    let unknown: IndexSet<_> =
        named.filter_map(|(text, span)| Some((text, span?))).filter(|each| !labels.contains(each.0)).collect();
    for (text, span) in unknown {
        for (name, arguments) in parts(text) {
            let namesakes = Vec::from_iter(labels.iter().flat_map(|label| parts(label)).filter(|part| part.0 == name));
            let Some((_, example)) = namesakes.first() else { continue };
            let alike = Vec::from_iter(namesakes.iter().filter(|part| part.1.len() == arguments.len()));
            let known = |place: usize| Vec::from_iter(alike.iter().map(|part| part.1[place]));
            if alike.is_empty() || !arguments.iter().enumerate().all(|(place, each)| is_value(each, &known(place))) {
                let example = if example.is_empty() { name.into() } else { format!("{name}({})", example.join(", ")) };
                return Err(source.error(
                    span,
                    format!("data is not supported: write the action as a label has it, such as `{example}`"),
                ));
            }
        }
    }
    Ok(())
}
