#pragma once

#include <openssl/types.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace looplab::loadtests {

// Which certificates to accept. By default, those that the system trusts.
struct Trust {
  auto operator<=>(const Trust&) const = default;  // NOLINT(modernize-use-nullptr)

  std::string ca_file;  // in place of the system's
  bool accepts_any = false;
};

struct TlsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What connections with the same trust share. Throws if the CA file cannot be used. Call it from
// the main thread.
std::shared_ptr<SSL_CTX> tls_context_for(const Trust& trust);

// The client's side of TLS, as bytes in and bytes out. It knows nothing of sockets.
class TlsSession {
 public:
  using Sink = std::function<void(std::string_view bytes)>;

  // Sends the first message of the handshake to `to_server`, and later every other one.
  TlsSession(SSL_CTX& context, const std::string& host, Sink to_server);

  bool is_established() const;
  bool was_closed_by_server() const;

  void write(std::string_view plain);  // once it is established

  void receive(std::string_view encrypted);
  // The next piece of what was received, or nothing. Throws a TlsError.
  std::string_view read();

 private:
  void send_pending();
  TlsError describe_error() const;

  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  Sink to_server_;
};

}  // namespace looplab::loadtests
