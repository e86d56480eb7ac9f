#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "machine.hpp"

namespace stack_machine {
namespace {

struct Form {
  std::string_view name;
  int pops;
  int pushes;
};

// By Op.
constexpr std::array<Form, 17> forms{{{"", 0, 1},
                                      {"push", 0, 1},
                                      {"pop", 1, 0},
                                      {"add", 2, 1},
                                      {"sub", 2, 1},
                                      {"mul", 2, 1},
                                      {"div", 2, 1},
                                      {"sqrt", 1, 1},
                                      {"jl", 2, 0},
                                      {"jle", 2, 0},
                                      {"je", 2, 0},
                                      {"jmp", 0, 0},
                                      {"call", 0, 0},
                                      {"ret", 0, 0},
                                      {"in", 0, 1},
                                      {"out", 1, 0},
                                      {"halt", 0, 0}}};

bool takes_label(Op op) { return op >= Op::jl && op <= Op::call; }

std::vector<std::string> words_of(const std::string& source) {
  std::vector<std::string> words;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream rest(line.substr(0, line.find('#')));
    for (std::string word; rest >> word;) words.push_back(word);
  }
  return words;
}

Instruction with_value(Op op, const std::string& word) {
  if (word.size() == 1 && word[0] >= 'a' && word[0] < 'a' + register_count) return {op, word[0] - 'a'};
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (op == Op::push && error == std::errc() && end == word.data() + word.size())
    return {Op::constant, 0, number};
  throw std::invalid_argument("cannot push or pop '" + word + "'");
}

std::vector<Instruction> parse(const std::vector<std::string>& words) {
  std::vector<Instruction> code;
  std::map<std::string, int> labels;
  std::map<std::size_t, std::string> references;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word->ends_with(':')) {
      if (!labels.emplace(*word, code.size()).second) throw std::invalid_argument(*word + " appears twice");
      continue;
    }
    const auto* form = std::ranges::find(forms, *word, &Form::name);
    if (form == forms.end()) throw std::invalid_argument("unknown instruction '" + *word + "'");
    const auto op = static_cast<Op>(form - forms.begin());
    const bool takes_value = op == Op::push || op == Op::pop;
    if ((takes_value || takes_label(op)) && ++word == words.end())
      throw std::invalid_argument("an operand is missing");
    if (takes_label(op)) references[code.size()] = *word + ':';
    code.push_back(takes_value ? with_value(op, *word) : Instruction{op});
  }
  code.push_back({Op::halt});
  for (const auto& [position, label] : references) {
    if (!labels.contains(label)) throw std::invalid_argument("there is no label " + label);
    code[position].operand = labels[label];
  }
  return code;
}

std::vector<int> depths_of(const std::vector<Instruction>& code) {
  std::vector<int> depths(code.size(), -1);
  std::vector<std::pair<int, int>> arrivals{{0, 0}};
  while (!arrivals.empty()) {
    const auto [position, depth] = arrivals.back();
    arrivals.pop_back();
    const int known = std::exchange(depths[position], depth);
    if (known == depth) continue;

    const auto [op, operand, number] = code[position];
    const Form& form = forms[static_cast<std::size_t>(op)];
    const int after = depth - form.pops + form.pushes;
    if (known >= 0 || depth < form.pops || after > deepest_stack || (op == Op::ret && depth != 0)) {
      throw std::invalid_argument("the stack is out of balance at instruction " +
                                  std::to_string(position + 1));
    }
    if (takes_label(op)) arrivals.emplace_back(operand, op == Op::call ? 0 : after);
    if (op != Op::jmp && op != Op::ret && op != Op::halt) arrivals.emplace_back(position + 1, after);
  }
  return depths;
}

}  // namespace

Program::Program(std::string source)
    : source_(std::move(source)), code_(parse(words_of(source_))), depths_(depths_of(code_)) {}

}  // namespace stack_machine
