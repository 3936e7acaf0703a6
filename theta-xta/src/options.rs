//! The options for timed automata.

use theta_core::{Config, Result, Setting};

const CLOCK: Setting =
    Setting::choice("clock", &["auto", "static", "lu", "bin", "seq", "bwitp", "fwitp"], "How clocks are abstracted");
const DISCRETE: Setting =
    Setting::choice("discrete", &["none", "lazy", "bwitp", "fwitp"], "Whether variables are hidden until they matter");
const SEARCH: Setting = Setting::choice("search", &["bfs", "dfs", "random"], "The search order").optional();

pub(crate) const SETTINGS: [Setting; 3] = [CLOCK, DISCRETE, SEARCH];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clocks {
    Auto,
    Static,
    Lazy,
    Binary,
    Sequence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Search {
    BreadthFirst,
    DepthFirst,
    Random,
}

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub clocks: Clocks,
    pub hides_data: bool,
    pub search: Option<Search>,
}

impl Options {
    pub fn new(config: &Config) -> Result<Self> {
        let clocks = match config.choice(&CLOCK)? {
            "auto" => Clocks::Auto,
            "static" => Clocks::Static,
            "lu" => Clocks::Lazy,
            "bin" | "bwitp" => Clocks::Binary,
            _ => Clocks::Sequence,
        };
        let search = config.text(&SEARCH).map(|_| config.choice(&SEARCH)).transpose()?.map(|name| match name {
            "bfs" => Search::BreadthFirst,
            "dfs" => Search::DepthFirst,
            _ => Search::Random,
        });
        Ok(Options { clocks, hides_data: config.choice(&DISCRETE)? != "none", search })
    }
}
