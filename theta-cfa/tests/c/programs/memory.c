/* Layout, initialisers, the heap and the string functions. */
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct link { struct link *next; };
struct item { char tag; double weight; struct link link; };
struct text { int length; char bytes[]; };
struct shape { int kind; union { struct { short w, h; }; int radius; }; };
struct bits { char c; int low : 3, : 0, high : 20; long long big : 40; };
#pragma pack(push, 2)
struct tight { char c; int i; };
#pragma pack(pop)
struct spaced { char c; int i __attribute__((aligned(16))); };

const char *names[] = { "zero", "one", [3] = "three" };
char table[][4] = { "ab", { 'c' } };
int ranges[8] = { [1 ... 3] = 7, 9, [2] = 0 };
struct shape *origin = &(struct shape){ 1, .w = 2, 3 };
int big[500], other[500];

int total(int rows, int columns, int grid[rows][columns]) { return grid[rows - 1][columns - 1] + sizeof grid[0]; }
void set(int *cells, int index) { cells[index] = index; }
int *boxed(int value) { int *box = malloc(sizeof *box); *box = value; return box; }

int main(void) {
    CHECK(offsetof(struct item, link) == (sizeof(long) == 8 ? 16 : 12) && sizeof(struct text) == 4);
    CHECK(sizeof(struct tight) == 6 && sizeof(struct spaced) == 32 && sizeof(struct bits) == (sizeof(long) == 8 ? 16 : 12));
    CHECK(sizeof names / sizeof *names == 4 && !names[2] && names[3][4] == 'e' && sizeof table == 8 && table[1][0] == 'c');
    CHECK(ranges[1] == 7 && ranges[2] == 0 && ranges[4] == 9 && origin->radius == 0x30002);
    struct link head = { &head };
    for (int i = 0; i < 3; i++) {
        struct item *item = malloc(sizeof *item);
        *item = (struct item){ .tag = i, .link = head };
        head.next = &item->link;
    }
    int tags = 0;
    for (struct link *at = head.next; at != &head; at = at->next)
        tags = 10 * tags + ((struct item *)((char *)at - offsetof(struct item, link)))->tag;
    CHECK(tags == 210);
    struct text *text = calloc(1, sizeof *text + 8);
    strcat(strcpy(text->bytes, names[1]), "-2");
    CHECK(strlen(text->bytes) == 5 && !text->length && strcmp(text->bytes, "one") > 0 && atoi(strchr(text->bytes, '-')) == -2);
    text = realloc(text, 40);
    CHECK(!memcmp(text->bytes, "one-", 4));
    free(text);
    volatile int three = 3;
    int grid[three][three + 1];
    grid[2][3] = 5, grid[1][3] = 6;
    CHECK(total(3, 4, grid) == 21 && sizeof grid == 48);
    for (int i = 0; i < 2; i++) {
        int fresh[100] = { 0 };
        CHECK(fresh[three] == 0);
        set(fresh, three), set(big, three + i);
    }
    memcpy(other, big, sizeof big);
    memset(big, 0, sizeof big);
    CHECK(other[4] == 4 && other[499] == 0 && big[three] == 0);
    int *a = boxed(1), *b = boxed(2), *copy;
    for (size_t i = 0; i < sizeof a; i++) ((char *)&copy)[i] = ((char *)&a)[i];
    *copy += 10;
    CHECK(a != b && *a == 11 && *b == 2 && *(int *)(((size_t)b | 1) & ~(size_t)1) == 2);
    printf("%d\n", *a);
    CHECK(*a == 11);
    DONE; }
