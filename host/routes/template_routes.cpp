#include <fmt/format.h>

#include "host/query/parameters.hpp"
#include "host/routes/routes.hpp"

namespace millrace::serve {
namespace {

std::vector<const Query*> visible_instances(const Call& call, const Directory& directory, const std::string& name) {
  std::vector<const Query*> instances;
  for (const std::string& instance : directory.instances_of(directory.template_named(name).name)) {
    const Query& query = *directory.query(instance).query;
    if (call.may_see(query.definition())) instances.push_back(&query);
  }
  return instances;
}

Json json_of_template(const Call& call, const Directory& directory, const std::string& name) {
  const QueryDefinition& definition = directory.template_named(name);
  const algebra::Query open = read_as_template(definition, call.site.options);
  Json parameters = Json::array();
  for (const algebra::Parameter& parameter : open.parameters)
    parameters.push_back({{"name", parameter.name}, {"declaration", declaration_of(parameter, open)}});
  Json instances = Json::array();
  for (const Query* const instance : visible_instances(call, directory, name)) instances.push_back(instance->name());
  return {{"name", name},
          {"text", definition.text},
          {"parameters", std::move(parameters)},
          {"instances", std::move(instances)},
          {"settings", json_of(definition.settings)}};
}

Response list_templates(Call& call) {
  const DirectoryPtr directory = call.site.directory();
  Json all = Json::array();
  for (const auto& [name, definition] : directory->templates) all.push_back(json_of_template(call, *directory, name));
  return json_reply({{"templates", std::move(all)}});
}

Response get_template(Call& call) {
  const DirectoryPtr directory = call.site.directory();
  const QueryDefinition& definition = directory->template_named(call.names[0]);
  const std::string_view type = call.choose({"application/json", "application/sparql-query"});
  if (type != "application/json") return text_reply(type, definition.text);
  return json_reply(json_of_template(call, *directory, definition.name));
}

Response put_template(Call& call) {
  call.require_type({"application/sparql-query", "text/turtle"});
  const bool is_new = call.registry().put_template({call.new_name(0), call.take_text(), call.query_settings()});
  return json_reply(json_of_template(call, *call.site.directory(), call.names[0]), is_new ? 201 : 200);
}

Response remove_template(Call& call) {
  call.registry().remove_template(call.names[0]);
  return {204};
}

Response list_instances(Call& call) {
  const DirectoryPtr directory = call.site.directory();
  Json all = Json::array();
  for (const Query* const query : visible_instances(call, *directory, call.names[0])) all.push_back(json_of(*query));
  return json_reply({{"queries", std::move(all)}});
}

Registry::MayChange own_instances(const Call& call) {
  return [&call](const QueryDefinition& query) {
    return query.template_name == call.names[0] && (call.caller.may(Right::all) || query.owner == call.caller.identity);
  };
}

// A value is only ever a term, so no caller can change what the template asks.
Response put_instance(Call& call) {
  QueryDefinition definition = call.site.directory()->template_named(call.names[0]);
  definition.template_name = std::exchange(definition.name, call.new_name(1));
  if (!call.caller.may(Right::all)) definition.owner = call.caller.identity;
  if (call.request.content_type() == "text/csv") {
    definition.instances = call.take_text();
    if (definition.instances.empty()) throw Refusal(400, "the table is empty");
  } else if (!call.request.body.empty()) {
    if (call.request.body.find('{') == std::string::npos)
      throw Refusal(400, "the body is not a JSON object", "send a table as text/csv");
    for (const Json body = call.json_body(); const auto& [name, value] : body.items()) {
      if (!value.is_primitive() || value.is_null() || name.find('=') != std::string::npos)
        throw Refusal(400,
                      fmt::format("\"{}\" must be a parameter's name, with a string, a number or a boolean", name));
      definition.settings.emplace_back("param",
                                       name + '=' + (value.is_string() ? value.get<std::string>() : value.dump()));
    }
  }
  return put_query(call, definition, own_instances(call));
}

std::shared_ptr<Query> instance_of(const Call& call) {
  std::shared_ptr<Query> query = call.query(1).query;
  if (query->definition().template_name != call.names[0])
    throw Refusal(404, fmt::format("{} is no instance of {}", query->name(), call.names[0]));
  return query;
}

Response get_instance(Call& call) { return json_reply(json_of(*instance_of(call))); }

Response remove_instance(Call& call) {
  const std::string name = instance_of(call)->name();
  call.registry().remove_query(name, own_instances(call));
  return {204};
}

}  // namespace

std::vector<Route> template_routes() {
  const std::vector<Right> sees{Right::read, Right::instantiate};
  return {{"GET", "/templates", sees, list_templates},
          {"GET", "/templates/*", sees, get_template},
          {"PUT", "/templates/*", {Right::all}, put_template},
          {"DELETE", "/templates/*", {Right::all}, remove_template},
          {"GET", "/templates/*/instances", sees, list_instances},
          {"GET", "/templates/*/instances/*", sees, get_instance},
          {"PUT", "/templates/*/instances/*", {Right::instantiate}, put_instance},
          {"DELETE", "/templates/*/instances/*", {Right::instantiate}, remove_instance}};
}

}  // namespace millrace::serve
