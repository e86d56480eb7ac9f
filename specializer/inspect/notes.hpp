// What a listing can say about code beyond its bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "specializer/service/source.hpp"

namespace loopsmith::inspect {

struct Note {
  enum class Kind : std::uint8_t {
    label,
    line,    ///< A comment above the instruction.
    beside,  ///< A comment after it.
    spill,   ///< Likewise, for an instruction that counts as a spill.
    data,    ///< The bytes from here on are not instructions,
    code,    ///< and from here on they are again.
  };

  std::size_t offset;  ///< Into targets::Code::bytes.
  Kind kind;
  std::string text = {};
};

/// Code that did not come from the kernel compiler, and so has no trace to ask for.
class AnnotatedSource : public service::Source {
 public:
  [[nodiscard]] virtual const std::vector<Note>& notes() const = 0;
};

}  // namespace loopsmith::inspect
