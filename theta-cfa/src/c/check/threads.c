/* POSIX and C11 threads. Each paragraph is parsed alone, when it is needed. An object's state is in its first words.
   `__builtin_when(place, condition, value)` waits for a condition and stores a value, in one step.
   The error numbers are those of Linux: 11 is EAGAIN, 16 EBUSY, 22 EINVAL and 110 ETIMEDOUT. */

int pthread_create(unsigned long *thread, const void *attributes, void *(*routine)(void *), void *argument) {
    __builtin_spawn(*thread, routine, argument);
    return 0;
}

int pthread_join(unsigned long thread, void **result) {
    __builtin_retire(thread);
    void *value = __builtin_join(thread);
    if (result) *result = value;
    return 0;
}

void pthread_exit(void *result) { __builtin_exit_thread(result); }

unsigned long pthread_self(void) { return __builtin_own_thread(); }

int pthread_equal(unsigned long one, unsigned long other) { return one == other; }

int pthread_once(int *state, void (*routine)(void)) {
    __VERIFIER_atomic_begin();
    int is_first = *state == 0;
    if (is_first) *state = 1;
    __VERIFIER_atomic_end();
    if (is_first) routine();
    __builtin_when(*state, is_first || *state == 2, 2);
    return 0;
}

void __pthread_mutex_begin(int *mutex) {}

void __pthread_mutex_use(int *mutex) {}

int __pthread_check_time(const void *time) { return 0; }

int pthread_mutex_init(int *mutex, const void *attributes) {
    __pthread_mutex_begin(mutex);
    __builtin_when(*mutex, 1, 0);
    return 0;
}

int pthread_mutex_lock(int *mutex) {
    __builtin_when(*mutex, *mutex == 0, 1);
    return 0;
}

int pthread_mutex_unlock(int *mutex) {
    __pthread_mutex_use(mutex);
    __builtin_when(*mutex, 1, 0);
    return 0;
}

int pthread_mutex_trylock(int *mutex) {
    __VERIFIER_atomic_begin();
    int is_held = *mutex;
    *mutex = 1;
    __VERIFIER_atomic_end();
    return is_held ? 16 : 0;
}

int pthread_mutex_timedlock(int *mutex, const void *time) {
    return !__builtin_pthread_mutex_trylock(mutex) ? 0 : __pthread_check_time(time) ? 22 : 110;
}

int pthread_spin_init(int *lock, int is_shared) {
    __builtin_when(*lock, 1, 0);
    return 0;
}

int pthread_spin_lock(int *lock) {
    __builtin_when(*lock, *lock == 0, 1);
    return 0;
}

int pthread_spin_unlock(int *lock) {
    __builtin_when(*lock, 1, 0);
    return 0;
}

int pthread_spin_trylock(int *lock) { return __sync_lock_test_and_set(lock, 1) ? 16 : 0; }

int pthread_rwlock_init(int *readers, const void *attributes) {
    __builtin_when(*readers, 1, 0);
    return 0;
}

int pthread_rwlock_rdlock(int *readers) {
    __builtin_when(*readers, *readers >= 0, *readers + 1u);
    return 0;
}

int pthread_rwlock_wrlock(int *readers) {
    __builtin_when(*readers, *readers == 0, -1);
    return 0;
}

int pthread_rwlock_unlock(int *readers) {
    __builtin_when(*readers, 1, *readers > 0 ? *readers - 1u : 0);
    return 0;
}

int pthread_rwlock_tryrdlock(int *readers) {
    __VERIFIER_atomic_begin();
    int is_written = *readers < 0;
    if (!is_written) *readers += 1u;
    __VERIFIER_atomic_end();
    return is_written ? 16 : 0;
}

int pthread_rwlock_trywrlock(int *readers) { return __sync_bool_compare_and_swap(readers, 0, -1) ? 0 : 16; }

int pthread_cond_wait(void *condition, int *mutex) {
    __builtin_pthread_mutex_unlock(mutex);
    return __builtin_pthread_mutex_lock(mutex);
}

int pthread_cond_timedwait(void *condition, int *mutex, const void *time) {
    if (__pthread_check_time(time)) return 22;
    __builtin_pthread_mutex_unlock(mutex);
    __builtin_pthread_mutex_lock(mutex);
    return __builtin_any_int() ? 110 : 0;
}

int pthread_barrier_init(unsigned *barrier, const void *attributes, unsigned count) {
    if (!count) return 22;
    barrier[0] = count;
    barrier[1] = barrier[2] = 0;
    return 0;
}

int pthread_barrier_wait(unsigned *barrier) {
    __VERIFIER_atomic_begin();
    unsigned round = barrier[2];
    int is_last = ++barrier[1] == barrier[0];
    if (is_last) barrier[1] = 0, barrier[2]++;
    __VERIFIER_atomic_end();
    __builtin_when(barrier[2], barrier[2] != round, barrier[2]);
    return -is_last;
}

int sem_init(unsigned *count, int is_shared, unsigned value) {
    __builtin_when(*count, 1, value);
    return 0;
}

int sem_wait(unsigned *count) {
    __builtin_when(*count, *count > 0, *count - 1);
    return 0;
}

int sem_post(unsigned *count) {
    __builtin_when(*count, 1, *count + 1);
    return 0;
}

int sem_trywait(unsigned *count) {
    __VERIFIER_atomic_begin();
    int is_free = *count > 0;
    if (is_free) --*count;
    __VERIFIER_atomic_end();
    if (!is_free) __builtin_set_errno(11);
    return is_free ? 0 : -1;
}

int sem_getvalue(unsigned *count, int *value) {
    *value = __atomic_load_n(count, 5);
    return 0;
}

int pthread_key_create(unsigned *key, void (*destructor)(void *)) {
    if (destructor) pthread_key_create_with_a_destructor();
    unsigned fresh = __sync_fetch_and_add(&__keys, 1);
    if (fresh >= 8) __builtin_past_limit();
    *key = fresh;
    return 0;
}

void *pthread_getspecific(unsigned key) { return __specific[key]; }

int pthread_setspecific(unsigned key, void *value) {
    __specific[key] = value;
    return 0;
}

int thrd_create(unsigned long *thread, int (*routine)(void *), void *argument) {
    __builtin_spawn(*thread, routine, argument);
    return 0;
}

int thrd_join(unsigned long thread, int *result) {
    __builtin_retire(thread);
    long value = (long)__builtin_join(thread);
    if (result) *result = value;
    return 0;
}

void thrd_exit(int result) { __builtin_exit_thread((void *)(long)result); }

unsigned long thrd_current(void) { return __builtin_own_thread(); }

int thrd_equal(unsigned long one, unsigned long other) { return __builtin_pthread_equal(one, other); }

void thrd_yield(void) {}

void call_once(int *state, void (*routine)(void)) { __builtin_pthread_once(state, routine); }

int mtx_init(int *mutex, int kind) {
    int attributes = kind & 1;
    return __builtin_pthread_mutex_init(mutex, &attributes);
}

int mtx_lock(int *mutex) { return __builtin_pthread_mutex_lock(mutex); }

int mtx_unlock(int *mutex) { return __builtin_pthread_mutex_unlock(mutex); }

int mtx_trylock(int *mutex) { return __builtin_pthread_mutex_trylock(mutex) != 0; }

void mtx_destroy(void *mutex) {}

int cnd_init(void *condition) { return __builtin_pthread_cond_init(condition, 0); }

int cnd_wait(void *condition, int *mutex) { return __builtin_pthread_cond_wait(condition, mutex); }

int cnd_signal(void *condition) { return __builtin_pthread_cond_signal(condition); }

int cnd_broadcast(void *condition) { return __builtin_pthread_cond_broadcast(condition); }

void cnd_destroy(void *condition) {}

int pthread_cond_init() { return 0; }

int pthread_cond_signal() { return 0; }

int pthread_cond_broadcast() { return 0; }

int pthread_cond_destroy() { return 0; }

int pthread_mutex_destroy() { return 0; }

int pthread_spin_destroy() { return 0; }

int pthread_rwlock_destroy() { return 0; }

int pthread_barrier_destroy() { return 0; }

int sem_destroy() { return 0; }

int pthread_key_delete() { return 0; }

int pthread_detach(unsigned long thread) {
    __builtin_retire(thread);
    return 0;
}

int thrd_detach(unsigned long thread) { return __builtin_pthread_detach(thread); }

int pthread_yield() { return 0; }

int pthread_attr_init() { return 0; }

int pthread_attr_destroy() { return 0; }

int pthread_attr_setdetachstate() { return 0; }

int pthread_attr_setstacksize() { return 0; }

int pthread_attr_setscope() { return 0; }

int pthread_mutexattr_init() { return 0; }

int pthread_mutexattr_destroy() { return 0; }

int pthread_condattr_init() { return 0; }

int pthread_condattr_destroy() { return 0; }

int pthread_condattr_setclock() { return 0; }

int pthread_setname_np() { return 0; }

int pthread_setconcurrency() { return 0; }
