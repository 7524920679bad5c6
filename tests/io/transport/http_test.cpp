#include "io/transport/http.hpp"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <future>

namespace millrace {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

// Takes one connection on loopback.
class OneRequest {
 public:
  OneRequest() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* const any = reinterpret_cast<sockaddr*>(&address);
    EXPECT_TRUE(bind(listener_, any, size) == 0 && listen(listener_, 1) == 0 &&
                getsockname(listener_, any, &size) == 0);
    url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  }
  ~OneRequest() {
    close(peer_);
    close(listener_);
  }
  OneRequest(const OneRequest&) = delete;
  OneRequest& operator=(const OneRequest&) = delete;

  std::string read_until(std::string_view end) {
    peer_ = accept(listener_, nullptr, nullptr);
    std::string text;
    std::array<char, 1024> more{};
    for (ssize_t size = 0; !text.ends_with(end) && (size = read(peer_, more.data(), more.size())) > 0;)
      text.append(more.data(), size);
    return text;
  }

  void answer(std::string_view text) const { EXPECT_EQ(write(peer_, text.data(), text.size()), std::ssize(text)); }

  std::string url;

 private:
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  int peer_ = -1;
};

TEST(HttpClient, PostsAnyBytesWithTheirTypeAndHeaders) {
  OneRequest server;
  HttpClient client("*/*", 1h, 100);
  auto reply = std::async([&] { return client.post_body(server.url, "text/x-test", "a\0b."s, {"X-Count: 7"}); });
  const std::string request = server.read_until("b.");
  server.answer("HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n");
  EXPECT_EQ(reply.get().status, 202);
  EXPECT_TRUE(request.ends_with("\r\n\r\na\0b."s));
  EXPECT_NE(request.find("\r\nContent-Type: text/x-test\r\nX-Count: 7\r\n"), std::string::npos) << request;
}

TEST(HttpClient, RefusesAHeaderOfTwoLines) {
  const OneRequest server;
  EXPECT_EQ(HttpClient("*/*", 1s, 100).post_body(server.url, "text/plain", "", {"A: 1\r\nB: 2"}).trouble,
            "a header has a control character");
}

TEST(HttpClient, CancellingBreaksTheRunningRequestAndAllLaterOnes) {
  OneRequest server;
  HttpClient client("*/*", 1h, 100);
  auto reply = std::async([&] { return client.post_body(server.url, "text/plain", "body", {}); });
  server.read_until("body");
  client.cancel();
  EXPECT_EQ(reply.get().outcome, HttpReply::Outcome::broken);
  EXPECT_EQ(client.post(server.url, "a", "b").outcome, HttpReply::Outcome::broken);
}

}  // namespace
}  // namespace millrace
