// Doubling a large int in a long is exact under LP64, and overflows under ILP32.
extern int __VERIFIER_nondet_int(void);

int main(void) {
    long doubled = 2L * __VERIFIER_nondet_int();
    return doubled == 2;
}
