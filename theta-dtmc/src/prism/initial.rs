//! The states that satisfy `init ... endinit`, found by backtracking over the variables.

use theta_core::{Budget, Result};

use super::program::Program;
use super::term::{Place, Term};

/// The truth of a condition if the first `known` variables settle it.
fn settled(term: &Term, words: &[u64], known: u32) -> Option<bool> {
    match term {
        Term::Not(operand) => settled(operand, words, known).map(|truth| !truth),
        Term::All(operands) | Term::Any(operands) => {
            let decisive = matches!(term, Term::Any(_));
            let mut result = Some(!decisive);
            for operand in operands {
                match settled(operand, words, known) {
                    Some(truth) if truth == decisive => return Some(decisive),
                    Some(_) => {}
                    None => result = None,
                }
            }
            result
        }
        _ => term.reads_only(known).then(|| term.holds(&Place::of(words)).ok()).flatten(),
    }
}

pub(super) fn for_each_initial(program: &Program, budget: &Budget, mut visit: impl FnMut(&[u64])) -> Result<()> {
    let Some((condition, span)) = &program.initial else {
        visit(&program.start);
        return Ok(());
    };
    let mut ranges: Vec<_> = program.variables.iter().map(|each| each.field.low..=each.field.high).collect();
    for test in condition.clone().split_tests().0 {
        let range = &mut ranges[test.field.variable as usize];
        *range = test.least.max(*range.start())..=test.most.min(*range.end());
    }
    // The values yet to be tried for each variable that has one.
    let mut pending: Vec<std::ops::RangeInclusive<i64>> = Vec::new();
    let (mut words, mut is_empty) = (program.start.clone(), true);
    for tried in 0u64.. {
        if tried % 4096 == 0 {
            budget.check()?;
        }
        if pending.len() == ranges.len() {
            if condition.holds(&Place::of(&words)).map_err(|fault| program.error_in(&words, *span, fault))? {
                visit(&words);
                is_empty = false;
            }
        } else if settled(condition, &words, pending.len() as u32) != Some(false) {
            pending.push(ranges[pending.len()].clone());
        }
        while pending.pop_if(|values| values.is_empty()).is_some() {}
        let Some(value) = pending.last_mut().and_then(Iterator::next) else { break };
        program.variables[pending.len() - 1].field.set(&mut words, value);
    }
    if is_empty {
        Err(program.source.error(*span, "no state satisfies this, so there is no initial state"))
    } else {
        Ok(())
    }
}
