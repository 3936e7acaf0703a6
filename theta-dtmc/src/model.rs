//! A built chain with its queries, as the commands see it.

use theta_core::evidence::{Answer, Validity, Verdict};
use theta_core::syntax::Source;
use theta_core::{Error, Model, Property, Result, Run};

use crate::options::Options;
use crate::pctl::{Checker, Query};
use crate::space::Space;

pub(crate) struct ChainModel {
    sources: Vec<Source>,
    space: Space,
    queries: Vec<Query>,
}

impl ChainModel {
    pub fn new(sources: Vec<Source>, space: Space, queries: Vec<Query>, run: &Run) -> Self {
        run.stats.set("states", space.chain.len());
        run.stats.set("transitions", space.chain.transitions());
        ChainModel { sources, space, queries }
    }
}

impl Model for ChainModel {
    fn sources(&self) -> Vec<Source> {
        self.sources.clone()
    }

    fn properties(&self) -> Vec<Property> {
        self.queries.iter().map(|query| Property::other(&query.name)).collect()
    }

    fn check(&self, property: usize, run: &Run) -> Result<Answer> {
        let (space, query, options) = (&self.space, &self.queries[property], Options::new(&run.config)?);
        let finding = run.stats.time("checking_s", || Checker::check(space, query, options.is_exact, run))?;
        let mut answer = Answer::new(match finding.holds {
            None => Verdict::Computed,
            Some(true) => Verdict::Holds,
            Some(false) => Verdict::Fails,
        });
        answer.certified = false;
        answer.value = finding.value;
        answer.warnings.clone_from(&space.warnings);
        answer.explanation = finding.notes.join("\n");
        Ok(answer)
    }

    fn validate(&self, _: usize, _: &Answer, _: &Run) -> Result<Validity> {
        Err(Error::incomplete("the answer has no certificate"))
    }

    fn convert(&self, format: &str, _: &Run) -> Result<String> {
        Err(Error::usage(format!("a chain cannot be converted to `{format}`")))
    }
}
