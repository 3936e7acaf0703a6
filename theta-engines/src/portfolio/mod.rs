//! The portfolio behind `--engine auto`.
//!
//! The command runs its members in worker processes, which it stops and resumes. Here they take turns on one thread, and
//! each turn starts afresh with twice the time of the last. So the time that is lost is at most that of the last round.

mod file;
mod schedule;

use std::time::{Duration, Instant};

pub use file::{Table, TableEntry, VERSION, parse_toml, read_table};
pub use schedule::{Member, SCHEDULE, Schedule, Slot};
use theta_core::evidence::Answer;
use theta_core::{Error, Model, Reason, Result, Run, Stats};

/// The time of a member's first turn, for each part of its share.
const FIRST_TURN: Duration = Duration::from_millis(50);

/// How much a failure says, from 0 for the most. More time or memory might have helped, which is worth knowing first.
pub fn rank(failure: &Error) -> u8 {
    match failure {
        Error::Unknown(Reason::Interrupted | Reason::Timeout, _) => 0,
        Error::Unknown(Reason::Memory, _) => 1,
        Error::Input(_) => 2,
        Error::Unknown(..) => 3,
        _ => 4,
    }
}

/// Decides a property with the first member that can. The run gets that member's statistics.
pub(crate) fn check(model: &dyn Model, property: usize, run: &Run) -> Result<Answer> {
    let schedule = Schedule::read(&run.config, &run.registry)?;
    let mut run = run.clone();
    run.registry = run.registry.without_portfolio().into();
    let mut members = schedule.members_for(&model.features(property), &run.config, &run.registry);
    if members.is_empty() {
        return model.check(property, &run);
    }
    let started = Instant::now();
    let mut failures = Vec::new();
    let mut turn = FIRST_TURN;
    while let Some(first_due) = members.iter().map(|member| member.slot.after).min() {
        let due = first_due.max(started.elapsed());
        for member in std::mem::take(&mut members) {
            if member.slot.after > due {
                members.push(member);
                continue;
            }
            match take_turn(&member, turn, model, property, &run) {
                Ok(answer) => return Ok(answer),
                Err(failure) if failure.is_final() => return Err(failure),
                Err(Error::Unknown(Reason::Timeout, _)) => members.push(member),
                Err(failure) => failures.push(failure),
            }
            run.budget.check()?;
        }
        turn = turn.saturating_mul(2);
    }
    Err(failures.into_iter().min_by_key(rank).unwrap_or_else(|| Error::internal("the portfolio has no member")))
}

fn take_turn(member: &Member, turn: Duration, model: &dyn Model, property: usize, run: &Run) -> Result<Answer> {
    let mut own = run.clone().with_budget(run.budget.limited_to(turn.saturating_mul(member.slot.share)));
    own.config = member.added_to(&run.config);
    own.stats = Stats::default();
    let result = model.check(property, &own);
    run.stats.replace_with(&own.stats);
    result
}
