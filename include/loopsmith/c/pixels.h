/* The C interface: what is done to images. A function gives the pixels that its C++ namesake does. */
#ifndef LOOPSMITH_C_PIXELS_H
#define LOOPSMITH_C_PIXELS_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <loopsmith/c/images.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Choices ---- */

enum ls_blend {
  LS_BLEND_CLEAR,
  LS_BLEND_SRC,
  LS_BLEND_DST,
  LS_BLEND_SRC_OVER,
  LS_BLEND_DST_OVER,
  LS_BLEND_SRC_IN,
  LS_BLEND_DST_IN,
  LS_BLEND_SRC_OUT,
  LS_BLEND_DST_OUT,
  LS_BLEND_SRC_ATOP,
  LS_BLEND_DST_ATOP,
  LS_BLEND_XOR,
  LS_BLEND_PLUS,
  LS_BLEND_MULTIPLY,
  LS_BLEND_SCREEN,
  LS_BLEND_OVERLAY,
  LS_BLEND_DARKEN,
  LS_BLEND_LIGHTEN,
  LS_BLEND_COLOR_DODGE,
  LS_BLEND_COLOR_BURN,
  LS_BLEND_HARD_LIGHT,
  LS_BLEND_SOFT_LIGHT,
  LS_BLEND_DIFFERENCE,
  LS_BLEND_EXCLUSION,
  LS_BLEND_HUE,
  LS_BLEND_SATURATION,
  LS_BLEND_COLOR,
  LS_BLEND_LUMINOSITY
};

enum ls_filter {
  LS_FILTER_NEAREST,
  LS_FILTER_BILINEAR,
  LS_FILTER_BICUBIC,
  LS_FILTER_MITCHELL,
  LS_FILTER_LANCZOS3,
  LS_FILTER_AREA,
  LS_FILTER_TWO_BY_TWO
};

enum ls_edge { LS_EDGE_TRANSPARENT, LS_EDGE_PAD, LS_EDGE_REPEAT, LS_EDGE_REFLECT };

/* The enumerator whose name ends in `name`, written in lower case: "src_over", "lanczos3". */
LOOPSMITH_API ls_status ls_blend_parse(const char* name, int32_t* blend);
LOOPSMITH_API ls_status ls_filter_parse(const char* name, int32_t* filter);

/* What becomes of highlights when PQ or HLG goes to an SDR transfer curve. All zeros is the default. */
typedef struct ls_tone_mapping {
  bool clip;     /* In place of the curve of ITU-R BT.2390. */
  uint16_t peak; /* The brightest that the source gets, in cd/m^2. 0 stands for 1,000. */
} ls_tone_mapping;

/* The caller's thread pool. `run` must call `band(job, i)` once for each i below `count`, on any threads, and
 * return when all have finished. */
typedef struct ls_pool {
  void (*run)(void* user, size_t count, void (*band)(void* job, size_t i), void* job);
  void* user;
} ls_pool;

/* ---- Gradients ---- */

typedef struct ls_gradient ls_gradient;

typedef struct ls_stop {
  float position; /* From 0 to 1, and no less than that of the stop before. */
  float color[4]; /* Red, green, blue and straight alpha, from 0 to 1. */
} ls_stop;

/* `edge` is an enum ls_edge. A conic gradient makes one turn clockwise, from `radians` past the x axis. */
LOOPSMITH_API ls_status ls_gradient_linear(double from_x, double from_y, double to_x, double to_y,
                                           const ls_stop* stops, size_t stop_count, int32_t edge,
                                           ls_gradient** gradient);
LOOPSMITH_API ls_status ls_gradient_radial(double x, double y, double radius, const ls_stop* stops,
                                           size_t stop_count, int32_t edge, ls_gradient** gradient);
LOOPSMITH_API ls_status ls_gradient_conic(double x, double y, double radians, const ls_stop* stops,
                                          size_t stop_count, ls_gradient** gradient);
/* Its pipelines stay valid. Null is ignored. */
LOOPSMITH_API void ls_gradient_free(ls_gradient* gradient);

/* ---- Drawing ---- */

/* Start from ls_default_style(), which a null pointer stands for as well. Each pointer in it may be null. */
typedef struct ls_style {
  int32_t blend; /* enum ls_blend */
  float opacity;
  int32_t x, y;         /* Where an image's top left corner, or a gradient's origin, goes. */
  const ls_image* mask; /* Coverage in LS_FORMAT_A8 or LS_FORMAT_GREY8. */
  int32_t mask_x, mask_y;
  const double* transform;   /* xx, xy, dx, yx, yy, dy. It applies before x and y do. */
  int32_t filter;            /* enum ls_filter, for an image under a transform */
  int32_t edge;              /* enum ls_edge, likewise */
  const float* color_matrix; /* Four rows of five, as in SVG's feColorMatrix. */
  bool linear_light;
  bool dither;
  ls_options options;
  const uint8_t* curves; /* 256 new values for red, and then for green, blue and alpha. */
  const float* cube;     /* Red, green and blue for each of cube_size^3 colours, as in a .cube file. */
  int32_t cube_size;
  const float* tint;          /* Four factors from 0 to 1. */
  const ls_image* backdrop;   /* Is blended with, in place of the destination's own pixels. */
  ls_color_space color_space; /* Of a colour or a gradient. */
  ls_tone_mapping tone_mapping;
  bool component_alpha;   /* The mask has a coverage for each channel, as subpixel text does. */
  bool coverage_per_span; /* The mask is passed to each ls_pipeline_run_span. */
  bool bake;              /* Makes colours, opacity, matrices and transforms constants of the code. */
} ls_style;

/* LS_BLEND_SRC_OVER at full opacity, with LS_FILTER_BILINEAR and all else zero. */
LOOPSMITH_API ls_style ls_default_style(void);

/* What is drawn. Exactly one member is not null. */
typedef struct ls_source {
  const ls_image* image;
  const float* color; /* Red, green, blue and straight alpha, from 0 to 1. */
  const ls_gradient* gradient;
} ls_source;

/* Draws `source`, clipped to the destination. Images may overlap. */
LOOPSMITH_API ls_status ls_draw(const ls_image* destination, const ls_source* source, const ls_style* style);
/* The same for an image, and for a colour. */
LOOPSMITH_API ls_status ls_composite(const ls_image* destination, const ls_image* source,
                                     const ls_style* style);
LOOPSMITH_API ls_status ls_fill(const ls_image* destination, const float color[4], const ls_style* style);

LOOPSMITH_API ls_status ls_convert(const ls_image* destination, const ls_image* source,
                                   const ls_options* options);

/* ---- Prepared drawing ---- */

typedef struct ls_pipeline ls_pipeline;

typedef struct ls_rect {
  int32_t x, y, width, height;
} ls_rect;

/* Checks and compiles an ls_draw. It keeps the addresses of pixels, palettes, curves and the cube, whose
 * contents may change between runs. Threads may run it at once where they share no byte of the destination.
 */
LOOPSMITH_API ls_status ls_pipeline_create(const ls_image* destination, const ls_source* source,
                                           const ls_style* style, ls_pipeline** pipeline);
/* Null is ignored. */
LOOPSMITH_API void ls_pipeline_free(ls_pipeline* pipeline);
/* The pixels of the destination that can change. */
LOOPSMITH_API ls_rect ls_pipeline_area(const ls_pipeline* pipeline);
/* Draws what lies inside `part`, or everything if that is null. */
LOOPSMITH_API ls_status ls_pipeline_run(const ls_pipeline* pipeline, const ls_rect* part);
/* `coverage` has a byte for each pixel under ls_style's coverage_per_span, and is null otherwise. */
LOOPSMITH_API ls_status ls_pipeline_run_span(const ls_pipeline* pipeline, int32_t x, int32_t y, int32_t count,
                                             const uint8_t* coverage);
LOOPSMITH_API ls_status ls_pipeline_run_bands(const ls_pipeline* pipeline, const ls_pool* pool);

/* ---- Resizing ---- */

/* Start from ls_default_resizing(), which a null pointer stands for as well. */
typedef struct ls_resizing {
  int32_t filter;       /* enum ls_filter */
  const double* region; /* Null, or x, y, width and height of the part of the source to use. */
  bool linear_light;
  bool dither;
  ls_tone_mapping tone_mapping;
  ls_options options;
} ls_resizing;

/* LS_FILTER_BICUBIC, with all else zero. */
LOOPSMITH_API ls_resizing ls_default_resizing(void);

/* Fills the destination with the source, between any two sizes and formats. They may overlap. */
LOOPSMITH_API ls_status ls_resize(const ls_image* destination, const ls_image* source,
                                  const ls_resizing* resizing);

typedef struct ls_resizer ls_resizer;

/* Plans and compiles an ls_resize for images of these sizes and formats. No pointer to pixels is read. */
LOOPSMITH_API ls_status ls_resizer_create(const ls_image* destination, const ls_image* source,
                                          const ls_resizing* resizing, ls_resizer** resizer);
/* Null is ignored. */
LOOPSMITH_API void ls_resizer_free(ls_resizer* resizer);
/* Runs on `pool`, or on this thread if that is null. */
LOOPSMITH_API ls_status ls_resizer_run(const ls_resizer* resizer, const ls_image* destination,
                                       const ls_image* source, const ls_pool* pool);
/* Writes rows `first` up to `last`. Each is a multiple of the rows that share chroma, or the height. */
LOOPSMITH_API ls_status ls_resizer_run_rows(const ls_resizer* resizer, const ls_image* destination,
                                            const ls_image* source, int32_t first, int32_t last);
/* For frames that arrive in slices: how many rows can be written from the first `source_rows`. */
LOOPSMITH_API ls_status ls_resizer_rows_ready(const ls_resizer* resizer, int32_t source_rows, int32_t* rows);

/* ---- Blurs and turns ---- */

/* All zeros, like a null pointer to it, is the default. */
typedef struct ls_execution {
  ls_options options;
  const ls_pool* pool; /* Null for the calling thread alone. */
} ls_execution;

/* Both images have one size, and any two formats. They may overlap. */
LOOPSMITH_API ls_status ls_gaussian_blur(const ls_image* destination, const ls_image* source, double sigma_x,
                                         double sigma_y, const ls_execution* execution);
LOOPSMITH_API ls_status ls_box_blur(const ls_image* destination, const ls_image* source, int32_t radius_x,
                                    int32_t radius_y, const ls_execution* execution);

/* Each is one less than its number in Exif. Turns are clockwise. */
enum ls_orientation {
  LS_ORIENTATION_SAME,
  LS_ORIENTATION_MIRROR_X,
  LS_ORIENTATION_ROTATE_180,
  LS_ORIENTATION_MIRROR_Y,
  LS_ORIENTATION_TRANSPOSE,
  LS_ORIENTATION_ROTATE_90,
  LS_ORIENTATION_TRANSVERSE,
  LS_ORIENTATION_ROTATE_270
};

/* Mirrors or turns an image into one of any format, which has the size of the result. */
LOOPSMITH_API ls_status ls_orient(const ls_image* destination, const ls_image* source, int32_t orientation,
                                  const ls_execution* execution);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
