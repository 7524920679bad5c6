// The routes of openapi.json, by what they are about.
#pragma once

#include "host/routes/call.hpp"

namespace millrace::serve {

std::vector<Route> stream_routes();
std::vector<Route> query_routes();
std::vector<Route> template_routes();
std::vector<Route> sparql_routes();
std::vector<Route> status_routes();

// A reply that lists messages ends with the one that passes this.
inline constexpr std::size_t most_listed_bytes = std::size_t{16} << 20U;

// What more than one of those has need of.
Response describe_stream(Call& call, const Stream& stream);
Response follow(Call& call, const std::shared_ptr<Channel>& channel, const Query* counted);
Response put_query(Call& call, const QueryDefinition& definition, const Registry::MayChange& may_change);
Json json_of(const Query& query);
std::string_view name_of(QueryState state);
std::string metrics_of(const Site& site);

}  // namespace millrace::serve
