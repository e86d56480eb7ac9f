#include <loopsmith/builder.hpp>

#include <string>
#include <utility>
#include <vector>

#include <loopsmith/error.hpp>

#include "specializer/language/operand.hpp"

namespace loopsmith {
namespace {

/// Every field that affects the function, with counts so that no two programs read alike.
std::vector<std::byte> serialize(const ir::Program& program) {
  std::vector<std::byte> bytes;
  const auto put_all = [&](const auto& items) {
    const auto raw = std::as_bytes(std::span(items));
    bytes.insert(bytes.end(), raw.begin(), raw.end());
  };
  const auto put = [&](auto... fields) { (put_all(std::array{fields}), ...); };

  put(program.name.size(), program.signature.arguments.size(), program.nodes.size(), program.effects.size(),
      program.data.size());
  put_all(program.name);
  for (const Argument& a : program.signature.arguments) {
    put(a.role, a.type, a.rate, a.y_shift, a.margins, a.entries, a.longest_read, a.bits, a.edge, a.positions);
  }
  for (const ir::Node& node : program.nodes) {
    put(node.op, node.type, node.argument, node.payload);
    put_all(node.inputs());
  }
  for (const ir::Effect& effect : program.effects)
    put(effect.argument, effect.value, effect.op, effect.kind, effect.channel, effect.other);
  put_all(program.data);
  for (const ir::Annotation& note : program.annotations) {
    put(note.value, note.text.size());
    put_all(note.text);
  }
  return bytes;
}

}  // namespace

struct DynamicKernel::Recording {
  ir::Program program;
  std::vector<std::byte> content;
};

DynamicKernel::DynamicKernel(std::shared_ptr<const Recording> recording) : recording_(std::move(recording)) {}

std::string_view DynamicKernel::name() const { return recording_->program.name; }

std::span<const Argument> DynamicKernel::arguments() const { return recording_->program.signature.arguments; }

std::span<const std::byte> DynamicKernel::content() const { return recording_->content; }

void DynamicKernel::describe() const {
  ir::Graph& graph = ir::Graph::current();
  const ir::Program& recorded = recording_->program;
  if (!graph.arguments().empty() || !graph.program().nodes.empty()) {
    graph.fail("a finished Builder cannot be made part of another kernel");
  }
  graph.arguments() = recorded.signature.arguments;
  // Baked first and whole, the data keeps its offsets.
  if (!recorded.data.empty()) graph.bake(recorded.data);

  std::vector<ir::Ref> refs;
  refs.reserve(recorded.nodes.size());
  for (ir::Node node : recorded.nodes) {
    for (int i = 0; i < node.arity(); ++i) node.operands[i] = refs[node.operands[i]];
    refs.push_back(graph.make(node));
  }
  for (const ir::Effect& effect : recorded.effects) graph.set_effect(effect.redirected(refs));
  for (const ir::Annotation& note : recorded.annotations) graph.annotate(refs[note.value], note.text);
}

Builder::Builder(std::string_view name)
    : owned_(std::make_unique<ir::Graph>(name, Target{}, Shape::plane, Convention::packed, ir::Pipeline{})),
      graph_(owned_.get()) {}

Builder::Builder(detail::CurrentKernel) : graph_(&ir::Graph::current()) {}

Builder::~Builder() = default;

ir::Graph& Builder::graph() const {
  if (graph_ == nullptr) throw Error("this Builder is already finished");
  if (graph_ != &ir::Graph::activate(graph_->serial()))
    graph_->fail("its Builder is used on another thread, or inside the description of another kernel");
  return *graph_;
}

void Builder::activate() const { std::ignore = graph(); }

detail::Declared Builder::declare(const Argument& argument) const {
  activate();
  return detail::declare(argument);
}

detail::Declared Builder::declare_fields(Role role, Lane lane, int bits) const {
  language::check_type(graph(), lane);
  if (lane != Lane::boolean && (!is_integer(lane) || size_of(lane) > 4))
    graph().fail("a bit field is bool or an integer of up to 32 bits, not " + name_of(lane));
  const int most = lane == Lane::boolean ? 1 : ir::width_of(lane);
  if (bits < 1 || bits > most) {
    graph().fail("a field of " + name_of(lane) + " has " +
                 (most == 1 ? "1 bit" : "1 to " + std::to_string(most) + " bits") + ", not " +
                 std::to_string(bits));
  }
  return declare({.role = role, .type = lane, .bits = static_cast<std::uint8_t>(bits)});
}

Uniform<Any> Builder::uniform(Type type) {
  return Uniform<Any>(declare(type.channels == 1
                                  ? Argument{.role = Role::uniform, .type = type}
                                  : Argument{.role = Role::table, .type = type, .entries = 1}));
}

Table<Any> Builder::table(Type type, std::size_t entries) {
  if (entries > INT32_MAX) graph().fail("a table of more than 2^31 - 1 entries needs dynamic_size");
  return Table<Any>(
      declare({.role = Role::table, .type = type, .entries = static_cast<std::uint32_t>(entries)}));
}

DynamicKernel Builder::finish() {
  ir::Graph& unfinished = graph();
  if (!owned_) unfinished.fail("the Builder of a description is finished by returning");
  ir::Program program = unfinished.finish();
  graph_ = nullptr;
  owned_.reset();
  std::vector<std::byte> content = serialize(program);
  return DynamicKernel(std::make_shared<DynamicKernel::Recording>(
      DynamicKernel::Recording{std::move(program), std::move(content)}));
}

}  // namespace loopsmith
