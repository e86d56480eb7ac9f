#include "specializer/optimizer/optimizer.hpp"

namespace loopsmith::optimizer {

std::optional<ir::Ref> simplify(const ir::Node&, const ir::Range&) { return std::nullopt; }
void restructure(ir::Graph&) {}

}  // namespace loopsmith::optimizer
