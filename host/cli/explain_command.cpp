#include <fmt/format.h>

#include "host/cli/commands.hpp"
#include "host/cli/network_file.hpp"
#include "host/cli/process.hpp"
#include "host/network/drawing.hpp"
#include "host/node/explain.hpp"
#include "host/node/query_file.hpp"
#include "host/options/common_options.hpp"
#include "host/options/values.hpp"

namespace millrace {
namespace {

class ExplainCommand final : public Command {
 public:
  ExplainCommand() : Command("explain", "Show queries' windows, algebra, plan and KB partition, or draw a network") {
    argument("QUERY", "Files with one query each, or those of a network (.toml, .properties)", paths_);
    group("Networks")
        .choice<Drawing>("--format", "Text (the default), or a diagram for Graphviz or Mermaid", drawing_,
                         {{"text", Drawing::text}, {"dot", Drawing::dot}, {"mermaid", Drawing::mermaid}});
    group("Networks")
        .value("--stream", "[NAME=]SOURCE", "As for `node`; nothing is read",
               [this](const std::string& /*option*/, const std::string& text) {
                 const auto [name, source] = named_place(text);
                 sources_.push_back({name, source});
               })
        .is_repeatable = true;
    add_query_options(*this, query_);
    add_limits(*this, resources_);
  }

  void run(Log& log) override {
    if (std::ranges::all_of(paths_, is_network_file)) {
      share_arguments(query_);
      const Defaults defaults{{query_}};
      print_text(draw(make_network(read_network_files(paths_, defaults), sources_, defaults, resources_.limits, log),
                      drawing_));
      return;
    }
    if (drawing_ != Drawing::text || !sources_.empty())
      throw UsageError("--format and --stream are for a network", "give its .toml or .properties files");
    Stop never;
    if (paths_.size() > 1) share_arguments(query_);
    for (const std::string& path : paths_) {
      if (paths_.size() > 1)
        print_text(fmt::format("{}==> {} <==\n", &path == paths_.data() ? "" : "\n", printable(path)));
      query_.path = path;
      explain_query(query_, resources_, print_text, log, never);
    }
    check_shared_arguments(query_);
  }

 private:
  std::vector<std::string> paths_;
  std::vector<Redirection> sources_;
  Drawing drawing_ = Drawing::text;
  QueryOptions query_;
  Resources resources_;
};

}  // namespace

std::unique_ptr<Command> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace millrace
