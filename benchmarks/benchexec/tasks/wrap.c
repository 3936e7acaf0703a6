// The successor of the largest 32-bit number is 0 in a long under ILP32, and not under LP64.
extern unsigned __VERIFIER_nondet_uint(void);
extern void reach_error(void);

int main(void) {
    unsigned long next = __VERIFIER_nondet_uint() + 1UL;
    if (next == 0) reach_error();
    return 0;
}
