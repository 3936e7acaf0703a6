//! Reading a file in either notation.

use rustc_hash::FxHashMap;
use theta_core::syntax::{Source, Span};
use theta_core::{Error, Result, Run, Setting};

use crate::lower::Lowerer;
use crate::network::{Condition, Network};
use crate::syntax::ast::{Declaration, Expr, ExprKind, System};
use crate::syntax::{query, tck, xml, xta};

/// The text that spans refer to, the system with the constants of `--const`, and the queries in the file.
pub(crate) fn parse_uppaal(file: &Source, run: &Run) -> Result<(Source, System, Vec<Span>)> {
    let (source, mut system, embedded) = if file.text().trim_start().starts_with('<') {
        let xml::Project { source, system, queries } = xml::parse(file)?;
        (source, system, queries)
    } else {
        (file.clone(), xta::parse(file)?, Vec::new())
    };
    run.config.text(&Setting::CONST).map_or(Ok(()), |values| set_constants(&mut system, values))?;
    Ok((source, system, embedded))
}

#[derive(Clone, Copy)]
pub(crate) enum Notation {
    Uppaal,
    TChecker,
}

impl Notation {
    /// Reads a model again, with conditions on its states.
    pub fn observe(
        self,
        file: &Source,
        propositions: &[(Source, Span)],
        run: &Run,
    ) -> Result<(Network, Vec<Condition>)> {
        let lower = |mut lowerer: Lowerer| {
            let mut conditions = Vec::new();
            for (source, span) in propositions {
                lowerer.switch_to(source.clone());
                conditions.push(lowerer.condition(&query::proposition(source, *span)?, true)?);
            }
            Ok((lowerer.finish(), conditions))
        };
        match self {
            Notation::Uppaal => {
                let (source, system, _) = parse_uppaal(file, run)?;
                lower(Lowerer::uppaal(source, &system, run)?)
            }
            Notation::TChecker => {
                let (source, lines) = tck::parse(file)?;
                lower(Lowerer::tchecker(source, &lines, run, &mut Vec::new())?)
            }
        }
    }
}

/// Gives global constants the values of `--const`, in place of their own.
fn set_constants(system: &mut System, values: &str) -> Result<()> {
    let mut given = FxHashMap::default();
    for setting in values.split([',', '\n']) {
        let (name, value) = setting.split_once('=').map_or((setting, ""), |(name, value)| (name.trim(), value.trim()));
        let Some(value) = value.parse().ok().or(value.parse::<bool>().ok().map(i32::from)) else {
            return Err(Error::usage(format!("--const takes NAME=INTEGER, and cannot be `{setting}`")));
        };
        if given.insert(name, value).is_some_and(|earlier| earlier != value) {
            return Err(Error::usage(format!("--const gives `{name}` twice")));
        }
        let constant = system.declarations.iter_mut().find_map(|declaration| match declaration {
            Declaration::Variable(constant) if constant.of.is_constant && constant.name.text == name => Some(constant),
            _ => None,
        });
        let constant = constant.ok_or_else(|| Error::usage(format!("the model has no global constant `{name}`")))?;
        constant.initial = Some(Expr { kind: ExprKind::Integer(value), span: constant.name.span });
    }
    Ok(())
}
