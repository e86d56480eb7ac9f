/* The few assertions that the tests in C need. */
#ifndef LOOPSMITH_TESTS_CHECK_H
#define LOOPSMITH_TESTS_CHECK_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <loopsmith/loopsmith.h>

static inline void check(bool holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: failed: %s\nthe latest message: %s\n", line, condition, ls_error_message());
  exit(EXIT_FAILURE);
}

#define CHECK(condition) check(condition, #condition, __LINE__)
#define SUCCEEDS(call) CHECK((call) == LS_OK)
#define FAILS(call, status, cause) CHECK((call) == (status) && strstr(ls_error_message(), cause) != NULL)

#endif
