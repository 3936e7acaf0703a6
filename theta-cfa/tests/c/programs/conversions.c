/* Literals, promotions and compound assignment. */
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sign { MINUS = -1, ZERO, PLUS };
enum colour { RED, GREEN = 5, BLUE };

int main(void) {
    unsigned char small = 200;
    short negative = -3;
    volatile int seven = 7, minus_two = -2;
    small /= negative;
    CHECK(small == 190);
    CHECK(seven / minus_two == -3 && -seven % 2 == -1 && seven % minus_two == 1);
    CHECK(sizeof 2147483648 == 8 && sizeof 0x80000000 == 4 && sizeof 1L == sizeof(void *));
    CHECK((-1L < 1U) == (sizeof(long) == 8));
    CHECK(sizeof(seven < 1) == sizeof(int) && sizeof((bool)seven) == 1 && sizeof 'a' == sizeof(int));
    CHECK((int8_t)(seven << 5) >> 2 == -8 && (uint16_t)-seven >> 12 == 15);
    bool flag = 0.5;
    flag--, flag--;
    CHECK(flag == 1 && (bool)256 == 1);
    enum colour colour = BLUE;
    enum sign sign = ZERO;
    CHECK(colour - 7 > 0 && sign - 7 < 0 && BLUE - 7 < 0);
    CHECK('\xff' == -1 && '\0' == 0 && L'\x100' == 256 && "a\tb\101"[3] == 'A' && sizeof "ab" "c" == 4);
    CHECK(_Generic(1L, int: 1, long: 2, long long: 3) == 2 && _Generic(+small, int: 1, default: 0));
    CHECK(INT_MAX + seven == INT_MIN + 6);
    __typeof__(small) copy = 257;
    CHECK(copy == 1);
#ifdef __SIZEOF_INT128__
    unsigned __int128 wide = (unsigned __int128)ULLONG_MAX * seven;
    CHECK(wide >> 64 == 6 && (__int128_t)-seven >> 100 == -1);
#endif
    DONE; }
