// The front half of `run` and of `produce`: from chunks to good events, with an account of all the others.
#pragma once

#include <optional>
#include <string>

#include "host/node/log.hpp"
#include "host/node/options.hpp"
#include "host/node/pipeline.hpp"
#include "io/read/event_assembler.hpp"
#include "io/write/output_file.hpp"

namespace millrace {

// `query` resolves the IRIs in `stream`.
ReadOptions read_options_for(const StreamOptions& stream, const algebra::Query& query, const TripleFilter& filter,
                             const Limits& limits);

class EventReader : public ChunkConsumer, protected EventHandler {
 public:
  // Chunks are charged to `held`, which must outlive them. Counts go to `stats`.
  EventReader(const StreamOptions& stream, const ReadOptions& options, Budget& held, Log& log, Stats& stats);

  void consume(std::shared_ptr<Chunk> chunk, std::optional<double> progress) override;
  void input_ended() override { assembler_.finish(); }

  // Sums up what was left out, and closes the file of rejects.
  void close();

  [[nodiscard]] const EventAssembler& assembler() const { return assembler_; }

 protected:
  void reject(const Fault& fault, const Event& event) override;
  void warn(const Error& warning) override { log_.warn(warning); }
  void set_aside_late(const Fault& fault, const Event& event);

  [[nodiscard]] const std::string& source_name() const { return source_name_; }
  [[nodiscard]] const Budget& held() const { return held_; }
  Stats& stats() { return stats_; }

 private:
  void record(const Fault& fault, const Event& event);

  std::string source_name_;
  std::string rejects_path_;
  bool sort_;
  bool stop_at_fault_;
  Budget& held_;
  Log& log_;
  Stats& stats_;
  std::optional<OutputFile> rejects_;
  EventAssembler assembler_;
};

}  // namespace millrace
