// The folder of a server's --state: its catalog, and below that a folder for each thing that the catalog names.
#pragma once

#include "host/serve/directory.hpp"

namespace millrace::serve {

// With no path it keeps nothing, and all its folders are empty paths. For one thread at a time, but for the paths.
class CatalogFolder {
 public:
  // Settles the base in `options`, where `usual_base` stands for none. Throws IoError if they do not fit the catalog.
  CatalogFolder(RegistryOptions& options, const std::string& usual_base);

  // As it was at the start.
  [[nodiscard]] const Catalog& restored() const { return restored_; }

  std::uint64_t new_number() { return ++last_number_; }
  void save(const Directory& directory);

  [[nodiscard]] std::filesystem::path folder_of_kb() const { return below("kb"); }
  [[nodiscard]] std::filesystem::path folder_of(std::uint64_t number) const { return below(std::to_string(number)); }
  [[nodiscard]] std::filesystem::path folder_of_source(const std::string& name) const;
  void remove_folder(std::uint64_t number) const;

 private:
  [[nodiscard]] std::filesystem::path below(const std::string& name) const {
    return home_.empty() ? home_ : home_ / name;
  }
  void remove_orphans() const;

  std::filesystem::path home_;
  std::optional<StateFolder> folder_;
  Catalog restored_;
  std::atomic<std::uint64_t> last_number_ = 0;
};

}  // namespace millrace::serve
