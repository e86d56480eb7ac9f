/* The C interface: kernels as text. */
#ifndef LOOPSMITH_C_KERNELS_H
#define LOOPSMITH_C_KERNELS_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <loopsmith/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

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
enum ls_role { LS_IN, LS_OUT, LS_INOUT, LS_UNIFORM, LS_TABLE, LS_RESULT, LS_STATE, LS_KEPT };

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
  int32_t margins[4];     /* Left, right, top and bottom: those that the caller provides as memory. */
  int32_t subsampling[2]; /* One item for so many columns (0 at any other rate), and one row for so many. */
  int32_t rate[2];        /* So many items for so many elements of the loop. */
  int32_t bits;           /* Of each item, if they are bit fields; otherwise 0. */
  size_t positions;       /* The most columns, if the items that they read are baked; otherwise 0. */
} ls_argument_info;

LOOPSMITH_API size_t ls_function_argument_count(const ls_function* function);
LOOPSMITH_API ls_status ls_function_argument(const ls_function* function, size_t index,
                                             ls_argument_info* info);

/* What an array argument takes in a call of this size, margins included. A line has a height of 1. */
LOOPSMITH_API ls_status ls_function_array_size(const ls_function* function, size_t index, size_t width,
                                               size_t height, size_t* row_bytes, size_t* rows);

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

/* An ls_buffer that states what it holds. Members that do not apply are zero. */
typedef struct ls_typed_buffer {
  int32_t type; /* enum ls_type: that of one channel, or LS_U8 for bit fields. */
  const void* data;
  size_t size;
  ptrdiff_t stride;
  size_t bit_offset;  /* Of bit fields: how many bits come before the first in each row. */
  size_t* kept_count; /* Of a kept list, which needs room for every element: gets the number kept. */
} ls_typed_buffer;

/* As ls_call and ls_call_2d, and each buffer's type is checked too. Only these can call with a kept list. */
LOOPSMITH_API ls_status ls_call_typed(const ls_function* function, const ls_typed_buffer* buffers,
                                      size_t buffer_count, size_t count);
LOOPSMITH_API ls_status ls_call_typed_2d(const ls_function* function, const ls_typed_buffer* buffers,
                                         size_t buffer_count, size_t width, size_t height);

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

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
