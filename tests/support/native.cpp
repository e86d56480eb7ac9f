#include "tests/support/native.hpp"

#include <sys/mman.h>

#include <cstring>
#include <stdexcept>

#include "tests/support/parameters.hpp"

namespace loopsmith::test {

std::vector<Parameter> flatten(const Signature& signature, std::span<const Slot> slots) {
  if (signature.convention == Convention::packed)
    return {{reinterpret_cast<std::uintptr_t>(slots.data()), false}};
  std::vector<Parameter> parameters;
  for (const Slot slot : slots) parameters.push_back({slot.as<std::uint64_t>(), false});
  std::size_t position = 0;
  for (const Argument& argument : signature.arguments) {
    if (argument.role == Role::uniform) {
      parameters[position].is_float = is_float(argument.type.lane);
      parameters[position].size = argument.type.size();
      if (argument.type.size() < 8) parameters[position].bits |= noise << (8 * argument.type.size());
    }
    position += signature.parameters_of(argument);
  }
  return parameters;
}

NativeCode::NativeCode(std::span<const std::uint8_t> bytes, std::size_t entry)
    : pages_(mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      size_(bytes.size()),
      entry_(static_cast<std::byte*>(pages_) + entry) {
  if (pages_ == MAP_FAILED) throw std::runtime_error("no memory for the code, or no code");
  std::memcpy(pages_, bytes.data(), size_);
  if (mprotect(pages_, size_, PROT_READ | PROT_EXEC) != 0) throw std::runtime_error("no executable memory");
  __builtin___clear_cache(static_cast<char*>(pages_), static_cast<char*>(pages_) + size_);
}

NativeCode::~NativeCode() { munmap(pages_, size_); }

}  // namespace loopsmith::test
