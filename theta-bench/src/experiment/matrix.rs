//! Expands a matrix of options into configurations, and names them as the Theta paper does.

use indexmap::IndexMap;
use toml::Spanned;

use super::{Columns, Experiment, Options};
use crate::error::Result;

const MOST_CONFIGURATIONS: usize = 10_000;

/// One point of a matrix.
pub(crate) struct Configuration {
    pub name: String,
    pub options: Options,
    /// Whether `exclude` names it.
    pub excluded: bool,
}

impl Experiment {
    /// Every combination of a block's values, the first option varying slowest.
    pub(crate) fn configurations(&self, block: &Spanned<Columns>) -> Result<Vec<Configuration>> {
        let Columns { name, options, matrix, exclude, .. } = block.get_ref();
        let fixed = self.options(options)?;
        let mut axes: IndexMap<&str, Vec<String>> = IndexMap::new();
        for (option, values) in matrix {
            let values = self.words(option, &values.clone().into())?;
            if values.is_empty() || (1..values.len()).any(|index| values[..index].contains(&values[index])) {
                return Err(self.error(option, format!("`{option}` needs a list of different values")));
            } else if options.contains_key(option) {
                return Err(self.error(option, format!("`{option}` is in both `options` and `matrix`")));
            }
            axes.insert(option.get_ref(), values);
        }
        if axes.values().fold(1, |count: usize, values| count.saturating_mul(values.len())) > MOST_CONFIGURATIONS {
            return Err(self.error(block, format!("the matrix has over {MOST_CONFIGURATIONS} combinations")));
        }
        let mut exclusions = Vec::new();
        for written in exclude {
            let mut exclusion = Vec::new();
            for (option, value) in written {
                let (words, axis) = (self.words(option, value)?, axes.get(option.get_ref().as_str()));
                if let Some(word) = words.iter().find(|word| axis.is_none_or(|axis| !axis.contains(word))) {
                    return Err(self.error(option, format!("the matrix has no `{option}` with the value `{word}`")));
                }
                exclusion.push((option.get_ref(), words));
            }
            exclusions.push(exclusion);
        }

        let mut points = vec![Options::new()];
        for (option, values) in &axes {
            let with =
                |point: &Options, value: &String| [point.clone(), vec![(option.to_string(), value.clone())]].concat();
            points = points.iter().flat_map(|point| values.iter().map(|value| with(point, value))).collect();
        }
        axes.retain(|_, values| values.len() > 1);
        let has_initials = axes.len() > 1 && axes.values().all(|values| have_distinct_initials(values));
        let configuration = |point: Options| {
            let varying = point.iter().filter(|(option, _)| axes.contains_key(option.as_str()));
            let own: String = match has_initials {
                true => varying.map(|(_, value)| initial(value)).collect(),
                false => varying.map(spelled_out).collect::<Vec<_>>().join(" "),
            };
            let takes = |(option, words): &(&String, Vec<String>)| {
                point.iter().any(|(name, value)| name == *option && words.contains(value))
            };
            let excluded = exclusions.iter().any(|exclusion| exclusion.iter().all(takes));
            let options = [fixed.clone(), point].concat();
            let name = match name {
                Some(name) => format!("{name} {own}").trim_end().into(),
                None if !own.is_empty() => own,
                None if options.is_empty() => "default".into(),
                None => options.iter().map(spelled_out).collect::<Vec<_>>().join(" "),
            };
            Configuration { name, options, excluded }
        };
        Ok(points.into_iter().map(configuration).collect())
    }
}

/// The paper's letter for a value. It has only forward binary interpolation, which it calls B.
fn initial(value: &str) -> char {
    match value.to_lowercase().replace('_', "-").as_str() {
        "fw-bin-itp" => 'B',
        _ => value.chars().next().unwrap_or('-').to_ascii_uppercase(),
    }
}

fn have_distinct_initials(values: &[String]) -> bool {
    let mut letters = std::collections::HashSet::new();
    values.iter().map(|value| initial(value)).all(|letter| letter.is_alphabetic() && letters.insert(letter))
}

/// A value, with its option if it means nothing alone.
fn spelled_out((option, value): &(String, String)) -> String {
    let is_bare = value.parse::<f64>().is_ok() || ["true", "false", ""].contains(&value.as_str());
    if is_bare { format!("{option}={value}") } else { value.clone() }
}
