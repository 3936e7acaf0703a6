//! The growth of the monolithic and the conjoined traversal, on the models of `benchmarks/conjoined`.

use crate::load;

fn peak(model: &str, size: usize, traversal: &str) -> u64 {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../benchmarks/conjoined");
    let text = std::process::Command::new(script).args([model, &size.to_string()]).output().unwrap().stdout;
    let loaded = load(&String::from_utf8(text).unwrap(), &format!("engine=bdd,reorder=none,traversal={traversal}"));
    assert_eq!(loaded.verdicts(), [true]);
    loaded.run.stats.count("peak_nodes")
}

#[test]
fn conjoined_invariants_stay_small() {
    for (model, small, large) in [("fifo", 4, 8), ("network", 2, 4)] {
        let growth = |traversal| peak(model, large, traversal) / peak(model, small, traversal);
        assert!(
            growth("backward") >= 16 && growth("conjoined") <= 8,
            "{model}: {} {}",
            growth("backward"),
            growth("conjoined")
        );
    }
}
