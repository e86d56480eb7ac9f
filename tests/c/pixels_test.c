#include "pixels.h"

static void the_default_is_source_over(void) {
  const uint8_t source[] = {0, 0, 128, 128};
  uint8_t pixel[] = {0, 200, 100, 255};
  const ls_image to = row_of(pixel, 1, 4, LS_FORMAT_RGBA8_PREMUL);
  const ls_image from = row_of(source, 1, 4, LS_FORMAT_BGRA8_PREMUL);
  SUCCEEDS(ls_composite(&to, &from, NULL));
  CHECK(near(pixel, 128, 100, 50, 0) && pixel[3] == 255);
}

static void a_style_places_blends_and_masks(void) {
  const uint8_t source[] = {51, 102, 255, 51, 102, 255};
  const uint8_t coverage[] = {255, 0};
  uint8_t pixels[] = {9, 9, 9, 100, 100, 100, 9, 9, 9};
  const ls_image to = row_of(pixels, 3, 3, LS_FORMAT_RGB8);
  const ls_image from = row_of(source, 2, 3, LS_FORMAT_RGB8);
  const ls_image mask = row_of(coverage, 2, 1, LS_FORMAT_A8);
  ls_style style = ls_default_style();
  style.blend = LS_BLEND_MULTIPLY;
  style.opacity = 0.5F;
  style.x = style.mask_x = 1;
  style.mask = &mask;
  SUCCEEDS(ls_composite(&to, &from, &style));
  CHECK(near(pixels, 9, 9, 9, 0) && near(pixels + 3, 60, 70, 100, 1) && near(pixels + 6, 9, 9, 9, 0));
}

static void a_transform_applies_before_the_offset(void) {
  const uint8_t source[] = {10, 20};
  const double twice_as_wide[] = {2, 0, 0, 0, 1, 0};
  uint8_t pixels[6] = {0};
  const ls_image to = row_of(pixels, 6, 1, LS_FORMAT_GREY8);
  const ls_image from = row_of(source, 2, 1, LS_FORMAT_GREY8);
  ls_style style = ls_default_style();
  style.transform = twice_as_wide;
  style.filter = LS_FILTER_NEAREST;
  style.edge = LS_EDGE_REPEAT;
  style.x = 1;
  SUCCEEDS(ls_composite(&to, &from, &style));
  CHECK(memcmp(pixels, (const uint8_t[]){20, 10, 10, 20, 20, 10}, sizeof pixels) == 0);
}

static void a_fill_passes_through_the_matrix(void) {
  const float swap_red_and_blue[] = {0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0};
  uint8_t pixel[3] = {0};
  const ls_image to = row_of(pixel, 1, 3, LS_FORMAT_RGB8);
  ls_style style = ls_default_style();
  style.color_matrix = swap_red_and_blue;
  SUCCEEDS(ls_fill(&to, (const float[]){1, 0.2F, 0, 1}, &style));
  CHECK(near(pixel, 0, 51, 255, 0));
}

static void yuv_and_palettes_convert(void) {
  const uint8_t planes[] = {128, 128, 100, 160};
  uint8_t pixels[6];
  const ls_image to = row_of(pixels, 2, 3, LS_FORMAT_RGB8);
  ls_image from = row_of(planes, 2, 1, LS_FORMAT_I420);
  SUCCEEDS(ls_convert(&to, &from, NULL));
  CHECK(near(pixels + 3, 181, 115, 74, 1));

  const uint8_t apart[] = {160, 0, 100};
  from.chroma[0] = (ls_plane){apart + 2, 1};
  from.chroma[1] = (ls_plane){apart, 1};
  from.yuv_matrix = LS_BT709;
  from.full_range = true;
  SUCCEEDS(ls_convert(&to, &from, &(ls_options){.isa = LS_ISA_SCALAR}));
  CHECK(near(pixels + 3, 178, 118, 76, 1));

  const uint8_t palette[] = {1, 2, 3, 255, 4, 5, 6, 255};
  const uint8_t indices[] = {1, 0};
  from = row_of(indices, 2, 1, LS_FORMAT_PALETTE8);
  from.palette = palette;
  from.palette_entries = 2;
  SUCCEEDS(ls_convert(&to, &from, NULL));
  CHECK(near(pixels, 4, 5, 6, 0) && near(pixels + 3, 1, 2, 3, 0));
}

static void numbers_match_their_names(void) {
  static const struct {
    const char* name;
    int32_t number;
  } blends[] = {
      {"clear", LS_BLEND_CLEAR},   {"dst_atop", LS_BLEND_DST_ATOP},     {"xor", LS_BLEND_XOR},
      {"screen", LS_BLEND_SCREEN}, {"color_burn", LS_BLEND_COLOR_BURN}, {"luminosity", LS_BLEND_LUMINOSITY}};
  int32_t number;
  for (size_t i = 0; i < sizeof blends / sizeof *blends; ++i) {
    SUCCEEDS(ls_blend_parse(blends[i].name, &number));
    CHECK(number == blends[i].number);
  }
  SUCCEEDS(ls_format_parse("nv12", &number));
  CHECK(number == LS_FORMAT_NV12);
  FAILS(ls_format_parse("rgba", &number), LS_ERROR_ARGUMENT, "the names are rgba8 ");
  FAILS(ls_blend_parse("over", &number), LS_ERROR_ARGUMENT, "src_over");
}

static void bad_images_are_refused(void) {
  uint8_t pixel[] = {1, 2, 3};
  const float white[] = {1, 1, 1, 1};
  ls_image image = row_of(pixel, 1, 3, LS_FORMAT_RGB8);
  ls_style style = ls_default_style();
  style.blend = LS_BLEND_LUMINOSITY + 1;
  FAILS(ls_fill(&image, white, &style), LS_ERROR_ARGUMENT, "no blend mode with the number 28");
  FAILS(ls_fill(&image, NULL, NULL), LS_ERROR_ARGUMENT, "the colour is null");
  FAILS(ls_composite(&image, NULL, NULL), LS_ERROR_ARGUMENT, "the source is null");
  FAILS(ls_convert(NULL, &image, NULL), LS_ERROR_ARGUMENT, "the destination is null");
  image.width = -1;
  FAILS(ls_fill(&image, white, NULL), LS_ERROR_ARGUMENT, "destination");
  image = row_of(pixel, 1, 3, 0);
  FAILS(ls_fill(&image, white, NULL), LS_ERROR_ARGUMENT, "no format with the number 0");
  CHECK(near(pixel, 1, 2, 3, 0));
}

int main(void) {
  the_default_is_source_over();
  a_style_places_blends_and_masks();
  a_transform_applies_before_the_offset();
  a_fill_passes_through_the_matrix();
  yuv_and_palettes_convert();
  numbers_match_their_names();
  bad_images_are_refused();
  return 0;
}
