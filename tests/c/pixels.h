/* What the tests of images share. */
#ifndef LOOPSMITH_TESTS_PIXELS_H
#define LOOPSMITH_TESTS_PIXELS_H

#include "check.h"

static inline ls_image row_of(const void* pixels, int32_t width, int32_t pixel_bytes, int32_t format) {
  return (ls_image){.data = pixels,
                    .width = width,
                    .height = 1,
                    .stride = (ptrdiff_t)width * pixel_bytes,
                    .format = format};
}

static inline bool all_near(const uint8_t* actual, const uint8_t* expected, int count, int tolerance) {
  for (int i = 0; i < count; ++i) {
    if (abs(actual[i] - expected[i]) > tolerance) return false;
  }
  return true;
}

static inline bool near(const uint8_t* pixel, uint8_t red, uint8_t green, uint8_t blue, int tolerance) {
  return all_near(pixel, (const uint8_t[]){red, green, blue}, 3, tolerance);
}

/* A pool that adds the number of bands to the size_t at `user`. */
static inline void run_backwards(void* user, size_t count, void (*band)(void* job, size_t i), void* job) {
  *(size_t*)user += count;
  while (count > 0) band(job, --count);
}

#endif
