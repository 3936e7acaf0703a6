//! Diagrams and charts as each tool stores and runs them.

use theta_core::evidence::Verdict;

use super::{assert_after_a_cycle, check, execute, load, loaded};

/// PLCopen XML for a program with the `BOOL`s `a` and `b`, of which `a` starts true, and the `INT`s `m` and `n`.
fn plcopen(language: &str, elements: &[String]) -> String {
    let variable = |name: &str, type_name: &str, value: &str| {
        format!(
            r#"<variable name="{name}"><type><{type_name}/></type><initialValue><simpleValue value="{value}"/></initialValue></variable>"#
        )
    };
    let variables = [
        variable("a", "BOOL", "TRUE"),
        variable("b", "BOOL", "FALSE"),
        variable("m", "INT", "1"),
        variable("n", "INT", "5"),
    ];
    format!(
        r#"<project xmlns="http://www.plcopen.org/xml/tc6_0201"><types><pous><pou name="P" pouType="program">
<interface><localVars>{}</localVars></interface>
<body><{language}>
{}
</{language}></body></pou></pous></types></project>"#,
        variables.concat(),
        elements.join("\n")
    )
}

fn from(source: u32, pin: &str) -> String {
    format!(r#"<connectionPointIn><connection refLocalId="{source}" formalParameter="{pin}"/></connectionPointIn>"#)
}

fn read(id: u32, expression: &str) -> String {
    format!(r#"<inVariable localId="{id}"><expression>{expression}</expression></inVariable>"#)
}

fn write(id: u32, rank: u32, source: u32, variable: &str) -> String {
    format!(
        r#"<outVariable localId="{id}" executionOrderId="{rank}">{}<expression>{variable}</expression></outVariable>"#,
        from(source, "OUT")
    )
}

fn function(id: u32, rank: u32, name: &str, inputs: &[(&str, u32)]) -> String {
    let pins: String = inputs
        .iter()
        .map(|(pin, source)| format!(r#"<variable formalParameter="{pin}">{}</variable>"#, from(*source, "OUT")))
        .collect();
    let output = r#"<outputVariables><variable formalParameter="OUT"/></outputVariables>"#;
    format!(
        r#"<block localId="{id}" executionOrderId="{rank}" typeName="{name}"><inputVariables>{pins}</inputVariables>{output}</block>"#
    )
}

#[test]
fn blocks_run_in_their_order_and_only_when_enabled() {
    let operands = [read(1, "m"), read(2, "n"), read(3, "b")];
    for (elements, condition) in [
        (vec![write(4, 1, 1, "n"), write(5, 2, 2, "m")], "m = 1 AND n = 1"),
        (vec![write(4, 2, 1, "n"), write(5, 1, 2, "m")], "m = 5 AND n = 5"),
        (vec![function(4, 0, "ADD", &[("EN", 3), ("IN1", 1), ("IN2", 1)]), write(5, 0, 4, "n")], "n = 5"),
        // The first block reads the second's output before that has run.
        (
            vec![
                function(4, 1, "ADD", &[("IN1", 1), ("IN2", 5)]),
                function(5, 2, "MOVE", &[("IN", 2)]),
                write(6, 3, 4, "n"),
            ],
            "n = 1",
        ),
    ] {
        assert_after_a_cycle(&plcopen("FBD", &[&operands[..], &elements].concat()), condition);
    }
}

#[test]
fn a_contact_before_two_coils_is_checked_as_read_once_and_twice() {
    let element = |tag: &str, id: u32, source: u32, negated: bool, variable: &str| {
        format!(
            r#"<{tag} localId="{id}" negated="{negated}">{}<variable>{variable}</variable></{tag}>"#,
            from(source, "")
        )
    };
    let rail = r#"<leftPowerRail localId="1"/>"#.into();
    let rung = [
        rail,
        element("contact", 2, 1, false, "a"),
        element("coil", 3, 2, true, "a"),
        element("coil", 4, 2, false, "b"),
    ];
    let verdict =
        |property, dialect| check(&plcopen("LD", &rung), &[("property", property), ("dialect", dialect)]).verdict;
    assert_eq!(verdict("a <> b", "codesys"), Verdict::Holds);
    assert_eq!([verdict("a <> b", "iec"), verdict("a = b", "iec")], [Verdict::Fails; 2]);
}

#[test]
fn a_message_points_past_escapes_into_the_file() {
    let text = plcopen("FBD", &[read(1, "m &lt; <![CDATA[n AND m <]]> &#49; ?"), write(2, 0, 1, "a")]);
    let column = text.lines().nth(3).unwrap().find('?').unwrap() + 1;
    let error = load(&text, &[]).err().unwrap().to_string();
    assert!(error.contains(&format!("a.st:4:{column}:")), "{error}");
    let error = load(&plcopen("FBD", &[r#"<actionBlock localId="1"/>"#.into()]), &[]).err().unwrap().to_string();
    assert!(error.contains("`actionBlock` is not supported"), "{error}");
}

#[test]
fn twincats_networks_have_contacts_boxes_and_coils() {
    let operand =
        |text: &str, flags: u32| format!(r#"<v n="Operand">"{text}"</v><o n="Flags"><v n="Flags">{flags}</v></o>"#);
    let leaf = |text, flags| format!(r#"<o t="BoxTreeOperand"><o n="Operand">{}</o></o>"#, operand(text, flags));
    let outputs = |items: &str| format!(r#"<o n="OutputItems"><l2 n="OutputItems">{items}</l2></o>"#);
    let unit = |tree: String| {
        format!(
            r#"<TcPlcObject><POU Name="P"><Declaration>PROGRAM P VAR a : BOOL := TRUE; b : BOOL; n : INT; END_VAR</Declaration>
            <Implementation><NWL><l2 n="NetworkList"><o><l2 n="NetworkItems">{tree}</l2></o></l2></NWL></Implementation></POU></TcPlcObject>"#
        )
    };
    let series = format!(r#"<v n="BoxType">"AND"</v><l2 n="InputItems">{}{}</l2>"#, leaf("a", 16), leaf("b", 1));
    let coils = outputs(&format!("<o>{}</o><o>{}</o>", operand("b", 2), operand("a", 3)));
    assert_after_a_cycle(
        &unit(format!(r#"<o t="BoxTreeAssign">{coils}<o n="RValue" t="BoxTreeBox">{series}</o></o>"#)),
        "b AND NOT a",
    );
    // A comment is no part of the text around it.
    let (value, target) = (leaf("1<!-- c -->0", 0), outputs(&format!("<o>{}</o>", operand("<!-- c -->n", 0))));
    let inputs = format!(r#"<l2 n="InputItems">{value}</l2>"#);
    assert_after_a_cycle(
        &unit(format!(r#"<o t="BoxTreeBox"><v n="BoxType">"MO<!-- c -->VE"</v>{inputs}{target}</o>"#)),
        "n = 10",
    );
    for (enable, condition) in [("a", "n = 7"), ("b", "n = 0")] {
        let inputs = format!(
            r#"<l2 n="InputItems">{}{}</l2><v n="EN">true</v><v n="ENO">true</v>"#,
            leaf(enable, 0),
            leaf("7", 0)
        );
        let targets = outputs(&format!("<n/><o>{}</o>", operand("n", 0)));
        assert_after_a_cycle(
            &unit(format!(r#"<o t="BoxTreeBox"><v n="BoxType">"MOVE"</v>{inputs}{targets}</o>"#)),
            condition,
        );
    }
    assert!(
        load(&unit(r#"<o t="BoxTreeMux"/>"#.into()), &[])
            .is_err_and(|error| error.to_string().contains("not supported"))
    );
}

/// The value of `q` in eight cycles of a second. The step with the association is active in cycles 2 to 4, and the
/// action is reset in cycle 7.
fn action_over_time(association: &str) -> String {
    let text = format!(
        "PROGRAM P VAR q : BOOL; END_VAR
         INITIAL_STEP A: END_STEP STEP B: q({association}); END_STEP STEP C: END_STEP STEP D: q(R); END_STEP
         TRANSITION FROM A TO B := A.T >= T#1s; END_TRANSITION TRANSITION FROM B TO C := B.T >= T#3s; END_TRANSITION
         TRANSITION FROM C TO D := C.T >= T#2s; END_TRANSITION END_PROGRAM"
    );
    let model = loaded(&text, &[("property", "TRUE"), ("dialect", "iec"), ("cycle-time", "T#1s")]);
    let automaton = &model.goals[0].joined.automaton;
    let output = *automaton.vars().iter().find(|var| var.name() == "q").unwrap();
    let (states, _) = execute(automaton, 8, |var| var.default_value());
    states.iter().map(|state| if state.get(&output).unwrap().is_true() { '#' } else { '_' }).collect()
}

#[test]
fn qualifiers_have_the_standards_timing() {
    for (association, expected) in [
        ("N", "_###____"),
        ("S", "_#####__"),
        ("P", "_#______"),
        ("P0", "____#___"),
        ("L, T#2s", "_##_____"),
        ("D, T#2s", "___#____"),
        ("DS, T#2s", "___###__"),
        ("DS, T#4s", "________"),
        ("SD, T#4s", "_____#__"),
        ("SL, T#4s", "_####___"),
    ] {
        assert_eq!(action_over_time(association), expected, "{association}");
    }
}

#[test]
fn codesys_runs_a_step_before_its_transition_and_an_action_a_final_time() {
    let text =
        "PROGRAM P VAR n, cycle : INT; END_VAR INITIAL_STEP A: Count(N); END_STEP STEP B: END_STEP STEP C: END_STEP
        TRANSITION FROM A TO B := TRUE; END_TRANSITION TRANSITION FROM A TO C := TRUE; END_TRANSITION
        ACTION Count: n := n + 1; END_ACTION END_PROGRAM";
    let verdict = |property, dialect| check(text, &[("property", property), ("dialect", dialect)]).verdict;
    assert_eq!(verdict("NOT C.X AND (A.X AND n = 1 OR B.X AND n = 2)", "codesys"), Verdict::Holds);
    assert_eq!([verdict("B.X AND n = 0", "iec"), verdict("NOT C.X", "iec")], [Verdict::Holds, Verdict::Fails]);
}

#[test]
fn a_block_that_feeds_nothing_can_run_before_the_networks_below_it() {
    let trigger = format!(
        r#"<block localId="2" typeName="R_TRIG" instanceName="t"><position x="0" y="0"/>
        <inputVariables><variable formalParameter="CLK">{}</variable></inputVariables></block>"#,
        from(1, "")
    );
    let below = write(4, 0, 3, "b").replace("<expression>", r#"<position x="0" y="90"/><expression>"#);
    let instance = r#"<localVars><variable name="t"><type><derived name="R_TRIG"/></type></variable>"#;
    let text = plcopen("FBD", &[read(1, "a"), trigger, read(3, "t.Q"), below]).replace("<localVars>", instance);
    // The standard's order gives the first, and Beremiz's the second.
    for property in ["NOT (b AND t.Q)", "NOT (b AND NOT t.Q)"] {
        assert_eq!(check(&text, &[("property", property)]).verdict, Verdict::Fails, "{property}");
    }
}
