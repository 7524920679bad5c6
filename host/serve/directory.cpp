#include "host/serve/directory.hpp"

#include <fmt/format.h>

#include <set>

#include "io/http/message.hpp"

namespace millrace::serve {

const std::shared_ptr<Stream>& Directory::stream(const std::string& iri) const {
  if (!streams.contains(iri))
    throw http::Refusal(404, fmt::format("there is no stream <{}>", iri), "PUT registers one");
  return streams.at(iri).stream;
}

const Directory::QueryEntry& Directory::query(const std::string& name) const {
  if (!queries.contains(name)) throw http::Refusal(404, fmt::format("there is no query \"{}\"", name));
  return queries.at(name);
}

const QueryDefinition& Directory::template_named(const std::string& name) const {
  if (!templates.contains(name)) throw http::Refusal(404, fmt::format("there is no template \"{}\"", name));
  return *templates.at(name);
}

std::vector<const Directory::QueryEntry*> Directory::queries_in_order() const {
  std::vector<const QueryEntry*> order;
  std::set<std::string> seen{""};
  const std::function<void(const std::string&)> add = [&](const std::string& name) {
    if (!seen.insert(name).second) return;
    for (const std::string& iri : query(name).query->reads()) add(stream(iri)->producer());
    order.push_back(&query(name));
  };
  for (const auto& [name, entry] : queries) add(name);
  return order;
}

std::vector<std::string> Directory::readers_of(const std::string& iri) const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : queries) {
    if (entry.query->reads(iri)) names.push_back(name);
  }
  return names;
}

std::vector<std::string> Directory::instances_of(const std::string& template_name) const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : queries) {
    if (entry.query->definition().template_name == template_name) names.push_back(name);
  }
  return names;
}

}  // namespace millrace::serve
