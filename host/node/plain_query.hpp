// A plain SPARQL query over the KB: one evaluation with no events, whose time is the clock's.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "host/exec/plan_work.hpp"
#include "host/exec/stats.hpp"
#include "host/node/log.hpp"
#include "host/node/options.hpp"
#include "host/node/stop.hpp"

namespace millrace {

struct PlainQueryOptions {
  Resources resources;
  QueryOptions query;
  std::string out = "-";
  std::optional<ResultFormat> format;
  bool is_terminal = false;
  std::string stats_path;
  bool profile = false;
};

// Nothing is written to `out` unless the query succeeds.
void run_plain_query(const PlainQueryOptions& options, Log& log, Stop& stop);

// Refuses one that reads a stream. `help` says where that can run.
algebra::Query read_plain_query(const QueryOptions& options, const Limits& limits, const std::string& help, Log& log);

class PreparedQuery;

// Of a query whose dataset has been loaded.
class PlainEvaluation {
 public:
  struct Means {
    BackendChoice backend = BackendChoice::cpu;
    std::uint64_t memory_bytes = 0;
    bool optimize = true;
    bool is_timed = false;
  };

  PlainEvaluation(const PreparedQuery& prepared, const Means& means, Log& log, Stats& stats, Profile& profile)
      : prepared_(prepared), means_(means), log_(log), stats_(stats), profile_(profile) {}

  void run(const std::function<void(const Result&)>& take);
  std::string text(ResultFormat format);

 private:
  Solutions solve(const Batch& batch);

  const PreparedQuery& prepared_;
  Means means_;
  Log& log_;
  Stats& stats_;
  Profile& profile_;
};

}  // namespace millrace
