// Every draw happens in the order of tools/workloads.py, so no call has two arguments that draw.
#include "host/generate/workloads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "host/generate/python_random.hpp"
#include "host/generate/statement_file.hpp"
#include "kernels/error.hpp"

namespace millrace {
namespace {

using generate::Iri;
using generate::StatementFile;
using generate::Typed;

struct Namespace {
  constexpr Iri operator()(std::string_view name, std::optional<std::uint64_t> number = std::nullopt) const {
    return {.prefix = prefix, .name = name, .number = number};
  }

  std::string_view prefix;
};

constexpr Namespace rdf{"http://www.w3.org/1999/02/22-rdf-syntax-ns#"};
constexpr Namespace rdfs{"http://www.w3.org/2000/01/rdf-schema#"};
constexpr Namespace owl{"http://www.w3.org/2002/07/owl#"};
constexpr Namespace prov{"http://www.w3.org/ns/prov#"};
constexpr Namespace dc{"http://purl.org/dc/terms/"};
constexpr Namespace dbo{"http://dbpedia.org/ontology/"};
constexpr Namespace dbr{"http://dbpedia.org/resource/"};
constexpr Namespace sioc{"http://rdfs.org/sioc/ns#"};
constexpr Namespace sioc_types{"http://rdfs.org/sioc/types#"};
constexpr Namespace schema{"http://schema.org/"};
constexpr Namespace nee{"http://www.ics.forth.gr/isl/oae/core#"};
constexpr Namespace onyx{"http://www.gsi.dit.upm.es/ontologies/onyx/ns#"};
constexpr Namespace wna{"http://www.gsi.dit.upm.es/ontologies/wnaffect/ns#"};
constexpr Namespace sosa{"http://www.w3.org/ns/sosa/"};
constexpr Namespace ex{"http://example.org/"};
constexpr Iri a = rdf("type");

struct Kind {
  std::string_view type;
  std::string_view stem;
  std::uint64_t count;
};

constexpr Kind artists{"MusicalArtist", "MusicalArtist_", 34'000};
constexpr Kind shows{"TelevisionShow", "TelevisionShow_", 10'000};
constexpr Kind other_things{"Thing", "Thing_", 200'000};
constexpr std::uint64_t genres = 400;
constexpr std::uint64_t sensors = 2'000;
constexpr std::uint64_t rooms = 100;
constexpr std::uint64_t topics = 1'000;
constexpr std::uint64_t people = 5'000;
constexpr std::uint64_t start_ms = 1'359'676'800'000;  // 2013-02-01T00:00:00Z

// An index below `count`; small ones are far more likely, as with real mentions.
std::uint64_t popular(PythonRandom& random, std::uint64_t count) {
  return static_cast<std::uint64_t>(std::pow(static_cast<double>(count), random.uniform())) - 1;
}

// The shortest spelling that reads back exactly, with Python's ".0" after a whole number.
std::string float_text(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

// Writes the timestamp of event `n`, opens its graph, and returns the timestamp's text.
std::string begin_event(StatementFile& out, std::uint64_t n, std::uint64_t ms) {
  const auto seconds = static_cast<std::time_t>(ms / 1000);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  std::string time = fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", utc.tm_year + 1900, utc.tm_mon + 1,
                                 utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, ms % 1000);
  out.set_graph(std::nullopt);
  out.add(ex("event/", n), prov("generatedAtTime"), Typed{time, "dateTime"});
  out.set_graph(ex("event/", n));
  return time;
}

void tweets_kb(PythonRandom& random, StatementFile& out) {
  for (const Kind& kind : {artists, shows}) {
    for (std::uint64_t n = 0; n < kind.count; ++n) {
      out.add(dbr(kind.stem, n), a, dbo(kind.type));
      for (const std::uint64_t genre : random.sample(genres, random.between(1, 3))) {
        out.add(dbr(kind.stem, n), dbo("genre"), dbr("Genre_", genre));
      }
    }
  }
}

void tweet_mentions(PythonRandom& random, StatementFile& out, std::string_view tweet, std::uint64_t n) {
  constexpr std::array entity_counts{1, 2, 3, 4, 6};
  constexpr std::array kinds{artists, shows, other_things};
  constexpr std::array names{"name", "café", "東京", R"(the \"one\")"};
  const int entities = entity_counts[random.weighted({25, 30, 22, 15, 8})];
  for (int k = 0; k < entities; ++k) {
    const std::string entity = fmt::format("_:e{:x}_{}", n, k);
    const Kind& kind = kinds[random.weighted({10, 5, 85})];
    const std::uint64_t index = popular(random, kind.count);
    out.add(tweet, schema("mentions"), entity);
    out.add(entity, a, nee("Entity"));
    out.add(entity, nee("detectedAs"), fmt::format("\"{} {}\"", names[random.weighted({94, 3, 2, 1})], index));
    out.add(entity, nee("hasMatchedURI"), dbr(kind.stem, index));
    out.add(entity, nee("confidence"), Typed{float_text(-3 * random.uniform()), "double"});
  }
  const auto labelled = [&](char letter, const Iri& type, const Iri& label) {
    const std::size_t count = random.weighted({45, 40, 15});
    for (std::size_t k = 0; k < count; ++k) {
      const std::string node = fmt::format("_:{}{:x}_{}", letter, n, k);
      out.add(tweet, schema("mentions"), node);
      out.add(node, a, type);
      out.add(node, label, fmt::format("\"{}{}\"", letter, popular(random, 100'000)));
    }
  };
  labelled('m', sioc("UserAccount"), sioc("name"));
  labelled('h', sioc_types("Tag"), rdfs("label"));
}

void tweets_event(PythonRandom& random, StatementFile& out, std::uint64_t n) {
  const std::string time = begin_event(out, n, start_ms + (10 * n) + random.between(1, 9));
  const std::string tweet = fmt::format("_:t{:x}", n);
  const std::string emotions = fmt::format("_:em{:x}", n);
  const std::string account = fmt::format("{:08x}", random.below(1'000'000));
  const std::string user = "_:u" + account;
  out.add(tweet, a, sioc("Post"));
  out.add(tweet, dc("created"), Typed{time, "dateTime"});
  out.add(tweet, sioc("id"), fmt::format("\"{}\"", 297'000'000'000'000'000U + (4'194'304 * n)));
  out.add(tweet, sioc("has_creator"), user);
  out.add(user, a, sioc("UserAccount"));
  out.add(user, sioc("id"), fmt::format("\"{0}{0}{0}{0}\"", account));
  out.add(tweet, onyx("hasEmotionSet"), emotions);

  constexpr std::array intensities{"0.0", "0.25", "0.5", "0.75", "1.0"};
  for (const std::string_view category : {"positive-emotion", "negative-emotion"}) {
    const std::string emotion = fmt::format("{}{}", emotions, category.substr(0, 3));
    out.add(emotions, onyx("hasEmotion"), emotion);
    out.add(emotion, onyx("hasEmotionCategory"), wna(category));
    out.add(emotion, onyx("hasEmotionIntensity"), Typed{intensities[random.weighted({60, 22, 12, 5, 1})], "double"});
  }
  for (const std::string_view action : {"Like", "Share"}) {
    const std::string counter = fmt::format("_:i{:x}_{}", n, action);
    out.add(tweet, schema("interactionStatistic"), counter);
    out.add(counter, a, schema("InteractionCounter"));
    out.add(counter, schema("interactionType"), schema(fmt::format("{}Action", action)));
    out.add(counter, schema("userInteractionCount"), Typed{std::to_string(popular(random, 500)), "integer"});
  }
  tweet_mentions(random, out, tweet, n);
}

void sensors_kb(PythonRandom& random, StatementFile& out) {
  for (std::uint64_t n = 0; n < sensors; ++n) out.add(ex("sensor", n), ex("inRoom"), ex("room", random.below(rooms)));
}

void sensors_event(PythonRandom& random, StatementFile& out, std::uint64_t n) {
  begin_event(out, n, start_ms + n + 1);
  const Iri observation = ex("observation", n);
  out.add(observation, sosa("madeBySensor"), ex("sensor", random.below(sensors)));
  out.add(observation, sosa("observedProperty"), ex(random.below(2) == 0 ? "temperature" : "humidity"));
  out.add(observation, sosa("hasSimpleResult"), Typed{fmt::format("{:.1f}", random.gauss(22, 4)), "decimal"});
}

void posts_kb(PythonRandom& random, StatementFile& out) {
  out.add(ex("discusses"), a, owl("TransitiveProperty"));
  out.add(ex("discusses"), rdfs("range"), ex("Discussed"));
  out.add(ex("repliesTo"), rdfs("subPropertyOf"), ex("discusses"));
  out.add(ex("quotes"), rdfs("subPropertyOf"), ex("discusses"));
  out.add(ex("wrote"), owl("inverseOf"), ex("author"));
  out.add(ex("wrote"), rdfs("domain"), ex("Writer"));
  for (std::uint64_t n = 1; n < topics; ++n) out.add(ex("Topic", n), rdfs("subClassOf"), ex("Topic", (n - 1) / 4));
  for (std::uint64_t n = 0; n < people; ++n) out.add(ex("person", n), ex("livesIn"), ex("city", random.below(50)));
}

void posts_event(PythonRandom& random, StatementFile& out, std::uint64_t n) {
  begin_event(out, n, start_ms + (10 * (n + 1)));
  out.add(ex("post", n), a, ex("Topic", random.below(topics)));
  out.add(ex("post", n), ex("author"), ex("person", popular(random, people)));
  if (n == 0 || random.uniform() >= 0.7) return;
  const Iri link = ex(random.below(2) == 0 ? "repliesTo" : "quotes");
  out.add(ex("post", n), link, ex("post", n - std::min(n, random.between(1, 200))));
}

struct Workload {
  std::string_view name;
  void (*write_kb)(PythonRandom&, StatementFile&);
  void (*write_event)(PythonRandom&, StatementFile&, std::uint64_t);
};

constexpr std::array workloads{Workload{"tweets", tweets_kb, tweets_event},
                               Workload{"sensors", sensors_kb, sensors_event},
                               Workload{"posts", posts_kb, posts_event}};

void write_kb(const Workload& workload, const std::filesystem::path& path, const WorkloadOptions& options) {
  StatementFile out(path);
  PythonRandom random(options.seed);
  workload.write_kb(random, out);
  for (std::uint64_t n = 0; n < options.unrelated; ++n) {
    out.add(dbr("Thing_", n / 10), dbo("property", n % 10), dbr("Thing_", random.below(options.unrelated)));
  }
  out.close();
}

void write_stream(const Workload& workload, const std::filesystem::path& path, const WorkloadOptions& options) {
  StatementFile out(path);
  PythonRandom random(options.seed);
  for (std::uint64_t n = 0; n < options.events; ++n) workload.write_event(random, out, n);
  out.close();
}

}  // namespace

std::vector<std::string> workload_names() {
  std::vector<std::string> names(workloads.size());
  std::ranges::transform(workloads, names.begin(), &Workload::name);
  return names;
}

void generate_workload(std::string_view name, const std::filesystem::path& dir, const WorkloadOptions& options) {
  const auto* workload = std::ranges::find(workloads, name, &Workload::name);
  if (workload == workloads.end()) {
    throw UsageError(fmt::format("there is no workload \"{}\"", name), "choose tweets, sensors or posts");
  }
  std::error_code failure;
  std::filesystem::create_directories(dir, failure);
  if (failure) throw IoError(fmt::format("cannot make the folder {}: {}", dir.string(), failure.message()));
  write_kb(*workload, dir / "kb.nt", options);
  write_stream(*workload, dir / "stream.nq", options);
}

}  // namespace millrace
