/* Draws a soft red disc on blue: a kernel written as text makes the sprite, and ls_composite draws it.
 *
 *   cc main.c $(pkg-config --cflags --libs loopsmith) -o disc && ./disc disc.ppm */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <loopsmith/loopsmith.h>

enum { size = 128 };

static const char disc[] =
    "const f32 radius;\n"
    "out u8x4 pixel;\n"
    "uniform f32 centre;\n"
    "let d = f32x2(x(), y()) + 0.5 - centre;\n"
    "let inside = radius - sqrt(d[0] * d[0] + d[1] * d[1]);\n"
    "pixel = u8x4(255, 0, 0, inside * 16);  // a float saturates as it becomes an integer\n";

static uint8_t sprite[size][size][4];
static uint8_t canvas[size][size][3];

static void check(ls_status status) {
  if (status == LS_OK) return;
  fprintf(stderr, "%s\n", ls_error_message());
  exit(EXIT_FAILURE);
}

static void make_sprite(void) {
  ls_kernel* kernel;
  ls_function* function;
  const ls_binding radius = {.name = "radius", .text = "56"};
  check(ls_kernel_parse(disc, strlen(disc), "disc", &kernel));
  check(ls_specialize_2d(kernel, &radius, 1, NULL, &function));
  printf("the kernel runs on %s\n", ls_function_isa(function));

  const float centre = size / 2.0F;
  const ls_buffer buffers[] = {{sprite, sizeof sprite, sizeof sprite[0]}, {&centre, sizeof centre, 0}};
  check(ls_call_2d(function, buffers, 2, size, size));
  ls_function_free(function);
  ls_kernel_free(kernel);
}

static bool save(const char* path) {
  FILE* file = fopen(path, "wb");
  if (file == NULL) return false;
  const bool written =
      fprintf(file, "P6 %d %d 255\n", size, size) > 0 && fwrite(canvas, sizeof canvas, 1, file) == 1;
  return fclose(file) == 0 && written;
}

int main(int argc, char** argv) {
  make_sprite();

  const ls_image source = {
      .data = sprite, .width = size, .height = size, .stride = sizeof sprite[0], .format = LS_FORMAT_RGBA8};
  const ls_image destination = {
      .data = canvas, .width = size, .height = size, .stride = sizeof canvas[0], .format = LS_FORMAT_RGB8};
  const float blue[] = {0, 0, 1, 1};
  check(ls_fill(&destination, blue, NULL));
  check(ls_composite(&destination, &source, NULL));

  const uint8_t* centre = canvas[size / 2][size / 2];
  const uint8_t* corner = canvas[0][0];
  printf("centre %d %d %d, corner %d %d %d\n", centre[0], centre[1], centre[2], corner[0], corner[1],
         corner[2]);
  if (argc > 1 && !save(argv[1])) {
    perror(argv[1]);
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
