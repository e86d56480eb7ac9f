// How assembled code enters the cache.
#pragma once

#include <string_view>

#include <loopsmith/assemble.hpp>

#include "specializer/assembler/layout.hpp"

namespace loopsmith::assembler {

/// Fills the order with what `assemble` returns, unless its target is the scalar path. An Error from
/// `assemble` gains the name.
void fill_order(service::Order& order, std::string_view name, detail::Callback<Assembled&> assemble,
                detail::BoundFallback fallback);

}  // namespace loopsmith::assembler
