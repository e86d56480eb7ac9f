/* LOOPSMITH_API marks what a shared build of the library exports. This header is C as well as C++. */
#ifndef LOOPSMITH_EXPORT_H
#define LOOPSMITH_EXPORT_H

#if defined(__GNUC__) && !defined(_WIN32)
#define LOOPSMITH_API __attribute__((visibility("default")))
#else
#define LOOPSMITH_API
#endif

#endif
