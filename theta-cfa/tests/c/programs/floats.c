/* Rounding, conversions and math.h. */
#include <float.h>
#include <math.h>
#include <string.h>

int main(void) {
    volatile float tenth = 0.1f;
    volatile double zero = 0, half = 2.5;
    CHECK(tenth != 0.1 && tenth == (float)0.1 && 0.1 + 0.2 + zero != 0.3 && 0x1.8p1 == 3 && 1e-320 > zero);
    CHECK((int)-half == -2 && (unsigned char)(half * 100) == 250 && (float)16777217 == 16777216 && (double)-1u > 4e9);
    CHECK(isnan(zero / zero) && zero / zero != zero / zero && isinf(-1 / zero) && 1 / -zero == -INFINITY && -zero == 0);
    CHECK(signbit(-zero) && !signbit(zero) && isfinite(half) && !isnormal(DBL_MIN / half) && fpclassify(zero) == FP_ZERO);
    CHECK(floor(-half) == -3 && ceil(half) == 3 && round(half) == 3 && rint(half) == 2 && trunc(-half) == -2);
    CHECK(sqrt(half * half) == half && fabsf(-tenth) == tenth && fmax(NAN, half) == half && copysign(1, -half) == -1);
    CHECK(fmod(-9.5, half) == -2 && remainder(9.5, half) == -0.5 && isunordered(NAN, half) && isless(zero, half));
    long double extended = half + 0x1p-60L;
    CHECK(extended > half && (double)extended == half);
    union { double value; unsigned words[2]; } pun = { half };
    pun.words[1] ^= 1u << 31;
    float one;
    memcpy(&one, &(unsigned){ 0x3f800000 }, sizeof one);
    one++;
    CHECK(pun.value == -2.5 && one == 2 && !!tenth && !zero);
    DONE; }
