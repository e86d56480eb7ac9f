/* The C interface: kernels as text, and images. docs/c-interface.md describes it.
 *
 * It is C99. No exception leaves it. A call that fails returns an error code, has written nothing but a null
 * to the handle it would have given, and leaves a message for ls_error_message(). Objects are immutable and
 * may be shared between threads. Fields of enumerated meaning are int32_t, for other languages to mirror. */
#ifndef LOOPSMITH_LOOPSMITH_H
#define LOOPSMITH_LOOPSMITH_H

#include <loopsmith/c/common.h>
#include <loopsmith/c/images.h>
#include <loopsmith/c/kernels.h>
#include <loopsmith/c/pixels.h>

#endif
