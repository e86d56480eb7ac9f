#include "specializer/assembler/mnemonics.hpp"

#include <array>
#include <string>
#include <unordered_map>
#include <utility>

#include "cache/unload.hpp"
#include "specializer/inspect/instruction.hpp"

namespace loopsmith::assembler {
namespace {

using inspect::is_long_mode;
using Table = std::unordered_map<std::string, Mnemonic>;
using Pair = std::pair<std::string, std::string>;

/// Makes `name` a synonym of `known`, for the caller to refine. It replaces any instruction of that name,
/// since Zydis also has those of Knights Corner.
Mnemonic& add(Table& table, const std::string& name, const std::string& known) {
  const Mnemonic meaning = table.at(known);
  return table[name] = meaning;
}

void add_conditions(Table& table) {
  // clang-format off
  const auto conditions = std::to_array<Pair>({
      {"e", "z"}, {"ne", "nz"}, {"a", "nbe"}, {"ae", "nb"}, {"c", "b"}, {"nc", "nb"}, {"na", "be"},
      {"nae", "b"}, {"g", "nle"}, {"ge", "nl"}, {"ng", "le"}, {"nge", "l"}, {"pe", "p"}, {"po", "np"}});
  // clang-format on
  for (const std::string stem : {"j", "set", "cmov"}) {
    for (const auto& [synonym, known] : conditions) add(table, stem + synonym, stem + known);
  }
}

void add_synonyms(Table& table) {
  // clang-format off
  const auto synonyms = std::to_array<Pair>({
      {"pushf", is_long_mode ? "pushfq" : "pushfd"}, {"popf", is_long_mode ? "popfq" : "popfd"},
      {"iret", "iretd"}, {"sal", "shl"}, {"movabs", "mov"}, {"loopz", "loope"}, {"loopnz", "loopne"},
      {"wait", "fwait"}, {"xlatb", "xlat"}, {"retn", "ret"}, {"ud2a", "ud2"}, {"fcompi", "fcomip"},
      {"fucompi", "fucomip"}, {"cbtw", "cbw"}, {"cwtl", "cwde"}, {"cltq", "cdqe"}, {"cwtd", "cwd"},
      {"cltd", "cdq"}, {"cqto", "cqo"},
      // Their operands give the size.
      {"movs", "movsb"}, {"cmps", "cmpsb"}, {"stos", "stosb"}, {"lods", "lodsb"}, {"scas", "scasb"},
      {"ins", "insb"}, {"outs", "outsb"}});
  // clang-format on
  for (const auto& [synonym, known] : synonyms) add(table, synonym, known);
  add(table, "retf", "ret").is_far = true;
  add(table, "lcall", "call").is_far = true;
  add(table, "ljmp", "jmp").is_far = true;
  for (const std::string stem : {"push", "pop", "call", "jmp", "ret", "retf", "enter", "leave", "sysret",
                                 "sysexit", "pcmpestri", "pcmpestrm"}) {
    add(table, stem + "w", stem).operand_size = 2;
    add(table, stem + "d", stem).operand_size = 4;
    add(table, stem + "q", stem).operand_size = 8;
  }
  for (const std::string stem : {"clex", "init", "save", "stcw", "stenv", "stsw"}) {
    add(table, "f" + stem, "fn" + stem).waits = true;
  }
}

void add_comparisons(Table& table) {
  // A name may leave out its suffix, ordered or unordered and quiet or signalling, in the first half.
  constexpr std::array floats{"eq_oq",  "lt_os",   "le_os",  "unord_q", "neq_uq",   "nlt_us",  "nle_us",
                              "ord_q",  "eq_uq",   "nge_us", "ngt_us",  "false_oq", "neq_oq",  "ge_os",
                              "gt_os",  "true_uq", "eq_os",  "lt_oq",   "le_oq",    "unord_s", "neq_us",
                              "nlt_uq", "nle_uq",  "ord_s",  "eq_us",   "nge_uq",   "ngt_uq",  "false_os",
                              "neq_os", "ge_oq",   "gt_oq",  "true_us"};
  const auto add_form = [&](const std::string& stem, const std::string& name, const char* type,
                            int predicate) {
    add(table, stem + name + type, stem + type).predicate = static_cast<std::uint8_t>(predicate);
  };
  // Downwards, so that a short name ends up with the first predicate that has it.
  for (int predicate = std::ssize(floats) - 1; predicate >= 0; --predicate) {
    const std::string name = floats.at(predicate);
    const std::string brief = name.substr(0, name.find('_'));
    for (const char* type : {"ps", "pd", "ph", "ss", "sd", "sh"}) {
      add_form("vcmp", name, type, predicate);
      add_form("vcmp", brief, type, predicate);
      if (predicate < 8 && type[1] != 'h') add_form("cmp", brief, type, predicate);
    }
  }
  for (const char* type : {"b", "w", "d", "q", "ub", "uw", "ud", "uq"}) {
    for (int predicate = 0; const std::string name : {"eq", "lt", "le", "", "neq", "nlt", "nle"}) {
      // Signed equality has instructions of its own.
      if (!name.empty() && (name != "eq" || type[0] == 'u')) add_form("vpcmp", name, type, predicate);
      ++predicate;
    }
    for (int predicate = 0; const char* name : {"lt", "le", "gt", "ge", "eq", "neq", "false", "true"}) {
      add_form("vpcom", name, type, predicate++);
    }
  }
}

void add_carryless_products(Table& table) {
  for (const std::string stem : {"pclmul", "vpclmul"}) {
    for (const auto& [halves, selector] :
         {std::pair{"lqlq", 0x00}, {"hqlq", 0x01}, {"lqhq", 0x10}, {"hqhq", 0x11}}) {
      add(table, stem + halves + "dq", stem + "qdq").predicate = static_cast<std::uint8_t>(selector);
    }
  }
}

Table all_mnemonics() {
  inspect::require_matching_zydis();
  Table table;
  for (int number = ZYDIS_MNEMONIC_INVALID + 1; number <= ZYDIS_MNEMONIC_MAX_VALUE; ++number) {
    const auto mnemonic = static_cast<ZydisMnemonic>(number);
    table.emplace(inspect::spelling_of(mnemonic), Mnemonic{mnemonic});
  }
  add_conditions(table);
  add_synonyms(table);
  add_comparisons(table);
  add_carryless_products(table);
  return table;
}

}  // namespace

std::optional<Mnemonic> mnemonic_named(std::string_view name) {
  static constinit cache::Lasting<Table> table;
  const Table& mnemonics = table.get(all_mnemonics);
  const auto found = mnemonics.find(std::string(name));
  return found == mnemonics.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace loopsmith::assembler
