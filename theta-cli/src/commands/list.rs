//! `theta list`.

use theta_core::Registry;
use theta_core::solver::Z3;
use theta_core::syntax::table;

pub fn text(registry: &Registry) -> String {
    let mut rows = Vec::new();
    let mut text = String::new();
    let mut section =
        |title: &str, rows: &mut Vec<Vec<String>>| text += &format!("{title}\n{}\n", table(&std::mem::take(rows)));
    let own =
        |settings: &[theta_core::Setting]| settings.iter().map(|each| format!(" --{}", each.name)).collect::<String>();
    let note = |text: String| vec![String::new(), String::new(), format!("  {text}")];
    for front_end in registry.front_ends() {
        let endings: Vec<_> = front_end.extensions().iter().map(|ending| format!(".{ending}")).collect();
        rows.push(vec![
            String::new(),
            front_end.name().into(),
            format!("{} ({})", front_end.about(), endings.join(" ")),
        ]);
        match (front_end.is_first_order(), own(&front_end.settings())) {
            (true, settings) if settings.is_empty() => {}
            (true, settings) => rows.push(note(format!("also takes{settings}"))),
            (false, settings) if settings.is_empty() => rows.push(note("has its own algorithms".into())),
            (false, settings) => rows.push(note(format!("has its own algorithms, and takes only{settings}"))),
        }
    }
    section("Formats. Unless noted, each goes with every part below.", &mut rows);
    for (setting, parts) in registry.parts() {
        for part in parts {
            rows.push(vec![String::new(), part.name.into(), part.about.into()]);
            rows.extend((!part.settings.is_empty()).then(|| note(format!("takes{}", own(&part.settings)))));
            rows.extend(
                part.conflicts
                    .iter()
                    .map(|(option, value, reason)| note(format!("not with --{option} {value}: {reason}"))),
            );
        }
        section(&format!("--{} (default: {})", setting.name, setting.default.unwrap_or_default()), &mut rows);
    }
    text + &format!("Linked with Z3 {}\n", Z3::version().trim_start_matches("Z3 "))
}
