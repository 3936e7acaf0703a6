/* What the library allocates and a program must give back. Each paragraph is parsed alone, when it is needed.
   A `DIR *` points past the start of its block, so that `free` cannot take it. Of the results that live only as long as
   an owner, a run remembers one of its choice. */

void *__new_directory(void *stream) {
    char *block = stream ? __builtin_malloc(2) : 0;
    return block ? block + 1 : 0;
}

void __end_directory(char *directory) {
    __end_result(directory);
    __builtin_free(directory - 1);
}

void __note_result(void *result, void *owner) {
    if (__builtin_any_int()) __theta_result = result, __theta_owner = owner;
}

void __end_result(void *owner) {
    if (__theta_result && __theta_owner == owner) __builtin_end_life(__theta_result), __theta_result = 0;
}

int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints, struct addrinfo **list) {
    if (host) __builtin_strlen(host);
    if (service) __builtin_strlen(service);
    int flags = 0, family = 0, kind = 0, protocol = 0, error = __builtin_any_int();
    if (hints) flags = hints->ai_flags, family = hints->ai_family, kind = hints->ai_socktype, protocol = hints->ai_protocol;
    __builtin_set_errno(__builtin_any_int() & 4095);
    if (error) return error;
    struct addrinfo *first = 0;
    do {
        struct addrinfo *next = first;
        first = __new_address(family ? family : __builtin_any_int() ? 2 : 10);
        first->ai_flags = __builtin_any_int();
        first->ai_socktype = kind ? kind : __builtin_any_int();
        first->ai_protocol = protocol ? protocol : __builtin_any_int();
        first->ai_canonname = 0;
        first->ai_next = next;
    } while (__builtin_any_int());
    if (flags & 2) {
        __VERIFIER_assume(first->ai_canonname = __builtin_malloc(1025));
        __any_text(first->ai_canonname, 1025);
    }
    *list = first;
    return 0;
}

struct addrinfo *__new_address(int family) {
    struct addrinfo *entry = __builtin_malloc(sizeof *entry);
    unsigned size = family == 2 ? 16 : 28;
    unsigned short *address = __builtin_malloc(size);
    __VERIFIER_assume(entry && address);
    __builtin_receive(address, size);
    *address = entry->ai_family = family;
    entry->ai_addr = (void *)address;
    entry->ai_addrlen = size;
    return entry;
}

void freeaddrinfo(struct addrinfo *entry) {
    while (entry) {
        struct addrinfo *next = entry->ai_next;
        __builtin_free(entry->ai_canonname);
        __builtin_free(entry->ai_addr);
        __builtin_free(entry);
        entry = next;
    }
}
