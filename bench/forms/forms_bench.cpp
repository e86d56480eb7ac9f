// Loops that are more than one element in and one out: rates, wide records, bit fields, inner loops, state,
// compaction and guards.
#include "trial.hpp"

int main(int argc, char** argv) {
  return bench::run(argc, argv, {.width = 4096, .height = 1}, [](const bench::Settings& settings) {
    bench::Table table(settings);
    for (const auto& jobs :
         {forms::signal_jobs(), forms::column_jobs(), forms::recurrence_jobs(), forms::span_jobs()}) {
      for (const forms::Job& job : jobs) {
        if (!settings.wants(job.name)) continue;
        forms::Trial trial(settings, table, job.name, job.target);
        job.run(trial);
      }
    }
    table.print();
  });
}
