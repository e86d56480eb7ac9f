// Calls generated code under either 64-bit calling convention, and checks that it keeps the rules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <loopsmith/signature.hpp>

#include "specializer/targets/compile.hpp"
#include "specializer/targets/x86/compile.hpp"

namespace loopsmith::test {

/// On AArch64 these stand for the standard convention and for Apple's.
enum class System : bool { system_v, win64 };

[[nodiscard]] inline const x86::Abi& abi_of(System system) {
  return system == System::win64 ? x86::win64 : x86::system_v;
}

/// Code in executable pages of its own. Usable on x86-64 and AArch64.
class NativeCode {
 public:
  NativeCode(std::span<const std::uint8_t> bytes, std::size_t entry);
  explicit NativeCode(const targets::Code& code) : NativeCode(code.bytes, code.entry) {}
  NativeCode(const NativeCode&) = delete;
  NativeCode& operator=(const NativeCode&) = delete;
  ~NativeCode();

  [[nodiscard]] void* entry() const { return entry_; }

  /// Calls with a sentinel in every other register, and noise in the bits above a narrow parameter.
  /// Returns which callee-saved state the code changed, or nothing.
  [[nodiscard]] std::string call(System system, const Signature& signature,
                                 std::span<const Slot> parameters) const;

 private:
  void* pages_;
  std::size_t size_;
  void* entry_;
};

}  // namespace loopsmith::test
