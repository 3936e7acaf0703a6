//! Tables for a paper. They need the package `booktabs`.

use super::grid::{Cell, Grid, title};
use super::summary::scores;
use crate::outcome::Outcome;
use crate::text::{latex, number};

fn line(fields: impl IntoIterator<Item = String>) -> String {
    fields.into_iter().collect::<Vec<_>>().join(" & ") + " \\\\\n"
}

fn tabular(numbers: usize, head: &str, body: &str) -> String {
    let start = format!("% Needs \\usepackage{{booktabs}}.\n\\begin{{tabular}}{{l{}}}", "r".repeat(numbers));
    format!("{start}\n\\toprule\n{head}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n")
}

/// Each metric of each column on each model, as in Table I of the Theta paper. A row's least values are bold.
pub fn cells(grid: &Grid, metrics: &[String]) -> String {
    let columns = &grid.layout.columns;
    let names =
        columns.iter().map(|column| format!("\\multicolumn{{{}}}{{c}}{{{}}}", metrics.len(), latex(&column.name)));
    let titles = columns.iter().flat_map(|_| metrics).map(|metric| latex(title(metric)));
    let head = line([String::new()].into_iter().chain(names)) + &line(["Model".into()].into_iter().chain(titles));
    let mut body = String::new();
    for (task, row) in grid.rows() {
        let value = |cell: &Cell, metric: &str| cell.solved()?.metric(metric);
        let least = |metric: &String| row.iter().filter_map(|cell| value(cell, metric)).reduce(f64::min);
        let least: Vec<Option<f64>> = metrics.iter().map(least).collect();
        let field = |cell: &Cell, metric: &str, least: Option<f64>| match (value(cell, metric), cell.shown()) {
            (Some(value), _) if Some(value) == least => format!("\\textbf{{{}}}", number(value)),
            (Some(value), _) => number(value),
            (_, Some(run)) if run.outcome.is_unsound() => format!("\\textbf{{{}}}", run.outcome.name().to_uppercase()),
            (_, Some(run)) if run.outcome != Outcome::Solved => run.outcome.name().into(),
            _ => "--".into(),
        };
        let fields =
            row.iter().flat_map(|cell| metrics.iter().zip(&least).map(move |(name, least)| (cell, name, *least)));
        body +=
            &line([latex(&task.name)].into_iter().chain(fields.map(|(cell, name, least)| field(cell, name, least))));
    }
    tabular(columns.len() * metrics.len(), &head, &body)
}

/// The scores of each column.
pub fn summary(grid: &Grid) -> String {
    let head = line(["Configuration", "Runs", "Solved", "Unsound", "Unique", "PAR-2 (s)", "Score"].map(String::from));
    let rows = scores(grid).into_iter().map(|score| {
        let [runs, solved, unsound] = [score.runs, score.solved, score.unsound].map(|count| count.to_string());
        let unique = score.unique.map_or("--".into(), |count| count.to_string());
        line([latex(&score.name), runs, solved, unsound, unique, number(score.par2_s), format!("${}$", score.points)])
    });
    tabular(6, &head, &rows.collect::<String>())
}
