#include "host/cli/commands.hpp"
#include "host/cli/process.hpp"
#include "host/node/query_file.hpp"
#include "host/options/common_options.hpp"
#include "host/query/translate.hpp"
#include "host/spin/spin.hpp"
#include "io/text/iri.hpp"

namespace millrace {
namespace {

using algebra::Dialect;

class TranslateCommand final : public Command {
 public:
  TranslateCommand()
      : Command("translate", "Write a query in another dialect",
                "A warning gives each condition on the data under which the answers are the same.") {
    argument("QUERY", "A file with a query in any dialect", query_.path);
    OptionGroup options = group("Translation");
    options
        .choice<std::optional<Dialect>>("--to", "The dialect to write", dialect_,
                                        {{"rspql", Dialect::rspql},
                                         {"csparql", Dialect::csparql},
                                         {"cqels", Dialect::cqels},
                                         {"sparqlstream", Dialect::sparqlstream},
                                         {"spin", std::nullopt}})
        .is_required = true;
    add_parameter_option(options, query_);
    options.text("--base", "IRI", "For relative IRIs in both queries (default: the file's)", query_.base);
    add_limits(*this, resources_);
  }

  void run(Log& log) override {
    const bool keeps_template = query_.parameters.empty() && (!dialect_ || dialect_ == Dialect::rspql);
    const Limits& limits = resources_.limits;
    const algebra::Query query = (keeps_template ? read_template : read_query)(query_, limits, log);
    const std::string base = resolve_iri(file_iri(query_.path), query_.base);
    const algebra::Translation translation =
        dialect_ ? translate(query, *dialect_, base, limits) : spin::translate(query, base, limits);
    for (const algebra::Warning& warning : translation.warnings) {
      log.warn(Error(place_of(query, warning.range), warning.message, warning.help));
    }
    print_text(translation.text);
  }

 private:
  QueryOptions query_;
  std::optional<Dialect> dialect_;  // Nothing stands for RSP-SPIN.
  Resources resources_;
};

}  // namespace

std::unique_ptr<Command> make_translate_command() { return std::make_unique<TranslateCommand>(); }

}  // namespace millrace
