#include <loopsmith/direct.hpp>
#include <loopsmith/specializer.hpp>

#include "commands.hpp"

namespace loopsmith::cli {

void explain(const Request& request, std::ostream& out) {
  const auto [text, kernel, shape] = request.load();
  const Options options = request.options();
  const Direct direct{kernel};
  const DirectFunction function =
      shape == Shape::line ? specialize(options, direct) : specialize_2d(options, direct);

  out << "tier       " << name_of(function.isa());
  if (const std::string reason = function.fallback_reason(); !reason.empty()) {
    out << ", because " << reason;
  } else if (!request.isa.empty() && function.isa() != options.isa) {
    out << ", because " << name_of(options.isa) << " cannot be had here; see loopsmith features";
  }
  out << "\narguments ";
  for (const std::string& name : text.argument_names()) out << ' ' << name;
  out << "\n\n== IR ==\n" << function.ir();
  if (function.isa() == Isa::scalar) return;

  const LoopStatistics loop = function.loop_statistics();
  out << "\n== Listing ==\n"
      << function.listing() << "\n== One trip through the main loop ==\n"
      << "elements      " << loop.elements << "\ninstructions  " << loop.instructions << "\nbranches      "
      << loop.branches << "\nspills        " << loop.spills << "\nbytes         " << loop.bytes << '\n';
}

}  // namespace loopsmith::cli
