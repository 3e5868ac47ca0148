/* Each thread's slots.
 *
 * A thread-local variable with a destructor would keep `dlclose` from unloading the library for as
 * long as the thread lives. So all threads' slots are in a list, which unloading empties. Nothing
 * here waits for a lock, so `fork` and `exit` may come at any moment. */

#include <time.h>

/* When its thread ends, a record is emptied and left for another thread. */
typedef struct rt_thread_record {
    struct rt_thread_record *next;
    int is_taken;
    freia_rt_slot slots[RT_SLOTS];
} rt_thread_record;

/* The list only grows, until the library is unloaded. */
static rt_thread_record *rt_records;
/* One more than the key whose destructor tells that a thread ends, or 0. */
static size_t rt_key;
/* How many threads are in that destructor. */
static int rt_ending_threads;
/* Read-locked while a thread holds its slots, and write-locked for good before they are freed.
 * It is the C library's lock, so that ThreadSanitizer sees that order too. */
static pthread_rwlock_t rt_records_lock = PTHREAD_RWLOCK_INITIALIZER;

static RT_THREAD_LOCAL rt_thread_record *volatile rt_own_record;
static RT_THREAD_LOCAL bool rt_has_ended;
/* Only the outermost hold takes the lock. A signal handler may read this, and then the record. */
static RT_THREAD_LOCAL volatile unsigned rt_holds;

static void rt_empty_slots(rt_thread_record *record)
{
    freia_rt_slot *slot;
    for (slot = record->slots; slot < record->slots + RT_SLOTS; slot++) {
        if (slot->destroy)
            slot->destroy(slot->value);
        slot->value = NULL, slot->destroy = NULL, slot->bytes = 0;
    }
}

static void rt_end_thread(void *record)
{
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    rt_add(&rt_ending_threads, 1);
    if (pthread_rwlock_tryrdlock(&rt_records_lock) == 0) {
        /* The program's own destructors may still call helpers, which then run as written. */
        rt_has_ended = true, rt_holds = 0;
        rt_empty_slots(record);
        rt_store(&((rt_thread_record *)record)->is_taken, 0);
        pthread_rwlock_unlock(&rt_records_lock);
    }
    freia_rt_end_unnoticed(saved);
    rt_add(&rt_ending_threads, -1);
}

static rt_thread_record *rt_take_record(void)
{
    rt_thread_record *record;
    pthread_key_t created;
    size_t key;
    if (!rt_load(&rt_key) && pthread_key_create(&created, rt_end_thread) == 0
        && !rt_replace(&rt_key, 0, (size_t)created + 1))
        pthread_key_delete(created);
    if (!(key = rt_load(&rt_key)))
        return NULL;
    for (record = rt_load(&rt_records); record && rt_exchange(&record->is_taken, 1);)
        record = record->next;
    if (!record) {
        if (!(record = calloc(1, sizeof *record)))
            return NULL;
        record->is_taken = 1;
        do
            record->next = rt_load(&rt_records);
        while (!rt_replace(&rt_records, record->next, record));
    }
    if (pthread_setspecific((pthread_key_t)(key - 1), record) == 0)
        return record;
    rt_store(&record->is_taken, 0);
    return NULL;
}

RT_PRIVATE freia_rt_slot *freia_rt_hold_slots(void)
{
    if (rt_holds) {
        rt_holds++;
        return rt_own_record->slots;
    }
    if (rt_has_ended || pthread_rwlock_tryrdlock(&rt_records_lock) != 0)
        return NULL;
    if (!rt_own_record) {
        const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
        rt_own_record = rt_take_record();
        freia_rt_end_unnoticed(saved);
    }
    if (rt_own_record) {
        rt_holds = 1;
        return rt_own_record->slots;
    }
    pthread_rwlock_unlock(&rt_records_lock);
    return NULL;
}

RT_PRIVATE void freia_rt_release_slots(void)
{
    if (--rt_holds == 0)
        pthread_rwlock_unlock(&rt_records_lock);
}

/* Runs at `exit`, and at `dlclose`. */
__attribute__((__destructor__)) static void rt_unload(void)
{
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    const struct timespec millisecond = {0, 1000000};
    const size_t key = rt_exchange(&rt_key, 0);
    rt_thread_record *record;
    int waited;
    /* From now on, no thread that ends comes into this library. */
    if (key)
        pthread_key_delete((pthread_key_t)(key - 1));
    /* It gives up after a second, since a `fork` may have left such a thread behind. */
    for (waited = 0; waited < 1000 && rt_load(&rt_ending_threads); waited++)
        nanosleep(&millisecond, NULL);
    /* If a thread still holds its slots, this is `exit`, and there is no need to free anything. */
    if (pthread_rwlock_trywrlock(&rt_records_lock) == 0)
        while ((record = rt_records)) {
            rt_records = record->next;
            rt_empty_slots(record);
            free(record);
        }
    freia_rt_end_unnoticed(saved);
}
