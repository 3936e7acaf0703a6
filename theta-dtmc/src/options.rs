//! The options for Markov chains.

use theta_core::{Config, Error, Result, Setting};

const EXACT: Setting = Setting::flag("exact", "Compute with rationals");
const COUNTEREXAMPLE: Setting = Setting::choice(
    "counterexample",
    &["ranked", "global", "local", "paths", "none"],
    "How a broken probability bound is explained",
);
const CONCRETIZE: Setting = Setting::choice(
    "concretize",
    &["all", "probable", "large"],
    "Search hierarchically, and open these abstract states in each step",
)
.optional();
const STEPS: Setting = Setting::text("concretize-steps", "N", "Search hierarchically, and stop after this many steps");
const OPEN: Setting = Setting::text("open", "0,2", "Search hierarchically, with these abstract states open");

pub(crate) const SETTINGS: [Setting; 6] = [Setting::CONST, EXACT, COUNTEREXAMPLE, CONCRETIZE, STEPS, OPEN];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Ranked,
    Global,
    Local,
    Paths,
    None,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Concretize {
    All,
    Probable,
    Large,
}

pub(crate) struct Refinement {
    pub concretize: Concretize,
    /// With none, it goes on until the subsystem is concrete.
    pub steps: Option<usize>,
    pub open: Vec<usize>,
}

pub(crate) struct Options {
    pub is_exact: bool,
    pub method: Method,
    pub refinement: Option<Refinement>,
}

impl Options {
    pub fn new(config: &Config) -> Result<Self> {
        let name = config.choice(&COUNTEREXAMPLE)?;
        let method = match name {
            "ranked" => Method::Ranked,
            "global" => Method::Global,
            "local" => Method::Local,
            "paths" => Method::Paths,
            _ => Method::None,
        };
        let hierarchical = [CONCRETIZE, STEPS, OPEN].into_iter().find(|setting| config.text(setting).is_some());
        if let (Some(setting), Method::Paths | Method::None) = (hierarchical, method) {
            return Err(Error::usage(format!("--{} has no effect with --counterexample {name}", setting.name)));
        }
        let refinement = hierarchical.map(|_| Refinement::new(config)).transpose()?;
        Ok(Options { is_exact: config.flag(&EXACT)?, method, refinement })
    }
}

impl Refinement {
    fn new(config: &Config) -> Result<Self> {
        let named = config.text(&CONCRETIZE).map(|_| config.choice(&CONCRETIZE)).transpose()?;
        let concretize = match named {
            Some("probable") => Concretize::Probable,
            Some("large") => Concretize::Large,
            _ => Concretize::All,
        };
        let number = |word: &str| {
            word.trim().parse().map_err(|_| Error::usage(format!("--open takes numbers, and cannot be `{word}`")))
        };
        let open =
            config.text(&OPEN).into_iter().flat_map(|text| text.split(',')).map(number).collect::<Result<_>>()?;
        Ok(Refinement { concretize, steps: config.parsed(&STEPS)?.or(named.is_none().then_some(0)), open })
    }
}
