//! What SMV text means, by the NuSMV 2.5 manual, and what is refused.

use crate::{example, load, try_load};

#[test]
fn operators_have_their_values() {
    let facts = [
        "7 / 2 = 3 & -7 / 2 = -3 & 7 / -2 = -3 & -7 mod 2 = -1 & 7 mod -2 = 1",
        "1 + 2 * 3 = 7 & 8 - 2 - 1 = 5 & abs(-3) = 3 & min(1, 2) = 1 & max(1, 2) = 2",
        "(FALSE -> FALSE -> FALSE) & (TRUE | FALSE & FALSE) & (FALSE <-> FALSE) & (TRUE xor FALSE) & (TRUE xnor TRUE)",
        "(TRUE ? 1 : FALSE ? 2 : 3) = 1 & count(TRUE, FALSE, TRUE) = 2 & toint(TRUE) = 1 & bool(2)",
        "2 in 1..3 & !(4 in 1..3) & {1, 2} in {2} union {0, 1} & !({1, 5} in 1..3)",
        "0ub4_1010 = 0uh_a & 0ud4_15 + 0ud4_1 = 0ud4_0 & -0sd4_8 < 0sd4_7 & 0ud4_8 > 0ud4_7",
        "0ub2_10 :: 0ub1_1 = 0ub3_101 & 0ub4_0110[2:1] = 0ub2_11 & (0ub2_10 | 0ub2_01) = !0ub2_00",
        "0ub4_1001 << 1 = 0ub4_0010 & 0sb4_1000 >> 0ub2_10 = 0sb4_1110 & 0ub4_1000 >> 2 = 0ub4_0010",
        "extend(0sb2_10, 2) = 0sb4_1110 & resize(0sb4_1001, 3) = 0sb3_101 & resize(0ub4_1001, 3) = 0ub3_001",
        "-0sd4_7 / 0sd4_2 = -0sd4_3 & -0sd4_7 mod 0sd4_2 = -0sd4_1 & toint(signed(0ub2_11)) = -1",
        "uwconst(5, 3) = 0ub3_101 & swconst(-1, 2) = 0sb2_11 & sizeof(0ub3_0) = 3 & bool(word1(TRUE))",
    ];
    for fact in facts {
        assert_eq!(
            load(&format!("MODULE main INVARSPEC {fact} INVARSPEC !({fact})"), "engine=bdd").verdicts(),
            [true, false],
            "{fact}"
        );
    }
}

#[test]
fn modules_are_flattened() {
    let text = "/-- A ring of cells,
        each of which copies the one before. --/
        MODULE memory VAR value : boolean; ASSIGN next(value) := source;
        MODULE cell(before, start, owner) ISA memory
          ASSIGN init(value) := start;
          DEFINE before.after := value; source := before.value;
          CTLSPEC AG (value -> AX after) & AG (owner.total = 1)
        MODULE main
          DEFINE N := 2; total := count(a.value, row[1].value, e-3.value); table := [[1, 2], [3, 4]];
          VAR a : cell(e-3, TRUE, self); row : array 1..N - 1 of cell(a, FALSE, self); e-3 : cell(row[1], FALSE, self);
            grid : array 0..1 of array 0..1 of 1..4; i : 0..1; at : {first, 2, last};
          FROZENVAR pick : boolean;
          ASSIGN grid := table; at := case a.value : first; e-3.value : last; TRUE : 2; esac;
          LTLSPEC NAME round := G (at = first -> X (at = 2 & X at = last))
          INVARSPEC grid[i][1 - i] = i + 2
          INVARSPEC next(pick) = pick
          CTLSPEC ABF 1..2 at = last & !EBF 0..1 at = last & EBG 1..2 !a.value & A [at != last BU 1..2 at = last]
          LTLSPEC G F [0, 2] a.value & G (at = last -> O [2, 2] a.value)
          LTLSPEC G F [0, 1] a.value";
    let loaded = load(text, "");
    assert_eq!(loaded.verdicts(), [true, true, true, true, true, true, false]);
    assert_eq!(loaded.model.properties()[1].name, "round");
    for (property, holds) in
        [("7", false), ("round", true), ("AG EF a.value", true), ("F G a.value", false), ("i < 1", false)]
    {
        assert_eq!(load(text, &format!("property={property}")).verdicts(), [holds], "{property}");
    }
}

#[test]
fn older_models_spell_booleans_as_numbers() {
    let text = "MODULE bit(carry) VAR value : boolean;
          ASSIGN init(value) := 0; next(value) := (value + carry) mod 2; DEFINE out := value & carry;
        MODULE main VAR low : bit(1); high : bit(low.out); flag : {0, 1};
          ASSIGN flag := case high.out : 1; 1 : 0; esac;
          SPEC AG AF flag  SPEC AX AX (high.value = 1 & !low.value)  SPEC AG !flag";
    assert_eq!(load(text, "").verdicts(), [true, true, false]);
}

#[test]
fn names_mean_what_the_model_declares() {
    let text = "MODULE max(a, b) DEFINE out := a > b ? a : +b;
        MODULE clock VAR phase : {idle, running};
        MODULE main VAR m : max(1, 2); c : clock; w : Word[4]; copy : word[sizeof(w)]; bit.1 : boolean;
        ASSIGN w := 0ud4_3; bit.1 := c.phase = running;
        INVARSPEC c.phase != running  INVARSPEC !bit.1  INVARSPEC w = 0ud4_3 & m.out = 2";
    assert_eq!(load(text, "").verdicts(), [false, false, true]);
}

#[test]
fn the_examples_say_what_their_comments_do() {
    assert_eq!(load(&example("turns.smv"), "").verdicts(), [true, true, false]);
}

#[test]
fn bad_models_are_refused_at_the_place() {
    let cases = [
        ("VAR y : integer;", "integer", "infinite type"),
        ("ASSIGN next(x) := x + 1;", "x)", "outside its type"),
        ("ASSIGN next(x) := case b : 0; esac;", "case", "can all be false"),
        ("INVAR 4 / x = 1", "4 /", "divide by zero"),
        ("VAR a : array 0..1 of boolean; INVAR a[x]", "a[x]", "out of bounds"),
        ("INVAR x-1 = 0", "x-1", "needs spaces"),
        ("INIT next(b)", "next", "not allowed"),
        ("IVAR i : boolean; CTLSPEC AG i", "i\n", "not allowed"),
        ("ASSIGN next(b) := !next(b);", "b)", "in terms of itself"),
        ("DEFINE p := q; q := p; INVAR p", "p; INVAR", "in terms of itself"),
        ("ASSIGN init(b) := TRUE; b := FALSE;", "b := F", "assigned twice"),
        ("VAR b : boolean;", "b :", "declared twice"),
        ("VAR m : main;", "main;", "contains itself"),
        ("VAR w : word[2]; INVAR w = x", "w = x", "do not go together"),
        ("INVAR b b", "b\n", "expected a section"),
        ("VAR s : {a, x}; INVAR s != x", "x\n", "ambiguous"),
        ("VAR s : {on, off}; INVAR s != b", "s !=", "do not go together"),
        ("VAR a : array 0..1 of boolean; ASSIGN a := [b, b, b];", "[b", "size"),
        ("MIRROR b", "MIRROR", "not supported"),
    ];
    for (line, place, cause) in cases {
        let line = format!("{line}\n");
        let text = format!("MODULE main VAR x : 0..3; b : boolean;\n{line}INVARSPEC TRUE");
        let Err(theta_core::Error::Input(error)) = try_load("smv", &text, "") else { panic!("{line} is accepted") };
        let position = error.position().unwrap();
        assert!(error.message().contains(cause), "{line}: {error}");
        assert_eq!((position.line, position.column as usize), (2, 1 + line.find(place).unwrap()), "{error}");
    }
    let guarded = "MODULE main VAR x : 0..3; ASSIGN next(x) := x < 3 ? x + 1 : 0; INVARSPEC x = 0 | 4 / x > 0 COMPUTE MIN [x = 0, x = 1]";
    let loaded = load(guarded, "");
    assert!(loaded.answer(0).certified);
    assert!(loaded.model.check(1, &loaded.run).unwrap_err().to_string().contains("COMPUTE is not supported"));
}
