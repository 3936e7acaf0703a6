//! Runs engines in worker processes, since a solver can ignore an interrupt, crash or eat the memory.

mod limits;
mod signals;
mod worker;

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use theta_core::first_order::LONG_TRACE;
use theta_core::{Budget, Error, Result, Run};
use theta_engines::portfolio::{Slot, rank};

pub use limits::{Limits, catching, take_over_signals_and_panics};
pub use signals::is_interrupted;
pub use worker::Report;
use worker::Worker;

/// How long after its deadline a worker may take to report its last statistics. One that owes files gets longer.
pub const GRACE: Duration = Duration::from_millis(60);

/// How a race ended.
pub struct Finish<T> {
    /// The index of the winner or, if there is none, of the entrant whose failure says most.
    pub entrant: usize,
    pub result: Result<T>,
    pub report: Report,
}

struct Entrant {
    slot: Slot,
    worker: Option<Worker>,
    used: Duration,
    failure: Option<Error>,
    report: Report,
}

impl Entrant {
    fn is_replaying(&self) -> bool {
        self.report.stats.get(LONG_TRACE).and_then(Value::as_u64).is_some_and(|blocks| blocks > 0)
    }

    fn retire(&mut self, failure: Error) {
        self.worker = None;
        self.failure.get_or_insert(failure);
    }
}

/// Runs `work` for each entrant, given as its slot and the run that it reports on, until one
/// succeeds. At most `limits.jobs` run at a time; the others are stopped in turns.
pub fn race<T: Serialize + DeserializeOwned + Send>(
    entrants: &[(Slot, Run)],
    work: impl Fn(usize) -> Result<T> + Sync,
    limits: &Limits,
    budget: &Budget,
) -> Finish<T> {
    let new = |&(slot, _): &(Slot, Run)| Entrant {
        slot,
        worker: None,
        used: Duration::ZERO,
        failure: None,
        report: Report::default(),
    };
    let mut field: Vec<Entrant> = entrants.iter().map(new).collect();
    let (started, mut progress) = (Instant::now(), Progress::new());
    let (_, run) = &entrants[0];
    let has_outputs =
        run.registry.settings().iter().any(|setting| setting.output && run.config.text(setting).is_some());
    let deadline =
        budget.remaining().map(|left| started + left + if has_outputs { 12 * GRACE + left / 4 } else { GRACE });
    let mut running: Vec<usize> = Vec::new();
    let mut turn = started;
    while field.iter().any(|entrant| entrant.failure.is_none()) {
        if let Err(error) = limits.check_time(deadline) {
            field.iter_mut().for_each(|entrant| entrant.retire(error.clone()));
            break;
        }
        // Turns are short at first, so that an easy model is answered at once, and then long enough for the caches.
        let quantum = (started.elapsed() / 16).clamp(Duration::from_millis(20), Duration::from_millis(400));
        if running.is_empty()
            || turn.elapsed() >= quantum
            || running.iter().any(|&index| field[index].failure.is_some())
        {
            running.iter().for_each(|&index| field[index].used += turn.elapsed());
            running = (0..field.len()).filter(|&index| field[index].failure.is_none()).collect();
            let due =
                running.iter().map(|&index| field[index].slot.after).min().unwrap_or_default().max(started.elapsed());
            running.retain(|&index| field[index].slot.after <= due);
            // The coming turn counts too, so that the shares hold from the start.
            running.sort_by_key(|&index| (field[index].used + quantum) / field[index].slot.share);
            running.sort_by_key(|&index| !field[index].is_replaying());
            running.truncate(limits.jobs);
            for (index, entrant) in field.iter_mut().enumerate().filter(|(_, entrant)| entrant.failure.is_none()) {
                match &mut entrant.worker {
                    Some(worker) => worker.let_run(running.contains(&index)),
                    None if running.contains(&index) => match Worker::start(|| work(index), &entrants[index].1) {
                        Ok(worker) => entrant.worker = Some(worker),
                        Err(error) => entrant.retire(error),
                    },
                    None => {}
                }
            }
            turn = Instant::now();
        }
        Worker::wait_for_any(field.iter().filter_map(|entrant| entrant.worker.as_ref()));
        for (index, entrant) in field.iter_mut().enumerate() {
            match entrant.worker.as_mut().and_then(|worker| worker.receive(&mut entrant.report)) {
                Some(Err(error)) if !error.is_final() => {
                    if entrants.len() > 1 && matches!(error, Error::Internal(_)) {
                        tracing::warn!("a member of the portfolio failed, and the others go on: {error}");
                    }
                    entrant.retire(error);
                }
                Some(result) => return Finish { entrant: index, result, report: std::mem::take(&mut entrant.report) },
                None => {}
            }
        }
        let sizes: Vec<(u64, usize)> =
            field.iter().zip(0..).filter_map(|(each, index)| Some((each.worker.as_ref()?.memory(), index))).collect();
        if let (Err(error), Some(&(_, largest))) =
            (limits.check_memory(sizes.iter().map(|size| size.0).sum()), sizes.iter().max())
        {
            field[largest].retire(error);
        }
        progress.show(limits.elapsed(), running.first().map(|&index| &field[index].report.stats));
    }
    let (entrant, last) = field
        .into_iter()
        .enumerate()
        .min_by_key(|(_, entrant)| entrant.failure.as_ref().map_or(u8::MAX, rank))
        .expect("a race has an entrant");
    Finish {
        entrant,
        result: Err(last.failure.unwrap_or_else(|| Error::internal("a worker was lost"))),
        report: last.report,
    }
}

/// A line on the terminal that is rewritten while the race lasts.
struct Progress {
    is_terminal: bool,
    shown: Option<Duration>,
}

impl Progress {
    fn new() -> Self {
        Progress {
            is_terminal: std::io::stderr().is_terminal() && !tracing::enabled!(tracing::Level::DEBUG),
            shown: None,
        }
    }

    fn write(text: &str) {
        let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("\r{text:.78}\x1b[K").as_bytes());
    }

    fn show(&mut self, elapsed: Duration, stats: Option<&Map<String, Value>>) {
        if self.is_terminal && elapsed > self.shown.unwrap_or_default() + Duration::from_millis(250) {
            self.shown = Some(elapsed);
            Self::write(&format!("{:.1} s  {}", elapsed.as_secs_f64(), stats.map_or(String::new(), summary)));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown.is_some() {
            Self::write("");
        }
    }
}

/// The main figures in one line.
pub fn summary(stats: &Map<String, Value>) -> String {
    let shown =
        ["iterations", "depth", "frames", "states", "discrete_states", "expanded", "solver_calls", "subsystem_states"];
    let figure = |name: &str| Some(format!("{} {}", name.replace('_', " "), stats.get(name)?));
    shown.into_iter().filter_map(figure).collect::<Vec<_>>().join(", ")
}
