#include "specializer/vector/chains.hpp"

#include <algorithm>
#include <utility>

#include "specializer/vector/elements.hpp"
#include "specializer/vector/numbers.hpp"
#include "specializer/vector/operations.hpp"

namespace loopsmith::vector {
namespace {

/// By link, the next state of each element.
template <class Value>
using History = Scratch<Scratch<Value>>;

void set_values(Body& body, const ir::Effect& effect, const Sequence& before, View next) {
  const Type type = body.program[effect.other].type;
  const Elements in_order = elements_of(body, next, type);
  body.values[effect.other] = delayed(body, type, in_order, {before, in_order.pitch, in_order.width}, 0);
  if (body.program[effect.value].op != Op::state) body.values[effect.value] = std::move(next);
}

/// One element of a value of `body`, as a value of `single`.
View element_of(Body& body, ir::Ref ref, int element, Body& single) {
  const Node& node = body.program[ref];
  if (node.is_constant()) return lower_operation(single, single.program[ref]);
  const View& all = body.values[ref];
  const int size = all.lane_size * all.channels;
  const int width = body.geometry.width;
  const int first = node.varying ? element * size : 0;
  Layout layout = single.views.layouts().dense(all.lane_size, all.channels, true);
  layout.full = false;
  return single.views.define(layout, all.channels, [&](int i) {
    return body.views.in_sequence(all, first + i * width, std::min(width, size - i * width));
  });
}

void lower_in_lowest_lanes(Body& body, const Chain& chain, std::span<Link> links) {
  Body single(*chain.apart, body.analysis, Part::single, body.geometry.of_one_element(), body.selector);
  single.values.resize(body.values.size());
  const Scratch<Link> first(links.begin(), links.end());
  History<Elements> history(links.size());
  for (int e = 0; e < body.geometry.step; ++e) {
    for (const Link& link : links) {
      const Type type = body.program[link.effect.other].type;
      single.values[link.effect.other] =
          single.views.define(single.views.layouts().dense(size_of(type.lane), type.channels, true),
                              type.channels, [&](int i) { return link.registers[i]; });
    }
    for (const ir::Ref ref : chain.nodes) {
      const Node& node = single.program[ref];
      if (node.op == Op::state) continue;
      body.selector.set_origin(ref);
      for (const ir::Ref input : node.inputs()) {
        if (!chain.nodes.contains(input) && (e == 0 || body.program[input].varying))
          single.values[input] = element_of(body, input, e, single);
      }
      single.values[ref] = lower_operation(single, node);
    }
    for (std::size_t i = 0; i < links.size(); ++i) {
      const ir::Ref next = links[i].effect.value;
      if (!chain.nodes.contains(next)) single.values[next] = element_of(body, next, e, single);
      links[i].registers =
          history[i]
              .emplace_back(elements_of(single, single.values[next], body.program[next].type))
              .registers;
    }
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    set_values(body, links[i].effect, first[i].registers,
               picked(body, body.program[links[i].effect.other].type,
                      [&](int e, int b) { return history[i][e].at(0, b); }));
  }
}

/// One element of a value of the step: from its array if it lies in one, or else from a word of its vector.
Number number_of(Body& body, ir::Ref ref, int element) {
  const Node& node = body.program[ref];
  const Lane lane = node.type.lane;
  if (node.op == Op::constant) return constant_number(body.selector, lane, node.payload);
  if (body.program.is_extension(node) && node.varying) {
    const Number narrow = number_of(body, node.operands[0], element);
    return evaluate(body, node, {&narrow, 1});
  }
  const int size = size_of(lane);
  if (const std::optional<Word> fetched = body.views.fetch_lane(body.values[ref], element);
      fetched && is_integer(lane))
    return unsigned_number(node, *fetched);
  const int word_size = node.varying ? std::clamp(body.geometry.step * size, size, 8) : size;
  const int offset = node.varying ? element * size : 0;
  const View view = lane == Lane::boolean ? body.values[ref].as_mask_of(1) : body.values[ref];
  const Word word = lowest_lane({&body.selector, body.views.in_sequence(view, offset & -word_size, word_size),
                                 word_size > 4 ? Lane::u64 : Lane::u32}) >>
                    (8 * (offset % word_size));
  return lane == Lane::boolean ? unsigned_number(node, word & 1) : Number{word, lane, size};
}

/// As many as fit are joined in a word, which saves transfers and shuffles.
View in_vectors(Body& body, Type type, const Scratch<Number>& numbers) {
  const int size = type.size();
  const int per_word = std::min(8 / size, body.geometry.step);
  Sequence vectors;
  for (int first = 0; first < body.geometry.step; first += per_word) {
    Word word;
    for (int i = 0; i < per_word; ++i) {
      const Word bits = i + 1 < per_word ? bits_of(numbers[first + i]) : numbers[first + i].word;
      word = i == 0 ? bits : (bits << (8 * size * i)) | word;
    }
    vectors.push_back(to_vector(word, per_word * size));
  }
  return picked(body, type,
                [&](int e, int b) { return Pick(vectors[e / per_word], e % per_word * size + b); });
}

void lower_in_words(Body& body, const Chain& chain, std::span<Link> links) {
  Scratch<Number> numbers(chain.nodes.size());
  const auto number_at = [&](ir::Ref ref, int element) {
    return chain.nodes.contains(ref) ? numbers[chain.nodes.position_of(ref)] : number_of(body, ref, element);
  };
  History<Number> history(links.size());
  for (int e = 0; e < body.geometry.step; ++e) {
    for (std::size_t i = 0; i < links.size(); ++i) {
      const Lane lane = body.program[links[i].effect.other].type.lane;
      numbers[chain.nodes.position_of(links[i].effect.other)] =
          e > 0 ? history[i].back() : Number{{&body.selector, links[i].registers[0]}, lane, size_of(lane)};
    }
    for (std::size_t position = 0; position < numbers.size(); ++position) {
      const Node& node = body.program[chain.nodes[position]];
      if (node.op == Op::state) continue;
      body.selector.set_origin(chain.nodes[position]);
      Scratch<Number> operands;
      for (const ir::Ref input : node.inputs()) operands.push_back(number_at(input, e));
      numbers[position] = evaluate(body, node, operands);
    }
    for (std::size_t i = 0; i < links.size(); ++i) history[i].push_back(number_at(links[i].effect.value, e));
  }
  for (std::size_t i = 0; i < links.size(); ++i) {
    const Type type = body.program[links[i].effect.other].type;
    const Word before{&body.selector, std::exchange(links[i].registers[0], history[i].back().word.reg)};
    set_values(body, links[i].effect, {to_vector(before, type.size())}, in_vectors(body, type, history[i]));
  }
}

}  // namespace

void lower_chain(Body& body, const Chain& chain, std::span<Link> links) {
  chain.home == Chain::Home::words ? lower_in_words(body, chain, links)
                                   : lower_in_lowest_lanes(body, chain, links);
}

}  // namespace loopsmith::vector
