// The library's own copy of xbyak, in the namespace loopsmith::xbyak. The build makes that copy from the
// xbyak that it finds, and it is installed with the library. A program's own xbyak, of any version and with
// any settings, therefore shares no symbol, macro or include guard with it.
#pragma once

#include <cstdint>

// On other processors xbyak only encodes, and would take them all for 32-bit ones.
#if UINTPTR_MAX > UINT32_MAX
#define LOOPSMITH_XBYAK64
#endif

#include <loopsmith/xbyak/xbyak.h>

// The usual names work too. If a file also includes another xbyak, they mean that one.
#ifndef XBYAK_XBYAK_H_
namespace Xbyak {
using namespace loopsmith::xbyak;
}
#if defined(LOOPSMITH_XBYAK64) && !defined(XBYAK64) && !defined(XBYAK32)
#define XBYAK64
#endif
#endif
