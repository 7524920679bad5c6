// The knowledge base of a server: its files, and what updates have made of them. Any thread may call it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/node/log.hpp"
#include "host/node/options.hpp"
#include "host/node/stop.hpp"

namespace millrace {

// The dataset that the SPARQL protocol gives beside a request, as bare IRIs.
struct ProtocolDataset {
  std::vector<std::string> default_graphs;
  std::vector<std::string> named_graphs;
};

class KbStore {
 public:
  struct Answer {
    ResultFormat format{};
    std::string text;
  };

  // It gets whether the query gives graphs, before that is evaluated, and may throw.
  using ChooseFormat = std::function<ResultFormat(bool gives_graphs)>;

  // Gets an update's changes as RDF Patch without times, in pieces that are each within Limits::message_bytes. If it
  // throws, the KB stays as it was. It is called for one update at a time, and not for one that is known to
  // change nothing. A row may repeat what the files say, since looking there would cost their size.
  using Commit = std::function<void(const std::vector<std::string>& patches)>;

  // Text is stored as snapshots in `folder`, so that no query has to parse it. Throws if a file is bad.
  KbStore(const QueryOptions& options, const Resources& resources, const std::string& folder, Log& log, Stop& stop);
  ~KbStore();

  // For continuous queries: the options as they were given, but confined, and with those snapshots.
  [[nodiscard]] const QueryOptions& options() const;

  // For messages of those queries: `text` with the path of each file cut down to its name. The store's own have that.
  [[nodiscard]] std::string without_paths(std::string text) const;

  Answer query(std::string text, const ProtocolDataset& dataset, const ChooseFormat& choose_format);

  // SPARQL 1.1 Update. All of its operations take effect, or none does.
  void update(std::string text, const ProtocolDataset& dataset, const Commit& commit);

  // Gives `take` patches that make the files into the present KB. No update is committed meanwhile.
  // It is called once, also if there are none.
  void show_changes(const Commit& take) const;

  // Applies a patch that was given to a Commit before, perhaps a second time. No limit of memory refuses it.
  void restore(std::string_view patch);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace millrace
