// GObjects, and native owners and threads for them, for the programs in this folder.

#include <glib-object.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>

typedef int (*Callback)(int);

typedef struct {
  GObject parent;
  int value;
  void (*report)(void *);
  // It may be the only owner of a callback, which a thread of its own may keep calling.
  Callback callback;
  GDestroyNotify destroy;
  pthread_t pump;
  int is_pumping;
} Thing;

typedef struct {
  GObjectClass parent;
} ThingClass;

G_DEFINE_TYPE(Thing, thing, G_TYPE_OBJECT)

static int alive, owned_callbacks, last_words;

static void thing_finalize(GObject *object) {
  Thing *thing = (Thing *)object;
  if (g_atomic_int_compare_and_exchange(&thing->is_pumping, 1, 0)) pthread_join(thing->pump, NULL);
  if (thing->callback) {
    g_atomic_int_set(&last_words, thing->callback(-1));
    thing->destroy(NULL);
    g_atomic_int_add(&owned_callbacks, -1);
  }
  if (thing->report) thing->report(thing);
  G_OBJECT_CLASS(thing_parent_class)->finalize(object);
  g_atomic_int_add(&alive, -1);
}

static void thing_class_init(ThingClass *class) {
  G_OBJECT_CLASS(class)->finalize = thing_finalize;
  g_signal_new("poked", thing_get_type(), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_INT);
}

static void thing_init(Thing *thing) { g_atomic_int_inc(&alive); }

Thing *thing_new_reporting(void (*report)(void *), int value) {
  Thing *thing = g_object_new(thing_get_type(), NULL);
  thing->report = report;
  thing->value = value;
  return thing;
}

Thing *thing_new(int value) { return thing_new_reporting(NULL, value); }
int thing_value(Thing *thing) { return thing->value; }
void thing_poke(Thing *thing, int value) { g_signal_emit_by_name(thing, "poked", value); }
unsigned thing_count(GObject *thing) { return g_atomic_int_get(&thing->ref_count); }
int things_alive(void) { return g_atomic_int_get(&alive); }
int bytes_allocated(void) { return mallinfo2().uordblks; }
int callbacks_owned(void) { return g_atomic_int_get(&owned_callbacks); }
int thing_last_words(void) { return g_atomic_int_get(&last_words); }

void thing_own(Thing *thing, Callback callback, GDestroyNotify destroy) {
  g_atomic_int_inc(&owned_callbacks);
  thing->callback = callback;
  thing->destroy = destroy;
}

static void *pump(void *data) {
  Thing *thing = data;
  while (g_atomic_int_get(&thing->is_pumping)) {
    if (thing->callback(1) == 0) g_usleep(50);
  }
  return NULL;
}

void thing_pump(Thing *thing) {
  thing->is_pumping = 1;
  pthread_create(&thing->pump, NULL, pump, thing);
}

static void detach(void *(*run)(void *), void *data) {
  pthread_t thread;
  pthread_create(&thread, NULL, run, data);
  pthread_detach(thread);
}

// A shelf owns what is put on it.
static void *shelf;

void shelve(GObject *object) { shelf = g_object_ref(object); }
void shelve_owned(GObject *object) { shelf = object; }
void *shelved(void) { return shelf; }
void unshelve(void) { g_clear_object((GObject **)&shelf); }

static void *unshelve_thread(void *unused) {
  unshelve();
  return NULL;
}

void unshelve_elsewhere(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, unshelve_thread, NULL);
  pthread_join(thread, NULL);
}

// A type whose objects all have one address. A weak reference holds the number of its object.
static struct Phoenix {
  uint64_t count, number;
  void *data;
  GDestroyNotify destroy;
} phoenix;

void *phoenix_new(void) {
  phoenix = (struct Phoenix){1, phoenix.number + 1};
  return &phoenix;
}

void phoenix_retain(void) { phoenix.count++; }

void phoenix_release(void) {
  if (--phoenix.count == 0 && phoenix.destroy) phoenix.destroy(phoenix.data);
}

void phoenix_set(void *object, void *key, void *data, GDestroyNotify destroy) {
  phoenix.data = data;
  phoenix.destroy = destroy;
}

void *phoenix_get(void) { return phoenix.data; }
void phoenix_watch(uint64_t *weak) { *weak = phoenix.number; }
void *phoenix_upgrade(uint64_t *weak) { return *weak == phoenix.number && phoenix.count > 0 ? (phoenix.count++, &phoenix) : NULL; }

// Stands for every function of a signal that an object refuses.
void *refuse(void) { return NULL; }

typedef struct {
  Callback callback;
  GDestroyNotify destroy;
} Job;

static int last_sum;

// Calls until it gets zero, and once more, and then lets go.
static void *work(void *data) {
  Job *job = data;
  int sum = 0;
  for (int turn = 1, result; (result = job->callback(turn)) != 0; turn++) sum += result;
  g_atomic_int_set(&last_sum, sum + job->callback(0));
  job->destroy(NULL);
  g_free(job);
  g_atomic_int_add(&owned_callbacks, -1);
  return NULL;
}

void call_elsewhere(Callback callback, GDestroyNotify destroy) {
  Job *job = g_new(Job, 1);
  *job = (Job){callback, destroy};
  g_atomic_int_inc(&owned_callbacks);
  detach(work, job);
}

int sum_elsewhere(void) { return g_atomic_int_get(&last_sum); }

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int call_locked(Callback callback, int value) {
  pthread_mutex_lock(&lock);
  int result = callback(value);
  pthread_mutex_unlock(&lock);
  return result;
}

// More of both kinds of argument than there are registers for.
#define MANY int8_t, double, uint8_t, float, int16_t, double, uint16_t, double, int32_t, double, uint32_t, double, int64_t, double, const char *, double, float, int8_t, double

float call_many(float (*callback)(MANY)) {
  return callback(-1, 2.5, 255, 4.5f, -5, 6.5, 65535, 8.5, -9, 10.5, 4294967295u, 12.5, -13, 14.5, "é", 16.5, 17.5f, -18, 19.5);
}
