/* The extensions that the library takes from GCC and clang, each with a stand-in for other compilers. Only
   [[gnu::...]] attributes and pragmas appear elsewhere unguarded, since any compiler may ignore those. This
   header is C as well as C++. */
#ifndef LOOPSMITH_EXPORT_H
#define LOOPSMITH_EXPORT_H

/* LOOPSMITH_API marks what a shared build of the library exports: each public function that is not defined in
   its header, or the class that has such members. All else is hidden. */
#if !defined(LOOPSMITH_SHARED)
#define LOOPSMITH_API
#elif !defined(_WIN32)
#define LOOPSMITH_API __attribute__((visibility("default")))
#elif defined(LOOPSMITH_BUILDING)
#define LOOPSMITH_API __declspec(dllexport)
#else
#define LOOPSMITH_API __declspec(dllimport)
#endif

/* LOOPSMITH_LOCAL gives each program and shared object its own copy of an inline variable, or of an inline
   function and its statics. Otherwise g++ makes one for the whole process, and a plugin that has it can never
   be unloaded. */
#ifdef __ELF__
#define LOOPSMITH_LOCAL __attribute__((visibility("hidden")))
#else
#define LOOPSMITH_LOCAL
#endif

/* The arithmetic is on variables of type size_t. LOOPSMITH_COPY is memcpy, even under -fno-builtin. */
#ifdef __GNUC__
#define LOOPSMITH_INLINE_LAMBDA __attribute__((always_inline))
#define LOOPSMITH_IS_CONSTANT(value) __builtin_constant_p(value)
#define LOOPSMITH_ADD_OVERFLOWS(total, term) __builtin_add_overflow(total, term, &(total))
#define LOOPSMITH_MUL_OVERFLOWS(total, factor) __builtin_mul_overflow(total, factor, &(total))
#define LOOPSMITH_COPY __builtin_memcpy
#define LOOPSMITH_COMPILER_BARRIER() __asm__ volatile("" ::: "memory")
#else
#include <string.h>
#define LOOPSMITH_INLINE_LAMBDA
#define LOOPSMITH_IS_CONSTANT(value) 0
#define LOOPSMITH_ADD_OVERFLOWS(total, term) (((total) += (term)) < (term))
#define LOOPSMITH_MUL_OVERFLOWS(total, factor) \
  (((factor) != 0 && (total) > (size_t)-1 / (factor)) || ((total) *= (factor), 0))
#define LOOPSMITH_COPY memcpy
#define LOOPSMITH_COMPILER_BARRIER()
#endif

#ifdef __has_builtin
#define LOOPSMITH_HAS_BUILTIN(name) __has_builtin(name)
#else
#define LOOPSMITH_HAS_BUILTIN(name) 0
#endif

#endif
