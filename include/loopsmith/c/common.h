/* The C interface: errors, options and the cache. */
#ifndef LOOPSMITH_C_COMMON_H
#define LOOPSMITH_C_COMMON_H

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

/* As in "0.2.0". */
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
  LS_ISA_AVX512,
  LS_ISA_NEON
};

/* All zeros, like a null pointer to it, is the default. */
typedef struct ls_options {
  int32_t isa; /* enum ls_isa: the best tier at or below it that the CPU has is used. */
  bool fast;   /* Allows contraction and estimates, in place of the same bits on every tier. */
} ls_options;

/* ---- The shared cache ---- */

/* Bytes above which code that no function holds is evicted. */
LOOPSMITH_API ls_status ls_cache_set_budget(size_t bytes);
LOOPSMITH_API ls_status ls_cache_clear(void);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*) */

#endif
