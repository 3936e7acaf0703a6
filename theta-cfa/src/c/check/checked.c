/* Library functions as they are where objects are tracked. Each paragraph is parsed alone, when it is needed. */

void *realloc(void *old, unsigned long size) {
    char *fresh = 0;
    if (size || !old) {
        fresh = __builtin_malloc(size);
        if (!fresh || !old) return fresh;
        unsigned long kept = __builtin_block_size(old);
        __builtin_memcpy(fresh, old, kept < size ? kept : size);
    }
    __builtin_free(old);
    return fresh;
}

char *strcpy(char *to, const char *from) {
    unsigned long size = __builtin_strlen(from) + 1;
    __builtin_memcpy(to, from, size);
    return to;
}

char *strncpy(char *to, const char *from, unsigned long size) {
    unsigned long length = __builtin_strnlen(from, size);
    __builtin_apart(to, size, from, length);
    __builtin_memcpy(to, from, length);
    __builtin_memset(to + length, 0, size - length);
    return to;
}

char *strdup(const char *text) {
    unsigned long size = __builtin_strlen(text) + 1;
    char *copy = __builtin_malloc(size);
    if (copy) __builtin_memcpy(copy, text, size);
    return copy;
}

int memcmp(const unsigned char *left, const unsigned char *right, unsigned long size) {
    __builtin_readable(left, size);
    __builtin_readable(right, size);
    for (unsigned long i = 0; i < size; i++)
        if (left[i] != right[i]) return left[i] - right[i];
    return 0;
}

char *fgets(char *to, int size, void *file) {
    if (size < 1 || __builtin_any_int()) return __builtin_change_errno(), (char *)0;
    __any_text(to, size);
    return to;
}

char *gets(char *to) {
    if (__builtin_any_int()) return __builtin_change_errno(), (char *)0;
    __any_text(to, -1);
    return to;
}

void *reallocarray(void *old, unsigned long count, unsigned long size) {
    if (size && count > -1UL / size) return __builtin_set_errno(12), (void *)0;
    return __builtin_realloc(old, count * size);
}

long getdelim(char **line, unsigned long *size, int delimiter, void *file) {
    int length = __builtin_any_int(), room = __builtin_any_int();
    __VERIFIER_assume(0 <= length && length < room);
    __builtin_change_errno();
    if (!*line || *size <= length) {
        char *larger = __builtin_realloc(*line, room);
        if (!larger) return -1;
        *line = larger;
        *size = room;
    }
    if (!length) return -1;
    __builtin_receive(*line, length);
    (*line)[length] = 0;
    return length;
}

long getline(char **line, unsigned long *size, void *file) {
    return __builtin_getdelim(line, size, 10, file);
}

void bzero(void *to, unsigned long size) {
    __builtin_memset(to, 0, size);
}

void explicit_bzero(void *to, unsigned long size) {
    __builtin_memset(to, 0, size);
}

int mkstemp(char *name) {
    unsigned long length = __builtin_strlen(name);
    for (int i = 1; i <= 6 && length >= 6; i++) {
        char letter = __builtin_any_int();
        __VERIFIER_assume(letter);
        name[length - i] = letter;
    }
    int descriptor = __builtin_any_int();
    __VERIFIER_assume(-1 <= descriptor && descriptor <= 1073741815);
    __builtin_change_errno();
    return descriptor;
}

char *index(char *text, int wanted) { return __builtin_strchr(text, wanted); }

char *rindex(char *text, int wanted) { return __builtin_strrchr(text, wanted); }

long long strtoimax(const char *text, char **end, int base) { return __builtin_strtoll(text, end, base); }

unsigned long long strtoumax(const char *text, char **end, int base) { return __builtin_strtoull(text, end, base); }
