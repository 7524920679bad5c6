#include "host/serve/definitions.hpp"

namespace millrace::serve {
namespace {

void transfer_settings(Archive& archive, Settings& settings) {
  settings.resize(archive.count(settings.size()));
  for (auto& [name, value] : settings) archive(name, value);
}

}  // namespace

void StreamDefinition::transfer(Archive& archive) {
  archive(iri, mapping, description);
  transfer_settings(archive, settings);
}

void QueryDefinition::transfer(Archive& archive) {
  archive(name, text, template_name, instances, owner);
  transfer_settings(archive, settings);
}

}  // namespace millrace::serve
