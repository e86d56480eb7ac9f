#include <loopsmith/direct.hpp>
#include <loopsmith/export.hpp>
#include <loopsmith/specializer.hpp>

#include "commands.hpp"

namespace loopsmith::cli {
namespace {

/// The code that a request gets on this machine.
Explanation as_run_here(const DynamicKernel& kernel, const Options& options, Shape shape) {
  const Direct direct{kernel};
  const DirectFunction function =
      shape == Shape::line ? specialize(options, direct) : specialize_2d(options, direct);
  if (function.isa() == Isa::scalar) return {Isa::scalar, function.fallback_reason(), function.ir()};
  return {function.isa(), {}, function.ir(), function.listing(), function.loop_statistics()};
}

}  // namespace

void explain(const Request& request, std::ostream& out) {
  const auto [text, kernel, shape] = request.load();
  const Options options = request.options();
  const bool runs_here = request.isa.empty() || resolve(options).isa == options.isa;
  const auto [isa, reason, ir, listing, loop] =
      runs_here ? as_run_here(kernel, options, shape) : explain_kernel(kernel, options, shape);

  out << "tier       " << name_of(isa);
  if (!reason.empty()) {
    out << ", because " << reason;
  } else if (!runs_here && isa != options.isa) {
    out << ", because " << name_of(options.isa) << " needs a feature that --without leaves out";
  } else if (!runs_here) {
    out << ", which cannot run here; see loopsmith features";
  }
  out << "\narguments ";
  for (const std::string& name : text.argument_names()) out << ' ' << name;
  out << "\n\n== IR ==\n" << ir;
  if (isa == Isa::scalar) return;

  out << "\n== Listing ==\n"
      << listing << "\n== One trip through the main loop ==\n"
      << "elements      " << loop.elements << "\ninstructions  " << loop.instructions << "\nbranches      "
      << loop.branches << "\nspills        " << loop.spills << "\nbytes         " << loop.bytes << '\n';
}

}  // namespace loopsmith::cli
