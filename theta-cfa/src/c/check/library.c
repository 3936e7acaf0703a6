/* Library functions for programs that only declare them. Each paragraph is parsed alone, when it is needed. */

void *realloc(void *old, unsigned long size) {
    char *fresh = __builtin_malloc(size);
    if (old) __builtin_memcpy(fresh, old, size);
    return fresh;
}

int memcmp(const unsigned char *left, const unsigned char *right, unsigned long size) {
    for (unsigned long i = 0; i < size; i++)
        if (left[i] != right[i]) return left[i] - right[i];
    return 0;
}

void *memchr(const unsigned char *bytes, int wanted, unsigned long size) {
    for (unsigned long i = 0; i < size; i++)
        if (bytes[i] == (unsigned char)wanted) return (void *)(bytes + i);
    return 0;
}

unsigned long strlen(const char *text) {
    unsigned long length = 0;
    while (text[length]) length++;
    return length;
}

unsigned long strnlen(const char *text, unsigned long most) {
    unsigned long length = 0;
    while (length < most && text[length]) length++;
    return length;
}

int strcmp(const unsigned char *left, const unsigned char *right) {
    unsigned long i = 0;
    while (left[i] && left[i] == right[i]) i++;
    return left[i] - right[i];
}

int strncmp(const unsigned char *left, const unsigned char *right, unsigned long most) {
    for (unsigned long i = 0; i < most; i++)
        if (!left[i] || left[i] != right[i]) return left[i] - right[i];
    return 0;
}

char *strcpy(char *to, const char *from) {
    for (unsigned long i = 0; (to[i] = from[i]); i++) {}
    return to;
}

char *strncpy(char *to, const char *from, unsigned long size) {
    unsigned long i = 0;
    for (; i < size && from[i]; i++) to[i] = from[i];
    for (; i < size; i++) to[i] = 0;
    return to;
}

char *strcat(char *to, const char *from) {
    __builtin_strcpy(to + __builtin_strlen(to), from);
    return to;
}

char *strdup(const char *text) {
    char *copy = __builtin_malloc(__builtin_strlen(text) + 1);
    __builtin_strcpy(copy, text);
    return copy;
}

char *strchr(char *text, int wanted) {
    for (; *text != (char)wanted; text++)
        if (!*text) return 0;
    return text;
}

char *strrchr(char *text, int wanted) {
    char *last = 0;
    do {
        if (*text == (char)wanted) last = text;
    } while (*text++);
    return last;
}

char *strstr(char *text, const char *part) {
    for (; __builtin_strncmp(text, part, __builtin_strlen(part)); text++)
        if (!*text) return 0;
    return text;
}

int atoi(const char *text) {
    unsigned value = 0;
    while (*text == ' ' || (*text >= 9 && *text <= 13)) text++;
    _Bool negative = *text == '-';
    if (negative || *text == '+') text++;
    for (; *text >= '0' && *text <= '9'; text++) value = 10 * value + (*text - '0');
    return negative ? -value : value;
}

int fegetround(void) { return 0; }

int abs(int x) { return x < 0 ? -x : x; }

long labs(long x) { return x < 0 ? -x : x; }

long long llabs(long long x) { return x < 0 ? -x : x; }

int isdigit(int c) { return c >= '0' && c <= '9'; }

int isupper(int c) { return c >= 'A' && c <= 'Z'; }

int islower(int c) { return c >= 'a' && c <= 'z'; }

int isalpha(int c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

int isalnum(int c) { return __builtin_isalpha(c) || __builtin_isdigit(c); }

int isspace(int c) { return c == ' ' || (c >= 9 && c <= 13); }

int toupper(int c) { return c >= 'a' && c <= 'z' ? c - 32 : c; }

int tolower(int c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }

unsigned short bswap16(unsigned short x) { return x >> 8 | x << 8; }

unsigned bswap32(unsigned x) { return x >> 24 | (x >> 8 & 0xff00) | (x & 0xff00) << 8 | x << 24; }

unsigned long long bswap64(unsigned long long x) {
    return (unsigned long long)(unsigned)__builtin_bswap32(x) << 32 | (unsigned)__builtin_bswap32(x >> 32);
}

double fmin(double x, double y) { return x != x || y < x ? y : x; }

double fmax(double x, double y) { return x != x || y > x ? y : x; }

double fdim(double x, double y) { return x <= y ? 0 : x - y; }

double copysign(double x, double y) { return __builtin_signbit(y) ? -__builtin_fabs(x) : __builtin_fabs(x); }

double modf(double x, double *whole) {
    *whole = __builtin_trunc(x);
    double rest = __builtin_isinf(x) ? 0 : __builtin_fabs(x - *whole);
    return __builtin_signbit(x) ? -rest : rest;
}

long lround(double x) { return __builtin_round(x); }

long lrint(double x) { return __builtin_rint(x); }

float fminf(float x, float y) { return x != x || y < x ? y : x; }

float fmaxf(float x, float y) { return x != x || y > x ? y : x; }

float fdimf(float x, float y) { return x <= y ? 0 : x - y; }

float copysignf(float x, float y) { return __builtin_signbit(y) ? -__builtin_fabsf(x) : __builtin_fabsf(x); }

float modff(float x, float *whole) {
    *whole = __builtin_truncf(x);
    float rest = __builtin_isinf(x) ? 0 : __builtin_fabsf(x - *whole);
    return __builtin_signbit(x) ? -rest : rest;
}

long lroundf(float x) { return __builtin_roundf(x); }

long lrintf(float x) { return __builtin_rintf(x); }

double fmod(double x, double y) {
    double rest = __builtin_remainder(__builtin_fabs(x), __builtin_fabs(y));
    if (rest < 0) rest += __builtin_fabs(y);
    return __builtin_signbit(x) ? -rest : rest;
}

float fmodf(float x, float y) {
    float rest = __builtin_remainderf(__builtin_fabsf(x), __builtin_fabsf(y));
    if (rest < 0) rest += __builtin_fabsf(y);
    return __builtin_signbit(x) ? -rest : rest;
}
