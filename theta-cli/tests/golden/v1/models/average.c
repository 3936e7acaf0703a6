// The midpoint of two indices should lie between them, but their sum can wrap around.
extern unsigned __VERIFIER_nondet_uint(void);
extern void reach_error(void);

unsigned midpoint(unsigned low, unsigned high) {
    unsigned sum = low + high;
    return sum / 2;
}

int main(void) {
    unsigned low = __VERIFIER_nondet_uint();
    unsigned high = __VERIFIER_nondet_uint();
    if (low > high)
        return 0;
    unsigned middle = midpoint(low, high);
    if (middle < low)
        reach_error();
    return 0;
}
