#include "specializer/inspect/function.hpp"

#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include <loopsmith/float_environment.hpp>

#include <loopsmith/export.hpp>
#include "specializer/inspect/ir_dump.hpp"
#include "specializer/inspect/listing.hpp"
#include "specializer/service/entry.hpp"
#include "specializer/service/misuse.hpp"
#include "specializer/targets/describe.hpp"

namespace loopsmith {
namespace inspect {
namespace {

using service::Entry;

std::vector<Note> notes_of(const ir::Program& program, const targets::Trace& trace) {
  std::multimap<ir::Ref, const std::string*> annotations;
  for (const ir::Annotation& each : program.annotations) annotations.emplace(each.value, &each.text);

  std::vector<Note> notes;
  if (trace.loop_end > trace.loop_begin) notes.push_back({trace.loop_begin, Note::Kind::label, "loop"});
  for (std::size_t i = 0; i < trace.origins.size(); ++i) {
    const auto [offset, node] = trace.origins[i];
    const bool has_code = i + 1 == trace.origins.size() || trace.origins[i + 1].offset != offset;
    if (node == targets::Trace::no_node) continue;
    for (auto [entry, last] = annotations.equal_range(node); entry != last; ++entry) {
      notes.push_back({offset, Note::Kind::line, *entry->second});
    }
    if (has_code) notes.push_back({offset, Note::Kind::beside, describe(program, node)});
  }
  return notes;
}

struct Explained {
  targets::Code code;
  std::vector<Note> notes;
  LoopStatistics loop;
};

Explained explained(const ir::Program& program, targets::Code code, const targets::Trace& trace) {
  LoopStatistics loop =
      statistics_of({trace.loop_begin, trace.loop_end}, code, {}, architecture_of(program.target.isa));
  loop.spills = trace.loop_spills;
  loop.elements = trace.elements_per_step;
  loop.estimated_cycles = trace.estimated_cycles;
  return {std::move(code), notes_of(program, trace), loop};
}

/// Compiles the function again, with a trace, so that cache entries need not keep one.
Explained explain(const FunctionBase& function) {
  const service::Source& source = Entry::of(function).source();
  require_tier(source.name(), Entry::of(function).target());
  targets::Trace trace;
  targets::Code code = accepted(
      source.name(), source.program() ? targets::compile(*source.program(), &trace) : source.compile());
  if (const ir::Program* program = source.program()) return explained(*program, std::move(code), trace);
  const std::vector<Note>& notes = static_cast<const AnnotatedSource&>(source).notes();
  const LoopStatistics loop = statistics_of(longest_innermost_loop(code, notes), code, notes);
  return {std::move(code), notes, loop};
}

std::string listing_of(const Explained& explained, std::string_view name, const Target& target) {
  const auto& [code, notes, loop] = explained;
  std::string heading = target_text(target);
  if (loop.instructions > 0) {
    heading += "; loop of " + std::to_string(loop.instructions) + " instructions, " +
               std::to_string(loop.bytes) + " bytes, " + std::to_string(loop.spills) +
               (loop.spills == 1 ? " spill" : " spills");
  }
  if (loop.elements > 0) heading += " for " + std::to_string(loop.elements) + " elements";
  if (const auto tenths = std::llround(10 * loop.estimated_cycles); tenths > 0)
    heading += ", about " + std::to_string(tenths / 10) + '.' + std::to_string(tenths % 10) + " cycles";
  return listing(code, name, heading, notes, architecture_of(target.isa));
}

}  // namespace

void require_tier(std::string_view name, const Target& target) {
  if (target.isa != Isa::scalar) return;
  service::throw_misuse(name, "it has no machine code: its target is the scalar path");
}

targets::Code accepted(std::string_view name, targets::Code code) {
  if (!code.refusal.empty()) service::throw_misuse(name, "it has no machine code: " + code.refusal);
  return code;
}

ir::Program describe_for(DynamicKernel kernel, const Options& options, Shape shape) {
  const auto body = [](void* context) { static_cast<DynamicKernel*>(context)->describe(); };
  return targets::describe(kernel.name(), cpu::ideal_target(options), shape, Convention::direct, body,
                           &kernel);
}

std::string target_text(const Target& target) {
  return std::string(name_of(target.isa)).append(target.fast() ? ", fast precision" : ", exact precision");
}

}  // namespace inspect

std::string FunctionBase::listing() const {
  const DefaultFloatEnvironment environment;
  return inspect::listing_of(inspect::explain(*this), name(), service::Entry::of(*this).target());
}

std::string FunctionBase::ir() const {
  const DefaultFloatEnvironment environment;
  const ir::Program* program = service::Entry::of(*this).source().program();
  if (!program) service::throw_misuse(name(), "it was written in assembly, and so has no IR");
  return inspect::dump(*program);
}

LoopStatistics FunctionBase::loop_statistics() const {
  const DefaultFloatEnvironment environment;
  return inspect::explain(*this).loop;
}

Explanation explain_kernel(const DynamicKernel& kernel, const Options& options, Shape shape) {
  const DefaultFloatEnvironment environment;
  const ir::Program program = inspect::describe_for(kernel, options, shape);
  Explanation result{.ir = inspect::dump(program)};
  if (program.target.isa == Isa::scalar) return result;
  targets::Trace trace;
  targets::Code code = targets::compile(program, &trace);
  result.fallback_reason = code.refusal;
  if (!code.refusal.empty()) return result;
  const inspect::Explained explained = inspect::explained(program, std::move(code), trace);
  result.isa = program.target.isa;
  result.listing = inspect::listing_of(explained, program.name, program.target);
  result.loop = explained.loop;
  return result;
}

}  // namespace loopsmith
