/* What the library promises of a call beyond the range of its result. Each paragraph is parsed alone, when it is needed. */

void __promise_date(struct tm *date) {
    if (!date) return;
    __VERIFIER_assume(date->tm_sec <= 60u && date->tm_min < 60u && date->tm_hour < 24u && date->tm_mday - 1u < 31);
    __VERIFIER_assume(date->tm_mon < 12u && date->tm_wday < 7u && date->tm_yday < 366u);
}

void __promise_success(void *result, long long seconds) {
    __VERIFIER_assume(result || seconds < -(1LL << 35) || seconds > 1LL << 37);
}

void __promise_year(struct tm *date, long long seconds) {
    if (date && -(1LL << 35) <= seconds && seconds <= 1LL << 37) __VERIFIER_assume(-1100 < date->tm_year && date->tm_year < 4500);
}

void __promise_user(struct passwd *user) {
    if (user) __VERIFIER_assume(user->pw_name && user->pw_passwd && user->pw_gecos && user->pw_dir && user->pw_shell);
}

void __promise_group(struct group *group) {
    if (group) __VERIFIER_assume(group->gr_name && group->gr_passwd && group->gr_mem);
}

void __promise_host(struct hostent *host) {
    if (host) __VERIFIER_assume(host->h_name && host->h_aliases && host->h_addr_list);
}

void __promise_locale(struct lconv *locale) {
    __VERIFIER_assume(locale->decimal_point && locale->thousands_sep && locale->grouping && locale->currency_symbol);
}

void __promise_path(char *path) {
    if (path) __VERIFIER_assume(*path == '/');
}

void __promise_system(int result, struct utsname *names) {
    if (result) return;
    names->sysname[sizeof names->sysname - 1] = names->nodename[sizeof names->nodename - 1] = 0;
    names->release[sizeof names->release - 1] = names->version[sizeof names->version - 1] = 0;
    names->machine[sizeof names->machine - 1] = 0;
}

void __promise_pair(int result, int *pair) {
    if (!result) __VERIFIER_assume(pair[0] <= 1073741815u && pair[1] <= 1073741815u && pair[0] != pair[1]);
}

void __promise_child(int result, int options) {
    __VERIFIER_assume(result || options);
}

void __promise_patience(int result, int milliseconds) {
    __VERIFIER_assume(result || milliseconds >= 0);
}

void __promise_letter(int result, int letter) {
    __VERIFIER_assume(result == -1 || result == (unsigned char)letter);
}

void __promise_events(int result, struct pollfd *all, unsigned long count) {
    unsigned long ready = 0;
    for (unsigned long i = 0; i < count && (result >= 0 || __builtin_any_int()); i++) {
        short found = __builtin_any_int();
        ready += !!(all[i].revents = all[i].fd < 0 || result <= 0 ? 0 : found & (all[i].events | 0x38));
    }
    __VERIFIER_assume(result < 0 || ready == result);
}

void __promise_entry(struct dirent *entry) {
    if (entry) __VERIFIER_assume(!entry->d_name[(unsigned)__builtin_any_int() % sizeof entry->d_name]);
}

void __promise_progress(int result, int clock, struct timespec *now) {
    if (clock != 1) return;
    __VERIFIER_assume(!result);
    __VERIFIER_assume(__theta_seconds <= now->tv_sec && (__theta_seconds < now->tv_sec || __theta_nanos <= now->tv_nsec));
    __theta_seconds = now->tv_sec, __theta_nanos = now->tv_nsec;
}

double drand48(void) {
    unsigned long long high = __builtin_any_int() & 0xffffff, low = __builtin_any_int() & 0xffffff;
    return (high << 24 | low) * 0x1p-48;
}
