//! Models that can be read in two ways, of which only that of their own tool is right.

use theta_core::evidence::{Semantics, Verdict};
use theta_core::{Config, Run};

use crate::Folder;

/// Checks a model and validates the answer. The result is the exit status and all that `check` printed.
fn check(name: &str, model: &str, property: &str) -> (i32, String) {
    let folder = Folder::new();
    folder.write(name, model);
    let asked = if property.is_empty() { Vec::new() } else { vec!["--property", property] };
    let mut command = folder.command(&format!("check {name} --timeout 100 --evidence e.json"));
    let output = crate::Output::from(command.args(asked).output().unwrap());
    if [0, 10].contains(&output.status) {
        folder.theta(&format!("validate {name} e.json")).expect(0);
    }
    (output.status, output.out + &output.err)
}

#[track_caller]
fn answers(status: i32, name: &str, model: &str, property: &str) {
    let (found, text) = check(name, model, property);
    assert_eq!(found, status, "{model}\n{text}");
}

#[track_caller]
fn refuses(cause: &str, name: &str, model: &str, property: &str) {
    let (status, text) = check(name, model, property);
    assert!(status == 2 && text.contains(cause), "{model}\n{text}");
}

fn cfa(variables: &str, path: &str) -> String {
    format!("main process p {{ {variables} init loc a error loc e a -> e {{ {path} }} }}")
}

/// Z3 finds each path of the first list satisfiable, and none of the second.
#[test]
fn what_smt_lib_leaves_open_is_any_value_in_a_cfa() {
    let variables = "var x : int var r : rat var f : fp[8,24] var b : bv[8]";
    let open = [
        "assume x >= 0 assume 10 / x > 10",
        "assume 1 mod 0 = 7",
        "assume x = 0 assume 1 rem x = 7",
        "assume r = 0%1 assume 1%1 / r = 7%1",
        "assume f > 8'd140.23'd0 b := fptobv[8'u] f assume b /= 8'd0",
        "f := 8'd0.23'd0 fpmin -8'd0.23'd0 assume 8'd127.23'd0 / f < 8'd0.23'd0",
    ];
    let defined = [
        "assume x > 0 assume 10 / x > 10",
        "assume (if x = 0 then 1 else 10 mod x) > 10",
        "assume f = 8'd100.23'd0 b := fptobv[8'u] f assume b /= 8'd0",
    ];
    open.into_iter().for_each(|path| answers(10, "m.cfa", &cfa(variables, path), ""));
    defined.into_iter().for_each(|path| answers(0, "m.cfa", &cfa(variables, path), ""));
}

#[test]
fn a_division_by_zero_is_any_value_in_a_system_and_in_xsts() {
    for (divisor, status) in [(0, 10), (20, 0)] {
        let system = format!(
            "specification s {{ property p : {{ var x : int var y : int initial x = {divisor} and y = 0
             transition x' = x and y' = 10 / x }} models G(y = 0) }}"
        );
        answers(status, "m.system", &system, "");
        answers(status, "m.system", &system, "G(1 / x = 0)");
        let xsts = |first: &str, step: &str| {
            format!(
                "var d : integer = {divisor} var y : integer = {first} trans {{ {step} }} init {{}} env {{}} prop {{ y == 0 }}"
            )
        };
        answers(status, "m.xsts", &xsts("0", "y := 10 / d;"), "");
        answers(status, "m.xsts", &xsts("0", "if (10 / d > 0) { y := 1; }"), "");
        answers(status, "m.xsts", &xsts(&format!("10 / {divisor}"), ""), "");
        answers(status, "m.xsts", &xsts("0", ""), "10 / d == 0");
    }
}

/// Each quantifier is followed by its expansion.
#[test]
fn each_instance_of_a_quantifier_divides_by_zero_on_its_own() {
    let paths = [
        ("forall (b : bool) ((if b then 1 else 2) / x = (if b then 1 else 2))", "1 / x = 1 and 2 / x = 2", 10),
        (
            "forall (b : bool) (forall (c : bool) ((if b and c then 1 else 2) / x = (if b and c then 1 else 2)))",
            "2 / x = 2 and 2 / x = 2 and 2 / x = 2 and 1 / x = 1",
            10,
        ),
        ("forall (b : bool) (10 / (if b then x else 1) = 7)", "10 / 1 = 7 and 10 / x = 7", 0),
    ];
    for (quantified, expanded, status) in paths {
        for condition in [quantified, expanded] {
            answers(status, "m.cfa", &cfa("var x : int", &format!("assume x = 0 assume {condition}")), "");
        }
    }
    let steps = [
        ("exists (b : bool) (10 / (if b then x else 1 - x) = 77)", "10 / x = 77 or 10 / (1 - x) = 77", 10),
        ("exists (b : bool) ((10 / (if b then x else 1 - x))' = 77)", "10 / x' = 77 or 10 / (1 - x') = 77", 10),
        ("exists (b : bool) (10 / (if b then x + 1 else 2 - x) = 77)", "10 / (x + 1) = 77 or 10 / (2 - x) = 77", 0),
    ];
    for (quantified, expanded, status) in steps {
        for condition in [quantified, expanded] {
            let system = format!(
                "specification s {{ property p : {{ var x : int var n : int initial x = 0 and n = 0
                 transition x' = 1 - x and (n' = n or n' = n + 1 and n = x and ({condition})) }} models G(n < 2) }}"
            );
            answers(status, "m.system", &system, "");
        }
    }
}

#[test]
fn a_proposition_that_divides_by_zero_leaves_the_answer_unknown() {
    let system = "specification s { property p : { var x : int initial x = 1 transition x' = 1 - x } models G(x < 2) }";
    let always = |proposition: &str| format!("nu X. {{{proposition}}} && [true]X");
    let (status, text) = check("m.system", system, &always("10 / x /= 7"));
    assert!(status == 20 && text.contains("`10 / x /= 7` divides by zero"), "{text}");
    for guarded in ["x = 0 or 10 / x = 10", "10 / x = 10 or x < 1", "10 / (x + 1) >= 5"] {
        answers(0, "m.system", system, &always(guarded));
    }
    answers(10, "m.system", system, &always("10 / x = 10 and x > 0"));
}

#[test]
fn a_division_by_zero_is_any_value_in_the_property_of_a_net() {
    answers(10, "m.pnml", &place("0"), "10 / p = 0");
    answers(0, "m.pnml", &place("20"), "10 / p = 0");
    answers(0, "m.pnml", &place("0"), "p = 0 or 10 / p = 7");
}

#[test]
fn a_divisor_that_is_never_zero_leaves_a_model_finite() {
    let system = "specification s { property p : { var x : int var y : int initial x = 1 and y = 0
        transition x' = x mod 5 + 1 and y' = 10 / x } models G(y /= 7) }";
    answers(0, "m.system", system, "nu X. {y /= 7} && [true]X");
    let xsts = "var n : integer = 3 var i : integer = 0 trans { i := (i + 1) % n; } or { n := 2; } init {} env {}";
    let folder = Folder::new();
    folder.write("m.xsts", xsts);
    assert!(folder.command("check m.xsts").args(["--property", "AG EF i == 0"]).output().unwrap().status.success());
}

fn tchecker(attributes: &str) -> String {
    format!(
        "system:s\nevent:a\nint:1:-9:9:-3:i\nclock:1:x\nprocess:P\nlocation:P:l0{{initial:}}\nlocation:P:l1{{labels:bad}}\n\
         edge:P:l0:l1:a{{{attributes}}}\n"
    )
}

/// TChecker's grammar makes a conjunction of two `<` or `<=`, and has no other chain.
#[test]
fn tchecker_chains_comparisons() {
    for (guard, status) in [("-5 <= i <= -1", 10), ("-9 < i < -3", 0), ("1 <= x < 3 && i < 0", 10), ("3 < x <= 3", 0)] {
        answers(status, "m.tck", &tchecker(&format!("provided: {guard}")), "bad");
    }
    for guard in ["5 > i > 1", "0 < i == 1", "0 < i < 2 < 3"] {
        refuses("chains of comparisons", "m.tck", &tchecker(&format!("provided: {guard}")), "bad");
    }
}

/// TChecker stops with "out-of-bounds value".
#[test]
fn an_assignment_out_of_range_is_an_error_in_tchecker() {
    refuses("m.tck:8:", "m.tck", &tchecker("do: i = i + 13; i = i - 13"), "bad");
}

/// UPPAAL 3 passes the variable itself, and later versions refuse the model.
#[test]
fn a_variable_is_not_copied_into_a_parameter() {
    let model = |parameter: &str| {
        format!(
            "int[0,2] count; process P(int[0,2] {parameter}) {{ state a, b; init a; trans a -> b {{ assign n = n + 1; }}; }}
             P1 = P(count); P2 = P(count); system P1, P2;"
        )
    };
    refuses("`&n`", "m.xta", &model("n"), "A[] count <= 1");
    answers(10, "m.xta", &model("&n"), "A[] count <= 1");
}

/// In `parser.yy` of utap 0.91, `or`, `and` and `not` come before the assignments, and so bind most loosely.
#[test]
fn words_that_uppaal_3_groups_in_another_way_are_refused_in_its_models() {
    let model = |parameters: &str, label: &str| {
        format!("int n := 2; process P{parameters} {{ state a, b; init a; trans a -> b {{ {label}; }}; }} system P;")
    };
    let different = [
        "guard not n == 1",
        "guard not n && n",
        "guard not n ? 1 : 1",
        "guard 1 || n and 0",
        "guard 0 and n || 1",
        "guard 0 and n ? 1 : 1",
        "guard n ? 0 : 0 or 1",
        "assign n := n and 0",
    ];
    for label in different {
        refuses("add brackets", "m.xta", &model("", label), "E<> P.b");
        assert_ne!(check("m.xta", &model("()", label), "E<> P.b").0, 2, "{label}");
    }
    refuses("add brackets", "m.xta", &model("()", "guard not n == 1, n < 5"), "E<> P.b");
    refuses("add brackets", "m.xta", &model("", "guard n"), "E<> not n == 1");
    let alike = [
        "guard not (n == 1), n < 5",
        "guard (not n) == 0",
        "guard not 0 and n == 2",
        "guard not n or n && 1",
        "guard 0 and n or 0 || 1",
        "guard n ? 0 or 1 : 0",
        "assign n := not n, n := n + 1",
    ];
    alike.into_iter().for_each(|label| answers(0, "m.xta", &model("", label), "E<> P.b"));
}

/// mCRL2 has `{2,1} == {1,2}` and `{1,2,2} == {1,2}`.
#[test]
fn a_set_must_be_written_as_a_label_has_it() {
    let model = "des (0, 2, 2)\n(0, \"a({1, 2})\", 1)\n(0, \"b(pair(1, {1, 2}))\", 1)\n";
    for action in ["a({2,1})", "a({1,2,2})", "b(pair(1,{2,1}))"] {
        refuses("data is not supported", "m.aut", model, &format!("[{action}]false"));
    }
    answers(10, "m.aut", model, "[a({1,2})]false");
    answers(0, "m.aut", model, "[\"a({3})\"]false");
}

#[test]
fn an_action_whose_data_needs_evaluating_is_refused() {
    let model = "des (0, 3, 2)\n(0, \"a(2)\", 1)\n(0, \"send(true, d1)\", 1)\n(0, \"stop\", 1)\n";
    for action in ["a(1+1)", "a(N)", "a(02)", "a", "a(1, 2)", "send(!false, d1)", "stop(1)", "send(not(false), d1)"] {
        refuses("data is not supported", "m.aut", model, &format!("[{action}]false"));
    }
    for action in ["a(-1)", "send(false, d2)", "other(1+1)", "\"a(1+1)\""] {
        answers(0, "m.aut", model, &format!("[{action}]false"));
    }
}

/// NuSMV's NEWS for 2.5.0 has the change of precedence, and that for 2.5.1 the end of 0 and 1 as Booleans.
#[test]
fn a_bare_mod_is_refused_in_the_old_language_of_smv() {
    let model = |sum: &str, no: &str| {
        format!(
            "MODULE main FROZENVAR x : 3..3; VAR wraps : boolean;
             ASSIGN init(wraps) := {no}; next(wraps) := {sum} = 0; INVARSPEC !wraps"
        )
    };
    refuses("add brackets", "m.smv", &model("x + 1 mod 4", "0"), "");
    refuses("add brackets", "m.smv", &model("x mod 2 + 1", "0"), "");
    refuses("add brackets", "m.smv", &model("x + wraps mod 4", "FALSE"), "");
    answers(10, "m.smv", &model("(x + 1) mod 4", "0"), "");
    answers(0, "m.smv", &model("x + (1 mod 4)", "0"), "");
    answers(0, "m.smv", &model("x + 1 mod 4", "FALSE"), "");
}

#[test]
fn every_mixture_of_booleans_and_integers_shows_the_old_language_of_smv() {
    let model = |rest: &str| format!("MODULE main FROZENVAR x : 3..3; VAR w : boolean; n : 0..1; {rest}");
    let claim = "x + 1 mod 4 != 0";
    let old = [
        "ASSIGN init(w) := {0, 1};",
        "ASSIGN init(w) := 0..1;",
        "ASSIGN n := w;",
        "INIT w in {0}",
        "INIT w in 0..1",
        "ASSIGN next(w) := case n = 0 : 0; n = 1 : w; esac;",
        "DEFINE unused := w + 1;",
        "SPEC AG (w = 0 | w = 1)",
    ];
    for rest in old {
        refuses("add brackets", "m.smv", &model(&format!("INVARSPEC {claim} {rest}")), "1");
        refuses("add brackets", "m.smv", &model(rest), claim);
        refuses("add brackets", "m.smv", &model(rest), &format!("nu X. {{{claim}}} && [true]X"));
    }
    let new = [
        "ASSIGN init(w) := {FALSE, TRUE};",
        "ASSIGN n := toint(w);",
        "INIT bool(n) | count(w, !w) = 1",
        "ASSIGN next(w) := case n = 0 : {FALSE, TRUE}; n = 1 : w; esac;",
        "VAR v : {FALSE, TRUE};",
        "INVARSPEC 1 / n = 1 INVARSPEC undeclared",
    ];
    for rest in new {
        let folder = Folder::new();
        folder.write("m.smv", model(&format!("INVARSPEC {claim} {rest}")));
        folder.theta("check m.smv --property 1").expect(0);
    }
}

fn place(marking: &str) -> String {
    format!(
        "<pnml><net id='n'><place id='p'><initialMarking><text>{marking}</text></initialMarking></place></net></pnml>"
    )
}

/// In XML, comments and processing instructions are no part of an element's text, and CDATA is.
#[test]
fn markup_does_not_split_the_text_of_an_element() {
    let uppaal = |declarations: &str| {
        format!(
            "<nta><declaration>{declarations}</declaration><template><name>P</name><location id='a'/><init ref='a'/>
             </template><system>system P;</system></nta>"
        )
    };
    for ten in ["1<!-- c -->0", "<!-- c -->10", "1<?pi c?>0", "1<![CDATA[0]]>", "1<!-- c\n --><![CDATA[0]]>"] {
        answers(0, "m.pnml", &place(ten), "p = 10");
        answers(0, "m.xml", &uppaal(&format!("int n = {ten};")), "A[] n == 10");
        let chart = format!(
            "<scxml xmlns='http://www.w3.org/2005/07/scxml' version='1.0' datamodel='ecmascript'>
             <datamodel><data id='n'>{ten}</data></datamodel><state id='a'/></scxml>"
        );
        answers(0, "m.scxml", &chart, "n == 10");
    }
    answers(0, "m.xml", &uppaal("int n = 10 // <!-- c\n --> + 1\n;"), "A[] n == 10");
    refuses("m.xml:3:1:", "m.xml", &uppaal("int n; <!-- c\n -->\n?"), "A[] n == 10");
}

#[test]
fn a_marking_or_a_weight_in_an_attribute_is_refused() {
    let net = |place: &str, arc: &str| {
        format!(
            "<pnml><net id='n'><place id='p' {place}/><transition id='t'/><arc id='a' source='p' target='t' {arc}/></net></pnml>"
        )
    };
    refuses("`initialMarking`", "m.pnml", &net("initialMarking='1'", ""), "p = 0");
    refuses("`weight`", "m.pnml", &net("", "weight='2'"), "p = 0");
    answers(0, "m.pnml", &net("x='1'", "type='normal'"), "p = 0");
}

/// Evidence of release 1.0 is about a model in which `x / 0` is 0, and an assignment out of range blocks.
#[test]
fn the_first_semantics_is_kept_for_its_evidence() {
    let system = "specification s { property p : { var x : int initial x = 0 transition x' = 1 / x } models G(x = 0) }";
    let models = [
        ("cfa", cfa("var x : int", "assume x = 0 assume 1 / x = 1"), None),
        ("system", system.into(), None),
        ("tck", tchecker("do: i = i + 13"), Some(("property", "bad"))),
        ("pnml", place("0"), Some(("property", "10 / p = 0"))),
        ("smv", "MODULE main VAR w : boolean; INIT w = 0 INVARSPEC 3 + 1 mod 4 = 4".into(), None),
        (
            "xta",
            "process P { state a; init a; } int n := not 2 == 1; system P;".into(),
            Some(("property", "A[] not n + 1")),
        ),
    ];
    for (ending, text, property) in models {
        let (folder, name) = (Folder::new(), format!("m.{ending}"));
        folder.write(&name, &text);
        let mut run = Run::new(theta_cli::registry(), Config::from_iter(property));
        run.semantics = Semantics::FIRST;
        let front_end = run.registry.front_ends().find(|each| each.extensions().contains(&ending)).unwrap();
        let model = front_end.load(&[folder.path(&name)], &run).unwrap();
        assert_eq!(model.check(0, &run).unwrap().verdict, Verdict::Holds, "{text}");
    }
}
