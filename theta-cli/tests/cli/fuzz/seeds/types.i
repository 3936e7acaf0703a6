extern void reach_error(void);
extern char __VERIFIER_nondet_char(void);
void *malloc(unsigned long);
void *memcpy(void *, const void *, unsigned long);
typedef enum { RED = 1, GREEN = RED << 2 } colour;
typedef struct node { struct node *next; unsigned flag : 3; short cells[2]; union { int whole; char bytes[4]; }; } node;
#pragma pack(2)
struct __attribute__((aligned(8))) pair { char first; long second; };
static const int table[2][3] = { { 1, 2, 3 }, [1] = { [0 ... 1] = 'a' } };
_Static_assert(sizeof(struct pair) > 1, "size");
int sum(int count, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, count);
    return count + __builtin_va_arg(list, int);
}
int fact(int n) { return n < 2 ? 1 : n * fact(n - 1); }
int main(void) {
    node one = { .flag = 5, .cells = { 7 } }, *two = malloc(sizeof(node));
    int (*call)(int) = &fact, length = 2, open[length];
    const char *text = "a\x41\n";
    double half = 0.5e0f;
    memcpy(two, &one, sizeof one);
    for (int i = 0; i < 2; i++) open[i] = table[i][1] % 3u;
    switch (__VERIFIER_nondet_char()) {
    case 0 ... 3: two->whole |= text[1]; break;
    case GREEN: goto end;
    default: do { one.bytes[1]--; } while (0);
    }
    typeof(half) whole = ({ half * (colour)2; }) + _Generic(half, double: 1, default: 0L);
    if (call(3) + sum(1, 2) > (int)whole && (struct pair){ 1, 2 }.second != two->bytes[0] >> open[0]) reach_error();
end:
    return _Alignof(node) ?: 1;
}
