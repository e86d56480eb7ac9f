#include "specializer/vector/abi.hpp"

#include <algorithm>

namespace loopsmith::vector {

ParameterPlace ParameterWalk::next(bool is_float, int size) {
  const int position = is_float ? floats_++ : integers_++;
  if (abi_->arguments_share_positions) floats_ = integers_ = position + 1;

  if (is_float && position < abi_->float_arguments) return {.bank = Bank::vector, .reg = position};
  if (!is_float && position < std::ssize(abi_->integer_arguments)) {
    return {.reg = abi_->integer_arguments[position]};
  }
  const int offset = abi_->packs_stack ? (stack_ + size - 1) / size * size : stack_;
  stack_ = offset + (abi_->packs_stack ? size : std::max(size, abi_->pointer_size));
  return {.stack_offset = offset};
}

}  // namespace loopsmith::vector
