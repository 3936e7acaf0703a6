//! Each kind of run-time error in C, and what the world outside a program may do.

use crate::Folder;

const PRELUDE: &str = "#include <stdlib.h>\n#include <string.h>\n#include <stdio.h>\n#include <stdint.h>\n\
                       #include <assert.h>\nint __VERIFIER_nondet_int(void);\n#define any __VERIFIER_nondet_int\n";

pub fn with_program(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("p.c", format!("{PRELUDE}{text}\n"));
    folder
}

fn check_cases(cases: &str, data_model: &str) {
    for case in cases.split("\n== ").skip(1) {
        let (title, text) = case.split_once('\n').unwrap();
        let (kind, folder) = (title.split(' ').next().unwrap(), with_program(text));
        let output = folder.theta(&format!("check p.c --data-model {data_model} --evidence e.json --timeout 100"));
        let line = folder.read("p.c").lines().position(|line| line.contains("// here")).map(|index| index + 1);
        let names_it =
            |said: &str| said.contains(&format!("p.c:{}: ", line.unwrap())) && said.ends_with(&format!("[{kind}]"));
        let is_right =
            if kind == "safe" { output.status == 0 } else { output.status == 10 && output.out.lines().any(names_it) };
        assert!(is_right, "{title}\n{}{}", output.out, output.err);
        folder.theta("validate p.c e.json").expect(0);
    }
}

#[test]
fn each_error_is_named_with_its_line_in_lp64() {
    check_cases(include_str!("c_errors.txt"), "lp64");
}

#[test]
fn each_error_is_named_with_its_line_in_ilp32() {
    check_cases(include_str!("c_errors.txt"), "ilp32");
}

#[test]
fn the_library_stores_and_gives_what_it_promises() {
    ["lp64", "ilp32"].into_iter().for_each(|model| check_cases(include_str!("c_library.txt"), model));
}

#[test]
fn checks_narrow_the_list_and_do_not_go_with_sv_comps_properties() {
    let folder = with_program("int main(void) { return 1 / any(); }");
    for (options, status) in [
        ("--checks division,null", 10),
        ("--checks null", 0),
        ("--checks none", 0),
        ("--checks no-division", 0),
        ("--checks no-null", 10),
        ("--checks division,no-division", 2),
        ("--checks divison", 2),
        ("--property unreach-call", 0),
        ("--property unreach-call --checks division", 2),
    ] {
        folder.theta(&format!("check p.c {options}")).expect(status);
    }
}

#[test]
fn sv_comps_rules_hold_only_for_its_properties() {
    let folder = with_program("void __VERIFIER_error(void); int main(void) { if (!malloc(1)) __VERIFIER_error(); }");
    folder.theta("check p.c --checks none").expect(10);
    folder.theta("check p.c --property unreach-call").expect(0);
    let folder = with_program("void __VERIFIER_error(void); int main(void) { __VERIFIER_error(); }");
    folder.theta("check p.c --property unreach-call").expect(10);
}

#[test]
fn operands_go_from_left_to_right_only_under_sv_comps_rules() {
    let folder = with_program(
        "void reach_error(void); int n; int next(void) { return ++n; }
         int main(void) { if (next() + 10 * next() != 21) reach_error(); }",
    );
    folder.theta("check p.c").expect(10);
    folder.theta("check p.c --property unreach-call").expect(0);
}

#[test]
fn assumptions_must_leave_a_run() {
    for (body, status) in [
        ("int x = any(); __VERIFIER_assume(x > 0); __VERIFIER_assume(x < 0); assert(0);", 20),
        ("for (int i = 0; i < 3; i++); __VERIFIER_assume(0);", 20),
        ("int x = any(); for (;;) { __VERIFIER_assume(x > 0); __VERIFIER_assume(x < 0); }", 20),
        ("int x = any(); __VERIFIER_assume(x > 0); assert(x);", 0),
        ("for (;;) { int x = any(); __VERIFIER_assume(x > 0); assert(x); }", 0),
        ("__VERIFIER_assume(any()); abort();", 0),
    ] {
        let folder = with_program(&format!("void __VERIFIER_assume(int); int main(void) {{ {body} }}"));
        assert_eq!(folder.theta("check p.c").expect(status).out.contains("vacuous"), status == 20, "{body}");
        folder.theta("check p.c --property unreach-call").expect(0);
    }
}

#[test]
fn a_witness_targets_the_start_of_the_statement_and_does_not_compare_with_nan() {
    for (statement, property) in [
        ("y = 2 ^\n (x + 1);", "no-overflow"),
        ("x != 5 ? (void)0 : reach_error();", "unreach-call"),
        ("d == d || (reach_error(), 0);", "unreach-call"),
    ] {
        let folder = Folder::new();
        let start = "int __VERIFIER_nondet_int(void); double __VERIFIER_nondet_double(void); void reach_error(void);\n\
                     int main(void) { int x = __VERIFIER_nondet_int(), y; double d = __VERIFIER_nondet_double();";
        folder.write("p.c", format!("{start}\ny = 1; {statement} }}"));
        folder.theta(&format!("check p.c --property {property} --witness w.yml")).expect(10);
        let witness = folder.read("w.yml");
        assert!(witness.split_whitespace().collect::<String>().ends_with("line:3column:8"), "{witness}");
        assert!(!witness.contains("0.0 / 0.0"), "{witness}");
    }
}

#[test]
fn a_task_may_name_its_program_by_a_pattern_and_a_macro_must_have_an_effect() {
    let folder = Folder::new();
    folder.write("only.i", "int main(void) { return 0; }");
    folder.write("task.yml", "format_version: '2.0'\ninput_files: 'on*.i'\n");
    folder.theta("check task.yml").expect(0);
    assert!(folder.theta("check only.i -DNDEBUG").expect(2).err.contains("no effect"));
}

#[test]
fn library_functions_whose_use_of_memory_is_not_known_are_refused_by_name() {
    for (header, call, cause) in [
        ("unistd", "char *all[] = {0}; getopt(0, all, \"a\")", "`getopt` is not supported"),
        ("sys/uio", "struct iovec part = {0}; readv(0, &part, 1)", "`readv` is not supported"),
        ("wchar", "wchar_t text[1] = {1}; wcslen(text)", "`wcslen` is not supported"),
        ("stdio", "char room[4]; setvbuf(stdout, room, _IOFBF, 4)", "`setvbuf` is not supported"),
        ("wchar", "wprintf(L\"a\")", "`wprintf` is not supported"),
        ("stdio", "char *format = \"%s\", room[2]; scanf(format, room)", "`scanf` is only supported"),
        ("stdio", "char *word; scanf(\"%ms\", &word)", "`scanf` is only supported"),
        ("stdlib", "char *room = 0; realpath(\".\", room)", "`--checks no-leak`"),
    ] {
        let output = with_program(&format!("#include <{header}.h>\nint main(void) {{ {call}; }}")).theta("check p.c");
        assert!(output.status == 2 && output.err.contains(cause), "{call}\n{}{}", output.out, output.err);
    }
}

/// gcc's binary frees each block, and so gets to the assertion with any data model.
#[test]
fn addresses_that_run_out_give_no_proof() {
    let program = |turns: u32, end: &str| {
        let text = format!(
            "void keep(char *); int main(void) {{ for (int i = 0; i < {turns}; i++) {{
               char *p = malloc(1 << 28); if (!p) return 0; keep(p); free(p); {end} }} assert({turns} < 12); }}"
        );
        with_program(&text)
    };
    let check = "check p.c --data-model ilp32 --engine bmc --timeout 100";
    assert!(program(12, "").theta(check).expect(20).out.contains("2 GiB"));
    program(12, "").theta("check p.c --engine bmc --timeout 100").expect(10);
    let other = "if (i == 20) return 0; free(malloc(any())); free(malloc(any())); assert(i < 3);";
    program(11, other).theta(check).expect(10);
}

/// LeakSanitizer reports the directory in either order.
#[test]
fn each_file_knows_the_handles_of_the_library() {
    let folder = with_program("#include <dirent.h>\nint scan(void); int main(void) { return scan(); }");
    let scan = "int scan(void) { FILE *f = fopen(\"a\", \"r\"); if (f) fclose(f); return !opendir(\".\"); }";
    folder.write("q.c", format!("#include <stdio.h>\n#include <dirent.h>\n{scan}"));
    for files in ["p.c q.c", "q.c p.c"] {
        assert!(folder.theta(&format!("check {files} --timeout 100")).expect(10).out.contains("[leak]"));
    }
}

#[test]
fn the_address_of_a_socket_is_as_long_as_it_is_said_to_be() {
    let text = "#include <assert.h>\n#include <sys/socket.h>\n#include <sys/un.h>
        int main(void) { union { struct sockaddr any; struct sockaddr_un local; } name = { .local = {0} };
          socklen_t size = sizeof name; if (!getsockname(0, &name.any, &size)) assert(!name.local.sun_path[18]); }";
    let folder = Folder::new();
    folder.write("p.c", text);
    for options in ["", "-D_GNU_SOURCE"] {
        assert!(folder.theta(&format!("check p.c {options}")).expect(10).out.contains("[assertion]"));
    }
}
