/* Calls the kernels that loopsmith_export_kernel() made at build time. */
#include <stdio.h>

#include "amplify.h"
#include "difference.h"

static int failures;

static void expect(const char* what, double actual, double expected) {
  if (actual == expected) return;
  fprintf(stderr, "%s gave %g instead of %g\n", what, actual, expected);
  ++failures;
}

int main(void) {
  enum { count = 21 };
  int16_t src[count];
  int16_t dst[count];
  for (int i = 0; i < count; ++i) src[i] = (int16_t)(i * 400);
  amplify(dst, src, 1.0F, count);
  for (int i = 0; i < count; ++i) expect("amplify", dst[i], i > 16 ? 16383 : i * 1000 + 1);

  const float in[2][3] = {{1, 4, 9}, {16, 25, 36}};
  float out[2][2];
  difference(out[0], sizeof out[0], &in[0][1], sizeof in[0], 2, 2);
  for (int y = 0; y < 2; ++y) {
    for (int x = 0; x < 2; ++x) expect("difference", out[y][x], in[y][x + 1] - in[y][x]);
  }
  return failures;
}
