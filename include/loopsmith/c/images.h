/* The C interface: pixel formats and images. They mean what they do in C++. */
#ifndef LOOPSMITH_C_IMAGES_H
#define LOOPSMITH_C_IMAGES_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <loopsmith/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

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
  LS_FORMAT_P010,
  LS_FORMAT_PALETTE8_BGRA,
  LS_FORMAT_GREY_F32,
  LS_FORMAT_RGB_F32,
  LS_FORMAT_RGB8_PLANAR,
  LS_FORMAT_RGB16_PLANAR,
  LS_FORMAT_RGB_F16_PLANAR,
  LS_FORMAT_RGB_F32_PLANAR,
  LS_FORMAT_I410,
  LS_FORMAT_I411,
  LS_FORMAT_I422,
  LS_FORMAT_I440,
  LS_FORMAT_I444,
  LS_FORMAT_I420_ALPHA,
  LS_FORMAT_I444_ALPHA,
  LS_FORMAT_I420_10,
  LS_FORMAT_I422_10,
  LS_FORMAT_I444_10,
  LS_FORMAT_I420_12,
  LS_FORMAT_I422_12,
  LS_FORMAT_I444_12,
  LS_FORMAT_I444_16,
  LS_FORMAT_NV16,
  LS_FORMAT_NV21,
  LS_FORMAT_NV24,
  LS_FORMAT_P016,
  LS_FORMAT_P210,
  LS_FORMAT_UYVY,
  LS_FORMAT_V210
};

/* The enumerator whose name ends in `name`, written in lower case: "bgra8_premul". */
LOOPSMITH_API ls_status ls_format_parse(const char* name, int32_t* format);

enum ls_layout { LS_LAYOUT_PACKED, LS_LAYOUT_PALETTE, LS_LAYOUT_PLANAR, LS_LAYOUT_YUV };
enum ls_alpha { LS_ALPHA_OPAQUE, LS_ALPHA_STRAIGHT, LS_ALPHA_PREMULTIPLIED };
enum ls_number { LS_NUMBER_NORMALIZED, LS_NUMBER_FLOATING, LS_NUMBER_FIXED };

/* Where the samples of a channel lie. Bits count up from the least significant of a row's first word. */
typedef struct ls_field {
  uint8_t offset; /* Of the first sample, in bits. */
  uint8_t bits;   /* 0 if the format lacks the channel. */
  uint8_t plane;
  uint8_t step; /* Bits from one sample to the next; 0 stands for the descriptor's `bytes`. */
} ls_field;

/* How the pixels of any format are stored. YUV has luma in `green`, U in `blue` and V in `red`. */
typedef struct ls_format_descriptor {
  uint8_t bytes; /* Of a pixel in the first plane; 0 if that is not a whole number. */
  ls_field red, green, blue, alpha;
  int32_t alpha_mode;       /* enum ls_alpha */
  int32_t number;           /* enum ls_number */
  int32_t layout;           /* enum ls_layout */
  uint8_t x_shift, y_shift; /* A chroma sample stands for 2^x_shift by 2^y_shift pixels. */
  bool big_endian;
  uint8_t bits_per_word; /* If not 0, only so many low bits of each 32 count in offsets and steps. */
  bool inverted;
} ls_format_descriptor;

/* The descriptor of a named format, to read or to change. */
LOOPSMITH_API ls_status ls_format_describe(int32_t format, ls_format_descriptor* descriptor);

enum ls_yuv_matrix { LS_BT601, LS_BT709, LS_BT2020, LS_FCC, LS_SMPTE240 };

enum ls_siting {
  LS_SITING_UNSTATED,
  LS_SITING_LEFT,
  LS_SITING_CENTRE,
  LS_SITING_TOP_LEFT,
  LS_SITING_TOP,
  LS_SITING_BOTTOM_LEFT,
  LS_SITING_BOTTOM
};

enum ls_transfer {
  LS_TRANSFER_UNSTATED,
  LS_TRANSFER_LINEAR,
  LS_TRANSFER_SRGB,
  LS_TRANSFER_BT1886,
  LS_TRANSFER_GAMMA22,
  LS_TRANSFER_GAMMA28,
  LS_TRANSFER_PQ,
  LS_TRANSFER_HLG
};

enum ls_primaries {
  LS_PRIMARIES_UNSTATED,
  LS_PRIMARIES_BT601_525,
  LS_PRIMARIES_BT601_625,
  LS_PRIMARIES_BT709,
  LS_PRIMARIES_BT2020,
  LS_PRIMARIES_DISPLAY_P3,
  LS_PRIMARIES_DCI_P3
};

/* Each member is converted only if both source and destination state it. */
typedef struct ls_color_space {
  int32_t transfer;  /* enum ls_transfer */
  int32_t primaries; /* enum ls_primaries */
} ls_color_space;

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
  int32_t format;     /* enum ls_format, or 0 with a descriptor */
  int32_t yuv_matrix; /* enum ls_yuv_matrix */
  bool full_range;
  ls_plane chroma[2];     /* Planes 1 and 2. If neither these nor `alpha` are given, all follow the first. */
  const uint8_t* palette; /* Red, green, blue and alpha for each entry. */
  size_t palette_entries;
  ls_plane alpha; /* Plane 3. */
  const ls_format_descriptor* descriptor;
  int32_t siting; /* enum ls_siting */
  ls_color_space color_space;
} ls_image;

typedef struct ls_plane_size {
  int64_t row_bytes;
  int64_t rows;
} ls_plane_size;

/* The least that each plane takes, or zeros for one that the format lacks. No pointer to pixels is read. */
LOOPSMITH_API ls_status ls_image_plane_sizes(const ls_image* image, ls_plane_size sizes[4]);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
