//! C programs that depend on something that the automaton does not follow. They get no proof, and no false alarm.

use crate::Folder;
use crate::c_errors::with_program;

const THREAD: &str = "#include <pthread.h>\nstatic void *idle(void *_) { return 0; }\n";

/// Programs with a part of the cause. Each can fail on Linux when gcc compiles it, from the line marked `// here`.
const CASES: &[(&str, &str)] = &[
    (
        "int main(void) { int room = 4; char *p = malloc(4), *q = p ? realloc(p, 8) : 0; if (!q) abort();
           if (q != p) p = q, room = 8; // here
           *p = 1; assert(room == 8); free(p); }",
        "address of a freed block",
    ),
    ("int main(void) { int a; assert((int)(intptr_t)&a >= 0); } // here", "where objects are placed"),
    ("static char a; int main(void) { char b; assert((uintptr_t)&b >> 30 == (uintptr_t)&a >> 30); } // here", "placed"),
    (
        "static char a; int main(void) { char b, *x = &a, *y = &b; assert(labs(y - x) / 1000 < 1000000); } // here",
        "placed",
    ),
    (
        "int main(void) { char *p[3]; int n = any(); if (n != 3) return 0;
           for (int i = 0; i < n; i++) if (!(p[i] = malloc(1))) abort();
           assert(p[0] < p[1] || p[1] < p[2]); // here
           for (int i = 0; i < n; i++) free(p[i]); }",
        "where objects are placed",
    ),
    ("int main(void) { _Bool b; char c = 2; memcpy(&b, &c, 1); assert(b + 0 < 2); } // here", "`_Bool`"),
    (
        "#include <unistd.h>
         int main(void) { _Bool b; int t[2] = {0}; return read(0, &b, 1) == 1 ? t[b] : 0; } // here",
        "`_Bool`",
    ),
    (
        "#include <unistd.h>
         struct state { int count; _Bool flag; }; void show(struct state *);
         int main(void) { struct state a = {0}, b; int t[2] = {0}; read(0, &a, sizeof a); b = a; return t[b.flag]; } // here",
        "`_Bool`",
    ),
    (
        "struct state { int count; _Bool flag; }; void show(struct state *);
         int main(void) { struct state s; memset(&s, 0xff, sizeof s); assert(s.flag + 0 < 2); show(&s); } // here",
        "`_Bool`",
    ),
    ("int main(void) { int a; return (long)&a * 1000000 == 1; } // here", "placed"),
    ("int main(void) { int a; assert(~(uintptr_t)&a >> 44 == 0xfffff); } // here", "placed"),
    ("int main(void) { int a; assert(__builtin_clzl((uintptr_t)&a) > 20); } // here", "placed"),
    (
        "struct node { struct node *next, *back; }; struct list { struct node *head; } *get(void);
         int main(void) { struct list *l = get(); struct node *last = 0; if (!l) return 0;
           do { struct node *n = calloc(1, sizeof *n); if (!n) abort(); // here
             l->head = n; if (last) last->back = n; n->next = last; last = n; } while (any()); }",
        "only outside memory",
    ),
];

fn expect_doubt(folder: &Folder, options: &str, cause: &str) {
    let text = folder.read("p.c");
    let line = text.lines().position(|line| line.contains("// here")).unwrap() + 1;
    let output = folder.theta(&format!("check {options} --timeout 100"));
    let names_it = output.out.contains(&format!("p.c:{line}: ")) && output.out.contains(cause);
    assert!(output.status == 20 && names_it, "{text}\n{}{}", output.out, output.err);
}

#[test]
fn a_doubt_is_named_with_its_line_and_no_engine_proves_it_away() {
    for &(text, cause) in CASES {
        let folder = with_program(text);
        expect_doubt(&folder, "p.c", cause);
        for engine in ["shape", "summary"] {
            folder.theta(&format!("check p.c --engine {engine} --timeout 2")).expect(20);
        }
    }
}

/// The first four have an error, and the others have none.
#[test]
fn an_answer_that_needs_a_value_which_the_library_computes_is_unknown() {
    for (header, body) in [
        (
            "time",
            "time_t t = 0; struct tm *p = gmtime(&t); int old = p->tm_sec; t++; gmtime(&t); assert(p->tm_sec == old);",
        ),
        ("arpa/inet", r#"struct in_addr a; inet_pton(AF_INET, "x", &a); return a.s_addr > 0;"#),
        ("stdlib", r#"char name[] = "/tmp/aXXXXXXbc"; if (mkstemps(name, 2) >= 0) assert(name[7] == 'X');"#),
        ("locale", "*localeconv()->decimal_point = ',';"),
        ("stdio", r#"char b[8]; snprintf(b, sizeof b, "%.1f", 1.5); assert(!strcmp(b, "1.5"));"#),
        ("stdio", r#"char b[32]; b[snprintf(b, sizeof b, "%.1f", 1.5)] = 0;"#),
        ("stdlib", r#"if (getenv("HOME") && getenv("PATH")) assert(getenv("HOME"));"#),
        ("stdlib", r#"if (!setenv("A", "b", 1)) assert(getenv("A"));"#),
        ("strings", r#"char from[] = "abcdefg", to[16] = {0}; strncpy(to, from, ffs(8) & 7); assert(to[1]);"#),
        ("stdio", r#"assert(printf("ab") != 3);"#),
        ("stdio", "if (ungetc('a', stdin) != EOF) assert(getchar() == 'a');"),
        ("stdlib", "assert(lldiv(7, 2).rem == 1);"),
        ("stdio", "if (getchar() == EOF) assert(feof(stdin) || ferror(stdin));"),
        ("stdlib", "unsigned a = 1, b = 1; assert(rand_r(&a) == rand_r(&b));"),
        ("strings", "assert(ffs(8) == 4);"),
        ("time", r#"char b[16]; struct tm t = {0}; strftime(b, sizeof b, "%H:%M", &t); puts(b);"#),
        ("time", "time_t t = 0; struct tm date; gmtime_r(&t, &date); assert(date.tm_year == 70);"),
        ("time", "time_t t = 0; assert(gmtime(&t)->tm_year == 70);"),
        ("time", "time_t t = 0; ctime(&t)[24] = 0;"),
        ("stdlib", "int *get(void), *p = get(), *q = p ? realloc(p, 8) : 0; if (q) any() && *q; free(q);"),
        ("unistd", "assert(getpid() == getpid());"),
    ] {
        let folder = with_program(&format!("#include <{header}.h>\nint main(void) {{ {body} }} // here"));
        expect_doubt(&folder, "p.c", "what the library computes");
    }
}

/// `fill` never gets the block that is tested.
#[test]
fn a_block_from_a_loop_is_not_blamed_for_its_neighbour() {
    let text = "void fill(int *); static int *make(void) { int *p = calloc(1, sizeof *p); if (!p) abort(); return p; }
        int main(void) { int *all[2]; int n = any(); if (n != 2) return 0; for (int i = 0; i < n; i++) all[i] = make();
          fill(all[0]); // here
          assert(!*all[1]); abort(); }";
    expect_doubt(&with_program(text), "p.c", "not told from others");
}

#[test]
fn a_stub_says_what_the_library_computes() {
    let folder = with_program("#include <strings.h>\nint main(void) { assert(ffs(8) == 4); }");
    folder.write("ffs.c", "int ffs(int x) { return x ? __builtin_ctz(x) + 1 : 0; }");
    folder.theta("check p.c --stub ffs.c --timeout 100").expect(0);
}

#[test]
fn a_doubt_hides_no_error_and_no_other_result() {
    let doubt = "int a; assert((int)(intptr_t)&a >= 0);\n";
    for start in ["", "pthread_t t; pthread_create(&t, 0, idle, 0);"] {
        let folder =
            with_program(&format!("{THREAD}int main(void) {{ {start} {doubt} return 1 / (any() != 12345); }}"));
        assert!(folder.theta("check p.c --evidence e.json --timeout 100").expect(10).out.contains("[division]"));
        folder.theta("validate p.c e.json").expect(0);
    }
    let folder = with_program(&format!("int main(void) {{ {doubt} assert(any() || 1); return 8 / (any() | 2) > 9; }}"));
    assert!(folder.theta("check p.c --property each --timeout 100").expect(20).out.contains("division: SAFE"));
}

#[test]
fn threads_have_doubts_too() {
    for (body, options, cause) in [
        ("assert((int)(intptr_t)&t >= 0);", "", "where objects are placed"),
        ("pthread_key_t k; for (int i = 0; i < 9; i++) pthread_key_create(&k, 0);", "", "8 keys"),
        (
            "for (int i = 0; i < 12; i++) free(malloc((1 << 28) + (any() & 1)));",
            "--data-model ilp32 --engine bmc --checks none",
            "2 GiB",
        ),
    ] {
        let main = format!("int main(void) {{ pthread_t t; pthread_create(&t, 0, idle, 0); {body} }} // here");
        expect_doubt(&with_program(&format!("{THREAD}{main}")), &format!("p.c {options}"), cause);
    }
}

#[test]
fn a_bounded_search_names_the_limit_of_32_bits() {
    let text = "int main(void) { for (int i = 0; i < 12; i++) free(malloc((1 << 28) + (any() & 1))); } // here";
    expect_doubt(&with_program(text), "p.c --data-model ilp32 --unwind 13 --checks none", "2 GiB");
}

/// With `gcc -O2 -mfma` or `-mfpmath=387`, the difference is the error of rounding the product.
#[test]
fn a_database_says_whether_floats_are_rounded_at_each_step() {
    let folder = with_program("int main(void) { volatile double x = 0.1; assert(x * x - 0.1 * 0.1 == 0); } // here");
    for (options, is_rounded) in [
        ("-O2", true),
        ("-O2 -march=haswell", false),
        ("-O2 -mfma", false),
        ("-O2 -mfma -ffp-contract=off", true),
        ("-mfpmath=387", false),
        ("-m32", false),
        ("-m32 -msse2 -mfpmath=sse", true),
    ] {
        let entry = format!(r#"[{{"directory": ".", "file": "p.c", "command": "gcc {options}"}}]"#);
        folder.write("compile_commands.json", entry);
        if is_rounded {
            folder.theta("check compile_commands.json --timeout 100").expect(0);
        } else {
            expect_doubt(&folder, "compile_commands.json", "more bits of this float");
        }
    }
}
