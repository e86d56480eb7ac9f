/* The C interface: kernels as text, compositing and conversion. docs/c-interface.md describes it.
 *
 * It is C99. No exception leaves it. A call that fails returns an error code, has written nothing but a null
 * to the handle it would have given, and leaves a message for ls_error_message(). Objects are immutable and
 * may be shared between threads. Fields of enumerated meaning are int32_t, for other languages to mirror. */
#ifndef LOOPSMITH_LOOPSMITH_H
#define LOOPSMITH_LOOPSMITH_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <loopsmith/export.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef enum ls_status {
  LS_OK = 0,
  LS_ERROR_ARGUMENT = 1, /* A null pointer, an unknown name or number, a short buffer, a bad image. */
  LS_ERROR_TEXT = 2,     /* A fault in a kernel's text, its file, or the values of its constants. */
  LS_ERROR_NO_CODE = 3,  /* Machine code was asked of a function on the scalar path. */
  LS_ERROR_MEMORY = 4,
  LS_ERROR_INTERNAL = 5
} ls_status;

/* The calling thread's latest failure, valid until its next. Empty if there has been none. */
LOOPSMITH_API const char* ls_error_message(void);
/* Where in the text that failure lies, from 1; otherwise 0. */
LOOPSMITH_API int ls_error_line(void);
LOOPSMITH_API int ls_error_column(void);

/* As in "0.1.0". */
LOOPSMITH_API const char* ls_version(void);

/* ---- Options ---- */

enum ls_isa {
  LS_ISA_BEST = 0,
  LS_ISA_SCALAR,
  LS_ISA_MMX,
  LS_ISA_AMD3DNOW,
  LS_ISA_SSE,
  LS_ISA_SSE2,
  LS_ISA_SSSE3,
  LS_ISA_SSE41,
  LS_ISA_AVX2,
  LS_ISA_AVX512
};

/* All zeros, like a null pointer to it, is the default. */
typedef struct ls_options {
  int32_t isa; /* enum ls_isa: the best tier at or below it that the CPU has is used. */
  bool fast;   /* Allows contraction and estimates, in place of the same bits on every tier. */
} ls_options;

/* ---- Kernels as text ---- */

enum ls_type {
  LS_BOOL,
  LS_U8,
  LS_I8,
  LS_U16,
  LS_I16,
  LS_U32,
  LS_I32,
  LS_U64,
  LS_I64,
  LS_F16,
  LS_F32,
  LS_F64
};

/* A uniform of several channels is a table of one entry. */
enum ls_role { LS_IN, LS_OUT, LS_INOUT, LS_UNIFORM, LS_TABLE, LS_RESULT };

typedef struct ls_kernel ls_kernel;
typedef struct ls_function ls_function;

/* A `const` or `flag`. The name lives as long as the kernel. */
typedef struct ls_constant_info {
  const char* name;
  int32_t type; /* enum ls_type */
  bool is_array;
  bool has_default;
} ls_constant_info;

/* `origin` starts each message, and may be null. The text is not kept. */
LOOPSMITH_API ls_status ls_kernel_parse(const char* text, size_t size, const char* origin,
                                        ls_kernel** kernel);
LOOPSMITH_API ls_status ls_kernel_read(const char* path, ls_kernel** kernel);
/* Its functions stay valid. Null is ignored. */
LOOPSMITH_API void ls_kernel_free(ls_kernel* kernel);
LOOPSMITH_API size_t ls_kernel_constant_count(const ls_kernel* kernel);
LOOPSMITH_API ls_status ls_kernel_constant(const ls_kernel* kernel, size_t index, ls_constant_info* info);

/* The value of a constant: `text`, such as "0.5", "true" or "1, -2, 1", or else `count` numbers of `type`. */
typedef struct ls_binding {
  const char* name;
  const char* text;
  const void* numbers;
  size_t count;
  int32_t type; /* enum ls_type */
} ls_binding;

/* Compiles the kernel for these values, or finds it in the cache: as a loop over a line, or over rows. */
LOOPSMITH_API ls_status ls_specialize(const ls_kernel* kernel, const ls_binding* bindings,
                                      size_t binding_count, const ls_options* options,
                                      ls_function** function);
LOOPSMITH_API ls_status ls_specialize_2d(const ls_kernel* kernel, const ls_binding* bindings,
                                         size_t binding_count, const ls_options* options,
                                         ls_function** function);
/* Ends the life of its pointers and strings. Null is ignored. */
LOOPSMITH_API void ls_function_free(ls_function* function);

/* The tier that really runs, as in "avx2"; and why that is "scalar" unasked, or else an empty string. */
LOOPSMITH_API const char* ls_function_isa(const ls_function* function);
LOOPSMITH_API const char* ls_function_fallback_reason(const ls_function* function);
/* The most stack that a call through ls_function_pointer uses. */
LOOPSMITH_API size_t ls_function_stack_bytes(const ls_function* function);
/* The machine code in Intel syntax. The string lives as long as the function. */
LOOPSMITH_API ls_status ls_function_listing(const ls_function* function, const char** listing);

/* The name lives as long as the function. */
typedef struct ls_argument_info {
  const char* name;
  int32_t role; /* enum ls_role */
  int32_t type; /* enum ls_type */
  int32_t channels;
  int32_t entries;        /* Of a table; 0 if each call gives the count. */
  int32_t margins[4];     /* Left, right, top and bottom. */
  int32_t subsampling[2]; /* Horizontal and vertical: 1, 2 or 4. */
} ls_argument_info;

LOOPSMITH_API size_t ls_function_argument_count(const ls_function* function);
LOOPSMITH_API ls_status ls_function_argument(const ls_function* function, size_t index,
                                             ls_argument_info* info);

/* All the memory of one argument from its lowest address, margins included. For a uniform, its value. */
typedef struct ls_buffer {
  const void* data; /* Written through, if the argument is an output. */
  size_t size;      /* In bytes. */
  ptrdiff_t stride; /* In bytes and signed, for arrays in two dimensions. */
} ls_buffer;

/* One buffer for each argument, in the order of their declarations. Sizes and overlaps are checked. */
LOOPSMITH_API ls_status ls_call(const ls_function* function, const ls_buffer* buffers, size_t buffer_count,
                                size_t count);
LOOPSMITH_API ls_status ls_call_2d(const ls_function* function, const ls_buffer* buffers, size_t buffer_count,
                                   size_t width, size_t height);

/* One parameter of an unchecked call. */
typedef union ls_slot {
  uint64_t u64;
  int64_t i64;
  uint32_t u32;
  int32_t i32;
  uint16_t u16;
  int16_t i16;
  uint8_t u8;
  int8_t i8;
  bool boolean;
  float f32;
  double f64;
  const void* pointer;
  size_t count;
  ptrdiff_t stride;
} ls_slot;

typedef void (*ls_entry)(const ls_slot* parameters, void* context);
typedef void (*ls_native)(void);

/* An unchecked pair that works on every path, and neither locks nor allocates. */
LOOPSMITH_API ls_entry ls_function_pointer(const ls_function* function);
LOOPSMITH_API void* ls_function_context(const ls_function* function);
/* Machine code that takes the same parameters as plain C arguments, to be cast to that prototype. */
LOOPSMITH_API ls_status ls_function_native(const ls_function* function, ls_native* native);

/* ---- Pixels ---- */

/* Names that end in one depth give the order in memory; the others describe one word from its top bit. */
enum ls_format {
  LS_FORMAT_RGBA8 = 1,
  LS_FORMAT_BGRA8,
  LS_FORMAT_ARGB8,
  LS_FORMAT_ABGR8,
  LS_FORMAT_RGBA8_PREMUL,
  LS_FORMAT_BGRA8_PREMUL,
  LS_FORMAT_ARGB8_PREMUL,
  LS_FORMAT_ABGR8_PREMUL,
  LS_FORMAT_RGBX8,
  LS_FORMAT_BGRX8,
  LS_FORMAT_XRGB8,
  LS_FORMAT_XBGR8,
  LS_FORMAT_RGB8,
  LS_FORMAT_BGR8,
  LS_FORMAT_RGB565,
  LS_FORMAT_ARGB1555,
  LS_FORMAT_ARGB4444,
  LS_FORMAT_ARGB2101010,
  LS_FORMAT_ABGR2101010,
  LS_FORMAT_A8,
  LS_FORMAT_GREY8,
  LS_FORMAT_GREY_ALPHA8,
  LS_FORMAT_GREY16,
  LS_FORMAT_RGB16,
  LS_FORMAT_RGBA16,
  LS_FORMAT_RGBA16_PREMUL,
  LS_FORMAT_RGBA_F16,
  LS_FORMAT_RGBA_F16_PREMUL,
  LS_FORMAT_RGBA_F32,
  LS_FORMAT_RGBA_F32_PREMUL,
  LS_FORMAT_PALETTE8,
  LS_FORMAT_I420,
  LS_FORMAT_NV12,
  LS_FORMAT_YUY2,
  LS_FORMAT_P010
};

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

enum ls_yuv_matrix { LS_BT601, LS_BT709, LS_BT2020 };
enum ls_filter { LS_FILTER_NEAREST, LS_FILTER_BILINEAR };
enum ls_edge { LS_EDGE_TRANSPARENT, LS_EDGE_PAD, LS_EDGE_REPEAT, LS_EDGE_REFLECT };

/* The enumerator whose name ends in `name`, written in lower case: "bgra8_premul", "src_over". */
LOOPSMITH_API ls_status ls_format_parse(const char* name, int32_t* format);
LOOPSMITH_API ls_status ls_blend_parse(const char* name, int32_t* blend);

typedef struct ls_plane {
  const void* data;
  ptrdiff_t stride;
} ls_plane;

/* Pixels that the caller owns. Everything after `format` may be left zero. */
typedef struct ls_image {
  const void* data; /* The first row. Written through, if the image is a destination. */
  int32_t width;
  int32_t height;
  ptrdiff_t stride;   /* In bytes, and negative for rows stored bottom-up. */
  int32_t format;     /* enum ls_format */
  int32_t yuv_matrix; /* enum ls_yuv_matrix */
  bool full_range;
  ls_plane chroma[2];     /* U and V, or their pairs. If the first is null, they follow the plane of Y. */
  const uint8_t* palette; /* Red, green, blue and alpha for each entry. */
  size_t palette_entries;
} ls_image;

/* Start from ls_default_style(), which a null pointer stands for as well. */
typedef struct ls_style {
  int32_t blend; /* enum ls_blend */
  float opacity;
  int32_t x, y;         /* Where the source's top left corner goes. */
  const ls_image* mask; /* Coverage in LS_FORMAT_A8, or null. */
  int32_t mask_x, mask_y;
  const double* transform;   /* Null, or xx, xy, dx, yx, yy, dy. It applies before x and y do. */
  int32_t filter;            /* enum ls_filter, under a transform */
  int32_t edge;              /* enum ls_edge, under a transform */
  const float* color_matrix; /* Null, or four rows of five, as in SVG's feColorMatrix. */
  bool linear_light;
  bool dither;
  ls_options options;
} ls_style;

/* LS_BLEND_SRC_OVER at full opacity, with LS_FILTER_BILINEAR and all else zero. */
LOOPSMITH_API ls_style ls_default_style(void);

/* Draws `source`, clipped to the destination. The two may overlap. */
LOOPSMITH_API ls_status ls_composite(const ls_image* destination, const ls_image* source,
                                     const ls_style* style);
/* Draws one colour: red, green, blue and straight alpha, from 0 to 1. */
LOOPSMITH_API ls_status ls_fill(const ls_image* destination, const float color[4], const ls_style* style);
LOOPSMITH_API ls_status ls_convert(const ls_image* destination, const ls_image* source,
                                   const ls_options* options);

/* ---- The shared cache ---- */

/* Bytes above which code that no function holds is evicted. */
LOOPSMITH_API ls_status ls_cache_set_budget(size_t bytes);
LOOPSMITH_API ls_status ls_cache_clear(void);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
