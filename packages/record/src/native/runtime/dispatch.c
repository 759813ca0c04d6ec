/* The MPI functions that the program sees. They pass their arguments on as plain words, so they work with any MPI:
 * to the MPI layer if that was built for the program's library, and else straight to the library.
 * The PMPI names are taken too, because Fortran bindings call those. */
#include "runtime.h"
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uintptr_t word;

void *rsc_real[CALL_COUNT];
static void *mpi_routes[CALL_COUNT], *pmpi_routes[CALL_COUNT];
static int is_refused;

#define AS_NAME(name, parameters, arguments) "PMPI_" #name,
static const char *const NAMES[] = {FUNCTIONS(AS_NAME)};

static const char *file_of(const void *address) {
  Dl_info info;
  return address && dladdr(address, &info) ? info.dli_fname : "";
}

static int is_foreign(const void *address) { return address && strcmp(file_of(address), file_of(NAMES)) != 0; }

/* Python loads MPI late, and outside the global scope. */
static void *find_mpi_scope(void) {
  struct link_map *object = NULL;
  if (dlsym(RTLD_NEXT, "MPI_Init")) return RTLD_NEXT;
  for (dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &object); object; object = object->l_next) {
    void *scope = *object->l_name ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (scope && is_foreign(dlsym(scope, "MPI_Init"))) return scope;
    if (scope) dlclose(scope);
  }
  return RTLD_NEXT;
}

/* Loading the layer to find out would bring a second MPI into the process. A later release may keep its file's name,
 * and is told by functions that the layer would miss. */
static int is_built_for(void *scope) {
  static const char *const LATER[] = {LATER_FUNCTIONS NULL};
  const void *init = dlsym(scope, "PMPI_Init");
  char *rest = NULL;
  for (int at = 0; LATER[at]; at++) {
    if (dlsym(scope, LATER[at])) return 0;
  }
  for (char *name = strtok_r(linked_libraries, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (library && init && dlsym(library, "PMPI_Init") == init) return 1;
  }
  return 0;
}

static int is_first_rank(void) {
  static const char *const VARIABLES[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
  for (size_t at = 0; at < sizeof VARIABLES / sizeof *VARIABLES; at++) {
    if (getenv(VARIABLES[at])) return atoi(getenv(VARIABLES[at])) == 0;
  }
  return 1;
}

static void **load_wrappers(void *scope) {
  if (rsc.state == STATE_DISABLED) {
    if (raw_folder) rsc_say("%s cannot be read here, so this rank is not recorded. Use a shared folder.", raw_folder);
    return NULL;
  }
  if (!is_built_for(scope)) {
    note_unrecorded("other-mpi", file_of(dlsym(scope, "MPI_Init")));
    if (!is_first_rank()) return NULL;
    rsc_say("the program uses %s, and the recorder was built for another MPI, so it runs unrecorded. "
            "Give the program's own compiler with --mpicc.", file_of(dlsym(scope, "MPI_Init")));
    return NULL;
  }
  char path[PATH_MAX];
  const char *own = file_of(NAMES);
  snprintf(path, sizeof path, "%.*s-mpi.so", (int)(strlen(own) - strlen(".so")), own);
  void *layer = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (layer) return dlsym(layer, "rsc_wrappers");
  snprintf(path, sizeof path, "%s", dlerror());
  note_unrecorded("not-loaded", path);
  if (is_first_rank()) rsc_say("%s. The program runs unrecorded.", path);
  return NULL;
}

/* At the exit of a process in which the recorder never saw MPI_Init. */
void explain_unrecorded(void) {
  int is_initialized = 0, has_mpi = 0;
  for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
    has_mpi |= strstr(object->l_name, "/libmpi") != NULL;
  }
  int (*ask)(int *) = has_mpi ? dlsym(find_mpi_scope(), "MPI_Initialized") : NULL;
  if (!ask || ask(&is_initialized) != 0) return;
  /* Calls that did come this way were refused, with a cause of their own. */
  if (is_initialized && !is_refused) note_unrecorded("own-handle", file_of((void *)ask));
  if (!is_initialized) note_unrecorded("no-init", "");
}

static void route_all(void) {
  void *scope = find_mpi_scope(), **wrappers = load_wrappers(scope);
  is_refused = !wrappers;
  for (int index = 0; index < CALL_COUNT; index++) rsc_real[index] = dlsym(scope, NAMES[index]);
  for (int index = 0; index < CALL_COUNT; index++) {
    void *real = rsc_real[index], *next = dlsym(scope, NAMES[index] + 1);
    void *wrapper = wrappers && real ? wrappers[index] : real;
    /* Another profiling library keeps its place, and is recorded when it calls PMPI. */
    int is_layered = next && next != real && strcmp(file_of(next), file_of(real)) != 0;
    STORE(pmpi_routes[index], wrapper);
    STORE(mpi_routes[index], is_layered ? next : wrapper);
  }
}

static __attribute__((noinline)) void *first_route(void **routes, int index) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, route_all);
  if (routes[index]) return routes[index];
  rsc_say("the program called %s, which no loaded library has.", NAMES[index] + 1);
  abort();
}

#define FORWARD(symbol, routes, index, parameters, arguments) \
  EXPORT int symbol parameters { \
    int (*route) parameters = LOAD(routes[index]); \
    if (UNLIKELY(!route)) route = first_route(routes, index); \
    return route arguments; \
  }
#define AS_ENTRIES(name, parameters, arguments) \
  FORWARD(MPI_##name, mpi_routes, CALL_##name, parameters, arguments) \
  FORWARD(PMPI_##name, pmpi_routes, CALL_##name, parameters, arguments)
FUNCTIONS(AS_ENTRIES)
