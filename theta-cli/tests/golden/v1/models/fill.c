// Fills an array through a pointer.
extern void reach_error(void);

int main(void) {
    int cells[3], *cell = cells, count = 0;
    while (count < 3)
        *cell++ = ++count;
    if (count != 3)
        reach_error();
    return 0;
}
