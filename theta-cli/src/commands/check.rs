//! `theta check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::ArgMatches;
use serde_json::{Map, Value};
use theta_core::cegar::RECORD;
use theta_core::evidence::{Evidence, Verdict};
use theta_core::syntax::Source;
use theta_core::{Budget, Config, Error, FrontEnd, Model, Property, Reason, Registry, Result, Run, Stats};
use theta_evidence::Document;

use crate::options::{LIMITS, Options, SCHEDULE, in_force, is_auto, to_toml};
use crate::report::{self, Checked};
use crate::schedule::Schedule;
use crate::supervisor::{self, GRACE, Limits, Slot};
use crate::{arguments, files, status};

struct Check<'a> {
    front_end: &'a dyn FrontEnd,
    model: Arc<dyn Model>,
    properties: Vec<Property>,
    schedule: Schedule,
    run: &'a Run,
    limits: &'a Limits,
}

pub fn run(matches: &ArgMatches, registry: &Arc<Registry>) -> Result<u8> {
    let options = Options::read(matches, registry)?;
    let (limits, schedule) = (options.limits()?, Schedule::read(&options.given, registry)?);
    if matches.get_flag("print-schedule") {
        return files::print(schedule.source.text()).map(|()| status::HOLDS);
    } else if matches.get_flag("print-config") {
        return files::print(&to_toml(&printed_config(&options, registry)?, registry)).map(|()| status::HOLDS);
    }
    let (front_end, mut run) = (&options.front_end(registry)?, super::prepare(&options, registry, &limits)?);
    if !is_auto(&run.config) {
        in_force(&run.config, Some(front_end), registry)?;
        if options.given.text(&SCHEDULE).is_some() {
            return Err(Error::usage("--schedule has an effect only with --engine auto"));
        }
    }
    let path = |name| matches.get_one::<PathBuf>(name).map(PathBuf::as_path);
    let (evidence, witness, html) = (path("evidence"), path("witness"), path("html"));
    let attachments = arguments::settings(registry).into_values().filter(|(_, setting, _)| setting.output);
    let attachments: Vec<_> = attachments
        .filter_map(|(_, setting, _)| Some((setting.name, Path::new(options.given.given(setting.name)?))))
        .collect();
    let outputs: Vec<&Path> =
        attachments.iter().map(|(_, path)| *path).chain(evidence).chain(witness).chain(html).collect();
    files::check_outputs(&outputs, &options.paths)?;
    run.wants_evidence = evidence.or(witness).or(html).is_some();

    let checked = match super::load(&options, &run, &limits) {
        Err(Error::Unknown(reason, detail)) => {
            let property = Property::other(run.config.given("property").unwrap_or("model"));
            vec![Checked::untried(property, reason, detail, &run.config)]
        }
        model => {
            let (model, path) = (model?, options.paths[0].display());
            let properties = model.properties();
            if properties.is_empty() {
                return Err(Error::usage(format!("{path}: the model has no property: give one with --property")));
            }
            let check = Check { front_end, model, properties, schedule, run: &run, limits: &limits };
            let witnesses = witness.map_or(Ok(Vec::new()), |path| check.witness_files(path))?;
            let companions = witnesses.iter().skip(1).map(|(path, _)| path.as_path());
            files::check_outputs(
                &outputs.iter().copied().chain(companions).collect::<Vec<_>>(),
                &check.model.sources().iter().map(|source| source.name().into()).collect::<Vec<_>>(),
            )?;
            let mut checked = check.all()?;
            check.write_attachments(&checked, &attachments)?;
            witnesses.iter().try_for_each(|(path, ending)| check.write_witness(&checked, path, ending))?;
            if evidence.or(html).is_some() {
                let all = check.evidence(&mut checked);
                evidence.map_or(Ok(()), |path| files::write(path, &all.to_json()?))?;
                html.map_or(Ok(()), |path| files::write(path, &page(all, &checked)?))?;
            }
            checked
        }
    };
    run.stats.set_number("total_s", limits.elapsed().as_micros() as f64 / 1e6);
    let common: Map<String, Value> = serde_json::from_str(&run.stats.to_json()).unwrap_or_default();
    files::print(&if matches.get_flag("json") {
        report::to_json(&checked, &common)
    } else {
        report::to_text(&checked, &common)
    })?;
    Ok(report::exit_status(&checked))
}

/// The explorer's page, with a film of each run that was recorded as JSON.
fn page(evidence: Evidence, checked: &[Checked]) -> Result<String> {
    let attachments = checked.iter().flat_map(|each| &each.report.attachments);
    let runs = attachments.filter(|(option, contents)| option == RECORD.name && contents.starts_with('{'));
    let runs = Source::new("the recording", runs.map(|(_, contents)| contents.as_str()).collect::<String>());
    Ok(super::explore::explorer(Document::new(evidence)?.with_recording(&runs)?).page())
}

fn printed_config(options: &Options, registry: &Registry) -> Result<Config> {
    let front_end = options.paths.first().map(|_| options.front_end(registry)).transpose()?;
    let given =
        front_end.map_or_else(|| Ok(options.given.clone()), |front_end| options.config_for(&front_end, registry))?;
    let front_end = front_end.as_ref().map(|reader| reader as &dyn FrontEnd);
    // The portfolio's members differ in the defaults, so none is in force.
    let mut config =
        if is_auto(&given) { given.with("engine", "auto") } else { in_force(&given, front_end, registry)? };
    for setting in LIMITS.iter().chain(&[SCHEDULE, crate::options::FORMAT]) {
        options.given.given(setting.name).into_iter().for_each(|value| config.set(setting.name, value));
    }
    Ok(config)
}

/// The time for the first of `among` properties, after `lost` has gone on others without an answer.
///
/// An equal part of very many is too short for any answer. A longer one takes from those that come later, so it shrinks
/// once it has not paid. A turn can run over by its grace, for which the last ones must not pay either.
fn part(left: Duration, among: usize, lost: Duration) -> Duration {
    let least = Duration::from_millis(if lost <= left / 4 { 1000 } else { 50 });
    let equal = left.saturating_sub(GRACE * (among as u32 - 1)) / among as u32;
    least.min(left / 10).max(equal)
}

impl Check<'_> {
    /// Each property gets an equal part of the time left, and those that it was not enough for get a second turn.
    fn all(&self) -> Result<Vec<Checked>> {
        let count = self.properties.len();
        let turn = |index: usize, among: usize, lost: &mut Duration| {
            let (budget, started) = (self.limits.budget(), Instant::now());
            let part = budget.remaining().map_or(budget.clone(), |left| budget.limited_to(part(left, among, *lost)));
            self.one(index, part).inspect(|checked| *lost += started.elapsed() * u32::from(checked.answer.is_err()))
        };
        let (mut lost, mut lost_again) = (Duration::ZERO, Duration::ZERO);
        let mut checked = (0..count).map(|index| turn(index, count - index, &mut lost)).collect::<Result<Vec<_>>>()?;
        let late: Vec<usize> =
            (0..count).filter(|&index| matches!(checked[index].answer, Err((Reason::Timeout, _)))).collect();
        for (done, &index) in late.iter().enumerate() {
            if self.limits.budget().remaining().is_some_and(|left| left > self.limits.elapsed() / count as u32) {
                checked[index] = turn(index, late.len() - done, &mut lost_again)?;
            }
        }
        Ok(checked)
    }

    fn one(&self, property: usize, budget: Budget) -> Result<Checked> {
        let (given, registry) = (&self.run.config, &self.run.registry);
        let (model, is_auto) = (self.model.clone(), is_auto(given));
        let find = move || Ok(if is_auto { model.features(property) } else { Vec::new() });
        let features = match self.limits.check().and_then(|()| self.limits.watch(find)) {
            Err(Error::Unknown(reason, detail)) => {
                return Ok(Checked::untried(self.properties[property].clone(), reason, detail, given));
            }
            features => features?,
        };
        let mut members: Vec<(Option<Config>, Slot, Config)> = Vec::new();
        for member in self.schedule.members_for(&features).filter(|_| !features.is_empty()) {
            let merged = member.options.iter().chain(given.iter().filter(|(name, _)| *name != "engine")).collect();
            // A member that cannot do what the user asked for stays out.
            if let Ok(config) = in_force(&merged, Some(self.front_end), registry)
                && members.iter().all(|(_, _, other)| *other != config)
            {
                let own = member.options.iter().filter(|(name, _)| *name == "engine" || given.given(name).is_none());
                members.push((Some(own.collect()), member.slot, config));
            }
        }
        if members.is_empty() {
            members.push((None, Slot::ALONE, in_force(given, Some(self.front_end), registry)?));
        }
        let entrant = |(member, slot, _): &(Option<Config>, Slot, Config)| {
            let mut run = self.run.clone().with_budget(budget.clone());
            // A run gets no defaults filled in, so that its model can tell them from what was asked for.
            member.iter().flat_map(Config::iter).for_each(|(name, value)| run.config.set(name, value));
            run.stats = Stats::default();
            (*slot, run)
        };
        let entrants: Vec<(Slot, Run)> = members.iter().map(entrant).collect();
        let check = |index: usize| self.model.check(property, &entrants[index].1);
        let mut finish = supervisor::race(&entrants, check, self.limits, &budget);
        if !features.is_empty() {
            finish.report.stats.insert("features".into(), features.into());
        }
        let (member, _, config) = members.swap_remove(finish.entrant);
        let answer = match finish.result {
            Err(Error::Unknown(reason, detail)) => Err((reason, detail)),
            other => Ok(other?),
        };
        Ok(Checked { property: self.properties[property].clone(), answer, config, member, report: finish.report })
    }

    /// The witness that was asked for and those that belong beside it, each with its ending.
    fn witness_files(&self, path: &Path) -> Result<Vec<(PathBuf, &'static str)>> {
        let ending = self.witness_ending(path)?;
        let companions = self.model.witness_companions(ending).iter().map(|&other| (path.with_extension(other), other));
        Ok([(path.into(), ending)].into_iter().chain(companions).collect())
    }

    fn witness_ending(&self, path: &Path) -> Result<&'static str> {
        let (ending, endings) = (path.extension().unwrap_or_default(), self.model.witness_endings());
        endings.iter().copied().find(|known| ending.eq_ignore_ascii_case(known)).ok_or_else(|| match endings {
            [] => Error::usage(format!("{} models have no witness format; use --evidence", self.front_end.name())),
            _ => Error::usage(format!("a witness for this model ends in .{}", endings.join(" or ."))),
        })
    }

    /// A witness is about one property: the first that fails, or else the first that the format can hold.
    fn write_witness(&self, checked: &[Checked], path: &Path, ending: &str) -> Result<()> {
        let mut answers: Vec<_> =
            checked.iter().enumerate().filter_map(|(index, each)| Some((index, each.answer.as_ref().ok()?))).collect();
        answers.sort_by_key(|(_, answer)| answer.verdict != Verdict::Fails);
        for (index, answer) in answers {
            if let Some(witness) = self.model.witness(index, answer, ending, self.run)? {
                return files::write(path, &witness);
            }
        }
        files::tell(&format!(
            "warning: {} was not written: a .{ending} witness cannot hold this answer",
            path.display()
        ));
        Ok(())
    }

    fn write_attachments(&self, checked: &[Checked], wanted: &[(&str, &Path)]) -> Result<()> {
        for (name, path) in wanted {
            let parts = checked.iter().flat_map(|each| &each.report.attachments).filter(|(option, _)| option == name);
            match parts.map(|(_, contents)| contents.clone()).reduce(|all, next| all + &next) {
                Some(contents) => files::write(path, &contents)?,
                None => {
                    files::tell(&format!("warning: {} was not written: this run gives no --{name}", path.display()))
                }
            }
        }
        Ok(())
    }

    fn evidence(&self, checked: &mut [Checked]) -> Evidence {
        let mut evidence = Evidence::new(self.front_end.name(), self.model.sources());
        for each in checked {
            let graph = each.answer.as_mut().ok().and_then(|answer| answer.graph.take());
            let mut answer = each.answer.clone().ok();
            answer.iter_mut().zip([graph]).for_each(|(answer, graph)| answer.graph = graph);
            evidence.add(&each.property, answer);
        }
        evidence
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hard_properties_leave_time_for_those_after_them() {
        let (mut left, mut lost) = (Duration::from_secs(60), Duration::ZERO);
        for among in (1..=200).rev() {
            let given = part(left, among, lost);
            assert!(given >= Duration::from_millis(150), "{given:?} with {among} to go");
            (left, lost) = (left.saturating_sub(given + GRACE), lost + given + GRACE);
        }
    }

    #[test]
    fn one_of_very_many_properties_gets_a_second_while_there_are_answers() {
        assert_eq!(part(Duration::from_secs(60), 20_000, Duration::ZERO), Duration::from_secs(1));
    }
}
