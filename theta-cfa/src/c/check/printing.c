/* What `printf` reads for a format that is known only while the program runs. Each paragraph is parsed alone, when it is
   needed. Every argument has a slot of 16 bytes, as `variadic.rs` lays them out. For a pointer to the start of a
   literal, the built-ins give its length, how many arguments it takes as a format, and a bit for each that is a string.
   Otherwise they give -1. No printed string may lie in the `room` bytes at `to`, which `snprintf` writes. */

unsigned long strlen(const char *text) {
    if (__builtin_literal_length(text) >= 0) return __builtin_literal_length(text);
    unsigned long length = 0;
    while (text[length]) length++;
    return length;
}

void __read_format(const char *format, char *first, char *to, unsigned long room) {
    if (__builtin_literal_arguments(format) < 0) return __read_printed(format, first, to, room);
    __builtin_readable(first, 16UL * __builtin_literal_arguments(format));
    if (!__builtin_literal_strings(format)) return;
    unsigned any = __builtin_any_int() & 31;
    char *slot = first + 16 * any;
    if (!(__builtin_literal_strings(format) >> any & 1)) return;
    char *text = __builtin_va_arg(slot, char *);
    __builtin_strlen(text);
    if (room) __builtin_apart(to, room, text, 1UL);
}

void __read_printed(const char *format, char *first, char *to, unsigned long room) {
    char *next = first, *numbered = 0, *star = 0;
    unsigned number = 0, bytes = 0;
    _Bool is_in_conversion = 0, has_precision = 0;
    for (char letter; (letter = *format); format++) {
        if (!is_in_conversion) {
            is_in_conversion = letter == '%';
            numbered = star = 0, number = has_precision = 0, bytes = sizeof(int);
            continue;
        }
        switch (letter) {
        case '0' ... '9': number = 10 * number + (letter - '0'); break;
        case '$': if (star) star = first + 16 * (number - 1); else numbered = first + 16 * (number - 1); break;
        case '*': star = next, next += 16, number = 0; break;
        case '.': has_precision = 1, star = 0, number = 0; break;
        case 'h': bytes /= 2; break;
        case 'l': case 'z': case 't': bytes = format[-1] == 'l' ? 8 : sizeof(long); break;
        case 'j': case 'L': case 'q': bytes = 8; break;
        case '-': case '+': case ' ': case '#': case '\'': case 'I': break;
        case '%': case 'm': is_in_conversion = 0; break;
        default:
            if (letter == 's' && format[-1] == 'l') letter = 'S';
            if (star) number = __builtin_va_arg(star, int);
            __read_converted(letter, numbered ? numbered : next, bytes, has_precision ? number : -1, to, room);
            next += 16, is_in_conversion = 0;
        }
    }
}

void __read_converted(char letter, char *slot, unsigned bytes, int most, char *to, unsigned long room) {
    __builtin_readable(slot, 16UL);
    if (letter != 's' && letter != 'S' && letter != 'n') return;
    char *text = __builtin_va_arg(slot, char *);
    if (room && letter != 'n' && most) __builtin_apart(to, room, text, 1UL);
    if (letter == 's') __builtin_strnlen(text, most < 0 ? -1UL : most);
    else if (letter == 'S') while ((most < 0 || most--) && (text[0] | text[1] | text[2] | text[3])) text += 4;
    else while (bytes--) text[bytes] = __builtin_any_int();
}
