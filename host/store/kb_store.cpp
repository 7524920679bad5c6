#include "host/store/kb_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <typeinfo>

#include "host/node/query_file.hpp"
#include "host/plan/outputs.hpp"
#include "host/store/patch_text.hpp"
#include "host/store/transaction.hpp"
#include "io/text/iri.hpp"
#include "io/text/unicode.hpp"

namespace millrace {
namespace {

// Tidying may read some of the files, so it waits until the changes have doubled and grown by this much.
constexpr std::uint64_t bytes_worth_tidying = std::uint64_t{4} << 20U;

std::vector<algebra::DatasetClause> clauses_of(const ProtocolDataset& dataset, const std::string& base) {
  std::vector<algebra::DatasetClause> clauses;
  for (const bool named : {false, true}) {
    for (const std::string& iri : named ? dataset.named_graphs : dataset.default_graphs) {
      const auto is_barred = [](char byte) {
        return static_cast<unsigned char>(byte) <= ' ' ||
               std::string_view("<>\"{}|^`\\").find(byte) != std::string::npos;
      };
      if (std::ranges::any_of(iri, is_barred) || find_invalid_utf8(iri) != std::string::npos) {
        throw UsageError(fmt::format("the graph \"{}\" is not named by an IRI", printable(iri.substr(0, 200))),
                         "give it with no angle brackets, spaces or quotes");
      }
      clauses.push_back({fmt::format("<{}>", resolve_iri(base, iri)), named});
    }
  }
  return clauses;
}

void use_dataset(const std::vector<algebra::DatasetClause>& clauses, algebra::Update& update) {
  if (clauses.empty()) return;
  for (algebra::UpdateOperation& operation : update.operations) {
    if (!operation.with.empty() || !operation.where.dataset.empty()) {
      throw QueryError(place_of(update.names, operation.range),
                       "WITH and USING cannot go with using-graph-uri or using-named-graph-uri");
    }
    if (operation.where.pattern) operation.where.dataset = clauses;
  }
}

// An expression can make a term that is too long, or that no text can spell. A log with that could not be restored.
void check_readable(const std::vector<std::string>& patches, const Limits& limits) {
  const auto explain = [](const Error& error) {
    return fmt::format("this update makes a term that cannot be stored: {}", error.what());
  };
  try {
    for (const std::string& patch : patches) {
      EditSet unused;
      read_patch(patch, limits, unused);
    }
  } catch (const SyntaxError& error) {
    throw QueryError(explain(error));
  } catch (const LimitError& error) {
    throw LimitError(explain(error), error.help());
  }
}

template <class Kind, class... Others>
void rethrow_without_paths(const Error& error, const StoredKb& kb) {
  if (sizeof...(Others) == 0 || typeid(error) == typeid(Kind)) {
    Place place = error.place();
    place.source = kb.without_paths(std::move(place.source));
    throw Kind(std::move(place), kb.without_paths(error.what()), kb.without_paths(error.help()));
  }
  if constexpr (sizeof...(Others) > 0) rethrow_without_paths<Others...>(error, kb);
}

// An error that shows no path stays as it is, since it may be of the caller's own kind.
template <class Work>
void hiding_paths(const StoredKb& kb, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (const std::string all = error.place().source + '\n' + error.what() + '\n' + error.help();
        kb.without_paths(all) != all)
      rethrow_without_paths<SyntaxError, QueryError, LimitError, IoError, UsageError, Error>(error, kb);
    throw;
  }
}

// No count survives a restart, so chance keeps the nodes of different runs apart.
std::string label_start_of_run() {
  std::random_device chance;
  return fmt::format("{}u{:08x}{:08x}{:08x}", kb_label_start, chance(), chance(), chance());
}

}  // namespace

struct KbStore::Parts {
  struct State {
    Changes changes;
    std::uint64_t tidy_bytes = 0;  // What they took when they were last tidied.
  };

  Parts(const QueryOptions& options, const Resources& resources, const std::string& folder, Log& log, Stop& stop)
      : kb(options, resources, folder, log, stop) {}

  [[nodiscard]] Changes current() const {
    const std::scoped_lock lock(reading);
    return state.changes;
  }

  [[nodiscard]] State with(Layer layer, bool must_fit) const {
    State next = state;
    next.changes.push(std::move(layer));
    const std::uint64_t bytes = next.changes.bytes();
    if (bytes > (2 * next.tidy_bytes) + bytes_worth_tidying || (must_fit && bytes > kb.resources().memory_bytes)) {
      next.changes = kb.tidied(next.changes);
      next.tidy_bytes = next.changes.bytes();
    }
    return next;
  }

  // After a restart with a lower limit, an update may still make them smaller.
  void check_fits(const Changes& next) const {
    const std::uint64_t most_bytes = kb.resources().memory_bytes;
    if (next.bytes() <= most_bytes || next.bytes() < state.changes.bytes()) return;
    throw LimitError(fmt::format("the KB's changes would need {} of memory, and the limit is {}",
                                 describe_bytes(next.bytes()), describe_bytes(most_bytes)),
                     "raise the limit with --memory, or put the data in a --kb file");
  }

  void publish(State next) {
    const std::scoped_lock lock(reading);
    std::swap(state, next);
  }

  StoredKb kb;
  std::string label_start = label_start_of_run();
  std::uint64_t updates = 0;

  // Any of them lets a thread read `state`, and it takes all to change it.
  std::mutex writing;  // For the whole of an update.
  mutable std::mutex committing;
  mutable std::mutex reading;  // Only for a copy.
  State state;
};

KbStore::KbStore(const QueryOptions& options, const Resources& resources, const std::string& folder, Log& log,
                 Stop& stop)
    : parts_(std::make_unique<Parts>(options, resources, folder, log, stop)) {}

KbStore::~KbStore() = default;

const QueryOptions& KbStore::options() const { return parts_->kb.options(); }

std::string KbStore::without_paths(std::string text) const { return parts_->kb.without_paths(std::move(text)); }

KbStore::Answer KbStore::query(std::string text, const ProtocolDataset& dataset, const ChooseFormat& choose_format) {
  const StoredKb& kb = parts_->kb;
  algebra::Query query = kb.parse(std::move(text));
  if (std::vector<algebra::DatasetClause> clauses = clauses_of(dataset, base_of(options())); !clauses.empty())
    query.dataset = std::move(clauses);
  Answer answer{choose_format(gives_graphs(query.form))};
  hiding_paths(kb, [&] {
    kb.evaluate(std::move(query), {}, parts_->current(),
                [&](PlainEvaluation& evaluation) { answer.text = evaluation.text(answer.format); });
  });
  return answer;
}

void KbStore::update(std::string text, const ProtocolDataset& dataset, const Commit& commit) {
  const StoredKb& kb = parts_->kb;
  const Resources& resources = kb.resources();
  const std::string base = base_of(options());
  algebra::Update update = parse_update(std::move(text), "update", base, resources.limits, resources.memory_bytes);
  use_dataset(clauses_of(dataset, base), update);

  const std::scoped_lock lock(parts_->writing);
  Parts::State next;
  std::vector<std::string> patches;
  hiding_paths(kb, [&] {
    const Layer edits =
        run_update(update, kb, parts_->state.changes, fmt::format("{}_{}_", parts_->label_start, ++parts_->updates));
    if (edits->edits().empty()) return;
    next = parts_->with(edits, true);
    parts_->check_fits(next.changes);
    patches = write_patches(*edits, resources.limits);
    check_readable(patches, resources.limits);
  });
  if (patches.empty()) return;
  const std::scoped_lock committing(parts_->committing);
  commit(patches);
  parts_->publish(std::move(next));
}

void KbStore::show_changes(const Commit& take) const {
  const std::scoped_lock lock(parts_->committing);
  take(write_patches(*parts_->state.changes.merged(), parts_->kb.resources().limits));
}

void KbStore::restore(std::string_view patch) {
  const auto edits = std::make_shared<EditSet>();
  read_patch(patch, parts_->kb.resources().limits, *edits);
  edits->seal();
  const std::scoped_lock lock(parts_->writing, parts_->committing);
  parts_->publish(parts_->with(edits, false));
}

}  // namespace millrace
