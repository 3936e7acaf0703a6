/* Results that C leaves open, so that any of them must do. Each paragraph is parsed alone, when it is needed. */

int __difference_or_sign(int difference) {
    return __builtin_any_int() ? difference : (difference > 0) - (difference < 0);
}

int atoi(const char *text) {
    unsigned value = 0;
    while (*text == ' ' || (*text >= 9 && *text <= 13)) text++;
    _Bool negative = *text == '-', fits = 1;
    if (negative || *text == '+') text++;
    for (; *text >= '0' && *text <= '9'; text++) fits &= value <= 214748364, value = 10 * value + (*text - '0');
    if (!fits || value > 2147483647u + negative) return __builtin_change_errno(), __builtin_any_int();
    return negative ? -value : value;
}

double fmin(double x, double y) { return x != x || y < x || (y == x && __builtin_any_int()) ? y : x; }

double fmax(double x, double y) { return x != x || y > x || (y == x && __builtin_any_int()) ? y : x; }

float fminf(float x, float y) { return x != x || y < x || (y == x && __builtin_any_int()) ? y : x; }

float fmaxf(float x, float y) { return x != x || y > x || (y == x && __builtin_any_int()) ? y : x; }
