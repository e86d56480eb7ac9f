#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "harness.hpp"

namespace bench {
namespace {

using Figure = std::pair<std::string, double>;

std::string fixed(double value, int decimals) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f", decimals, value);
  return text.data();
}

double in_unit(Unit unit, double seconds_per_element) {
  if (unit == Unit::millions_per_second) return 1e-6 / seconds_per_element;
  return seconds_per_element * (unit == Unit::nanoseconds ? 1e9 : 1e6);
}

// Appends a column for each heading that the rows' figures have, in the order of first appearance.
template <class Row, class Figures>
void add_columns(std::vector<Column>& columns, const std::vector<Row>& rows, Figures Row::* figures,
                 std::string (*text)(double)) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const Figure& figure : rows[i].*figures) {
      auto column = std::ranges::find_if(columns, [&](const Column& c) { return c.front() == figure.first; });
      if (column == columns.end()) column = columns.insert(column, {figure.first});
      column->resize(rows.size() + 1);
      (*column)[i + 1] = text(figure.second);
    }
  }
}

}  // namespace

std::string result_text(double value) { return fixed(value, value < 100 ? 1 : 0); }
std::string ratio_text(double ratio) { return fixed(ratio, ratio < 10 ? 2 : 1) + "x"; }

void print_markdown(std::vector<Column> columns) {
  std::vector<std::string> lines(columns.front().size() + 1, "|");
  for (Column& column : columns) {
    const bool left = &column == columns.data();
    column.resize(lines.size() - 1);
    std::size_t width = 3;
    for (const std::string& cell : column) width = std::max(width, cell.size());
    column.insert(column.begin() + 1, std::string(width - 1, '-') + (left ? '-' : ':'));
    for (std::size_t i = 0; i < lines.size(); ++i) {
      column[i].insert(left ? column[i].size() : 0, width - column[i].size(), ' ');
      lines[i] += " " + column[i] + " |";
    }
  }
  for (const std::string& line : lines) std::puts(line.c_str());
  std::puts("");
}

void Table::add(const Case& subject) {
  if (!settings_.wants(subject.name)) return;
  const std::vector<double> seconds = measure(subject, settings_.seconds);
  Row row{subject.name, {}, {}, subject.target};
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    const Contender& contender = subject.contenders[i];
    row.results.emplace_back(contender.name, in_unit(unit_, seconds[i] / subject.elements));
    if (i == 0 || contender.group.empty()) continue;
    const double ratio = seconds[i] / seconds.front();
    const auto group = std::ranges::find(row.ratios, contender.group, &Figure::first);
    if (group == row.ratios.end()) {
      row.ratios.emplace_back(contender.group, ratio);
    } else {
      group->second = std::min(group->second, ratio);
    }
  }
  rows_.push_back(std::move(row));
}

void Table::print() const {
  if (rows_.empty()) return;
  constexpr std::array units{"M/s", "ns", "us"};
  std::vector<Column> columns{{std::string("Case (") + units.at(static_cast<std::size_t>(unit_)) + ")"}};
  for (const Row& row : rows_) columns.front().push_back(row.name);
  add_columns(columns, rows_, &Row::results, result_text);
  const std::size_t first_ratio = columns.size();
  add_columns(columns, rows_, &Row::ratios, ratio_text);

  if (rows_.size() > 1 && first_ratio < columns.size()) {
    columns.front().emplace_back("Geometric mean");
    for (Column& column : std::span(columns).subspan(first_ratio)) {
      double sum_of_logarithms = 0;
      int count = 0;
      for (const Row& row : rows_) {
        const auto ratio = std::ranges::find(row.ratios, column.front(), &Figure::first);
        if (ratio == row.ratios.end()) continue;
        sum_of_logarithms += std::log(ratio->second);
        ++count;
      }
      column.push_back(ratio_text(std::exp(sum_of_logarithms / count)));
    }
  }
  if (std::ranges::any_of(rows_, [](const Row& row) { return row.target > 0; })) {
    Column& targets = columns.emplace_back(1, "Target");
    for (const Row& row : rows_) targets.push_back(row.target > 0 ? ratio_text(row.target) : "");
  }
  print_markdown(std::move(columns));
}

}  // namespace bench
