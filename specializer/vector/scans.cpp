#include "specializer/vector/scans.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "specializer/vector/elements.hpp"
#include "specializer/vector/operations.hpp"
#include "specializer/vector/scanner.hpp"

namespace loopsmith::vector {
namespace {

using Scaling = Scan::Scaling;

bool widens(const Body& body, const Node& node) {
  return body.program.is_extension(node) && body.operand(node, 0).type.size() < node.type.size();
}

/// Works out each node of a cycle as a map of the state, in one register.
class Linearizer {
 public:
  Linearizer(Body& body, const Scan& scan, const Layout& layout)
      : body_(&body), scan_(&scan), layout_(layout) {}

  Map map_of(ir::Ref next, int index) {
    index_ = index;
    forms_.assign(1, {});
    for (const ir::Ref ref : std::span(scan_->nodes).subspan(1))
      forms_.push_back(form_of(body_->program[ref]));
    const Form& form = forms_[scan_->nodes.position_of(next)];
    return {term_of(form), scan_->scaling == Scaling::none ? std::nullopt : std::optional(factor_of(form))};
  }

 private:
  /// A term or factor that is missing changes nothing.
  struct Form {
    std::optional<Vec> term = {};
    std::optional<Vec> factor = {};
    bool has_state = true;
  };

  [[nodiscard]] bool multiplies() const { return scan_->scaling == Scaling::product; }
  [[nodiscard]] Vec constant(std::uint64_t bits) const { return body_->selector.splat(scan_->lane, bits); }
  [[nodiscard]] Vec term_of(const Form& form) const {
    return form.term ? *form.term : constant(ir::identity_of(scan_->op, scan_->lane));
  }
  [[nodiscard]] Vec factor_of(const Form& form) const {
    if (form.factor) return *form.factor;
    return constant(!form.has_state ? 0 : multiplies() ? ir::one_of(scan_->lane) : ~std::uint64_t{0});
  }

  /// A term is extended straight into the layout of its scan.
  Registers registers_of(ir::Ref ref) {
    Body& body = *body_;
    const Node& node = body.program[ref];
    if (node.type.lane == Lane::boolean)
      return body.in_layout(mask_view(body, ref, layout_.lane_size), layout_);
    if (!widens(body, node) || !body.operand(node, 0).may_be_negative() ||
        !body.selector.has(Op::shr, ir::signed_of(node.type.lane)))
      return body.views.in_layout(body.values[ref], layout_);
    return body.views.sign_extended(body.view(node, 0), layout_).ready;
  }

  Form operand(const Node& node, int i) {
    const ir::Ref ref = node.operands[i];
    if (scan_->nodes.contains(ref)) return forms_[scan_->nodes.position_of(ref)];
    const auto [known, is_new] = inputs_.try_emplace(ref);
    if (is_new) known->second = registers_of(ref);
    return {.term = body_->vec(known->second, index_, scan_->lane), .has_state = false};
  }

  [[nodiscard]] Form combined(Op op, const Form& a, const Form& b) const {
    Form sum{.term = a.term, .factor = a.factor, .has_state = a.has_state || b.has_state};
    if (b.term) sum.term = a.term || op == Op::sub ? folded(op, term_of(a), *b.term) : b.term;
    if (b.has_state)
      sum.factor = a.has_state || op == Op::sub ? folded(op, factor_of(a), factor_of(b)) : b.factor;
    return sum;
  }

  [[nodiscard]] Form product(const Form& a, const Form& b) const {
    if (b.has_state) return product(b, a);
    const Vec by = term_of(b);
    return {
        .term = a.term ? std::optional(folded(Op::mul, *a.term, by)) : std::nullopt,
        .factor = !a.has_state ? std::nullopt : std::optional(a.factor ? folded(Op::mul, *a.factor, by) : by),
        .has_state = a.has_state};
  }

  [[nodiscard]] Form chosen(Vec mask, const Form& a, const Form& b) const {
    Form form;
    if (a.term || b.term) form.term = select(mask, term_of(a), term_of(b));
    if (a.has_state && b.has_state && !a.factor && !b.factor) return form;
    const bool is_the_mask = !multiplies() && !a.factor && !b.factor;
    form.factor = !is_the_mask  ? select(mask, factor_of(a), factor_of(b))
                  : a.has_state ? mask
                                : (~mask.as_unsigned()).as(mask.lane);
    return form;
  }

  Form form_of(const Node& node) {
    const Form a = operand(node, 0);
    if (node.op == Op::cast) return a;
    if (node.op == Op::neg) return combined(Op::sub, {.has_state = false}, a);
    const Form b = operand(node, 1);
    switch (node.op) {
      case Op::select: return chosen(term_of(a), b, operand(node, 2));
      case Op::mul: return product(a, b);
      case Op::fma: return combined(Op::add, product(a, b), operand(node, 2));
      default: return combined(node.op, a, b);
    }
  }

  Body* body_;
  const Scan* scan_;
  Layout layout_;
  int index_ = 0;
  Scratch<Form> forms_;  // By position in the cycle.
  std::map<ir::Ref, Registers> inputs_;
};

/// The next state of a flag, if every element found it to be `value`.
Registers next_if(Body& body, const Scan& scan, ir::Ref next, int value, const Layout& layout) {
  body.values[scan.nodes[0]] = View::of(layout.lane_size, body.program[next].type.channels,
                                        [&](int, int b) { return ByteSource::literal(b == 0 ? value : 0); });
  for (const ir::Ref ref : std::span(scan.nodes).subspan(1))
    body.values[ref] = lower_operation(body, body.program[ref]);
  const Registers result = body.views.in_layout(body.values[next], layout);
  for (const ir::Ref ref : scan.nodes) body.values[ref] = {};
  return result;
}

Scratch<Map> maps_of(Body& body, const Scan& scan, ir::Ref next, const Layout& layout) {
  Scratch<Map> maps;
  if (scan.is_flag) {
    const Registers if_false = next_if(body, scan, next, 0, layout);
    const Registers if_true = next_if(body, scan, next, 1, layout);
    for (int i = 0; i < layout.registers(); ++i) {
      const Vec term = body.vec(if_false, i, scan.lane);
      maps.push_back({term, term ^ body.vec(if_true, i, scan.lane)});
    }
    return maps;
  }
  Linearizer linearizer(body, scan, layout);
  for (int i = 0; i < layout.registers(); ++i) maps.push_back(linearizer.map_of(next, i));
  return maps;
}

/// Narrower terms come apart into even and odd ones as they are extended.
bool has_only_narrow_terms(const Body& body, const Scan& scan) {
  return std::ranges::all_of(std::span(scan.nodes).subspan(1), [&](ir::Ref ref) {
    return std::ranges::all_of(body.program[ref].inputs(), [&](ir::Ref input) {
      return scan.nodes.contains(input) || widens(body, body.program[input]);
    });
  });
}

}  // namespace

Reg lower_scan(Body& body, const Scan& scan, const ir::Effect& effect, Reg before) {
  const Type type = body.program[effect.other].type;
  const int per_register = body.geometry.width / power_at_least(type.size());
  const bool can_subtract = scan.op == Op::add && scan.scaling == Scaling::none && is_integer(type.lane);
  const bool is_paired = can_subtract && body.geometry.step > per_register && per_register >= 4 &&
                         has_only_narrow_terms(body, scan);
  const Layout layout = padded_layout(body, type, is_paired);
  const Scratch<Map> maps = maps_of(body, scan, effect.value, layout);

  const Vec first{&body.selector, before, scan.lane};
  // A caller may start a flag at any number.
  Scanner scanner(scan, type.channels, std::min(body.geometry.step, per_register),
                  scan.is_flag ? apply(Op::min, first, first.like(1)) : first);
  const Scratch<Vec> states = is_paired ? scanner.scan_in_pairs(maps) : scanner.scan(maps);
  body.values[effect.value] = body.views.define(layout, type.channels, [&](int i) { return states[i].reg; });
  body.values[effect.other] = body.views.define(layout, type.channels, [&](int i) {
    return (can_subtract ? states[i] - maps[i].term
                         : scanner.shifted(states[i], i > 0 ? states[i - 1] : first))
        .reg;
  });
  return scanner.total().reg;
}

}  // namespace loopsmith::vector
