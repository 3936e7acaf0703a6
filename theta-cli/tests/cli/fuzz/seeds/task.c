#define TWICE(x) ((x) + (x))
extern int __VERIFIER_nondet_int(void);
void reach_error(void) {}
int main(void) {
#if TWICE(1) > 1
    if (TWICE(__VERIFIER_nondet_int()) == 4) reach_error();
#endif
}
