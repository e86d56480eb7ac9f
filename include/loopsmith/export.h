/* LOOPSMITH_API marks what a shared build of the library exports: each public function that is not defined in
   its header, or the class that has such members. All else is hidden. This header is C as well as C++. */
#ifndef LOOPSMITH_EXPORT_H
#define LOOPSMITH_EXPORT_H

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

#endif
