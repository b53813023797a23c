/* Loads the two builds of half.c in the order given, prints what each is listed, and connects one to the other.
 *
 *   host local|global VERSION ADAPTER VERSION ADAPTER */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* find(void* half, const char* function) {
  void* address = half == NULL ? NULL : dlsym(half, function);
  if (address != NULL) return address;
  fprintf(stderr, "%s\n", dlerror());
  exit(1);
}

static void call(void* half, const char* function) { ((void (*)(void))find(half, function))(); }

int main(int count, char** arguments) {
  void* halves[2];
  if (count != 6) return 2;
  for (int i = 0; i < 2; ++i) {
    char path[64];
    snprintf(path, sizeof path, "./half%s.so", arguments[2 + 2 * i]);
    halves[i] = dlopen(path, RTLD_LAZY | (strcmp(arguments[1], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL));
    call(halves[i], "print_list");
    ((void (*)(char*))find(halves[i], "open_adapter"))(arguments[3 + 2 * i]);
  }
  uint64_t qualifier = 0;
  void* address = ((void* (*)(uint64_t*))find(halves[0], "start_listening"))(&qualifier);
  ((void (*)(void*, uint64_t))find(halves[1], "dial"))(address, qualifier);
  call(halves[0], "answer");
  for (int i = 1; i >= 0; --i) call(halves[i], "greet");
  for (int i = 0; i < 2; ++i) call(halves[i], "check_greeting");
  for (int i = 0; i < 2; ++i) call(halves[i], "close_adapter");
  return 0;
}
