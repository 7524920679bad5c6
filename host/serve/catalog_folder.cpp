#include "host/serve/catalog_folder.hpp"

#include <fmt/format.h>

#include <set>

#include "host/serve/state_record.hpp"
#include "kb/snapshot_format.hpp"

namespace millrace::serve {

CatalogFolder::CatalogFolder(RegistryOptions& options, const std::string& usual_base) {
  std::string& base = options.defaults.query.base;
  restored_ = {.base = base.empty() ? usual_base : base, .takes_updates = options.takes_updates};
  if (const std::string& path = options.state.path; !path.empty()) {
    home_ = std::filesystem::path(path) / "server";
    if (!read_record(folder_.emplace(path), "catalog", [this](Archive& archive) { archive(restored_); })) {
      if (std::filesystem::exists(home_)) throw folder_->damaged("checkpoint", "it is not there");
      save({});
    }
    const bool has_other_base = !base.empty() && base != restored_.base;
    if (has_other_base || options.takes_updates != restored_.takes_updates) {
      throw IoError(Place{path},
                    has_other_base
                        ? fmt::format("this state has the base {}", restored_.base)
                        : fmt::format("this state was made with{} --no-updates", restored_.takes_updates ? "out" : ""),
                    "nothing was changed; start the server as before, or give another --state");
    }
    last_number_ = restored_.last_number;
    std::filesystem::create_directories(home_);
    remove_orphans();
  }
  base = restored_.base;
}

void CatalogFolder::save(const Directory& directory) {
  if (!folder_) return;
  Catalog catalog{restored_.base, restored_.takes_updates, last_number_};
  for (const auto& [iri, entry] : directory.streams) {
    if (entry.number > 0)
      catalog.streams.push_back({entry.number, entry.stream->channel()->first_id(), entry.stream->definition()});
  }
  for (const auto& [name, definition] : directory.templates) catalog.templates.push_back(*definition);
  for (const Directory::QueryEntry* const entry : directory.queries_in_order()) {
    Catalog::Query& query = catalog.queries.emplace_back(Catalog::Query{
        entry->number, entry->query->results()->first_id(), entry->query->definition(), entry->standing->is_paused()});
    for (const auto& [number, observer] : entry->observers) query.observers[number] = observer->url();
  }
  write_record(*folder_, "catalog", [&](Archive& archive) { archive(catalog); });
}

std::filesystem::path CatalogFolder::folder_of_source(const std::string& name) const {
  return below(fmt::format("source-{:08x}", snapshot::checksum_of(name)));
}

// One that stays is an orphan at the next start.
void CatalogFolder::remove_folder(std::uint64_t number) const {
  std::error_code unused;
  if (folder_) std::filesystem::remove_all(folder_of(number), unused);
}

void CatalogFolder::remove_orphans() const {
  std::set<std::filesystem::path> named{folder_of_kb()};
  for (const Catalog::Stream& stream : restored_.streams) named.insert(folder_of(stream.number));
  for (const Catalog::Query& query : restored_.queries) {
    named.insert(folder_of(query.number));
    for (const auto& [number, url] : query.observers) named.insert(folder_of(number));
    if (!std::filesystem::exists(folder_of(query.number) / "run" / "checkpoint"))
      throw folder_->damaged(fmt::format("server/{}/run/checkpoint", query.number), "it is not there");
  }
  std::vector<std::filesystem::path> found(std::filesystem::directory_iterator(home_), {});
  for (const std::filesystem::path& path : found) {
    const bool is_numbered = path.filename().string().find_first_not_of("0123456789") == std::string::npos;
    if (is_numbered && !named.contains(path)) std::filesystem::remove_all(path);
  }
}

}  // namespace millrace::serve
