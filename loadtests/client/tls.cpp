#include "loadtests/client/tls.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include "common/files.h"

#include <map>
#include <vector>

namespace looplab::loadtests {
namespace {

// Whoever is given a piece finishes with it before asking for the next. On the heap, or every
// thread of the program would have a copy.
thread_local std::vector<char> plain_buffer(16 * 1024);

// OpenSSL looks only where the system that built it keeps them, and a static program travels.
void trust_the_system(SSL_CTX* context) {
  SSL_CTX_set_default_verify_paths(context);
  if (std::getenv("SSL_CERT_FILE") || std::getenv("SSL_CERT_DIR") ||
      access(X509_get_default_cert_file(), R_OK) == 0)
    return;
  for (const char* bundle :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (SSL_CTX_load_verify_file(context, bundle) == 1) break;
  }
  ERR_clear_error();
}

void trust_file(SSL_CTX* context, const std::string& path) {
  const std::string text = read_text_file(path);
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem{
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
  int trusted = 0;
  while (X509* certificate = PEM_read_bio_X509_AUX(pem.get(), nullptr, nullptr, nullptr)) {
    trusted += X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate);
    X509_free(certificate);
  }
  ERR_clear_error();  // of the end of the file
  if (trusted == 0)
    throw std::runtime_error{fmt::format("{} holds no certificate in PEM form", path)};
}

std::shared_ptr<SSL_CTX> make_tls_context(const Trust& trust) {
  std::shared_ptr<SSL_CTX> context{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_alpn_protos(context.get(), reinterpret_cast<const unsigned char*>("\x08http/1.1"), 9);
  if (trust.accepts_any) return context;

  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  // As in curl, a certificate that is given is trusted even if its own issuer is not.
  X509_STORE_set_flags(SSL_CTX_get_cert_store(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
  trust.ca_file.empty() ? trust_the_system(context.get())
                        : trust_file(context.get(), trust.ca_file);
  return context;
}

}  // namespace

std::shared_ptr<SSL_CTX> tls_context_for(const Trust& trust) {
  static std::map<Trust, std::shared_ptr<SSL_CTX>> contexts;
  if (!contexts.contains(trust)) contexts.emplace(trust, make_tls_context(trust));
  return contexts.at(trust);
}

TlsSession::TlsSession(SSL_CTX& context, const std::string& host, Sink to_server)
    : ssl_{SSL_new(&context), SSL_free}, to_server_{std::move(to_server)} {
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl_.get()), host.c_str());
  if (!is_address) {
    SSL_set1_host(ssl_.get(), host.c_str());
    SSL_set_tlsext_host_name(ssl_.get(), host.c_str());
  }
  SSL_connect(ssl_.get());
  send_pending();
}

bool TlsSession::is_established() const { return SSL_is_init_finished(ssl_.get()) != 0; }

bool TlsSession::was_closed_by_server() const {
  return (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
}

void TlsSession::write(std::string_view plain) {
  SSL_write(ssl_.get(), plain.data(), static_cast<int>(plain.size()));
  send_pending();
}

void TlsSession::receive(std::string_view encrypted) {
  BIO_write(SSL_get_rbio(ssl_.get()), encrypted.data(), static_cast<int>(encrypted.size()));
}

std::string_view TlsSession::read() {
  ERR_clear_error();
  const int count =
      SSL_read(ssl_.get(), plain_buffer.data(), static_cast<int>(plain_buffer.size()));
  const int error = SSL_get_error(ssl_.get(), count);
  send_pending();  // reading also drives the handshake
  if (count > 0) return {plain_buffer.data(), static_cast<std::size_t>(count)};
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN) return {};
  throw describe_error();
}

void TlsSession::send_pending() {
  char encrypted[32 * 1024];
  int count = 0;
  while ((count = BIO_read(SSL_get_wbio(ssl_.get()), encrypted, sizeof encrypted)) > 0) {
    to_server_({encrypted, static_cast<std::size_t>(count)});
  }
}

TlsError TlsSession::describe_error() const {
  const unsigned long error = ERR_peek_last_error();
  if (ERR_GET_REASON(error) == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    return TlsError{
        fmt::format("its certificate is not trusted ({}); give --cacert FILE, or -k to "
                    "skip the check",
                    X509_verify_cert_error_string(SSL_get_verify_result(ssl_.get())))};
  }
  const char* reason = ERR_reason_error_string(error);
  const bool never_spoke_tls = SSL_get_state(ssl_.get()) == TLS_ST_CW_CLNT_HELLO;
  return TlsError{fmt::format("TLS failed ({}){}", reason ? reason : "no reason given",
                              never_spoke_tls ? "; if it serves plain HTTP, write http://" : "")};
}

}  // namespace looplab::loadtests
