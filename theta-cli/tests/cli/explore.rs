//! The mu-calculus on models of every notation, the paper's case study, `theta query` and `theta explore`.

use serde_json::{Value, json};

use crate::Folder;

fn with_examples(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for name in names {
        folder.write(name, std::fs::read(format!("{}/../examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap());
    }
    folder
}

fn query(folder: &Folder, expression: &str) -> Value {
    let output = folder.command("query e.json --json").arg(expression).output().unwrap();
    crate::Output::from(output).expect(0).json()
}

#[test]
fn formulas_are_checked_on_the_states_of_any_finite_model() {
    let folder = with_examples(&["valve.st", "valve-fixed.st", "mutex.pnml", "philosophers.pnml", "retry.smv"]);
    folder.write("count.c", "int n; int main(void) { while (n < 3) n++; return 0; }");
    folder.write(
        "ring.cfa",
        "main process p { var x : int init loc a loc b error loc e a -> b { x := 0 } b -> b { x := (x + 1) mod 3 } }",
    );
    folder.write(
        "ring.system",
        "specification S { property p : { var x : int initial x = 0 transition x' = (x + 1) mod 3 } models G(x < 9) }",
    );
    folder.write(
        "wait.xta",
        "process P() { clock x; state A { x <= 2 }, B; init A; trans A -> B { guard x > 1; }; } system P;",
    );
    folder.write(
        "coin.pm",
        "dtmc module m h : bool; [] !h -> 0.5 : (h'=true) + 0.5 : true; endmodule label \"heads\" = h;",
    );
    folder.write("idle.xta", "clock x; process P() { state A, B; init A; trans A -> B { guard x >= 1; }; } system P;");
    for (model, formula, status) in [
        ("idle.xta", "mu X. {P.B} || [-]X && <->tt", 10),
        ("idle.xta", "[true*] nu X. <delay>X", 0),
        ("wait.xta", "nu X. <delay>X", 10),
        ("retry.smv", "[true*]<true*>{state = quiet}", 0),
        ("retry.smv", "mu X. {state = quiet} || [-]X", 10),
        ("coin.pm", "[true*]<true*>{\"heads\"}", 0),
        ("coin.pm", "mu X. h || [-]X", 10),
        ("arbiter.aag", "[true*]!{grant0 and grant1}", 0),
        ("arbiter.aag", "[true*]<true*>grant1", 0),
        ("arbiter.aag", "mu X. grant0 || [-]X", 10),
        ("valve.st", "<true*>(Open && Close)", 0),
        ("valve-fixed.st", "<true*>(Open && Close)", 10),
        ("mutex.pnml", "[true*]<true>true", 0),
        ("philosophers.pnml", "[true*]<true>true", 10),
        ("count.c", "mu X. [-]X", 0),
        ("ring.cfa", "nu X. <-><-><->({x = 0} && X)", 0),
        ("ring.system", "[true*]mu X. {x = 2} || [-]X", 0),
        ("ring.system", "<-><->{x = 0}", 10),
        ("wait.xta", "mu X. {P.B} || [-]X && <->tt", 0),
        ("wait.xta", "<delay*>({P.x == 1} && <tau>true)", 10),
    ] {
        folder.write("f.mcf", formula);
        let checked = folder.theta(&format!("check {model} --property f.mcf --evidence e.json"));
        assert_eq!(checked.status, status, "{model}: {formula}\n{}{}", checked.out, checked.err);
        folder.theta(&format!("validate {model} e.json --property f.mcf")).expect(0);
        let evidence = folder.read("e.json");
        let [old, new] = if status == 0 { ["holds", "fails"] } else { ["fails", "holds"] };
        folder.write("e.json", evidence.replace(&format!(r#""verdict":"{old}""#), &format!(r#""verdict":"{new}""#)));
        folder.theta(&format!("validate {model} e.json --property f.mcf")).expect(10);
    }
    folder.theta("check arbiter.aag --property <true>grant0").expect(0);
    assert!(folder.theta("check arbiter.aag --property f.mcf --domain expl").expect(2).err.contains("mu-calculus"));
}

#[test]
fn the_meta_lock_has_no_deadlock_and_excludes() {
    let folder = with_examples(&["metalock.xta", "deadlock.mcf"]);
    let result = folder.theta("check metalock.xta --property deadlock.mcf --json --evidence e.json").expect(10).json();
    folder.theta("validate metalock.xta e.json --property deadlock.mcf").expect(0);
    // The evidence must visit every state, and the engine for zones counts as many.
    let states = &folder.theta("check metalock.xta --json").expect(0).json()["stats"]["discrete_states"];
    assert_eq!((&result["stats"]["states"], &query(&folder, "node_count(states(evidence))")), (states, states));
    folder.write("f.mcf", "[true*]{(sum (t : id_t) Thread(t).Meta) <= 1 && (sum (t : id_t) Thread(t).Monitor) <= 1}");
    folder.theta("check metalock.xta --property f.mcf").expect(0);
}

/// Section 3.2: a straight line in the scope of the outer fixpoint, then a cycle with small branches in the inner one.
#[test]
fn starvation_is_a_stem_and_a_cycle() {
    let folder = with_examples(&["metalock.xta", "livemon.mcf"]);
    folder.theta("check metalock.xta --property livemon.mcf --evidence e.json").expect(10);
    folder.theta("validate metalock.xta e.json --property livemon.mcf").expect(0);
    let graph = query(&folder, "evidence");
    let (nodes, edges) = (graph["nodes"].as_array().unwrap(), graph["edges"].as_array().unwrap());
    let leaving = |node: usize| edges.iter().filter(move |edge| edge["from"] == node);
    let end = |edge: &Value| edge["to"].as_u64().unwrap() as usize;
    let (mut line, mut taken, mut node) = (Vec::new(), Vec::new(), 0);
    while !line.contains(&node) {
        let onward: Vec<_> = leaving(node).filter(|edge| leaving(end(edge)).count() > 0).collect();
        assert_eq!(onward.len(), 1, "node {node} has one branch that is more than a leaf");
        line.push(node);
        taken.push(onward[0]["labels"]["action"].as_str().unwrap_or(""));
        node = end(onward[0]);
    }
    let inner = line.iter().position(|&node| nodes[node]["formula"].as_str().unwrap().starts_with("νY")).unwrap();
    let cycle = line.iter().position(|&each| each == node).unwrap();
    assert!(nodes[0]["formula"].as_str().unwrap().starts_with("μX") && inner <= cycle);
    assert!(line[..inner].iter().all(|&node| leaving(node).count() == 1));
    assert_eq!(taken[inner - 1], "requesting_monitor(0)");
    assert!(line[cycle..].iter().all(|&node| !nodes[node]["formula"].as_str().unwrap().contains('X')));
    // Thread 0 keeps running, and others get the monitor.
    assert!(
        taken[cycle..].contains(&"wakeup(0)") && taken[cycle..].iter().any(|action| action.starts_with("got_monitor"))
    );
    assert!(!taken[inner..].contains(&"got_monitor(0)"));
}

#[test]
fn every_kind_of_evidence_can_be_queried() {
    let folder = Folder::new();
    folder.theta("check arbiter.aag --engine bmc --property b1 --evidence e.json").expect(10);
    assert_eq!(
        query(&folder, "project(select(evidence, values.grant1), [step])"),
        json!({ "nodes": [{ "step": 1 }], "edges": [] })
    );
    assert!(folder.theta("query e.json trace").expect(0).out.contains("edges: 1\nfrom  to  action\n0     1   step"));
    assert!(folder.theta("query e.json trace --to dot").expect(0).out.contains("n0 -> n1"));
    assert!(folder.theta("query e.json trace --focus 9").expect(2).err.contains("no node 9"));
    assert!(folder.theta("query e.json trace --property b0").expect(2).err.contains("`b1`"));

    let run = folder.theta("check turnstile.cfa --domain pred-cart --record e.json --json").expect(10).json();
    let iterations = run["stats"]["iterations"].as_u64().unwrap();
    folder.write("v.query", "let refuted = node_count(select(evidence, has(lemma))) > 0;");
    for iteration in 1..=iterations {
        let refuted = folder.theta(&format!("query e.json refuted --views v.query --iteration {iteration}")).expect(0);
        assert_eq!(refuted.out.trim() == "true", iteration < iterations);
    }
}

#[test]
fn check_and_explore_make_the_same_page() {
    let folder = Folder::new();
    folder.theta("check turnstile.cfa --domain expl --evidence e.json --record r.json --html a.html").expect(10);
    folder.theta("explore e.json --film r.json -o b.html").expect(0);
    assert_eq!(folder.read("a.html"), folder.read("b.html"));
    folder.theta("explore e.json -o e.json").expect(2);
    folder.write("bad.json", folder.read("e.json").replace(r#""to":1"#, r#""to":1000"#));
    for bad in ["bad.json", "turnstile.cfa", "e.json --film e.json"] {
        folder.theta(&format!("explore {bad} -o c.html")).expect(2);
        assert!(!folder.path("c.html").exists());
    }
}
