/* Gradients, the stages of a style, and prepared pipelines. */
#include "pixels.h"

static const ls_stop black_to_white[] = {{0, {0, 0, 0, 1}}, {1, {1, 1, 1, 1}}};
static const float white[] = {1, 1, 1, 1};

static void gradients_follow_their_formulas(void) {
  uint8_t pixels[5];
  const ls_image to = row_of(pixels, 5, 1, LS_FORMAT_GREY8);
  ls_style style = ls_default_style();
  ls_gradient* gradient = NULL;

  SUCCEEDS(ls_gradient_linear(0.5, 0, 2.5, 0, black_to_white, 2, LS_EDGE_REFLECT, &gradient));
  SUCCEEDS(ls_draw(&to, &(ls_source){.gradient = gradient}, NULL));
  CHECK(all_near(pixels, (const uint8_t[]){0, 128, 255, 128, 0}, 5, 2));
  style.transform = (const double[]){2, 0, -0.5, 0, 1, 0};
  style.x = 1;
  SUCCEEDS(ls_draw(&to, &(ls_source){.gradient = gradient}, &style));
  CHECK(all_near(pixels, (const uint8_t[]){64, 0, 64, 128, 191}, 5, 2));
  ls_gradient_free(gradient);

  SUCCEEDS(ls_gradient_radial(1.5, 0.5, 2, black_to_white, 2, LS_EDGE_PAD, &gradient));
  SUCCEEDS(ls_draw(&to, &(ls_source){.gradient = gradient}, NULL));
  CHECK(all_near(pixels, (const uint8_t[]){128, 0, 128, 255, 255}, 5, 2));
  ls_gradient_free(gradient);

  /* From straight up, the right is a quarter of a turn and the left three quarters. */
  SUCCEEDS(ls_gradient_conic(2, 0.5, -1.5707963267948966, black_to_white, 2, &gradient));
  SUCCEEDS(ls_draw(&to, &(ls_source){.gradient = gradient}, NULL));
  CHECK(all_near(pixels, (const uint8_t[]){191, 191, 64, 64, 64}, 5, 2));
  ls_gradient_free(gradient);
}

static void curves_a_cube_and_a_tint_apply_in_that_order(void) {
  uint8_t curves[4][256];
  for (int i = 0; i < 256; ++i) {
    curves[0][i] = (uint8_t)(255 - i);
    curves[1][i] = curves[2][i] = curves[3][i] = (uint8_t)i;
  }
  float swap_red_and_blue[8][3];
  for (int i = 0; i < 8; ++i) {
    for (int c = 0; c < 3; ++c) swap_red_and_blue[i][c] = (float)(i >> (2 - c) & 1);
  }
  uint8_t pixel[3];
  const ls_image to = row_of(pixel, 1, 3, LS_FORMAT_RGB8);
  const ls_image from = row_of((const uint8_t[]){55, 100, 10}, 1, 3, LS_FORMAT_RGB8);
  ls_style style = ls_default_style();
  style.curves = curves[0];
  style.cube = swap_red_and_blue[0];
  style.cube_size = 2;
  style.tint = (const float[]){1, 1, 0.5F, 1};
  SUCCEEDS(ls_composite(&to, &from, &style));
  CHECK(near(pixel, 10, 100, 100, 1));
  style.cube_size = -1;
  FAILS(ls_composite(&to, &from, &style), LS_ERROR_ARGUMENT, "a size of 2 to 256, not -1");
}

static void a_backdrop_shows_through_a_mask_for_each_channel(void) {
  uint8_t pixel[3] = {0};
  const ls_image to = row_of(pixel, 1, 3, LS_FORMAT_RGB8);
  const ls_image backdrop = row_of((const uint8_t[]){55, 55, 55}, 1, 3, LS_FORMAT_RGB8);
  const ls_image mask = row_of((const uint8_t[]){255, 0, 51}, 1, 3, LS_FORMAT_RGB8);
  ls_style style = ls_default_style();
  style.backdrop = &backdrop;
  style.mask = &mask;
  style.component_alpha = true;
  SUCCEEDS(ls_fill(&to, white, &style));
  CHECK(near(pixel, 255, 55, 95, 1));
}

static void a_pipeline_draws_parts_of_pixels_that_change(void) {
  uint8_t source[] = {1, 2, 3};
  uint8_t pixels[5] = {0};
  const ls_image to = row_of(pixels, 5, 1, LS_FORMAT_GREY8);
  const ls_image from = row_of(source, 3, 1, LS_FORMAT_GREY8);
  ls_style style = ls_default_style();
  style.x = 1;
  ls_pipeline* pipeline = NULL;
  SUCCEEDS(ls_pipeline_create(&to, &(ls_source){.image = &from}, &style, &pipeline));
  const ls_rect area = ls_pipeline_area(pipeline);
  CHECK(area.x == 1 && area.y == 0 && area.width == 3 && area.height == 1);

  SUCCEEDS(ls_pipeline_run(pipeline, &(ls_rect){0, 0, 2, 1}));
  SUCCEEDS(ls_pipeline_run_span(pipeline, 3, 0, 9, NULL));
  CHECK(all_near(pixels, (const uint8_t[]){0, 1, 0, 3, 0}, 5, 0));
  source[0] = 7;
  SUCCEEDS(ls_pipeline_run(pipeline, NULL));
  CHECK(all_near(pixels, (const uint8_t[]){0, 7, 2, 3, 0}, 5, 0));

  size_t bands = 0;
  source[1] = 8;
  SUCCEEDS(ls_pipeline_run_bands(pipeline, &(ls_pool){run_backwards, &bands}));
  CHECK(bands > 0 && pixels[2] == 8);
  FAILS(ls_pipeline_run_bands(pipeline, &(ls_pool){0}), LS_ERROR_ARGUMENT, "the pool's function is null");
  ls_pipeline_free(pipeline);
}

static void spans_take_their_coverage_and_outlive_a_gradient(void) {
  uint8_t pixels[4] = {0};
  const ls_image to = row_of(pixels, 4, 1, LS_FORMAT_GREY8);
  ls_gradient* gradient = NULL;
  SUCCEEDS(ls_gradient_linear(-9, 0, -8, 0, black_to_white, 2, LS_EDGE_PAD, &gradient));
  ls_style style = ls_default_style();
  style.coverage_per_span = true;
  ls_pipeline* pipeline = NULL;
  SUCCEEDS(ls_pipeline_create(&to, &(ls_source){.gradient = gradient}, &style, &pipeline));
  ls_gradient_free(gradient);
  SUCCEEDS(ls_pipeline_run_span(pipeline, 1, 0, 2, (const uint8_t[]){255, 40}));
  FAILS(ls_pipeline_run_span(pipeline, 0, 0, 2, NULL), LS_ERROR_ARGUMENT, "coverage");
  FAILS(ls_pipeline_run_span(pipeline, 0, 0, -2, pixels), LS_ERROR_ARGUMENT, "-2 pixels");
  CHECK(all_near(pixels, (const uint8_t[]){0, 255, 40, 0}, 4, 0));
  ls_pipeline_free(pipeline);
}

static void bad_sources_are_refused(void) {
  uint8_t pixel = 9;
  const ls_image to = row_of(&pixel, 1, 1, LS_FORMAT_GREY8);
  ls_gradient* gradient = (ls_gradient*)&pixel;
  FAILS(ls_gradient_linear(0, 0, 1, 0, NULL, 0, LS_EDGE_PAD, &gradient), LS_ERROR_ARGUMENT, "stop");
  CHECK(gradient == NULL);
  FAILS(ls_gradient_radial(0, 0, 1, black_to_white, 2, 4, &gradient), LS_ERROR_ARGUMENT, "no edge mode");
  FAILS(ls_draw(&to, &(ls_source){0}, NULL), LS_ERROR_ARGUMENT, "exactly one");
  FAILS(ls_draw(&to, &((ls_source){.image = &to, .color = white}), NULL), LS_ERROR_ARGUMENT, "exactly one");
  FAILS(ls_pipeline_run(NULL, NULL), LS_ERROR_ARGUMENT, "the pipeline is null");
  CHECK(pixel == 9);
}

int main(void) {
  gradients_follow_their_formulas();
  curves_a_cube_and_a_tint_apply_in_that_order();
  a_backdrop_shows_through_a_mask_for_each_channel();
  a_pipeline_draws_parts_of_pixels_that_change();
  spans_take_their_coverage_and_outlive_a_gradient();
  bad_sources_are_refused();
  return 0;
}
