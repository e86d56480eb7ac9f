#include "specializer/text/fault.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include <loopsmith/text.hpp>

namespace loopsmith::text {
namespace {

constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Insertions, deletions, changes and swaps of neighbours, with letter case ignored.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const bool same = ascii_lower(a[i - 1]) == ascii_lower(b[j - 1]);
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string letters_of(std::string_view name) {
  std::string letters;
  for (const char c : name) {
    if (c != '_') letters += ascii_lower(c);
  }
  return letters;
}

bool is_respelling(const std::string& typed, const std::string& known) {
  constexpr std::size_t long_name = 7;
  if (typed == known || typed == known + "f" || typed == "f" + known || typed == "f" + known + "f")
    return true;
  return edit_distance(typed, known) == 1 &&
         (known.size() >= long_name || std::ranges::is_permutation(typed, known));
}

std::string did_you_mean(std::string_view name) { return "; did you mean " + quote(name) + "?"; }

}  // namespace

std::string quote(std::string_view text) {
  std::string shown(text.substr(0, limits::text_name));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return "'" + shown + (text.size() > shown.size() ? "...'" : "'");
}

std::string suggestion(std::string_view misspelled, std::span<const std::string_view> candidates) {
  misspelled = misspelled.substr(0, limits::text_name);
  std::string_view best;
  std::size_t least = misspelled.size() / 3 + 1;
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(misspelled, candidate);
    // Of equally close names, the one that was cut short is the likelier.
    if (distance < least || (distance == least && !best.empty() && candidate.starts_with(misspelled))) {
      least = distance;
      best = candidate;
    }
  }
  return best.empty() ? "" : did_you_mean(best);
}

std::string respelling(std::string_view unknown, std::span<const std::string_view> functions) {
  const std::string typed = letters_of(unknown);
  const auto found = std::ranges::find_if(
      functions, [&](std::string_view function) { return is_respelling(typed, letters_of(function)); });
  return found == functions.end() ? "" : did_you_mean(*found);
}

}  // namespace loopsmith::text
