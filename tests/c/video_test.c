/* Formats, descriptors, colour tags, resizing, blurs and turns. */
#include "pixels.h"

static void a_descriptor_defines_a_format(void) {
  ls_format_descriptor big_endian;
  SUCCEEDS(ls_format_describe(LS_FORMAT_RGB565, &big_endian));
  CHECK(big_endian.bytes == 2 && big_endian.green.offset == 5 && big_endian.green.bits == 6);
  big_endian.big_endian = true;
  uint8_t word[2];
  ls_image to = row_of(word, 1, 2, 0);
  to.descriptor = &big_endian;
  SUCCEEDS(ls_fill(&to, (const float[]){1, 0, 1, 1}, NULL));
  CHECK(word[0] == 0xF8 && word[1] == 0x1F);

  to.format = LS_FORMAT_RGB565;
  FAILS(ls_convert(&to, &to, NULL), LS_ERROR_ARGUMENT, "both a format and a descriptor");
  to.format = 0;
  big_endian.red.bits = 40;
  FAILS(ls_convert(&to, &to, NULL), LS_ERROR_ARGUMENT, "format");
  big_endian.layout = 9;
  FAILS(ls_convert(&to, &to, NULL), LS_ERROR_ARGUMENT, "no layout with the number 9");
}

static void plane_sizes_round_chroma_up(void) {
  ls_plane_size sizes[4];
  SUCCEEDS(ls_image_plane_sizes(&((ls_image){.width = 5, .height = 3, .format = LS_FORMAT_P010}), sizes));
  CHECK(sizes[0].row_bytes == 10 && sizes[0].rows == 3 && sizes[1].row_bytes == 12 && sizes[1].rows == 2);
  CHECK(sizes[2].rows == 0 && sizes[3].rows == 0);
}

static void a_fourth_plane_follows_or_lies_apart(void) {
  const uint8_t planes[] = {128, 100, 160, 77, 200};
  uint8_t pixel[4];
  const ls_image to = row_of(pixel, 1, 4, LS_FORMAT_RGBA8);
  ls_image from = row_of(planes, 1, 1, LS_FORMAT_I444_ALPHA);
  SUCCEEDS(ls_convert(&to, &from, NULL));
  CHECK(near(pixel, 181, 115, 74, 1) && pixel[3] == 77);
  from.chroma[0] = (ls_plane){planes + 1, 1};
  from.chroma[1] = (ls_plane){planes + 2, 1};
  from.alpha = (ls_plane){planes + 4, 1};
  SUCCEEDS(ls_convert(&to, &from, NULL));
  CHECK(near(pixel, 181, 115, 74, 1) && pixel[3] == 200);
}

static void stated_curves_are_converted(void) {
  uint8_t pixel = 0;
  ls_image to = row_of(&pixel, 1, 1, LS_FORMAT_GREY8);
  ls_image from = row_of((const uint8_t[]){128}, 1, 1, LS_FORMAT_GREY8);
  from.color_space.transfer = LS_TRANSFER_SRGB;
  to.color_space.transfer = LS_TRANSFER_LINEAR;
  SUCCEEDS(ls_convert(&to, &from, NULL));
  CHECK(pixel == 55);
}

static void stated_chroma_is_interpolated(void) {
  const uint8_t i422[] = {128, 128, 128, 128, 100, 140, 128, 128};
  uint8_t i444[3][4];
  const ls_image to = row_of(i444, 4, 1, LS_FORMAT_I444);
  ls_image from = row_of(i422, 4, 1, LS_FORMAT_I422);
  from.siting = LS_SITING_LEFT;
  SUCCEEDS(ls_convert(&to, &from, NULL));
  CHECK(all_near(i444[1], (const uint8_t[]){100, 120, 140, 140}, 4, 0));
}

static void a_region_is_resized(void) {
  uint8_t pixels[2][3];
  const ls_image to = row_of(pixels, 2, 3, LS_FORMAT_RGB8);
  const ls_image from = row_of((const uint8_t[]){255, 10, 30, 100, 200}, 5, 1, LS_FORMAT_GREY8);
  ls_resizing resizing = ls_default_resizing();
  SUCCEEDS(ls_filter_parse("area", &resizing.filter));
  CHECK(resizing.filter == LS_FILTER_AREA);
  resizing.region = (const double[]){1, 0, 4, 1};
  SUCCEEDS(ls_resize(&to, &from, &resizing));
  CHECK(near(pixels[0], 20, 20, 20, 0) && near(pixels[1], 150, 150, 150, 0));
  resizing.filter = 7;
  FAILS(ls_resize(&to, &from, &resizing), LS_ERROR_ARGUMENT, "no filter with the number 7");
}

static void a_resizer_gives_the_same_pixels_however_it_runs(void) {
  static uint8_t source[120][50];
  static uint8_t expected[80][70];
  static uint8_t actual[80][70];
  for (int i = 0; i < 120 * 50; ++i) source[i / 50][i % 50] = (uint8_t)(i * 37);
  const ls_image from = {.data = source, .width = 50, .height = 120, .stride = 50, .format = LS_FORMAT_GREY8};
  ls_image to = {.width = 70, .height = 80, .stride = 70, .format = LS_FORMAT_GREY8};
  ls_resizer* resizer = NULL;
  SUCCEEDS(ls_resizer_create(&to, &from, NULL, &resizer));
  to.data = expected;
  SUCCEEDS(ls_resize(&to, &from, NULL));
  to.data = actual;

  size_t bands = 0;
  const ls_pool pool = {run_backwards, &bands};
  for (int pooled = 0; pooled < 2; ++pooled) {
    SUCCEEDS(ls_resizer_run(resizer, &to, &from, pooled ? &pool : NULL));
    CHECK(memcmp(actual, expected, sizeof actual) == 0 && (bands > 0) == pooled);
    memset(actual, 0, sizeof actual);
  }

  int32_t rows = 0;
  SUCCEEDS(ls_resizer_rows_ready(resizer, 60, &rows));
  CHECK(rows > 20 && rows <= 40);
  SUCCEEDS(ls_resizer_run_rows(resizer, &to, &from, 0, rows));
  CHECK(memcmp(actual, expected, sizeof actual[0] * (size_t)rows) == 0 && actual[rows][9] == 0);

  FAILS(ls_resizer_run(resizer, &from, &to, NULL), LS_ERROR_ARGUMENT, "pixel");
  ls_resizer_free(resizer);
}

static void blurs_spread_a_point(void) {
  const uint8_t point[11] = {[5] = 255};
  uint8_t pixels[11];
  const ls_image to = row_of(pixels, 11, 1, LS_FORMAT_GREY8);
  const ls_image from = row_of(point, 11, 1, LS_FORMAT_GREY8);
  SUCCEEDS(ls_gaussian_blur(&to, &from, 1, 0, NULL));
  CHECK(all_near(pixels, (const uint8_t[]){0, 0, 1, 14, 62, 102, 62, 14, 1, 0, 0}, 11, 1));

  size_t bands = 0;
  const ls_execution pooled = {.pool = &(ls_pool){run_backwards, &bands}};
  SUCCEEDS(ls_box_blur(&to, &from, 2, 0, &pooled));
  CHECK(all_near(pixels, (const uint8_t[]){0, 0, 0, 51, 51, 51, 51, 51, 0, 0, 0}, 11, 0) && bands > 0);
  FAILS(ls_box_blur(&to, &from, -1, 0, NULL), LS_ERROR_ARGUMENT, "radius");
}

static void a_quarter_turn_is_clockwise(void) {
  const uint8_t source[] = {1, 2, 3, 4, 5, 6};
  uint8_t pixels[6];
  const ls_image to = {.data = pixels, .width = 2, .height = 3, .stride = 2, .format = LS_FORMAT_GREY8};
  const ls_image from = {.data = source, .width = 3, .height = 2, .stride = 3, .format = LS_FORMAT_GREY8};
  SUCCEEDS(ls_orient(&to, &from, LS_ORIENTATION_ROTATE_90, NULL));
  CHECK(all_near(pixels, (const uint8_t[]){4, 1, 5, 2, 6, 3}, 6, 0));
  FAILS(ls_orient(&to, &from, 8, NULL), LS_ERROR_ARGUMENT, "no orientation with the number 8");
}

int main(void) {
  a_descriptor_defines_a_format();
  plane_sizes_round_chroma_up();
  a_fourth_plane_follows_or_lies_apart();
  stated_curves_are_converted();
  stated_chroma_is_interpolated();
  a_region_is_resized();
  a_resizer_gives_the_same_pixels_however_it_runs();
  blurs_spread_a_point();
  a_quarter_turn_is_clockwise();
  return 0;
}
