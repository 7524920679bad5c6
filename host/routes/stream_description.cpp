// A stream as Linked Data: its description in VoCaLS, and its latest events.
#include <fmt/format.h>

#include "host/routes/routes.hpp"
#include "io/text/iri.hpp"

namespace millrace::serve {
namespace {

constexpr std::uint64_t usual_latest = 10;

std::string description_of(const Call& call, const Stream& stream) {
  constexpr std::string_view vocals = "http://w3id.org/rsp/vocals#";
  constexpr std::string_view dcat = "http://www.w3.org/ns/dcat#";
  constexpr std::string_view type = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";
  const auto term = [](std::string_view space, std::string_view name) { return fmt::format("<{}{}>", space, name); };
  std::string text = stream.definition().description;
  const auto add = [&](std::string_view subject, std::string_view predicate, std::string_view object) {
    text += fmt::format("{} {} {} .\n", subject, predicate, object);
  };
  const std::string own = term(stream.iri(), "");
  const std::string page = fmt::format("{}/streams/{}", call.own_url(), percent_encoded(stream.iri()));
  add(term(page, "#description"), type, term(vocals, "StreamDescriptor"));
  add(term(page, "#description"), term(dcat, "dataset"), own);
  add(own, type, term(vocals, "RDFStream"));
  for (const auto& [name, url] : {std::pair{"#events", page}, std::pair{"#socket", "ws" + page.substr(4)}}) {
    add(own, term(vocals, "hasEndpoint"), term(page, name));
    add(term(page, name), type, term(vocals, "StreamEndpoint"));
    add(term(page, name), term(dcat, "accessURL"), term(url, "/events"));
    add(term(page, name), "<http://purl.org/dc/terms/format>", "<http://www.w3.org/ns/formats/N-Quads>");
  }
  if (!stream.producer().empty()) {
    add(own, "<http://www.w3.org/ns/prov#wasGeneratedBy>",
        term(call.own_url(), "/queries/" + percent_encoded(stream.producer())));
  }
  return text;
}

// A channel's lines are canonical, so only a literal has a space in it, and none can follow its last quotation mark.
void append_as_trig(std::string_view lines, std::string& out) {
  std::string_view open_graph;
  while (!lines.empty()) {
    std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
    if (line.starts_with('#') || !line.ends_with(" .")) continue;
    line.remove_suffix(2);
    const std::size_t object = line.find(' ', line.find(' ') + 1) + 1;
    const std::size_t space = line.find(' ', line[object] == '"' ? line.rfind('"') : object);
    const std::string_view graph = space == std::string_view::npos ? "" : line.substr(space + 1);
    if (graph != open_graph && !open_graph.empty()) out += "}\n";
    if (graph != open_graph && !graph.empty()) out += fmt::format("{} {{\n", graph);
    open_graph = graph;
    out += fmt::format("{}{} .\n", graph.empty() ? "" : "  ", line.substr(0, space));
  }
  if (!open_graph.empty()) out += "}\n";
}

}  // namespace

Response describe_stream(Call& call, const Stream& stream) {
  const std::uint64_t count = count_in(call.parameters({"last"}), "last").value_or(usual_latest);
  const bool is_browser = call.request.header("accept").starts_with("text/html");
  const std::string_view type =
      is_browser ? "text/plain"
                 : call.choose({"application/trig", "application/n-quads", "text/turtle", "application/n-triples"});
  std::string text = description_of(call, stream);
  if (type == "text/turtle" || type == "application/n-triples") return text_reply(type, std::move(text));
  const std::uint64_t end = stream.channel()->start_of_last(0);
  Channel::Reader reader(stream.channel(), stream.channel()->start_of_last(count));
  for (auto entry = reader.front().entry; entry && entry->id < end && text.size() < most_listed_bytes;
       entry = reader.front().entry) {
    if (type == "application/n-quads") {
      text += *entry->text;
    } else {
      append_as_trig(*entry->text, text += '\n');
    }
    reader.pass(entry->id);
  }
  return text_reply(type, std::move(text));
}

}  // namespace millrace::serve
